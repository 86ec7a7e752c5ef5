//! Which suite, of all that a project has, runs a file.

use super::Layout;
use super::suites::{Defaults, Suite, SuiteId};
use crate::ecosystems::Language;
use crate::workspace::paths;

/// Whether a file is run as a test, as far as its path tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Collected {
    By(SuiteId),
    /// No runner is known, and it has a usual name.
    ByName,
    /// No runner is known for sure, so a test case in it settles the matter.
    IfItHasCases,
    No,
}

impl Layout {
    pub fn collected(&self, path: &str, language: Language) -> Collected {
        let mut is_runner_known = false;
        let mut are_patterns_known = true;
        for (id, suite) in self.suites_above(paths::parent(path), language).filter(|(_, suite)| !suite.is_bundler) {
            if suite.collects(path) {
                return Collected::By(id);
            }
            // A browser runner beside them says nothing of how the unit tests are run.
            is_runner_known |= !suite.runner.starts_browser();
            are_patterns_known &=
                suite.defaults != Defaults::OfEveryRunner || suite.only_lists_projects || suite.excludes(path);
        }
        if is_runner_known && are_patterns_known {
            Collected::No
        } else if !is_runner_known && language.ecosystem().is_usual_test(path) {
            Collected::ByName
        } else {
            Collected::IfItHasCases
        }
    }

    /// Whether a file in a dot-folder is run, given what its name alone says. Runners differ in whether they look there.
    pub fn collected_in_dot_folder(&self, path: &str, language: Language, by_name: Collected) -> Collected {
        let conventions = language.ecosystem();
        let Collected::By(id) = by_name else {
            let may_be_run = by_name != Collected::No && !conventions.skips_dot_folders(None);
            return if may_be_run { Collected::IfItHasCases } else { Collected::No };
        };
        let suite = &self.suites[id.index()];
        let own = paths::within(&suite.dir, path).unwrap_or(path);
        if !conventions.skips_dot_folders(Some(suite.runner)) || !paths::in_dot_folder(own) {
            return by_name;
        }
        // Even these runners enter a dot-folder that their patterns name. If so, a folder of another name does not match.
        let renamed = format!("/{}", paths::parent(own)).replace("/.", "/_");
        let elsewhere = paths::join(&suite.dir, &paths::join(&renamed[1..], paths::file_name(own)));
        if suite.collects(&elsewhere) { Collected::No } else { by_name }
    }

    /// The suite that runs the tests written inside a source.
    pub fn runs_inline_tests(&self, path: &str, language: Language) -> Option<SuiteId> {
        let runs = |suite: &Suite| !suite.only_lists_projects && suite.matches(&suite.inline, path);
        let mut suites = self.suites_above(paths::parent(path), language);
        suites.find(|(_, suite)| runs(suite) || suite.owns_folder).filter(|(_, suite)| runs(suite)).map(|(id, _)| id)
    }

    /// The language of a suite that runs the examples in a page of prose.
    pub fn language_of_examples(&self, page: &str) -> Option<Language> {
        Language::ALL.into_iter().find(|&language| {
            self.suites_above(paths::parent(page), language).any(|(_, suite)| suite.matches(&suite.documents, page))
        })
    }

    pub fn is_doctest(&self, path: &str) -> bool {
        self.language_of_examples(path).is_some()
    }
}
