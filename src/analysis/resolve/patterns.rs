//! Imports that stand for many files: globs, and names with a computed part.

use super::tree::{Node, Tree};
use crate::ecosystems::Language;
use crate::workspace::paths;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    start: String,
    end: String,
    is_glob: bool,
}

impl Pattern {
    /// `path` has a `*` for each computed part, which may hold slashes too.
    pub fn computed(path: &str) -> Self {
        let (start, rest) = path.split_once('*').unwrap_or((path, ""));
        Self { start: start.into(), end: rest.rsplit('*').next().unwrap_or_default().into(), is_glob: false }
    }

    pub fn glob(path: &str) -> Self {
        let (start, end) = path.split_at(path.find(['*', '?', '{', '[', '(']).unwrap_or(path.len()));
        Self { start: start.into(), end: end.into(), is_glob: true }
    }

    pub fn files<'t>(&'t self, tree: &'t Tree) -> impl Iterator<Item = Node> {
        let is_plain_glob = self.is_glob && !self.end.contains('(');
        let whole = globset::escape(&self.start) + &self.end;
        let glob = is_plain_glob.then(|| globset::GlobBuilder::new(&whole).literal_separator(true).build().ok());
        let glob = glob.flatten().map(|glob| glob.compile_matcher());
        tree.starting_with(&self.start).filter(move |&node| match &glob {
            Some(glob) => glob.is_match(tree.path(node)),
            None => self.is_glob || self.fits_end(tree.path(node)),
        })
    }

    /// The name may leave out the extension or `/index`, or say `.js` for `.ts`.
    fn fits_end(&self, path: &str) -> bool {
        let is_script = |path: &str| Language::of_plain_code(path) == Some(Language::JavaScript);
        let stem = paths::split_extension(path).0;
        let end = self.end.rsplit_once('.').filter(|_| is_script(&self.end) && is_script(path));
        let end = end.map_or(self.end.as_str(), |(stem, _)| stem);
        [path, stem, stem.strip_suffix("/index").unwrap_or(stem)].iter().any(|name| name.ends_with(end))
    }
}
