//! Cargo has no overlay, so it builds a mirror of the project. The mirror repeats the project's whole path, so that
//! path dependencies, `.cargo/config.toml` and `rust-toolchain.toml` above the root are found. Rust's sources and the
//! lock file are copied, and all else is linked.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::super::rewrite::RUNTIME;
use super::FOLDERS;
use super::slot::Slot;
use super::transcript::Transcript;
use crate::execution::own_shim::Shim;
use crate::workspace::paths;

/// Texts that stand in for sources, by their paths from the project's root.
pub type Copies = BTreeMap<String, String>;

/// The copies that gapscan has left in a part of the work folder.
pub fn read_copies(shim: &Shim, part: &str) -> Result<Copies> {
    let (top, mut copies) = (shim.work.join(part), Copies::new());
    let mut folders = vec![top.clone()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push(path);
            } else if let Some(name) = paths::relative_to(&top, &path).filter(|name| name.ends_with(".rs")) {
                copies.insert(name, fs::read_to_string(path)?);
            }
        }
    }
    Ok(copies)
}

pub struct Mirror<'m> {
    shim: &'m Shim,
    slot: &'m Slot,
    /// The folders that are made in the mirror. Any other is a link.
    folders: BTreeSet<PathBuf>,
    /// What ran within the last build. It must be built again, or it would not report again.
    ran_in_build: FxHashSet<u64>,
}

impl<'m> Mirror<'m> {
    pub fn new(shim: &'m Shim, slot: &'m Slot) -> Result<Self> {
        let mut folders: BTreeSet<_> = std::env::current_dir()?.ancestors().map(PathBuf::from).collect();
        for folder in shim.listed(FOLDERS) {
            folders.extend(shim.root.join(folder).ancestors().map(PathBuf::from));
        }
        Ok(Self { shim, slot, folders, ran_in_build: Transcript::read(&slot.unclaimed()).numbers().collect() })
    }

    /// A file keeps its time unless its text changes.
    pub fn update(&mut self, copies: &Copies) -> Result<()> {
        for folder in &self.folders {
            let mirrored = self.slot.mirrored(folder);
            self.update_folder(folder, &mirrored, copies).with_context(|| {
                format!("cannot mirror {} in {}; see GAPSCAN_CACHE_DIR", folder.display(), mirrored.display())
            })?;
        }
        if !std::mem::take(&mut self.ran_in_build).is_empty() || !self.slot.unclaimed().exists() {
            fs::write(self.slot.unclaimed(), "")?;
        }
        Ok(())
    }

    fn update_folder(&self, folder: &Path, mirrored: &Path, copies: &Copies) -> io::Result<()> {
        // Nothing may be written through a link, which would lead into the project.
        if !mirrored.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            remove(mirrored);
            fs::create_dir(mirrored)?;
        }
        let mut stale: BTreeSet<_> = fs::read_dir(mirrored)?.flatten().map(|entry| entry.file_name()).collect();
        // Cargo makes one for a project that has none.
        stale.remove(std::ffi::OsStr::new("Cargo.lock"));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, real) = (entry.file_name(), entry.path());
            // Cargo finds that one above the mirror as well, and would apply it twice.
            if name == ".cargo" && self.slot.folder.starts_with(folder) {
                continue;
            }
            let (new, exists) = (mirrored.join(&name), stale.remove(&name));
            let is_source = real.extension().is_some_and(|it| it == "rs") && real.starts_with(&self.shim.root);
            if (is_source || name == "Cargo.lock") && real.is_file() {
                let copy = paths::relative_to(&self.shim.root, &real).and_then(|path| copies.get(&path));
                self.write(&new, &copy.map_or_else(|| fs::read(&real), |copy| Ok(copy.clone().into_bytes()))?)?;
            } else if !(self.folders.contains(&real) || (exists && new.is_symlink())) {
                remove(&new);
                link(&real, &new)?;
            }
        }
        for name in stale {
            remove(&mirrored.join(name));
        }
        Ok(())
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if !path.is_symlink() && fs::read(path).is_ok_and(|old| old == bytes && !self.has_run_in_build(&old)) {
            return Ok(());
        }
        remove(path);
        fs::write(path, bytes)
    }

    fn has_run_in_build(&self, copy: &[u8]) -> bool {
        let number_in = |call: &str| call.split(['(', ')']).nth(1)?.parse().ok();
        !self.ran_in_build.is_empty()
            && String::from_utf8_lossy(copy)
                .split(RUNTIME)
                .filter_map(number_in)
                .any(|number| self.ran_in_build.contains(&number))
    }
}

/// Neither call follows a link.
fn remove(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, link);
    #[cfg(not(unix))]
    fs::hard_link(original, link)
}
