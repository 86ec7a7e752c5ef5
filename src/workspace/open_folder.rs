//! A folder that is held open, so that the system need not follow its whole path again for each file in it.

#[cfg(not(unix))]
pub use by_path::OpenFolder;
#[cfg(unix)]
pub use unix::OpenFolder;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io;
    use std::os::fd::OwnedFd;
    use std::path::Path;
    use std::time::SystemTime;

    use rustix::fs::{self, AtFlags, Mode, OFlags, Stat};

    use crate::workspace::paths;
    use crate::workspace::walk::{Stamp, Status};

    /// Linux can open a folder without making it ready to be listed.
    #[cfg(target_os = "linux")]
    const ACCESS: OFlags = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    const ACCESS: OFlags = OFlags::RDONLY;
    const AS_FOLDER: OFlags = ACCESS.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

    pub struct OpenFolder(OwnedFd);

    impl OpenFolder {
        pub fn at(path: &Path) -> io::Result<Self> {
            Ok(Self(fs::open(path, AS_FOLDER, Mode::empty())?))
        }

        pub fn folder(&self, path: &str) -> io::Result<Self> {
            Ok(Self(fs::openat(&self.0, paths::shown(path), AS_FOLDER, Mode::empty())?))
        }

        pub fn file(&self, name: &str) -> io::Result<File> {
            Ok(fs::openat(&self.0, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?.into())
        }

        pub fn stamp_of(&self, name: &str, now: SystemTime) -> Option<Stamp> {
            status(&fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).ok()?).stamp(now)
        }

        /// The device that it is on, if that is known to change a folder's times whenever its entries change. FAT,
        /// network shares and the shared folders of virtual machines may not.
        pub fn dependable_device(&self) -> Option<u64> {
            is_dependable(&self.0).then_some(device(&fs::fstat(&self.0).ok()?))
        }

        /// The folder's own stamp, if it is on this device.
        pub fn stamp_on(&self, dependable_device: u64, now: SystemTime) -> Option<Stamp> {
            status(&fs::fstat(&self.0).ok().filter(|stat| device(stat) == dependable_device)?).stamp(now)
        }
    }

    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    fn device(stat: &Stat) -> u64 {
        stat.st_dev as u64
    }

    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    fn status(stat: &Stat) -> Status {
        Status {
            size: stat.st_size as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
            identity: stat.st_ino as u64,
        }
    }

    #[cfg(target_os = "linux")]
    fn is_dependable(folder: &OwnedFd) -> bool {
        const EXT4: u32 = 0xEF53;
        const XFS: u32 = 0x5846_5342;
        const BTRFS: u32 = 0x9123_683E;
        const ZFS: u32 = 0x2FC1_2FC1;
        const TMPFS: u32 = 0x0102_1994;
        const OVERLAY: u32 = 0x794C_7630;
        fs::fstatfs(folder)
            .is_ok_and(|system| [EXT4, XFS, BTRFS, ZFS, TMPFS, OVERLAY].contains(&(system.f_type as u32)))
    }

    #[cfg(target_os = "macos")]
    fn is_dependable(folder: &OwnedFd) -> bool {
        fs::fstatfs(folder).is_ok_and(|system| system.f_fstypename.map(|byte| byte as u8).starts_with(b"apfs\0"))
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn is_dependable(_folder: &OwnedFd) -> bool {
        false
    }
}

/// Elsewhere it is only a path, and has no stamp of its own.
#[cfg(not(unix))]
mod by_path {
    use std::fs::File;
    use std::io;
    use std::path::{Path, PathBuf};
    use std::time::SystemTime;

    use crate::workspace::walk::Stamp;

    pub struct OpenFolder(PathBuf);

    impl OpenFolder {
        pub fn at(path: &Path) -> io::Result<Self> {
            Ok(Self(path.to_owned()))
        }

        pub fn folder(&self, path: &str) -> io::Result<Self> {
            Ok(Self(self.0.join(path)))
        }

        pub fn file(&self, name: &str) -> io::Result<File> {
            File::open(self.0.join(name))
        }

        pub fn stamp_of(&self, name: &str, now: SystemTime) -> Option<Stamp> {
            Stamp::of(&self.0.join(name).symlink_metadata().ok()?, now)
        }

        pub fn dependable_device(&self) -> Option<u64> {
            None
        }

        pub fn stamp_on(&self, _dependable_device: u64, _now: SystemTime) -> Option<Stamp> {
            None
        }
    }
}
