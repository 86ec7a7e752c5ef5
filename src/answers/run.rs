//! Runs tests, and says how well the project is tested afterwards.

use anyhow::{Result, bail};
use serde::Serialize;

use super::affected::Filter;
use super::{View, summary};
use crate::evidence::model::{Model, Stored};
use crate::execution::measure::run::{self, TestRun};
pub use crate::execution::measure::run::{Choice, Options};
use crate::scan::index::{FileId, Index};
use crate::workspace::paths;
use crate::workspace::progress::Progress;

#[derive(Serialize)]
pub struct Ran {
    #[serde(flatten)]
    pub run: TestRun,
    pub flaky: Vec<String>,
    pub tested: f64,
    pub gaps: usize,
}

/// The tests in some files and folders; with none, all. Finding none is an error, unless the user has a command.
pub fn tests_in(index: &Index, within: &[String], filter: &Filter, has_command: bool) -> Result<Vec<FileId>> {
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

pub fn run(model: &Model, tests: &[FileId], options: &Options, progress: &Progress) -> Result<Ran> {
    let mut run = run::run(model, tests, options, progress)?;
    let afterwards = model.with(Stored::read(&model.index.root, model.index.rules));
    let summary = summary::summary(View::whole(&afterwards));
    run.diagnostics.extend(summary.diagnostics);
    Ok(Ran { run, flaky: summary.flaky, tested: summary.tested, gaps: summary.gaps })
}
