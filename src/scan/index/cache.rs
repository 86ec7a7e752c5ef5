//! Keeps what is known of a project's files outside the project. Whatever goes wrong here only costs time.
//!
//! A cache file is a sequence of blocks, each with its length and its hash in front: first the build that wrote it,
//! the names and the last path of each chunk, and then the files in chunks, which are encoded and decoded in parallel.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Index;
use super::known::{Chunk, Known};

pub const CHUNK_FILES: usize = 512;
const EXTENSION: &str = "gapscan-facts";
const MAX_PROJECTS: usize = 16;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Cache {
    folder: PathBuf,
}

/// Another binary may find other facts, even with the same version.
fn build() -> Option<String> {
    let binary = std::env::current_exe().ok()?.metadata().ok()?;
    Some(format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), binary.len(), binary.modified().ok()?))
}

impl Cache {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// `$GAPSCAN_CACHE_DIR`, else the user's cache folder.
    pub fn usual() -> Option<Self> {
        let given = std::env::var_os("GAPSCAN_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        given.or_else(|| Some(dirs::cache_dir()?.join("gapscan"))).map(Self::in_folder)
    }

    fn path(&self, root: &Path) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", xxh3_64(root.as_os_str().as_encoded_bytes())))
    }

    pub fn load(&self, root: &Path) -> Option<Known> {
        let mut file = File::open(self.path(root)).ok()?;
        _ = file.set_modified(SystemTime::now());
        let length = file.metadata().ok()?.len();
        let head = Block::read(&mut file, length)?;
        let (writer, names, lasts): (&str, Vec<&str>, Vec<Box<str>>) = head.decode()?;
        if writer != build()? {
            return None;
        }
        let starts: Vec<_> = lasts.iter().map_while(|_| Block::skip(&mut file)).collect();
        let file = Arc::new(Mutex::new(file));
        let chunk = |start| {
            let file = Arc::clone(&file);
            let block = move || {
                let mut file = file.lock().ok()?;
                file.seek(SeekFrom::Start(start)).ok()?;
                Block::read(&mut file, length)
            };
            Box::new(move || block().and_then(|block| block.decode()).unwrap_or_default()) as Chunk
        };
        Some(Known {
            names: names.into_iter().collect(),
            chunks: lasts.into_iter().zip(starts.into_iter().map(chunk)).collect(),
        })
    }

    pub fn save(&self, index: &Index) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.folder)?;
        let names: Vec<_> = index.names.iter().map(|(_, name)| name).collect();
        let lasts: Vec<_> = index.files.chunks(CHUNK_FILES).flat_map(<[_]>::last).map(|file| &file.path).collect();
        Block::encode(&(build().unwrap_or_default(), names, lasts))?.write(&mut draft)?;
        for batch in index.files.chunks(32 * CHUNK_FILES) {
            let encode =
                |files: &[super::File]| Block::encode(&files.iter().map(super::File::record).collect::<Vec<_>>());
            let blocks: Vec<_> = batch.par_chunks(CHUNK_FILES).map(encode).collect::<io::Result<_>>()?;
            blocks.iter().try_for_each(|block| block.write(&mut draft))?;
        }
        draft.persist(self.path(&index.root))?;
        self.evict()
    }

    pub fn forget(&self, root: &Path) {
        _ = fs::remove_file(self.path(root));
    }

    /// Keeps the projects that were used last.
    fn evict(&self) -> io::Result<()> {
        let ours = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|it| it == EXTENSION));
        let age = |entry: fs::DirEntry| {
            Some((entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(), entry.path()))
        };
        let mut files: Vec<_> = ours.filter_map(age).collect();
        files.sort();
        let old = files.into_iter().enumerate().filter(|(rank, (age, _))| *rank >= MAX_PROJECTS || *age > MAX_AGE);
        old.into_iter().try_for_each(|(_, (_, path))| fs::remove_file(path))
    }
}

struct Block {
    hash: u64,
    bytes: Vec<u8>,
}

impl Block {
    fn encode(value: &impl serde::Serialize) -> io::Result<Self> {
        let bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
        Ok(Self { hash: xxh3_64(&bytes), bytes })
    }

    fn decode<'b, T: serde::Deserialize<'b>>(&'b self) -> Option<T> {
        (xxh3_64(&self.bytes) == self.hash).then(|| postcard::from_bytes(&self.bytes).ok())?
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all([self.bytes.len() as u64, self.hash].map(u64::to_le_bytes).as_flattened())?;
        out.write_all(&self.bytes)
    }

    /// The length and the hash.
    fn header(file: &mut File) -> Option<[u64; 2]> {
        let mut header = [[0; 8]; 2];
        file.read_exact(header.as_flattened_mut()).ok()?;
        Some(header.map(u64::from_le_bytes))
    }

    /// Returns where the block starts.
    fn skip(file: &mut File) -> Option<u64> {
        let (start, [length, _]) = (file.stream_position().ok()?, Self::header(file)?);
        file.seek_relative(length.try_into().ok()?).ok().map(|()| start)
    }

    fn read(file: &mut File, longest: u64) -> Option<Self> {
        let [length, hash] = Self::header(file)?;
        let mut bytes = Vec::with_capacity(length.min(longest) as usize);
        file.take(length).read_to_end(&mut bytes).ok()?;
        Some(Self { hash, bytes })
    }
}
