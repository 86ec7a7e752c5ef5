//! The stages of a scan and a server's answer, for this project's own benchmarks. Not part of the public interface.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::Analysis;
use crate::analysis::calls::CallGraph;
use crate::answers::session::Session;
use crate::answers::{self, Origin, View};
use crate::ecosystems::Language;
use crate::evidence::model::Model;
use crate::scan::index::cache::Cache;
use crate::scan::link::names::NameId;
use crate::scan::link::{Kernel, Linker, Memo, WordRule};
use crate::scan::syntax::{self, Role};
use crate::workspace::config::Config;
use crate::workspace::rules::Rules;
use crate::workspace::walk;

/// The number of words, by the best kernel or by the scalar one.
pub fn split_words(text: &str, scalar: bool) -> usize {
    let mut words = 0;
    if scalar { Kernel::Scalar } else { Kernel::best() }.for_each_word(text.as_bytes(), |_, _| words += 1);
    words
}

/// The names of a source's functions.
pub fn extract(path: &str, text: &str) -> Vec<String> {
    let Some(language) = Language::of(path) else { return Vec::new() };
    let facts = syntax::extract(path, text, language, Role::Source);
    facts.functions.iter().map(|function| function.name().to_owned()).collect()
}

pub struct Automaton(Linker);

impl Automaton {
    pub fn build(names: &[String]) -> anyhow::Result<Self> {
        Linker::new(NameId::enumerate(names.iter().map(String::as_str))).map(Self)
    }

    /// The number of links.
    pub fn link<'t>(&self, tests: impl Iterator<Item = &'t str>) -> usize {
        let mut memo = Memo::default();
        tests.map(|text| self.0.link(text, WordRule::LettersAndDollar, &mut memo).len()).sum()
    }
}

/// The number of files that the walk lists.
pub fn walk(root: &Path) -> usize {
    let listing = walk::list(root, Rules::Native.policy(), &Config::default(), false);
    listing.code.len() + listing.others.len() as usize
}

/// The number of gaps.
pub fn scan(root: &Path, compat: bool, cache: Option<&Path>) -> anyhow::Result<usize> {
    let session = Session::new(cache.map(|folder| Cache::in_folder(folder.into())));
    Ok(answers::summary::summary(&View::whole(&*session.model(root, Rules::compat_if(compat))?)).gaps)
}

/// A project that has been read.
pub struct Project(Arc<Model>);

impl Project {
    pub fn read(root: &Path) -> anyhow::Result<Self> {
        Session::default().model(root, Rules::Native).map(Self)
    }

    /// The number of nodes of the import graph.
    pub fn resolve(&self) -> usize {
        Analysis::new(self.0.index.clone()).imports().nodes()
    }

    /// The number of functions that tests reach.
    pub fn reach(&self) -> usize {
        let (index, calls) = (&self.0.index, CallGraph::new(&self.0.index, self.0.imports()));
        let reach = calls.reach_of_all_tests(index);
        index.function_ids().filter(|&function| calls.is_reached(index, &reach, function)).count()
    }
}

/// What answers for `gapscan mcp`.
pub struct Server(Session);

impl Server {
    pub fn start() -> Self {
        Self(Session::default().watching(|why| panic!("{why}")))
    }

    /// The number of gaps in a file.
    pub fn gaps(&self, root: &Path, path: &str) -> anyhow::Result<usize> {
        let model = self.0.model(root, Rules::Native)?;
        let project = answers::Project { model: &model, origin: Origin::Root, progress: &self.0.progress };
        let request = answers::gaps::Request { path: Some(path.into()), since: None, limit: None };
        Ok(answers::gaps::answer(&project, &request)?.total)
    }
}
