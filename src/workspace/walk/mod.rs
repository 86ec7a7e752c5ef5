//! Lists a project's files, in parallel and in a fixed order.
//!
//! It is written by hand because the `ignore` crate's parallel walk is slower. The benchmarks `walk` and `walk_ignore`
//! compare the two, and `docs/performance.md` has the figures.

mod folder;
mod guide;
mod ignores;
mod kept;
mod links;
mod listing;
mod path_list;
mod read;
pub mod relist;
mod stamp;
mod stamping;
mod tracked;

use std::path::Path;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::config::Config;
use super::error::Diagnostic;
use super::folders::{self, Dist};
use super::paths;
use super::read::read_text;
use super::rules::Policy;
use folder::{Child, Entries, Folder, Kind};
pub use guide::Guide;
use ignores::IgnoreFile;
use kept::Kept;
pub use kept::KeptFolders;
pub use links::Links;
pub use listing::{Entry, Listing};
pub use path_list::PathList;
pub use stamp::Stamp;
#[cfg(unix)]
pub use stamp::Status;
use stamping::{Opened, Stamping};
pub use tracked::Tracked;

/// Stamps cost a system call for each file, so they are taken only when asked for.
pub fn list(root: &Path, policy: &Policy, config: &Config, with_stamps: bool) -> Listing {
    list_guided(root, policy, config, with_stamps.then(KeptFolders::default).as_ref(), None)
}

/// With the folders that an `earlier` walk kept, even if there are none, stamps are taken.
pub fn list_guided(
    root: &Path,
    policy: &Policy,
    config: &Config,
    earlier: Option<&KeptFolders>,
    guide: Option<&Guide>,
) -> Listing {
    let _stage = tracing::info_span!("walk").entered();
    let stamping = earlier.and_then(|earlier| Stamping::new(root, earlier));
    let own_tracked = Tracked::new(root);
    let tracked = guide.map_or(&own_tracked, |guide| guide.tracked);
    let walk = Walk { root, policy, config, stamping, tracked, guide };
    let mut top = walk.folder(String::new(), &[]);
    if walk.tracked.was_asked() {
        walk.restore_tracked(&mut top);
    }
    Listing::of(root, top)
}

struct Walk<'w> {
    root: &'w Path,
    policy: &'w Policy,
    config: &'w Config,
    stamping: Option<Stamping<'w>>,
    tracked: &'w Tracked,
    guide: Option<&'w Guide<'w>>,
}

