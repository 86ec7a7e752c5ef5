//! One file of the index, and the rules for what part it plays and whether it is run.

use std::borrow::Cow;

use super::doctest_pages;
use crate::ecosystems::Language;
use crate::scan::facts::Facts;
use crate::scan::link::filter::WordFilter;
use crate::scan::link::names::NameId;
use crate::scan::syntax::Role;
use crate::workspace::config::Config;
use crate::workspace::conventions::FileKind;
use crate::workspace::layout::Layout;
use crate::workspace::layout::collected::Collected;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;
use crate::workspace::rules::Rules;
use crate::workspace::walk::{Entry, Stamp};

pub struct File {
    pub path: Box<str>,
    pub language: Language,
    pub role: Role,
    pub package: PackageId,
    pub(super) collected: Collected,
    pub facts: Facts,
    /// The function names that a test file has as words, sorted.
    pub links: Box<[NameId]>,
    /// A test file's words, by which a later scan tells whether a new name could occur in it.
    pub(super) words: WordFilter,
    pub(super) stamp: Option<Stamp>,
    pub(super) stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Unread,
    /// It is a source that has been read, and whose own tests are still to be linked.
    Unlinked,
    Done,
}

impl File {
    /// All that a file's path tells.
    pub(super) fn unread(
        Entry { path, language, stamp }: Entry,
        rules: Rules,
        config: &Config,
        layout: &Layout,
    ) -> Self {
        let is_configured_test = config.tests.matches(&path);
        let is_test = is_configured_test || rules.is_test_path(&path) || has_further_test_name(&path, language);
        let is_embedded = language.ecosystem().file_kind(&path) == Some(FileKind::Embedded);
        let in_dot_folder = paths::in_dot_folder(&path);

        let may_be_run = rules.policy().reads_configs && !is_embedded;
        let mut collected = if may_be_run { collected_by_runners(layout, &path, language) } else { Collected::No };
        if in_dot_folder && !is_configured_test {
            collected = layout.collected_in_dot_folder(&path, language, collected);
        }
        let collected = match collected {
            Collected::No if is_configured_test => Collected::IfItHasCases,
            Collected::IfItHasCases if !is_test => Collected::No,
            collected => collected,
        };

        let role = if is_embedded {
            Role::ImportOnly
        } else if matches!(collected, Collected::By(_) | Collected::ByName) {
            Role::Runnable
        } else if is_test {
            Role::Helper
        } else if in_dot_folder {
            tracing::debug!("the functions of {path} are not listed: it lies in a dot-folder");
            Role::ImportOnly
        } else if !config.include.is_empty() && !config.include.matches(&path) {
            tracing::debug!("the functions of {path} are not listed: `include` in gapscan.toml does not match it");
            Role::ImportOnly
        } else {
            Role::Source
        };
        Self {
            package: layout.packages.holding(&path),
            path,
            language,
            role,
            collected,
            facts: Facts::default(),
            links: Box::default(),
            words: WordFilter::default(),
            stamp,
            stage: Stage::Unread,
        }
    }

    /// Settles whether it is run, for the files of which only the text can tell.
    pub(super) fn settle(&mut self, layout: &Layout) {
        if self.facts.has_inline_tests
            && let Some(suite) = layout.runs_inline_tests(&self.path, self.language)
        {
            self.collected = Collected::By(suite);
        } else if matches!(self.collected, Collected::IfItHasCases | Collected::No) {
            self.collected = if self.is_run_for_its_cases() { Collected::ByName } else { Collected::No };
        } else if self.facts.cases.is_empty()
            && self.facts.problem.is_none()
            && !self.language.ecosystem().runs_files_without_cases()
        {
            self.collected = Collected::No;
        }
    }

    /// Whether a file that no suite collects is a test all the same.
    fn is_run_for_its_cases(&self) -> bool {
        if self.facts.cases.is_empty() {
            return false;
        }
        let ecosystem = self.language.ecosystem();
        match ecosystem.standalone_runner(&self.facts) {
            Some(runner) => !(ecosystem.skips_dot_folders(Some(runner)) && paths::in_dot_folder(&self.path)),
            None => self.collected == Collected::IfItHasCases,
        }
    }

    /// Whether it is a test or a helper, or a source of which it is known where it holds some.
    pub fn has_test_code(&self) -> bool {
        self.role.is_test() || !self.facts.test_code.is_empty()
    }

    /// The part of its text whose words link names.
    pub(super) fn test_code<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.role.is_test() {
            return text.into();
        }
        let pieces = self.facts.test_code.iter().filter_map(|bytes| text.get(bytes.start as usize..bytes.end as usize));
        pieces.collect::<Vec<_>>().join("\n").into()
    }

    pub fn is_runnable(&self) -> bool {
        self.collected != Collected::No
    }
}

/// The rules know the test names of the usual languages alone.
fn has_further_test_name(path: &str, language: Language) -> bool {
    let is_test_name = |(stem, extension)| language.ecosystem().is_test_name(stem, extension);
    !language.is_usual() && paths::file_name(path).rsplit_once('.').is_some_and(is_test_name)
}

/// A page of examples is listed as code only because a suite runs it.
fn collected_by_runners(layout: &Layout, path: &str, language: Language) -> Collected {
    if doctest_pages::is_page(path)
        && let Some((suite, _)) = layout.suites_above(paths::parent(path), language).next()
    {
        return Collected::By(suite);
    }
    layout.collected(path, language)
}
