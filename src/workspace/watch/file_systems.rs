//! File systems that can change without this machine's kernel hearing of it.

use std::path::Path;

/// Each with the number by which `statfs` tells it.
const SHARED: [(u32, &str); 17] = [
    (0x0000_6969, "NFS"),
    (0x0000_517b, "SMB"),
    (0xfe53_4d42, "SMB"),
    (0xff53_4d42, "CIFS"),
    (0x6573_5546, "FUSE or virtiofs"),
    (0x6a65_6a63, "Docker Desktop's shared folders"),
    (0x0102_1997, "9p"),
    (0x786f_4256, "VirtualBox's shared folders"),
    (0xbacb_acbc, "VMware's shared folders"),
    (0x7c7c_6673, "Parallels' shared folders"),
    (0x00c3_6400, "Ceph"),
    (0x5346_414f, "AFS"),
    (0x6b41_4653, "AFS"),
    (0x0bd0_0bd0, "Lustre"),
    (0x4750_4653, "GPFS"),
    (0x0116_1970, "GFS2"),
    (0x7461_636f, "OCFS2"),
];

/// The name of the file system that holds `folder`, if others can write to it unseen.
pub fn shared(folder: &Path) -> Option<&'static str> {
    // The field's width and sign differ between processors; the numbers have 32 bits on all.
    let number = rustix::fs::statfs(folder).ok()?.f_type as u32;
    SHARED.iter().find(|(known, _)| *known == number).map(|(_, name)| *name)
}
