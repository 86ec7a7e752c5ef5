//! `gapscan affected`: the tests that a change must run, by package.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::changed::{ChangeSet, Changes};
use super::filter::{Filter, Sharding, read_runner};
use crate::analysis::select::Selection;
use crate::ecosystems::Runner;
use crate::evidence::model::Model;
use crate::scan::index::{FileId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    pub changes: Changes,
    /// Keep to the tests of this runner, such as pytest or vitest
    #[serde(default, deserialize_with = "read_runner")]
    #[schemars(with = "String")]
    pub runner: Option<Runner>,
    #[serde(flatten)]
    pub sharding: Sharding,
}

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
    /// Says that git found no difference. It is also the first of the reasons.
    #[serde(skip)]
    pub notice: Option<String>,
}

#[derive(Serialize)]
pub struct PackageTests<'m> {
    pub name: &'m str,
    pub dir: &'m str,
    pub runner: Runner,
    pub tests: Vec<&'m str>,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Affected<'m>> {
    let filter = Filter::new(project, request.runner, &request.sharding)?;
    Ok(select(project.model, request.changes.read(project)?, &filter))
}

pub fn select<'m>(model: &'m Model, changes: ChangeSet, filter: &Filter) -> Affected<'m> {
    let index = &model.index;
    let Selection { tests: mut ids, reasons, .. } = model.select(&changes.changed);
    filter.apply(index, &mut ids);
    let total_tests = index.runnable().count();
    Affected {
        changed: changes.changed.into_keys().collect(),
        tests: ids.iter().map(|&test| &*index.file(test).path).collect(),
        packages: by_package(index, &ids),
        total_tests,
        run_all: total_tests > 0 && ids.len() == total_tests,
        reasons: changes.notice.iter().cloned().chain(reasons).collect(),
        diagnostics: model.diagnostics(),
        ids,
        notice: changes.notice,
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
