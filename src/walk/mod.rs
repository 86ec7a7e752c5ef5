//! Lists a project's files, in parallel and in a fixed order.

mod read;
mod roles;
mod stamp;

use std::fs::DirEntry;
use std::path::Path;
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use crate::config::Config;
use crate::error::Diagnostic;
use crate::lang::Language;
use crate::paths;
pub use read::{read_bytes, read_text};
pub use roles::{in_test_folder, is_test_path};
pub use stamp::Stamp;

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

#[derive(Default)]
pub struct Listing {
    /// Sorted by path; under `compat`, as gapproof sorts them.
    pub code: Vec<Entry>,
    /// The files that are not read as code, sorted. `compat` lists none.
    pub others: Vec<Box<str>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Stamps cost a system call for each file, so they are taken only when asked for.
pub fn list(root: &Path, rules: Rules, config: &Config, with_stamps: bool) -> Listing {
    Walk { root, rules, config, stamped_at: with_stamps.then(SystemTime::now) }.folder("", None)
}

struct Walk<'w> {
    root: &'w Path,
    rules: Rules,
    config: &'w Config,
    stamped_at: Option<SystemTime>,
}

/// The `.gitignore` files from a folder up to the root.
struct Ignores<'i> {
    folder: &'i str,
    patterns: Gitignore,
    outer: Option<&'i Ignores<'i>>,
}

fn is_ignored(innermost: Option<&Ignores>, path: &str, is_folder: bool) -> bool {
    let verdicts = std::iter::successors(innermost, |ignores| ignores.outer)
        .map(|ignores| ignores.patterns.matched(paths::within(ignores.folder, path).unwrap_or(path), is_folder));
    verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

struct Child {
    path: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    Code(Language, Option<Stamp>),
    Other,
}

impl Walk<'_> {
    fn folder(&self, folder: &str, outer: Option<&Ignores>) -> Listing {
        let mut listing = Listing::default();
        let (mut children, mut has_ignores) = (Vec::new(), false);
        let entries = match std::fs::read_dir(self.root.join(folder)) {
            Ok(entries) => entries,
            Err(error) => {
                listing.diagnostics.push(Diagnostic::new(folder, format!("cannot be listed and was skipped: {error}")));
                return listing;
            }
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            if self.rules == Rules::Native {
                if name == "pyvenv.cfg" && !folder.is_empty() {
                    return Listing::default();
                }
                has_ignores |= name == ".gitignore";
            }
            let Some(child) = self.child(folder, &name.to_string_lossy(), &entry) else { continue };
            match name.to_str() {
                Some(_) => children.push(child),
                None if child.kind == Kind::Other => {}
                None => listing
                    .diagnostics
                    .push(Diagnostic::new(child.path, "was skipped: its name is not UTF-8; rename it")),
            }
        }
        let own = has_ignores.then(|| Ignores { folder, patterns: self.gitignore(folder, &mut listing), outer });
        let ignores = own.as_ref().or(outer);
        children.retain(|child| {
            !is_ignored(ignores, &child.path, child.kind == Kind::Folder) && !self.config.exclude.matches(&child.path)
        });
        self.sort(&mut children, folder.len());

        let folders: Vec<&Child> = children.iter().filter(|child| child.kind == Kind::Folder).collect();
        let inner: Vec<Listing> = folders.par_iter().map(|child| self.folder(&child.path, ignores)).collect();
        listing.code.reserve(children.len() + inner.iter().map(|inner| inner.code.len()).sum::<usize>());
        let mut inner = inner.into_iter();
        for Child { path, kind } in children {
            match kind {
                Kind::Code(language, stamp) => listing.code.push(Entry { path: path.into(), language, stamp }),
                Kind::Other => listing.others.push(path.into()),
                Kind::Folder => listing.append(inner.next().unwrap_or_default()),
            }
        }
        listing
    }

    fn child(&self, folder: &str, name: &str, entry: &DirEntry) -> Option<Child> {
        let file_type = entry.file_type().ok()?;
        let stamp = || self.stamped_at.and_then(|now| Stamp::of(&entry.metadata().ok()?, now));
        let kind = match file_type.is_dir() {
            true if name.starts_with('.') || name == "node_modules" || name == "dist" => return None,
            true => Kind::Folder,
            false if !file_type.is_file() => return None,
            false => self
                .rules
                .language(name)
                .map(|language| Kind::Code(language, stamp()))
                .or((self.rules == Rules::Native).then_some(Kind::Other))?,
        };
        Some(Child { path: paths::join(folder, name), kind })
    }

    fn gitignore(&self, folder: &str, listing: &mut Listing) -> Gitignore {
        let path = paths::join(folder, ".gitignore");
        let mut builder = GitignoreBuilder::new(".");
        match read_text(&self.root.join(&path)) {
            // git too passes over a pattern that it cannot read.
            Ok(text) => text.lines().for_each(|line| _ = builder.add_line(None, line)),
            Err(error) => listing.diagnostics.push(Diagnostic::new(path, format!("cannot be read: {error}"))),
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }

    fn sort(&self, children: &mut [Child], shared: usize) {
        // A folder sorts as if it had its slash, which makes the depth-first order that of whole paths.
        let compare = |a: &Child, b: &Child| {
            let (left, right) = (&a.path.as_bytes()[shared..], &b.path.as_bytes()[shared..]);
            let common = left.len().min(right.len());
            let next = |name: &[u8], kind| name.get(common).copied().or((kind == Kind::Folder).then_some(b'/'));
            left[..common].cmp(&right[..common]).then_with(|| next(left, a.kind).cmp(&next(right, b.kind)))
        };
        match self.rules {
            Rules::Native => children.sort_unstable_by(compare),
            Rules::Compat => {
                children.sort_unstable_by(|a, b| a.path[shared..].encode_utf16().cmp(b.path[shared..].encode_utf16()))
            }
        }
    }
}

impl Listing {
    fn append(&mut self, mut other: Self) {
        self.code.append(&mut other.code);
        self.others.append(&mut other.others);
        self.diagnostics.append(&mut other.diagnostics);
    }
}
