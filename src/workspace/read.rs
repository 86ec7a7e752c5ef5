//! Reads a project's files, within a limit on their size.
//!
//! All but `read_bytes` note what they see (`probes.rs`). Whatever decides a listing or a layout must look through them,
//! or a running server would miss its changes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::probes::{self, Question};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Replaces the contents of `buffer`.
pub fn read_bytes(path: &Path, buffer: &mut Vec<u8>) -> io::Result<()> {
    let length = read_into(File::open(path)?, buffer)?.len();
    buffer.truncate(length);
    Ok(())
}

/// Reads a file into the start of `buffer`, which only grows, so that it serves one file after another.
pub fn read_into(mut file: File, buffer: &mut Vec<u8>) -> io::Result<&[u8]> {
    let length = file.metadata()?.len();
    if length > MAX_FILE_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over the limit of 64 MiB"));
    }
    let length = length as usize;
    buffer.resize(length.max(buffer.len()), 0);
    // Knowing the length saves the second read that would find the end.
    let mut filled = 0;
    while filled < length {
        match file.read(&mut buffer[filled..length]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(&buffer[..filled])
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
