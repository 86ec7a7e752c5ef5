//! Lists a project's files, in parallel and in a fixed order.
//!
//! It is written by hand because the `ignore` crate's parallel walk is slower. The benchmarks `walk` and `walk_ignore`
//! compare the two, and `docs/performance.md` has the figures.

mod folder;
mod guide;
mod ignores;
mod links;
mod path_list;
pub mod relist;
mod stamp;
mod tracked;

use std::fs::DirEntry;
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::config::Config;
use super::error::Diagnostic;
use super::folders::{self, Dist};
use super::paths;
use super::read::read_text;
use super::rules::Policy;
use crate::ecosystems::Language;
use folder::{Child, Folder, Kind};
pub use guide::Guide;
use ignores::IgnoreFile;
pub use links::Links;
pub use path_list::PathList;
pub use stamp::Stamp;
pub use tracked::Tracked;

pub struct Entry {
    pub path: Box<str>,
    pub language: Language,
    pub stamp: Option<Stamp>,
}

pub struct Listing {
    /// Sorted in the policy's order.
    pub code: Vec<Entry>,
    /// The files that are not read as code, sorted.
    pub others: PathList,
    pub links: Links,
    pub diagnostics: Vec<Diagnostic>,
}

/// Stamps cost a system call for each file, so they are taken only when asked for.
pub fn list(root: &Path, policy: &Policy, config: &Config, with_stamps: bool) -> Listing {
    list_guided(root, policy, config, with_stamps, None)
}

pub fn list_guided(root: &Path, policy: &Policy, config: &Config, with_stamps: bool, guide: Option<&Guide>) -> Listing {
    let _stage = tracing::info_span!("walk").entered();
    let stamped_at = with_stamps.then(SystemTime::now);
    let own_tracked = Tracked::new(root);
    let tracked = guide.map_or(&own_tracked, |guide| guide.tracked);
    let walk = Walk { root, policy, config, stamped_at, tracked, guide };
    let mut top = walk.folder(String::new(), &[]);
    if walk.tracked.was_asked() {
        walk.restore_tracked(&mut top);
    }
    let mut listing = Listing {
        code: Vec::with_capacity(top.size.code),
        others: PathList::with_capacity(top.size.others, top.size.other_bytes),
        links: Links::default(),
        diagnostics: Vec::new(),
    };
    listing.add(root, top);
    listing
}

impl Listing {
    /// Adds all that is in a folder and below it.
    fn add(&mut self, root: &Path, mut folder: Folder) {
        self.diagnostics.append(&mut folder.diagnostics);
        let mut inner = std::mem::take(&mut folder.inner).into_iter();
        for child in &folder.children {
            match child.kind {
                Kind::Code(language, stamp) => {
                    self.code.push(Entry { path: folder.path_of(child).into(), language, stamp });
                }
                Kind::Other => self.others.push(&folder.path, child.name(&folder.names)),
                Kind::Link => self.links.add(root, folder.path_of(child)),
                Kind::Folder => {
                    if let Some(next) = inner.next() {
                        self.add(root, next);
                    }
                }
            }
        }
    }
}

struct Walk<'w> {
    root: &'w Path,
    policy: &'w Policy,
    config: &'w Config,
    stamped_at: Option<SystemTime>,
    tracked: &'w Tracked,
    guide: Option<&'w Guide<'w>>,
}

