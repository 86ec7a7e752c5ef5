//! Keeps what is known of a project's files outside the project. Whatever goes wrong here only costs time.
//!
//! A cache file is a sequence of blocks, each with its length and its hash in front: first the build that wrote it,
//! the names and the last path of each chunk; then the entries of the folders; and then the files in chunks, which are
//! encoded and decoded in parallel.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Index;
use super::known::{CHUNK_FILES, Chunk, Known};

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

    /// It is also where the tests of compiled languages are built.
    pub fn into_folder(self) -> PathBuf {
        self.folder
    }

    fn path(&self, root: &Path) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", xxh3_64(root.as_os_str().as_encoded_bytes())))
    }

    pub fn load(&self, root: &Path) -> Option<Known> {
        let _stage = tracing::info_span!("load cache").entered();
        let path = self.path(root);
        Self::open(&path).inspect_err(|why| tracing::debug!("the cache {} is not used: {why}", path.display())).ok()
    }

    fn open(path: &Path) -> io::Result<Known> {
        let damaged = || io::Error::other("it is damaged");
        let mut file = File::open(path)?;
        // The time of its last use only decides which cache is evicted first.
        file.set_modified(SystemTime::now()).ok();
        let length = file.metadata()?.len();
        let block = Block::read(&mut file, length).ok_or_else(damaged)?;
        let head: Head = block.decode().ok_or_else(damaged)?;
        if build().as_deref() != Some(head.build) {
            return Err(io::Error::other("another build of gapscan wrote it"));
        }
        let folders_start = Block::skip(&mut file).ok_or_else(damaged)?;
        let starts: Vec<_> = head.last_paths.iter().map_while(|_| Block::skip(&mut file)).collect();
        let file = Arc::new(Mutex::new(file));
        let mut chunks = Vec::with_capacity(starts.len());
        for (last_path, start) in head.last_paths.into_iter().zip(starts) {
            let file = Arc::clone(&file);
            let load =
                move || Block::read_at(&file, start, length).and_then(|block| block.decode()).unwrap_or_default();
            chunks.push(Chunk { last_path: last_path.into(), load: Box::new(load) });
        }
        let folders =
            || Block::read_at(&file, folders_start, length).and_then(|block| block.decode()).unwrap_or_default();
        let (names, folders) = rayon::join(|| head.names.into_iter().collect(), folders);
        Ok(Known { names, chunks, folders })
    }

    pub fn save(&self, index: &Index) -> io::Result<()> {
        let _stage = tracing::info_span!("save cache").entered();
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.folder)?;
        let head = Head {
            build: &build().unwrap_or_default(),
            names: index.names.iter().map(|(_, name)| name).collect(),
            last_paths: index.files.chunks(CHUNK_FILES).flat_map(<[_]>::last).map(|file| &*file.path).collect(),
        };
        Block::encode(&head)?.write(&mut draft)?;
        Block::encode(&index.folders)?.write(&mut draft)?;
        for batch in index.files.chunks(32 * CHUNK_FILES) {
            let encode =
                |files: &[super::File]| Block::encode(&files.iter().map(super::File::record).collect::<Vec<_>>());
            let blocks: Vec<_> = batch.par_chunks(CHUNK_FILES).map(encode).collect::<io::Result<_>>()?;
            for block in blocks {
                block.write(&mut draft)?;
            }
        }
        draft.persist(self.path(&index.root))?;
        self.evict()
    }

    pub fn forget(&self, root: &Path) {
        // There may be none.
        fs::remove_file(self.path(root)).ok();
    }

    /// Keeps the projects that were used last.
    fn evict(&self) -> io::Result<()> {
        let mut by_age = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let path = entry.path();
            if path.extension().is_some_and(|extension| extension == EXTENSION)
                && let Ok(used) = entry.metadata().and_then(|metadata| metadata.modified())
            {
                by_age.push((used.elapsed().unwrap_or_default(), path));
            }
        }
        by_age.sort();
        for (rank, (age, path)) in by_age.into_iter().enumerate() {
            if rank >= MAX_PROJECTS || age > MAX_AGE {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

/// The first block of a cache file.
#[derive(Serialize, Deserialize)]
struct Head<'h> {
    build: &'h str,
    names: Vec<&'h str>,
    /// The path of each chunk's last file.
    last_paths: Vec<&'h str>,
}

struct Block {
    hash: u64,
    bytes: Vec<u8>,
}

impl Block {
    fn encode(value: &impl Serialize) -> io::Result<Self> {
        let bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
        Ok(Self { hash: xxh3_64(&bytes), bytes })
    }

    fn decode<'b, T: Deserialize<'b>>(&'b self) -> Option<T> {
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

    fn read_at(file: &Mutex<File>, start: u64, longest: u64) -> Option<Self> {
        let mut file = file.lock().ok()?;
        file.seek(SeekFrom::Start(start)).ok()?;
        Self::read(&mut file, longest)
    }

    fn read(file: &mut File, longest: u64) -> Option<Self> {
        let [length, hash] = Self::header(file)?;
        let mut bytes = Vec::with_capacity(length.min(longest) as usize);
        file.take(length).read_to_end(&mut bytes).ok()?;
        Some(Self { hash, bytes })
    }
}
