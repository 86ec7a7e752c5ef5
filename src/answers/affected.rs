//! The tests that a change must run, by package.

use std::collections::BTreeMap;

use serde::Serialize;

use super::changed::Asked;
use crate::analysis::select::Selection;
use crate::ecosystems::Runner;
use crate::evidence::model::Model;
use crate::evidence::shard::{Durations, Shard};
use crate::scan::index::{FileId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;

#[derive(Serialize)]
pub struct Affected<'m> {
    pub changed: Vec<String>,
    pub tests: Vec<&'m str>,
    pub packages: Vec<PackageTests<'m>>,
    pub total_tests: usize,
    pub run_all: bool,
    pub reasons: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub ids: Vec<FileId>,
}

#[derive(Serialize)]
pub struct PackageTests<'m> {
    pub name: &'m str,
    pub dir: &'m str,
    pub runner: Runner,
    pub tests: Vec<&'m str>,
}

/// Which of the selected tests are wanted.
#[derive(Default)]
pub struct Filter {
    pub runner: Option<Runner>,
    pub shard: Option<Shard>,
    pub durations: Option<Durations>,
}

impl Filter {
    pub fn apply(&self, index: &Index, tests: &mut Vec<FileId>) {
        tests.retain(|&test| self.runner.is_none_or(|runner| index.runner_of(index.file(test)) == runner));
        if let Some(own) = self.shard.map(|shard| shard.tests(index, self.durations.as_ref())) {
            tests.retain(|test| own.binary_search(test).is_ok());
        }
    }
}

pub fn affected<'m>(model: &'m Model, asked: Asked, filter: &Filter) -> Affected<'m> {
    let index = &model.index;
    let Selection { tests: mut ids, reasons, .. } = model.select(&asked.changed);
    filter.apply(index, &mut ids);
    let total_tests = index.runnable().count();
    Affected {
        changed: asked.changed.into_keys().collect(),
        tests: ids.iter().map(|&test| &*index.file(test).path).collect(),
        packages: by_package(index, &ids),
        total_tests,
        run_all: total_tests > 0 && ids.len() == total_tests,
        reasons: asked.notice.into_iter().chain(reasons).collect(),
        diagnostics: model.diagnostics(),
        ids,
    }
}

fn by_package<'m>(index: &'m Index, tests: &[FileId]) -> Vec<PackageTests<'m>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for test in tests.iter().map(|&test| index.file(test)) {
        groups.entry((test.package, index.runner_of(test))).or_default().push(&*test.path);
    }
    let describe = |((package, runner), tests)| {
        let package = index.layout.packages.get(package);
        PackageTests { name: &package.name, dir: paths::shown(&package.dir), runner, tests }
    };
    groups.into_iter().map(describe).collect()
}