impl Walk<'_> {
    /// Walks a folder and those below it. `outer` are the `.gitignore` files above it, innermost first.
    fn folder(&self, path: String, outer: &[&IgnoreFile]) -> Folder {
        let mut folder = self.read(path);
        let own = self.ignore_file(&mut folder);
        let ignores: SmallVec<[_; 4]> = own.iter().chain(outer.iter().copied()).collect();
        self.drop_excluded(&mut folder);
        self.set_ignored_aside(&mut folder, &ignores);
        folder.children.retain(|child| !self.is_built(&folder.path, child, &folder.names));
        folder.sort(self.policy.order);

        let below = folder.children.iter().filter(|child| child.kind == Kind::Folder);
        let below: Vec<_> = below.map(|child| folder.path_of(child)).collect();
        folder.inner = below.into_par_iter().map(|path| self.folder(path, &ignores)).collect();
        folder.measure();
        folder
    }

    /// One folder's own entries. It has none if it turns out to be an environment or another checkout.
    fn read(&self, path: String) -> Folder {
        let mut folder = Folder::at(path);
        if let Some(guide) = self.guide {
            (guide.enter)(&folder.path);
        }
        let only = self.guide.and_then(|guide| guide.names_in(&folder.path));
        let entries = match std::fs::read_dir(self.root.join(&folder.path)) {
            Ok(entries) => entries,
            Err(error) => {
                let message = format!("cannot be listed and was skipped: {error}");
                folder.diagnostics.push(Diagnostic::new(&*folder.path, message));
                return folder;
            }
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            let Some(name) = name.to_str() else {
                self.report_bad_name(&mut folder, &name.to_string_lossy(), &entry);
                continue;
            };
            if self.policy.skips_ignored {
                if !folder.path.is_empty() && folders::marks_as_foreign(&folder.path, name) {
                    tracing::debug!("skipped {}: it holds {name}, so it is not the project's own", folder.path);
                    return Folder::at(folder.path);
                }
                folder.has_ignore_file |= name == ".gitignore";
            }
            if only.as_ref().is_some_and(|only| !only.contains(name)) {
                continue;
            }
            if let Some(kind) = self.kind(&folder.path, name, &entry) {
                folder.add(name, kind);
            }
        }
        folder
    }

    fn report_bad_name(&self, folder: &mut Folder, name: &str, entry: &DirEntry) {
        if let Some(Kind::Folder | Kind::Code(..)) = self.kind(&folder.path, name, entry) {
            let path = paths::join(&folder.path, name);
            folder.diagnostics.push(Diagnostic::new(path, "was skipped: its name is not UTF-8; rename it"));
        }
    }

    /// `None` for an entry that is not listed.
    fn kind(&self, parent: &str, name: &str, entry: &DirEntry) -> Option<Kind> {
        let file_type = entry.file_type().ok()?;
        if file_type.is_dir() {
            if (self.policy.skips_folder)(name) {
                tracing::debug!("skipped {}: a folder of this name belongs to a tool", paths::join(parent, name));
                return None;
            }
            return Some(Kind::Folder);
        }
        if !file_type.is_file() {
            return (self.policy.lists_other_files && file_type.is_symlink()).then_some(Kind::Link);
        }
        let Some(language) = (self.policy.language_of)(name) else {
            return self.policy.lists_other_files.then_some(Kind::Other);
        };
        let stamp = self.stamped_at.and_then(|now| Stamp::of(&entry.metadata().ok()?, now));
        Some(Kind::Code(language, stamp))
    }

    fn ignore_file(&self, folder: &mut Folder) -> Option<IgnoreFile> {
        if !folder.has_ignore_file {
            return None;
        }
        let path = paths::join(&folder.path, ".gitignore");
        match read_text(&self.root.join(&path)) {
            Ok(text) => Some(IgnoreFile::new(&folder.path, &text)),
            Err(error) => {
                folder.diagnostics.push(Diagnostic::new(path, format!("cannot be read: {error}")));
                None
            }
        }
    }

    fn drop_excluded(&self, Folder { path, names, children, .. }: &mut Folder) {
        if self.config.exclude.is_empty() {
            return;
        }
        children.retain(|child| {
            let path = paths::join(path, child.name(names));
            let is_excluded = self.config.exclude.matches(&path);
            if is_excluded {
                tracing::debug!("skipped {path}: `exclude` in gapscan.toml matches it");
            }
            !is_excluded
        });
    }

    /// The innermost `.gitignore` that has a fitting pattern decides.
    fn set_ignored_aside(&self, folder: &mut Folder, ignores: &[&IgnoreFile]) {
        let Folder { path, names, children, ignored, .. } = folder;
        let verdicts: SmallVec<[_; 4]> = ignores.iter().map(|file| file.within(path)).collect();
        let is_ignored = |child: &mut Child| {
            verdicts.iter().find_map(|verdict| verdict(child.name(names), child.kind == Kind::Folder)) == Some(true)
        };
        ignored.extend(children.extract_if(.., is_ignored));
        if !ignored.is_empty() {
            self.tracked.ask();
        }
    }

    /// Whether a child of `parent` is a build's `dist`.
    fn is_built(&self, parent: &str, child: &Child, names: &str) -> bool {
        if child.kind != Kind::Folder || child.name(names) != folders::DIST {
            return false;
        }
        let path = paths::join(parent, folders::DIST);
        let is_built = match folders::judge_dist(self.root, parent) {
            Dist::Source => false,
            Dist::Built => true,
            Dist::Unclear => !self.tracked.has_files_in(&path),
        };
        if is_built {
            tracing::debug!("skipped {path}: it is taken for a build's output");
        }
        is_built
    }

    /// Takes back what is ignored and yet tracked, here and below.
    fn restore_tracked(&self, folder: &mut Folder) {
        let count = folder.children.len();
        for child in std::mem::take(&mut folder.ignored) {
            let path = folder.path_of(&child);
            let is_folder = child.kind == Kind::Folder;
            let is_tracked = if is_folder { self.tracked.has_files_in(&path) } else { self.tracked.has_file(&path) };
            if !is_tracked {
                tracing::debug!("skipped {path}: .gitignore matches it, and git does not track it");
                continue;
            }
            if self.is_built(&folder.path, &child, &folder.names) {
                continue;
            }
            if is_folder {
                let mut inner = self.read(path);
                self.drop_excluded(&mut inner);
                // All that lies in an ignored folder is ignored.
                inner.ignored = std::mem::take(&mut inner.children);
                folder.inner.push(inner);
            }
            folder.children.push(child);
        }
        if folder.children.len() > count {
            folder.sort(self.policy.order);
            folder.inner.sort_by_cached_key(|inner| format!("{}/", inner.path));
        }
        for inner in &mut folder.inner {
            self.restore_tracked(inner);
        }
    }
}
