//! Imports that stand for many files: globs, and names with a computed part.

use globset::{GlobBuilder, GlobMatcher};

use super::tree::{ImportNode, Tree};
use crate::ecosystems::Language;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The literal text with which every path that fits starts.
    start: String,
    rest: Rest,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Rest {
    Glob(String),
    /// Anything, and then this literal end. The language knows what a name may leave out of a path.
    Computed {
        end: String,
        language: Language,
    },
}

impl Pattern {
    /// `path` has a `*` for each computed part, which may hold slashes too.
    pub fn computed(path: &str, language: Language) -> Self {
        let (start, rest) = path.split_once('*').unwrap_or((path, ""));
        let end = rest.rsplit('*').next().unwrap_or_default().into();
        Self { start: start.into(), rest: Rest::Computed { end, language } }
    }

    pub fn glob(path: &str) -> Self {
        let (start, rest) = path.split_at(path.find(['*', '?', '{', '[', '(']).unwrap_or(path.len()));
        Self { start: start.into(), rest: Rest::Glob(rest.into()) }
    }

    pub fn files<'t>(&'t self, tree: &'t Tree) -> impl Iterator<Item = ImportNode> {
        let matcher = self.matcher();
        // A glob that is not understood may mean any file with its start.
        let end = if matcher.is_some() { self.literal_end() } else { "" };
        tree.between(&self.start, end).filter(move |&node| match &self.rest {
            Rest::Glob(_) => matcher.as_ref().is_none_or(|matcher| matcher.is_match(tree.path(node))),
            Rest::Computed { end, language } => language.ecosystem().fits_computed_name(tree.path(node), end),
        })
    }

    /// What every path that fits a glob ends with. It rules out most files of a tree far faster than the matcher.
    fn literal_end(&self) -> &str {
        let Rest::Glob(rest) = &self.rest else { return "" };
        rest.rsplit(['*', '?', '}', ']', '\\', '/']).next().unwrap_or_default()
    }

    /// `None` unless it is a valid glob without groups such as `@(a|b)`.
    fn matcher(&self) -> Option<GlobMatcher> {
        let Rest::Glob(rest) = &self.rest else { return None };
        if rest.contains('(') {
            return None;
        }
        let whole = globset::escape(&self.start) + rest;
        Some(GlobBuilder::new(&whole).literal_separator(true).build().ok()?.compile_matcher())
    }
}
