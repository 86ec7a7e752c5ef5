//! Lists a project's files, in parallel and in a fixed order.

mod folders;
mod ignores;
mod links;
mod path_list;
mod read;
mod roles;
mod stamp;
mod tracked;

use std::fs::DirEntry;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::config::Config;
use super::error::Diagnostic;
use super::paths;
use crate::ecosystems::Language;
use folders::Dist;
pub use folders::in_dot_folder;
use ignores::IgnoreFile;
pub use links::Links;
pub use path_list::PathList;
pub use read::{read_bytes, read_text};
pub use roles::{in_test_folder, is_test_path};
pub use stamp::Stamp;
use tracked::Tracked;

/// Whose rules say what is scanned and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    #[default]
    Native,
    /// gapproof's: no `.gitignore`, five extensions, line patterns.
    Compat,
}

impl Rules {
    pub fn compat_if(compat: bool) -> Self {
        if compat { Self::Compat } else { Self::Native }
    }

    /// Bad bytes are replaced. gapproof takes a byte order mark for text.
    pub fn decode(self, bytes: &[u8]) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Native => encoding_rs::UTF_8.decode(bytes).0,
            Self::Compat => encoding_rs::UTF_8.decode_without_bom_handling(bytes).0,
        }
    }

    fn language(self, name: &str) -> Option<Language> {
        let language = Language::of(name)?;
        if self == Self::Native {
            return Some(language);
        }
        let extension = name.rsplit('.').next()?;
        let is_known = ["ts", "tsx", "js", "jsx", "py"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        // gapproof lists `A.PY`, and then reads it as JavaScript.
        is_known.then_some(if extension == "py" { Language::Python } else { Language::JavaScript })
    }
}

pub struct Entry {
    pub path: Box<str>,
    pub language: Language,
    pub stamp: Option<Stamp>,
}

pub struct Listing {
    /// Sorted by path; under `compat`, as gapproof sorts them.
    pub code: Vec<Entry>,
    /// The files that are not read as code, sorted. `compat` lists none.
    pub others: PathList,
    pub links: Links,
    pub diagnostics: Vec<Diagnostic>,
}

/// Stamps cost a system call for each file, so they are taken only when asked for.
pub fn list(root: &Path, rules: Rules, config: &Config, with_stamps: bool) -> Listing {
    let stamped_at = with_stamps.then(SystemTime::now);
    let walk = Walk { root, rules, config, stamped_at, tracked: Tracked::new(root) };
    let mut top = walk.folder(String::new(), &[]);
    if walk.tracked.was_asked() {
        walk.restore_tracked(&mut top);
    }
    let Size { code, others, other_bytes } = top.size;
    let others = PathList::with_capacity(others, other_bytes);
    let mut listing =
        Listing { code: Vec::with_capacity(code), others, links: Links::default(), diagnostics: Vec::new() };
    top.flatten(root, &mut listing);
    listing
}

struct Walk<'w> {
    root: &'w Path,
    rules: Rules,
    config: &'w Config,
    stamped_at: Option<SystemTime>,
    tracked: Tracked<'w>,
}

#[derive(Default)]
struct Folder {
    path: String,
    names: String,
    children: Vec<Child>,
    /// What `.gitignore` matches, until git has said which of it is tracked.
    ignored: Vec<Child>,
    /// One for each child that is a folder.
    inner: Vec<Folder>,
    size: Size,
    diagnostics: Vec<Diagnostic>,
}

/// Of a folder and all that is below it.
#[derive(Clone, Copy, Default)]
struct Size {
    code: usize,
    others: usize,
    other_bytes: usize,
}

struct Child {
    /// In [`Folder::names`].
    name: Range<u32>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    Code(Language, Option<Stamp>),
    Link,
    Other,
}

impl Child {
    fn name<'n>(&self, names: &'n str) -> &'n str {
        &names[self.name.start as usize..self.name.end as usize]
    }
}

