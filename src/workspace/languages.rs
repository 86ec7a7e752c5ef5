//! Which languages a project is read in. The files of the others count as data.

use std::path::Path;
use std::str::FromStr;
use std::time::SystemTime;

use rayon::prelude::*;
use serde::Deserialize;

use super::walk::{Entry, Listing, PathList, Stamp};
use super::{paths, test_names};
use crate::ecosystems::Language;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Names")]
pub struct Languages(u8);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a language, or a list of languages")]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<Names> for Languages {
    type Error = String;

    fn try_from(names: Names) -> Result<Self, String> {
        match names {
            Names::One(name) => name.parse(),
            Names::Many(names) => names.join(",").parse(),
        }
    }
}

impl FromStr for Languages {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut languages = Vec::new();
        for name in list.split(',').map(|name| name.trim().to_lowercase()) {
            let count = languages.len();
            languages.extend(Language::ALL.into_iter().filter(|language| name == "all" || name == language.name()));
            if languages.len() == count {
                let known = Language::ALL.map(Language::name).join(", ");
                return Err(format!("`{name}` is no language that gapscan reads; choose among {known} and all"));
            }
        }
        Ok(languages.into_iter().collect())
    }
}

impl FromIterator<Language> for Languages {
    fn from_iter<I: IntoIterator<Item = Language>>(languages: I) -> Self {
        Self(languages.into_iter().fold(0, |bits, language| bits | 1 << language as u8))
    }
}

impl Languages {
    pub fn usual() -> Self {
        Language::USUAL.into_iter().collect()
    }

    pub fn contains(self, language: Language) -> bool {
        self.0 & 1 << language as u8 != 0
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Language> {
        Language::ALL.into_iter().filter(move |&language| self.contains(language))
    }

    /// The language whose code a file holds, going by its name.
    pub fn of(self, path: &str) -> Option<Language> {
        self.iter().find(|language| language.ecosystem().file_kind(path).is_some())
    }

    /// The language whose every test may depend on this file: a manifest, a lock file, a compiler's or runner's config.
    pub fn settings_of(self, path: &str) -> Option<Language> {
        self.iter().find(|language| language.ecosystem().is_settings_file(path))
    }
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub read: Languages,
    /// Those that the project has code in, and that are not read since nobody asked for them.
    pub left_out: Languages,
    /// What the user asked for, if anything.
    wanted: Option<Languages>,
}

impl Choice {
    pub fn usual() -> Self {
        Self { read: Languages::usual(), left_out: Languages::default(), wanted: None }
    }

    /// A walk lists the usual languages as code. This puts the wanted ones there in their place. By default, those are
    /// the usual ones, and all in a project that has no test in any of them.
    pub fn apply(wanted: Option<Languages>, root: &Path, listing: &mut Listing, with_stamps: bool) -> Self {
        let mut found = further_code(&listing.others, &|path| listing.others.contains(path));
        let present: Languages = found.iter().map(|&(_, language)| language).collect();
        let has_usual_test = || listing.code.iter().any(|entry| test_names::is_test_path(&entry.path));
        let is_wanted = |language: &Language| match wanted {
            Some(wanted) => wanted.contains(*language),
            None => language.is_usual() || !has_usual_test(),
        };
        let read: Languages = Language::USUAL.into_iter().chain(present.iter()).filter(is_wanted).collect();
        let left_out = present.iter().filter(|&language| wanted.is_none() && !read.contains(language)).collect();

        found.retain(|&(_, language)| read.contains(language));
        if !found.is_empty() {
            move_to_code(&found, root, listing, with_stamps);
        }
        if !Language::USUAL.into_iter().all(|language| read.contains(language)) {
            move_to_others(read, listing);
        }
        Self { read, left_out, wanted }
    }

    /// Lists the further languages that are read as code, in a new listing of some parts of the project. `known` are
    /// the project's other files so far.
    pub fn apply_to_parts(&self, root: &Path, listing: &mut Listing, known: &PathList) {
        let mut found = further_code(&listing.others, &|path| listing.others.contains(path) || known.contains(path));
        found.retain(|&(_, language)| self.read.contains(language));
        if !found.is_empty() {
            move_to_code(&found, root, listing, true);
        }
    }

