//! The project as oxc_resolver sees it: every package is installed, and every source has been built.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError};
use rustc_hash::{FxHashMap, FxHashSet};

use super::file_names::FindModule;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::javascript::layout::npm::split_package;
use crate::workspace::{paths, read};

/// Where the project is mounted. Its packages are linked into `/node_modules`.
const MOUNT: &str = "/project";

#[rustfmt::skip]
const BUILD_FOLDERS: &[&str] = &[
    "dist", "build", "lib", "out", "esm", "cjs", "es", "umd", "types", "typings", "commonjs", "module", "node", "browser",
    "es5", "es6", "es2015", "esnext", "dts", "target", ".build", "lib-es", "lib-esm", "lib-cjs", "dist-es", "dist-cjs",
    "development", "production", "dev", "prod", "es2017", "es2020", "es2022", "esm2022", "mjs", "bundle",
];

pub fn mounted(path: &str) -> PathBuf {
    Path::new(MOUNT).join(path)
}

pub struct Workspace {
    pub root: PathBuf,
    pub tree: Arc<Tree>,
    pub package_folders: FxHashSet<String>,
    pub by_name: FxHashMap<String, String>,
    /// By each `outDir`, the folder of its tsconfig.
    pub outputs: OnceLock<FxHashMap<String, String>>,
}

impl Workspace {
    pub fn unmounted(&self, path: &Path) -> Option<String> {
        paths::relative_to(Path::new(MOUNT), path).or_else(|| {
            let installed = paths::relative_to(Path::new("/node_modules"), path)?;
            let (name, inner) = split_package(&installed);
            Some(paths::join(self.by_name.get(name)?, inner))
        })
    }

    /// The file at `path`, or the source from which a build would make it.
    pub fn module(&self, path: &str) -> Option<ImportNode> {
        self.tree.module(path).or_else(|| self.source_of(path))
    }

    pub fn source_of(&self, built: &str) -> Option<ImportNode> {
        let output = paths::ancestors(built).find_map(|folder| self.outputs.get()?.get_key_value(folder));
        let package = paths::ancestors(built).find(|folder| self.package_folders.contains(*folder)).unwrap_or_default();
        let (home, output) = output.map_or((package, package), |(output, home)| (home, output));
        let mut inner = paths::within(output, built)?;
        let (stem, extension) = paths::split_extension(inner);
        if matches!(extension, ".js" | ".mjs" | ".cjs" | ".ts" | ".mts" | ".cts" | ".jsx") {
            inner = [".d", ".esm", ".cjs", ".es", ".umd", ".min", ".module"]
                .iter()
                .fold(stem, |stem, it| stem.trim_end_matches(it));
        }
        let mut is_output = output != package || home != package;
        loop {
            let roots: &[&str] = if is_output { &["src", "source", "lib", ""] } else { &["src"] };
            let found = roots.iter().find_map(|root| self.tree.module(&paths::join(&paths::join(home, root), inner)));
            let (first, rest) = inner.split_once('/').unwrap_or((inner, ""));
            if found.is_some() || !BUILD_FOLDERS.contains(&first) {
                return found;
            }
            (inner, is_output) = (rest, true);
        }
    }
}

pub struct Mount(pub Arc<Workspace>);

fn not_found() -> io::Error {
    io::ErrorKind::NotFound.into()
}

impl FileSystem for Mount {
    fn new() -> Self {
        unreachable!("the resolver is always given its file system")
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let path = self.0.unmounted(path).filter(|path| self.0.tree.find(path).is_some()).ok_or_else(not_found)?;
        read::read_text(&self.0.root.join(path))
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let Some(own) = self.0.unmounted(path) else {
            let is_scope = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('@'));
            let holds_packages = is_scope || path.parent().is_none_or(|it| it.parent().is_none());
            return if holds_packages { Ok(FileMetadata::new(false, true, false)) } else { Err(not_found()) };
        };
        let is_script = crate::workspace::languages::Languages::usual().of(&own).is_some();
        match self.0.tree.is_folder(&own) {
            true => Ok(FileMetadata::new(false, true, false)),
            false if self.0.tree.find(&own).is_some() || (is_script && self.0.module(&own).is_some()) => {
                Ok(FileMetadata::new(true, false, false))
            }
            false => Err(not_found()),
        }
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    // The resolver is told not to follow links, and so calls neither of these.
    // gapscan: ignore
    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(not_found().into())
    }

    // gapscan: ignore
    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}