impl Walk<'_> {
    /// Walks a folder and those below it. `outer` are the `.gitignore` files above it, innermost first.
    fn folder(&self, path: String, outer: &[&IgnoreFile]) -> Folder {
        let opened = self.enter(&path);
        let is_all_wanted = self.guide.is_none_or(|guide| guide.names_in(&path).is_none());
        // The stamp is taken before the entries are read, so that a change in between shows next time.
        let stamp = opened.as_ref().filter(|_| is_all_wanted).and_then(Opened::stamp);
        let mut folder = match self.stamping.as_ref().zip(stamp).and_then(|(it, stamp)| it.earlier.recall(&path, stamp))
        {
            Some((entries, kept)) => Folder { entries, kept: Some(kept), ..Folder::at(path) },
            None => self.read(path),
        };

        let own = self.ignore_file(&mut folder, outer.first().copied());
        let ignores: SmallVec<[_; 4]> = own.iter().chain(outer.iter().copied()).collect();
        let ignored_by = Some(ignores.first().map_or(0, |innermost| innermost.hash));
        if folder.entries.ignored_by != ignored_by {
            set_ignored_aside(&mut folder, &ignores);
            folder.entries.ignored_by = ignored_by;
            folder.entries.sort(self.policy.order);
            folder.kept = stamp.filter(|_| folder.entries.is_whole).and_then(|stamp| Kept::new(stamp, &folder.entries));
        }

        // All that follows depends on more than the entries and `.gitignore`, and so is never kept.
        self.drop_skipped(&mut folder);
        if !folder.entries.ignored.is_empty() {
            self.tracked.ask();
        }
        folder.entries.children.retain(|child| !self.is_built(&folder.path, child, &folder.entries.names));
        if let Some(opened) = opened {
            opened.stamp_files(&mut folder.entries);
        }

        let below = folder.entries.children.iter().filter(|child| child.kind == Kind::Folder);
        let below: Vec<_> = below.map(|child| folder.path_of(child)).collect();
        folder.inner = below.into_par_iter().map(|path| self.folder(path, &ignores)).collect();
        folder.measure();
        folder
    }

    /// Comes before anything in a folder is looked at.
    fn enter(&self, path: &str) -> Option<Opened<'_>> {
        if let Some(guide) = self.guide {
            (guide.enter)(path);
        }
        self.stamping.as_ref()?.open(path)
    }

    fn ignore_file(&self, folder: &mut Folder, outer: Option<&IgnoreFile>) -> Option<IgnoreFile> {
        if !folder.entries.has_ignore_file {
            return None;
        }
        let path = paths::join(&folder.path, ".gitignore");
        match read_text(&self.root.join(&path)) {
            Ok(text) => Some(IgnoreFile::new(&folder.path, &text, outer)),
            Err(error) => {
                folder.diagnostics.push(Diagnostic::new(path, format!("cannot be read: {error}")));
                None
            }
        }
    }

    /// Drops the folders of tools, and what `gapscan.toml` excludes.
    fn drop_skipped(&self, Folder { path, entries, .. }: &mut Folder) {
        let exclude = &self.config.exclude;
        let is_wanted = |child: &Child| {
            let path = || paths::join(path, child.name(&entries.names));
            let why = if child.kind == Kind::ToolFolder {
                "a folder of this name belongs to a tool"
            } else if !exclude.is_empty() && exclude.matches(&path()) {
                "`exclude` in gapscan.toml matches it"
            } else {
                return true;
            };
            tracing::debug!("skipped {}: {why}", path());
            false
        };
        entries.children.retain(is_wanted);
        entries.ignored.retain(is_wanted);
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
        let count = folder.entries.children.len();
        for child in std::mem::take(&mut folder.entries.ignored) {
            let path = folder.path_of(&child);
            let is_folder = child.kind == Kind::Folder;
            let is_tracked = if is_folder { self.tracked.has_files_in(&path) } else { self.tracked.has_file(&path) };
            if !is_tracked {
                tracing::debug!("skipped {path}: .gitignore matches it, and git does not track it");
                continue;
            }
            if self.is_built(&folder.path, &child, &folder.entries.names) {
                continue;
            }
            if is_folder {
                let opened = self.enter(&path);
                let mut inner = self.read(path);
                self.drop_skipped(&mut inner);
                if let Some(opened) = opened {
                    opened.stamp_files(&mut inner.entries);
                }
                // All that lies in an ignored folder is ignored.
                inner.entries.ignored = std::mem::take(&mut inner.entries.children);
                folder.inner.push(inner);
            }
            folder.entries.children.push(child);
        }
        if folder.entries.children.len() > count {
            folder.entries.sort(self.policy.order);
            folder.inner.sort_by_cached_key(|inner| format!("{}/", inner.path));
        }
        for inner in &mut folder.inner {
            self.restore_tracked(inner);
        }
    }
}

/// The innermost `.gitignore` that has a fitting pattern decides.
fn set_ignored_aside(Folder { path, entries, .. }: &mut Folder, ignores: &[&IgnoreFile]) {
    let Entries { names, children, ignored, .. } = entries;
    let verdicts: SmallVec<[_; 4]> = ignores.iter().map(|file| file.within(path)).collect();
    let is_ignored = |child: &mut Child| {
        verdicts.iter().find_map(|verdict| verdict(child.name(names), child.kind == Kind::Folder)) == Some(true)
    };
    children.append(ignored);
    ignored.extend(children.extract_if(.., is_ignored));
}
