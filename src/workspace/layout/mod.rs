//! What the manifests and the runners' configs say: which packages there are, and which files are run as tests.

pub mod collected;
pub mod details;
pub mod globs;
pub mod kinds;
pub mod packages;
mod presence;
pub mod suites;
pub mod survey;
pub mod unseen;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::Diagnostic;
use super::languages::Choice;
use super::paths;
use super::walk::Listing;
use crate::ecosystems::Language;
use packages::{Package, Packages};
use suites::{Suite, SuiteId};
use survey::Survey;

pub struct Layout {
    pub languages: Choice,
    pub packages: Packages,
    pub suites: Vec<Suite>,
    suites_by_folder: FxHashMap<String, Vec<SuiteId>>,
}

impl Layout {
    pub fn read(root: &Path, listing: &Listing, languages: Choice, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let _stage = tracing::info_span!("layout").entered();
        let patterns = globs::Compiler::default();
        let mut survey = Survey::new(root, listing, languages.read, &patterns);
        let mut suites = Vec::new();
        // A package is named by the manifest that is read first: that of the usual language listed last.
        let usual = languages.read.iter().rev().filter(|language| language.is_usual());
        let further = languages.read.iter().filter(|language| !language.is_usual());
        for language in usual.chain(further) {
            suites.extend(language.ecosystem().read_layout(&mut survey));
        }
        let mut packages = Vec::new();
        for folder in survey.folders {
            diagnostics.extend(folder.diagnostics);
            if folder.dir.is_empty() || folder.package.is_declared() {
                packages.push(folder.package);
            }
        }
        Self::new(languages, Packages::link(root, languages.read, packages), suites)
    }

    /// One package and no runners.
    pub fn plain(root: &Path) -> Self {
        let languages = Choice::usual();
        Self::new(languages, Packages::link(root, languages.read, vec![Package::default()]), Vec::new())
    }

    fn new(languages: Choice, packages: Packages, mut suites: Vec<Suite>) -> Self {
        drop_implied_below_configs(&mut suites);
        let mut suites_by_folder = FxHashMap::<_, Vec<_>>::default();
        for (id, suite) in SuiteId::enumerate(&mut suites) {
            suite.runner.language().ecosystem().complete_suite(suite, &packages);
            suite.log();
            let others = suite.roots.iter().chain(&suite.outer_folders);
            for folder in others.filter(|folder| paths::within(&suite.dir, folder).is_none()).chain([&suite.dir]) {
                suites_by_folder.entry(folder.clone()).or_default().push(id);
            }
        }
        Self { languages, packages, suites, suites_by_folder }
    }

    /// The suites of `language` at or above a folder, nearest first.
    pub fn suites_above<'l>(
        &'l self,
        folder: &'l str,
        language: Language,
    ) -> impl Iterator<Item = (SuiteId, &'l Suite)> {
        let ids = paths::ancestors(folder).filter_map(|folder| self.suites_by_folder.get(folder)).flatten();
        ids.map(|&id| (id, &self.suites[id.index()])).filter(move |(_, suite)| suite.runner.language() == language)
    }
}

/// A runner that is merely installed in a package is run from the config above it, if there is one.
fn drop_implied_below_configs(suites: &mut Vec<Suite>) {
    let configured = suites.iter().filter(|suite| !suite.is_implied && !suite.is_bundler);
    let configured: FxHashSet<_> = configured.map(|suite| (suite.dir.clone(), suite.runner)).collect();
    let has_config =
        |suite: &Suite| paths::ancestors(&suite.dir).any(|dir| configured.contains(&(dir.into(), suite.runner)));
    suites.retain(|suite| !suite.is_implied || !has_config(suite));
}