impl Walk<'_> {
    /// `outer` are the `.gitignore` files above it, innermost first.
    fn folder(&self, path: String, outer: &[&IgnoreFile]) -> Folder {
        let mut folder = Folder { path, ..Folder::default() };
        let has_ignores = self.read(&mut folder);
        let own = has_ignores.then(|| self.ignore_file(&mut folder)).flatten();
        let ignores: SmallVec<[_; 4]> = own.iter().chain(outer.iter().copied()).collect();
        self.leave_out(&mut folder, &ignores);
        let Folder { path, names, children, size, .. } = &mut folder;
        self.sort(children, names);

        let mut below = Vec::new();
        for child in children {
            match child.kind {
                Kind::Folder => below.push(paths::join(path, child.name(names))),
                Kind::Code(..) => size.code += 1,
                Kind::Link => {}
                Kind::Other => {
                    size.others += 1;
                    size.other_bytes += path.len() + 1 + child.name.len();
                }
            }
        }
        folder.inner = below.into_par_iter().map(|path| self.folder(path, &ignores)).collect();
        for Size { code, others, other_bytes } in folder.inner.iter().map(|inner| inner.size) {
            folder.size.code += code;
            folder.size.others += others;
            folder.size.other_bytes += other_bytes;
        }
        folder
    }

    /// Says whether it has a `.gitignore` that counts.
    fn read(&self, Folder { path, names, children, diagnostics, .. }: &mut Folder) -> bool {
        let (is_native, mut has_ignores) = (self.rules == Rules::Native, false);
        let entries = std::fs::read_dir(self.root.join(&*path)).map_err(|error| {
            diagnostics.push(Diagnostic::new(&*path, format!("cannot be listed and was skipped: {error}")));
        });
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name();
            let text = name.to_str();
            if is_native && !path.is_empty() && text.is_some_and(|name| folders::marks_as_foreign(path, name)) {
                children.clear();
                diagnostics.clear();
                return false;
            }
            has_ignores |= is_native && name == ".gitignore";
            if let Some(name) = text {
                let Some(kind) = self.kind(name, &entry) else { continue };
                children.push(Child { name: names.len() as u32..(names.len() + name.len()) as u32, kind });
                names.push_str(name);
            } else if self
                .kind(&name.to_string_lossy(), &entry)
                .is_some_and(|kind| !matches!(kind, Kind::Other | Kind::Link))
            {
                let path = paths::join(path, &name.to_string_lossy());
                diagnostics.push(Diagnostic::new(path, "was skipped: its name is not UTF-8; rename it"));
            }
        }
        has_ignores
    }

    fn kind(&self, name: &str, entry: &DirEntry) -> Option<Kind> {
        let file_type = entry.file_type().ok()?;
        let stamp = || self.stamped_at.and_then(|now| Stamp::of(&entry.metadata().ok()?, now));
        let is_native = self.rules == Rules::Native;
        if file_type.is_dir() {
            let is_skipped = match self.rules {
                Rules::Native => folders::belongs_to_a_tool(name),
                Rules::Compat => name.starts_with('.') || name == "node_modules" || name == "dist",
            };
            return (!is_skipped).then_some(Kind::Folder);
        }
        if !file_type.is_file() {
            return (is_native && file_type.is_symlink()).then_some(Kind::Link);
        }
        match self.rules.language(name) {
            Some(language) => Some(Kind::Code(language, stamp())),
            None => is_native.then_some(Kind::Other),
        }
    }

    fn ignore_file(&self, folder: &mut Folder) -> Option<IgnoreFile> {
        let path = paths::join(&folder.path, ".gitignore");
        let report = |error| folder.diagnostics.push(Diagnostic::new(&*path, format!("cannot be read: {error}")));
        let text = read_text(&self.root.join(&path)).map_err(report).ok()?;
        Some(IgnoreFile::new(&folder.path, &text))
    }

    fn leave_out(&self, folder: &mut Folder, ignores: &[&IgnoreFile]) {
        self.drop_excluded(folder);
        let Folder { path, names, children, ignored, .. } = folder;
        let verdicts: SmallVec<[_; 4]> = ignores.iter().map(|file| file.within(path)).collect();
        let is_ignored = |child: &mut Child| {
            verdicts.iter().find_map(|verdict| verdict(child.name(names), child.kind == Kind::Folder)) == Some(true)
        };
        ignored.extend(children.extract_if(.., is_ignored));
        if !ignored.is_empty() {
            self.tracked.ask();
        }
        children.retain(|child| !self.is_built(path, child, names));
    }

    fn drop_excluded(&self, Folder { path, names, children, .. }: &mut Folder) {
        let exclude = &self.config.exclude;
        if !exclude.is_empty() {
            children.retain(|child| !exclude.matches(&paths::join(path, child.name(names))));
        }
    }

    /// Whether a child of `parent` is a build's `dist`.
    fn is_built(&self, parent: &str, child: &Child, names: &str) -> bool {
        if child.kind != Kind::Folder || child.name(names) != "dist" {
            return false;
        }
        match folders::judge_dist(self.root, parent) {
            Dist::Source => false,
            Dist::Built => true,
            Dist::Unclear => !self.tracked.has_files_in(&paths::join(parent, "dist")),
        }
    }

    /// Takes back what is ignored and yet tracked, here and below.
    fn restore_tracked(&self, folder: &mut Folder) {
        let count = folder.children.len();
        for child in std::mem::take(&mut folder.ignored) {
            let path = paths::join(&folder.path, child.name(&folder.names));
            if child.kind != Kind::Folder {
                folder.children.extend(self.tracked.has_file(&path).then_some(child));
            } else if self.tracked.has_files_in(&path) && !self.is_built(&folder.path, &child, &folder.names) {
                let mut inner = Folder { path, ..Folder::default() };
                self.read(&mut inner);
                self.drop_excluded(&mut inner);
                // All that lies in an ignored folder is ignored.
                inner.ignored = std::mem::take(&mut inner.children);
                folder.inner.push(inner);
                folder.children.push(child);
            }
        }
        if folder.children.len() > count {
            self.sort(&mut folder.children, &folder.names);
            folder.inner.sort_by_cached_key(|inner| format!("{}/", inner.path));
        }
        for inner in &mut folder.inner {
            self.restore_tracked(inner);
        }
    }

    fn sort(&self, children: &mut [Child], names: &str) {
        // A folder sorts as if it had its slash, which makes the depth-first order that of whole paths.
        let compare = |a: &Child, b: &Child| {
            let (left, right) = (a.name(names).as_bytes(), b.name(names).as_bytes());
            let common = left.len().min(right.len());
            let next = |name: &[u8], kind| name.get(common).copied().or((kind == Kind::Folder).then_some(b'/'));
            left[..common].cmp(&right[..common]).then_with(|| next(left, a.kind).cmp(&next(right, b.kind)))
        };
        match self.rules {
            Rules::Native => children.sort_unstable_by(compare),
            Rules::Compat => {
                children.sort_unstable_by(|a, b| a.name(names).encode_utf16().cmp(b.name(names).encode_utf16()))
            }
        }
    }
}

impl Folder {
    fn flatten(mut self, root: &Path, listing: &mut Listing) {
        listing.diagnostics.append(&mut self.diagnostics);
        let mut inner = self.inner.into_iter();
        for child in self.children {
            let name = child.name(&self.names);
            match child.kind {
                Kind::Code(language, stamp) => {
                    listing.code.push(Entry { path: paths::join(&self.path, name).into(), language, stamp })
                }
                Kind::Other => listing.others.push(&self.path, name),
                Kind::Folder => inner.next().into_iter().for_each(|folder| folder.flatten(root, listing)),
                Kind::Link => listing.links.add(root, paths::join(&self.path, name)),
            }
        }
    }
}