    /// Whether it must be applied to a whole listing again once this file has come or gone.
    pub fn depends_on(&self, path: &str, is_added: bool) -> bool {
        let has_further = self.read.iter().any(|language| !language.is_usual());
        match Language::of(path) {
            Some(language) if !self.read.contains(language) => !(is_added && self.left_out.contains(language)),
            // One that has gone may have been the last of its language.
            Some(language) if !language.is_usual() => !is_added || language.ecosystem().finds_targets_among_code(),
            Some(_) if self.wanted.is_none() && test_names::is_test_path(path) => {
                if is_added {
                    has_further
                } else {
                    self.left_out != Languages::default()
                }
            }
            Some(_) => false,
            None => is_vendor_marker(paths::file_name(path)),
        }
    }

    /// Whether a file is code or a manifest of a language that was left out.
    pub fn leaves_out(&self, path: &str) -> bool {
        self.left_out.of(path).or_else(|| self.left_out.settings_of(path)).is_some()
    }

    /// The option by which another command makes the same choice. None is needed for what is `configured`.
    pub fn option(&self, configured: Option<Languages>) -> Vec<String> {
        let Some(wanted) = self.wanted.filter(|&wanted| Some(wanted) != configured) else { return Vec::new() };
        let names: Vec<_> = wanted.iter().map(Language::name).collect();
        vec!["--languages".into(), if names.len() == Language::ALL.len() { "all".into() } else { names.join(",") }]
    }

    /// Says so if one of the changed files is in a language that was left out, since no answer covers it.
    pub fn notice_of_change<'p>(&self, mut changed: impl Iterator<Item = &'p String>) -> Option<String> {
        let notice = self.notice()?;
        let path = changed.find(|path| self.leaves_out(path))?;
        Some(format!("{path} changed, but neither its functions nor its own tests are known. {notice}"))
    }

    /// Says which languages were left out, and how to include them.
    pub fn notice(&self) -> Option<String> {
        let titles: Vec<_> = self.left_out.iter().map(|language| language.ecosystem().title()).collect();
        let verb = if titles.len() == 1 { "was" } else { "were" };
        let cure = "pass --languages all, or set languages = \"all\" in gapscan.toml";
        (!titles.is_empty()).then(|| format!("{} {verb} left out; to read all code, {cure}.", titles.join(" and ")))
    }
}

fn is_vendor_marker(name: &str) -> bool {
    Language::ALL.iter().any(|language| language.ecosystem().vendor_marker() == Some(name))
}

/// The positions of the files that hold the project's own code in a language that is not usual.
fn further_code(others: &PathList, has_file: &(dyn Fn(&str) -> bool + Sync)) -> Vec<(u32, Language)> {
    let further: Languages = Language::ALL.into_iter().filter(|language| !language.is_usual()).collect();
    let with_language = |at| Some((at, further.of(others.get(at))?));
    let found: Vec<_> = (0..others.len()).into_par_iter().filter_map(with_language).collect();
    let own_in_folder = |files: &[(u32, Language)]| {
        let folder = paths::parent(others.get(files[0].0));
        let ecosystem = files[0].1.ecosystem();
        let is_built = paths::ancestors(folder).any(|it| ecosystem.is_build_folder(it, has_file));
        let is_vendored = ecosystem.vendor_marker().is_some_and(|marker| {
            paths::ancestors(folder).any(|outer| !outer.is_empty() && has_file(&paths::join(outer, marker)))
        });
        if is_built || is_vendored { Vec::new() } else { files.to_vec() }
    };
    let kind = |&(at, language): &(u32, Language)| (paths::parent(others.get(at)), language);
    found.par_chunk_by(|a, b| kind(a) == kind(b)).flat_map_iter(own_in_folder).collect()
}

fn move_to_code(files: &[(u32, Language)], root: &Path, listing: &mut Listing, with_stamps: bool) {
    let (now, others) = (SystemTime::now(), &listing.others);
    let entry = |&(at, language): &(u32, Language)| {
        let metadata = with_stamps.then(|| root.join(others.get(at)).metadata().ok()).flatten();
        Entry { path: others.get(at).into(), language, stamp: metadata.and_then(|it| Stamp::of(&it, now)) }
    };
    listing.code.par_extend(files.par_iter().map(entry));
    listing.code.sort_by(|a, b| a.path.cmp(&b.path));
    listing.others.remove(&Vec::from_iter(files.iter().map(|&(at, _)| at)));
}

fn move_to_others(read: Languages, listing: &mut Listing) {
    let unwanted: Vec<_> = listing.code.extract_if(.., |entry| !read.contains(entry.language)).collect();
    let mut paths: Vec<_> = listing.others.iter().chain(unwanted.iter().map(|entry| &*entry.path)).collect();
    paths.par_sort();
    listing.others = PathList::of(paths.into_iter());
}
