//! The folders that hold manifests or configs, while the languages read them.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::globs::Compiler;
use super::packages::Package;
use crate::workspace::error::Diagnostic;
use crate::workspace::languages::Languages;
use crate::workspace::paths;
use crate::workspace::read::read_text;
use crate::workspace::walk::Listing;

pub struct Survey<'s> {
    pub root: &'s Path,
    pub listing: &'s Listing,
    /// Sorted by path. The first is always the root.
    pub folders: Vec<Folder<'s>>,
}

/// The manifests and configs of one folder.
pub struct Folder<'f> {
    pub root: &'f Path,
    pub dir: &'f str,
    /// The names of its files that any language wants to see.
    pub names: Vec<&'f str>,
    pub patterns: &'f Compiler,
    /// It becomes a package of the project if a language adds a manifest to it.
    pub package: Package,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'s> Survey<'s> {
    pub fn new(root: &'s Path, listing: &'s Listing, languages: Languages, patterns: &'s Compiler) -> Self {
        let is_wanted = |path: &&str| {
            let name = paths::file_name(path);
            languages.iter().any(|language| language.ecosystem().is_layout_file(name))
        };
        let code = listing.code.par_iter().map(|entry| &*entry.path);
        let others = (0..listing.others.len()).into_par_iter().map(|at| listing.others.get(at));
        let wanted: Vec<_> = code.chain(others).filter(is_wanted).collect();

        let mut by_folder = BTreeMap::from([("", Vec::new())]);
        for path in wanted {
            by_folder.entry(paths::parent(path)).or_default().push(paths::file_name(path));
        }
        let mut folders = Vec::with_capacity(by_folder.len());
        for (dir, names) in by_folder {
            let package = Package { dir: dir.into(), ..Package::default() };
            folders.push(Folder { root, dir, names, patterns, package, diagnostics: Vec::new() });
        }
        Self { root, listing, folders }
    }
}

impl Folder<'_> {
    pub fn path(&self, name: &str) -> String {
        paths::join(self.dir, name)
    }

    /// The parsed file, if there is one. A broken one is reported, and makes the package's settings uncertain.
    pub fn read<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        if !self.names.contains(&name) {
            return None;
        }
        let text = read_text(&self.root.join(self.path(name))).map_err(|error| error.to_string());
        match text.and_then(|text| parse(&text)) {
            Ok(parsed) => Some(parsed),
            Err(why) => {
                let message = format!("cannot be read ({why}), so more tests are selected than may be needed; fix it");
                self.diagnostics.push(Diagnostic::new(self.path(name), message));
                self.package.is_broken = true;
                None
            }
        }
    }
}

/// A string, or the strings in a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
