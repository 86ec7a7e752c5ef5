//! Which file of the project a path in a report means, whatever machine or system wrote it. It never guesses.

use rustc_hash::FxHashMap;

use crate::ecosystems::Language;
use crate::scan::index::{FileId, Index};
use crate::workspace::conventions::Installed;
use crate::workspace::paths;

pub struct Matcher<'i> {
    index: &'i Index,
    /// Each end of each path, from a slash on, with its file; `None` if several end so.
    by_suffix: FxHashMap<&'i str, Option<FileId>>,
}

fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

impl<'i> Matcher<'i> {
    pub fn new(index: &'i Index) -> Self {
        let mut by_suffix = FxHashMap::default();
        for (id, file) in index.files_with_ids() {
            for suffix in suffixes(&file.path) {
                by_suffix.entry(suffix).and_modify(|file| *file = None).or_insert(Some(id));
            }
        }
        Self { index, by_suffix }
    }

    /// `home` is the report's folder, if that is in the project.
    pub fn find(&self, written: &str, source_roots: &[String], home: Option<&str>) -> Option<FileId> {
        let tidy = |path: &str| path.trim().trim_start_matches("file://").replace('\\', "/");
        let path = tidy(written);
        if is_absolute(&path) {
            return self.here(&path).unwrap_or_else(|| self.elsewhere(&path));
        }
        let rooted: Vec<_> = source_roots.iter().map(|root| paths::join(&tidy(root), &path)).collect();
        let from_root = |path: &String| match is_absolute(path) {
            true => self.here(path).unwrap_or_else(|| {
                self.longest_tail(path).filter(|&it| self.index.file(it).path.len() > written.len())
            }),
            false => self.index.find(&paths::follow("", path)?),
        };
        let mut found: Vec<_> = rooted.iter().filter_map(from_root).collect();
        found.dedup();
        if !found.is_empty() {
            return (found.len() == 1).then_some(found[0]);
        }
        let in_home =
            paths::ancestors(home.unwrap_or_default()).find_map(|home| self.index.find(&paths::follow(home, &path)?));
        in_home.or_else(|| self.elsewhere(path.trim_start_matches("./").trim_start_matches("../")))
    }

    /// `None` if the path does not lie in the project on this machine.
    fn here(&self, path: &str) -> Option<Option<FileId>> {
        let inner = paths::relative_to(&self.index.root, path.as_ref())?;
        Some(self.index.find(&inner).or_else(|| self.elsewhere(path)))
    }

    /// The longest path of the project with which `path` ends.
    fn longest_tail(&self, path: &str) -> Option<FileId> {
        suffixes(path).find_map(|suffix| self.index.find(suffix))
    }

    /// The one file that shares the longest end with `path`. A name alone counts only if it is all of either path.
    fn elsewhere(&self, path: &str) -> Option<FileId> {
        let (suffix, file) = suffixes(path).find_map(|suffix| self.by_suffix.get_key_value(suffix))?;
        let is_installed_as = |kind| Language::ALL.iter().any(|it| it.ecosystem().installed_as(path) == Some(kind));
        if is_installed_as(Installed::Dependency) {
            return None;
        }
        let is_from_another_root = suffix.len() < path.len() && !is_installed_as(Installed::MaybeOwnCopy);
        let is_telling = suffix.contains('/') || *suffix == path;
        self.index.find(suffix).filter(|_| is_from_another_root).or(file.filter(|_| is_telling))
    }

    /// A test file by its path, or by a dotted name that starts with its module.
    pub fn test(&self, hint: &str, home: Option<&str>) -> Option<FileId> {
        let by_name = Language::ALL.iter().flat_map(|language| language.ecosystem().paths_of_test_name(hint));
        let mut paths = [hint.to_owned()].into_iter().chain(by_name);
        let is_test = |&file: &FileId| self.index.file(file).role.is_test() || self.index.file(file).is_runnable();
        paths.find_map(|path| self.find(&path, &[], home).filter(is_test))
    }
}
