//! Reads a project's files, within a limit on their size.
//!
//! All but `read_bytes` note what they see (`probes.rs`). Whatever decides a listing or a layout must look through them,
//! or a running server would miss its changes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::probes::{self, Question};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Replaces the contents of `buffer`, whose memory serves one file after another.
pub fn read_bytes(path: &Path, buffer: &mut Vec<u8>) -> io::Result<()> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > MAX_FILE_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over the limit of 64 MiB"));
    }
    buffer.clear();
    buffer.reserve(length as usize + 32);
    // Knowing the length saves the second read that would find the end.
    file.take(length).read_to_end(buffer).map(drop)
}

/// Honours a byte order mark, and replaces bad bytes.
pub fn read_text(path: &Path) -> io::Result<String> {
    probes::note(path, Question::Content);
    let mut bytes = Vec::new();
    read_bytes(path, &mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn exists(path: &Path) -> bool {
    probes::note(path, Question::Kind);
    path.exists()
}

pub fn is_file(path: &Path) -> bool {
    exists(path) && path.is_file()
}

pub fn is_folder(path: &Path) -> bool {
    exists(path) && path.is_dir()
}

/// Nothing if the folder cannot be listed.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    probes::note(folder, Question::Entries);
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
