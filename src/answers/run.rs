//! `gapscan run` and `affected --run`: runs tests, and says how well the project is tested afterwards.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::affected::{self, Affected};
use super::changed::Changes;
use super::filter::{Filter, Sharding, read_runner};
use super::verify::{self, Verification};
use super::{Project, View, summary};
use crate::ecosystems::Runner;
use crate::evidence::model::Stored;
use crate::execution::job::Launcher;
use crate::execution::measure::run::{self, Choice, Options, TestRun};
use crate::scan::index::{FileId, Index};
use crate::workspace::error::Usage;
use crate::workspace::paths;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Request {
    /// Keep to the tests in these files and folders
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    /// Keep to the tests that select_tests gives for `files`, `since` and `by`
    pub affected: Option<bool>,
    /// Run the affected tests and then all others, and report any failure that the selection missed
    #[serde(default)]
    pub verify: bool,
    #[serde(flatten)]
    pub changes: Changes,
    /// Keep to the tests of one runner. The tool takes it as `select_tests` does, but does not list it.
    #[serde(default, deserialize_with = "read_runner")]
    #[schemars(skip)]
    pub runner: Option<Runner>,
    #[serde(flatten)]
    pub sharding: Sharding,
    /// Your own test command and its arguments
    #[serde(default, deserialize_with = "read_words")]
    #[schemars(with = "Vec<String>")]
    pub command: Option<Vec<OsString>>,
    /// Send the runners' output to stderr.
    #[serde(skip)]
    pub shows_output: bool,
    /// Stop by then, and leave the rest to the next request.
    #[serde(skip)]
    pub deadline: Option<Instant>,
}

fn read_words<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<OsString>>, D::Error> {
    Ok(Some(Vec::<String>::deserialize(input)?.into_iter().map(OsString::from).collect()))
}

/// The tests that are about to run.
pub struct Chosen<'m> {
    pub tests: Vec<FileId>,
    /// The selection, if they are those of a change.
    pub affected: Option<Affected<'m>>,
    choice: Choice,
}

#[derive(Serialize)]
pub struct Ran {
    #[serde(flatten)]
    pub run: TestRun,
    pub flaky: Vec<String>,
    pub tested: f64,
    pub gaps: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    /// That of the selection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

/// `announce` is told which tests were chosen before they take their time.
pub fn answer(project: &Project, request: &Request, announce: impl FnOnce(&Chosen)) -> Result<Ran> {
    let model = project.model;
    if request.verify && (request.affected == Some(false) || request.command.is_some() || !request.paths.is_empty()) {
        bail!(Usage("`verify` tries a selection, so leave out `paths`, `command` and `affected: false`".into()));
    }
    let filter = Filter::new(project, request.runner, &request.sharding)?;
    let chosen = choose(project, request, &filter)?;
    announce(&chosen);
    let notice = chosen.affected.as_ref().and_then(|affected| affected.notice.clone());
    let options = Options {
        choice: chosen.choice,
        command: request.command.clone().map(Launcher::Words),
        cases_left_out: chosen.affected.as_ref().map(|it| it.case_choice.names_left_out(model)).unwrap_or_default(),
        shows_output: request.shows_output,
        deadline: request.deadline,
    };
    let (mut run, verification) = match chosen.affected.filter(|_| request.verify) {
        Some(affected) => {
            let all = tests_in(&model.index, &[], &filter, false)?;
            let (run, verification) = verify::run(project, &request.changes, &affected, &all, options)?;
            (run, Some(verification))
        }
        None => (run::run(model, &chosen.tests, &options, project.progress)?, None),
    };
    let afterwards = model.with(Stored::read(&model.index.root, model.index.rules));
    let summary = summary::summary(&View::whole(&afterwards));
    run.diagnostics.extend(summary.diagnostics);
    Ok(Ran { run, flaky: summary.flaky, tested: summary.tested, gaps: summary.gaps, verification, notice })
}

fn choose<'m>(project: &Project<'m>, request: &Request, filter: &Filter) -> Result<Chosen<'m>> {
    // Naming a change asks for its tests, unless the request says otherwise.
    if request.affected.unwrap_or(request.verify || !request.changes.is_empty()) {
        let affected =
            affected::select(project.model, request.changes.read(project)?, request.changes.by(project), filter);
        let choice = Choice::Affected { is_runner_named: request.runner.is_some() };
        return Ok(Chosen { tests: affected.ids.clone(), affected: Some(affected), choice });
    }
    let paths = project.locate_all(&request.paths)?;
    let tests = tests_in(&project.model.index, &paths, filter, request.command.is_some())?;
    Ok(Chosen { tests, affected: None, choice: if paths.is_empty() { Choice::All } else { Choice::Named } })
}

/// The tests in some files and folders; with none, all. Finding none is an error, unless the user has a command.
fn tests_in(index: &Index, within: &[String], filter: &Filter, has_command: bool) -> Result<Vec<FileId>> {
    let holds = |folder: &String, path: &str| paths::within(folder, path).is_some();
    if let Some(empty) = within.iter().find(|folder| !index.runnable().any(|(_, test)| holds(folder, &test.path))) {
        bail!("{empty} holds no test to run; `gapscan affected --run {empty}` runs the tests of a source");
    }
    let is_wanted = |path: &str| within.is_empty() || within.iter().any(|folder| holds(folder, path));
    let mut tests: Vec<_> = index.runnable().filter(|(_, test)| is_wanted(&test.path)).map(|(id, _)| id).collect();
    if tests.is_empty() && !has_command && index.config.test_command.is_none() {
        bail!(
            "found no tests to run in {}; see `gapscan doctor`, or give your test command after `--`",
            index.root.display()
        );
    }
    filter.apply(index, &mut tests);
    Ok(tests)
}
