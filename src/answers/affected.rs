//! `gapscan affected`: the tests that a change must run, by package.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::changed::{By, ChangeSet, Changes};
use super::filter::{Filter, Sharding, read_runner};
use crate::analysis::select::{Changed, Extent, Selection, changed_functions};
use crate::ecosystems::Runner;
use crate::evidence::cases::{self, CaseChoice};
use crate::evidence::model::Model;
use crate::scan::index::{FileId, FunctionId, Index};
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
    /// The cases to run of those `tests` that need not run whole.
    pub cases: Vec<TestCase<'m>>,
    /// By case, the other `tests`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_files: Option<Vec<&'m str>>,
    pub packages: Vec<PackageTests<'m>>,
    pub total_tests: usize,
    pub run_all: bool,
    pub reasons: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub ids: Vec<FileId>,
    #[serde(skip)]
    pub case_choice: CaseChoice,
    /// By case, what stands for all of each of the `tests` whose runner takes no path.
    #[serde(skip)]
    pub whole_file_ids: BTreeMap<&'m str, String>,
    /// That of the [`ChangeSet`]. It is also the first of the reasons.
    #[serde(skip)]
    pub notice: Option<String>,
}

#[derive(Serialize)]
pub struct TestCase<'m> {
    pub file: &'m str,
    /// What its runner takes in order to run it, or its name if the runner has no such ids.
    pub id: String,
    #[serde(skip)]
    pub is_runners_id: bool,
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
    Ok(select(project.model, request.changes.read(project)?, request.changes.by(project), &filter))
}

pub fn select<'m>(model: &'m Model, changes: ChangeSet, by: By, filter: &Filter) -> Affected<'m> {
    let index = &model.index;
    let selection = model.select(&changes.changed);
    let mut case_choice = CaseChoice::default();
    if by == By::Case {
        case_choice = cases::choose(model, &changes.changed, &selection);
    }
    let Selection { tests: mut ids, mut reasons, .. } = selection;
    filter.apply(index, &mut ids);
    case_choice.wanted.retain(|test, _| ids.binary_search(test).is_ok());
    let names = case_choice.wanted_names(model);
    case_choice.wanted.retain(|test, _| names.contains_key(test));
    let whole: Vec<_> = ids.iter().copied().filter(|test| !names.contains_key(test)).collect();
    if by == By::Case {
        reasons.extend(why_whole(model, &changes.changed, &whole));
    }
    let uncollected = uncollected_tests(index, &changes.changed, filter);
    if let Some(&test) = uncollected.first() {
        let path = &index.file(test).path;
        reasons.push(format!("No runner collects tests of types such as {path}, so leave those to your type checker."));
    }
    let paths = |tests: &[FileId]| {
        let all: BTreeSet<_> = tests.iter().chain(&uncollected).map(|&test| &*index.file(test).path).collect();
        all.into_iter().collect()
    };
    let total_tests = index.runnable().count();
    Affected {
        changed: changes.changed.into_keys().collect(),
        tests: paths(&ids),
        cases: test_cases(index, names),
        whole_files: (by == By::Case).then(|| paths(&whole)),
        packages: by_package(index, &ids),
        total_tests: total_tests + uncollected.len(),
        run_all: total_tests > 0 && whole.len() == total_tests,
        reasons: changes.notice.iter().cloned().chain(reasons).collect(),
        diagnostics: model.diagnostics(),
        whole_file_ids: if by == By::Case { whole_file_ids(index, &ids) } else { BTreeMap::new() },
        ids,
        case_choice,
        notice: changes.notice,
    }
}

/// They are listed, but belong to no runner, and `--run` does not run them.
fn uncollected_tests(index: &Index, changed: &Changed, filter: &Filter) -> Vec<FileId> {
    let all = changed.values().filter_map(Extent::parts).flat_map(|parts| &parts.uncollected_tests);
    let kept: BTreeSet<_> = all.copied().filter(|&test| filter.keeps_uncollected(&index.file(test).path)).collect();
    kept.into_iter().collect()
}

fn test_cases(index: &Index, names: BTreeMap<FileId, Vec<String>>) -> Vec<TestCase<'_>> {
    let mut cases = Vec::new();
    for (test, names) in names {
        let file = index.file(test);
        for name in names {
            let id = index.runner_of(file).driver().case_id(index, &file.path, &name);
            cases.push(TestCase { file: &file.path, is_runners_id: id.is_some(), id: id.unwrap_or(name) });
        }
    }
    cases
}

fn whole_file_ids<'m>(index: &'m Index, tests: &[FileId]) -> BTreeMap<&'m str, String> {
    let files = tests.iter().map(|&test| index.file(test));
    files.filter_map(|it| Some((&*it.path, index.runner_of(it).driver().whole_file_id(index, &it.path)?))).collect()
}

/// Says why some test files are selected with all their cases, where a user could not guess.
fn why_whole(model: &Model, changed: &Changed, whole: &[FileId]) -> Option<String> {
    let index = &model.index;
    // That an edited test runs whole needs no reason.
    let whole: Vec<_> =
        whole.iter().map(|&test| &*index.file(test).path).filter(|it| !changed.contains_key(*it)).collect();
    let first = whole.first()?;
    if model.measured().tests.values().all(|traced| traced.cases.is_empty()) {
        return Some("No cases are known yet, so whole files are selected; `gapscan run` records them.".into());
    }
    let is_shared = |&function: &FunctionId| !model.reliability().is_traced(model, function);
    let files =
        if whole.len() == 1 { format!("{first} is") } else { format!("{first} and {} more are", whole.len() - 1) };
    let is_wide =
        |extent: &Extent| extent.parts().is_none_or(|it| !it.modules.is_empty() || !it.definitions.is_empty());
    let is_test = |path: &str| index.find(path).is_some_and(|file| index.file(file).is_runnable());
    let cause = if let Some((path, _)) = changed.iter().find(|(path, extent)| is_wide(extent) && !is_test(path)) {
        format!("more than functions changed in {path}")
    } else if let Some(function) = changed_functions(changed).into_iter().find(is_shared) {
        let name = &index.function(function).1.qualified_name;
        format!("`{name}` is unmeasured, or may run once for many tests, as on import or behind a cache")
    } else {
        "they are unmeasured, may run the change outside any case, start a process, or name its file".into()
    };
    Some(format!("{files} selected whole: {cause}."))
}

impl Affected<'_> {
    /// One for each case whose runner has ids, and for each other file its path or id.
    pub fn runner_arguments(&self) -> Vec<&str> {
        let by_file: BTreeMap<_, _> = self.cases.chunk_by(|a, b| a.file == b.file).map(|it| (it[0].file, it)).collect();
        let mut arguments = Vec::new();
        for &test in &self.tests {
            match by_file.get(test).filter(|cases| cases.iter().all(|case| case.is_runners_id)) {
                Some(cases) => arguments.extend(cases.iter().map(|case| case.id.as_str())),
                None => arguments.push(self.whole_file_ids.get(test).map_or(test, String::as_str)),
            }
        }
        let mut seen = BTreeSet::new();
        arguments.retain(|&argument| seen.insert(argument));
        arguments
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
