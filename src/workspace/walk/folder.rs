//! One folder's entries while the walk goes on. Their names share one allocation.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Stamp;
use super::kept::Kept;
use crate::ecosystems::Language;
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;
use crate::workspace::rules::Order;

#[derive(Default)]
pub struct Folder {
    pub path: String,
    pub entries: Entries,
    /// One for each child that is a folder, in the same order.
    pub inner: Vec<Folder>,
    /// What the next walk may recall of it.
    pub kept: Option<Kept>,
    pub size: Size,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Entries {
    /// All their names, one after another.
    pub names: String,
    pub children: Vec<Child>,
    /// What `.gitignore` matches, until git has said which of it is tracked.
    pub ignored: Vec<Child>,
    pub has_ignore_file: bool,
    /// The hash of the `.gitignore` files by which they were set apart, once they have been.
    pub ignored_by: Option<u64>,
    /// Nothing was left out, for an error or any other reason.
    pub is_whole: bool,
}

/// The room that the listing needs for a folder and all that is below it.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub code: usize,
    pub others: usize,
    pub other_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Child {
    /// Where its name is in [`Entries::names`].
    name: Range<u32>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Folder,
    /// A folder that is skipped for its name.
    ToolFolder,
    Code(Language, #[serde(skip)] Option<Stamp>),
    Link,
    Other,
}

impl Child {
    pub fn name<'n>(&self, names: &'n str) -> &'n str {
        &names[self.name.start as usize..self.name.end as usize]
    }
}

impl Entries {
    pub fn add(&mut self, name: &str, kind: Kind) {
        let start = self.names.len() as u32;
        self.names.push_str(name);
        self.children.push(Child { name: start..self.names.len() as u32, kind });
    }

    pub fn sort(&mut self, order: Order) {
        let names = &self.names;
        // A folder sorts as if it had its slash, which makes the depth-first order that of whole paths.
        let as_paths = |a: &Child, b: &Child| {
            let (left, right) = (a.name(names).as_bytes(), b.name(names).as_bytes());
            let common = left.len().min(right.len());
            let next = |name: &[u8], kind| name.get(common).copied().or((kind == Kind::Folder).then_some(b'/'));
            left[..common].cmp(&right[..common]).then_with(|| next(left, a.kind).cmp(&next(right, b.kind)))
        };
        let as_bytes = |a: &Child, b: &Child| a.name(names).cmp(b.name(names));
        let as_utf16 = |a: &Child, b: &Child| a.name(names).encode_utf16().cmp(b.name(names).encode_utf16());
        match order {
            Order::Utf16Names if names.is_ascii() => self.children.sort_unstable_by(as_bytes),
            Order::WholePaths => self.children.sort_unstable_by(as_paths),
            Order::Utf16Names => self.children.sort_unstable_by(as_utf16),
        }
    }
}

impl Folder {
    pub fn at(path: String) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn path_of(&self, child: &Child) -> String {
        paths::join(&self.path, child.name(&self.entries.names))
    }

    /// Calls `visit` for each child here and below, in order.
    pub fn for_each_child<'f>(&'f self, visit: &mut impl FnMut(&'f Self, &'f Child)) {
        let mut inner = self.inner.iter();
        for child in &self.entries.children {
            visit(self, child);
            if child.kind == Kind::Folder
                && let Some(next) = inner.next()
            {
                next.for_each_child(visit);
            }
        }
    }

    /// Works out its size, once the folders inside it have theirs.
    pub fn measure(&mut self) {
        for child in &self.entries.children {
            match child.kind {
                Kind::Code(..) => self.size.code += 1,
                Kind::Other => {
                    self.size.others += 1;
                    self.size.other_bytes += self.path.len() + 1 + child.name.len();
                }
                Kind::Folder | Kind::ToolFolder | Kind::Link => {}
            }
        }
        for inner in &self.inner {
            self.size.code += inner.size.code;
            self.size.others += inner.size.others;
            self.size.other_bytes += inner.size.other_bytes;
        }
    }
}
