//! Divides tests among the commands that run them.

use std::collections::BTreeMap;

use super::driver::Script;
use super::job::{Job, Launcher};
use crate::ecosystems::Runner;
use crate::evidence::measured::Measured;
use crate::scan::index::{File, FileId, Index};
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

/// How a test's runner is started. The tests that agree in this are run together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Start<'i> {
    dir: &'i str,
    runner: Runner,
    config: Option<&'i str>,
}

impl<'i> Start<'i> {
    fn of(index: &'i Index, test: &'i File) -> Self {
        let runner = index.runner_of(test);
        let Some(mut suite) = index.suite_of(test).filter(|suite| suite.runner == runner) else {
            return Self { dir: &index.layout.packages.get(test.package).dir, runner, config: None };
        };
        if let Some(outer) = suite.project_of.as_deref() {
            match index.layout.suites.iter().find(|it| it.runner == runner && it.config.as_deref() == Some(outer)) {
                Some(outer) => suite = outer,
                None => return Self { dir: paths::parent(outer), runner, config: Some(outer) },
            }
        }
        Self { dir: &suite.start_dir, runner, config: suite.config.as_deref() }
    }
}

impl<'i> Job<'i> {
    fn of_command(index: &'i Index, launcher: Launcher, tests: Vec<FileId>) -> Self {
        let is_whole = tests.len() == index.runnable().count();
        Self {
            index,
            launcher,
            dir: "",
            home: "",
            config: None,
            has_suite: false,
            script: Script::default(),
            tests,
            is_whole,
            shares_config: false,
        }
    }

    /// The jobs for `tests`, which are sorted. `own` replaces the detected runners, and so does `test_command`.
    pub fn plan(index: &'i Index, tests: &[FileId], own: Option<Launcher>) -> Vec<Self> {
        let is_wanted = !tests.is_empty() || index.runnable().next().is_none();
        match own.or(index.config.test_command.clone().filter(|_| is_wanted).map(Launcher::Line)) {
            Some(launcher) => vec![Self::of_command(index, launcher, tests.to_vec())],
            None => Self::detect(index, tests),
        }
    }

    /// As [`Self::plan`], but tests that `gapscan run -- COMMAND` ran last are given to that command again.
    pub fn plan_as_last_run(index: &'i Index, tests: &[FileId], own: Option<Launcher>, last: &Measured) -> Vec<Self> {
        if own.is_some() || index.config.test_command.is_some() {
            return Self::plan(index, tests, own);
        }
        let traced = |test: &File| last.tests.get(&*test.path);
        // A test that has never run goes with most of its runner's other tests.
        let mut counts = BTreeMap::<_, BTreeMap<_, usize>>::new();
        for (_, test) in index.runnable() {
            let command = traced(test).and_then(|traced| traced.command.as_ref());
            *counts.entry(Start::of(index, test)).or_default().entry(command).or_default() += 1;
        }
        let usual = |test: &File| *counts[&Start::of(index, test)].iter().max_by_key(|(_, count)| **count)?.0;
        let (mut by_command, mut others) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for &id in tests {
            let command = match traced(index.file(id)) {
                Some(traced) => traced.command.as_ref(),
                None => usual(index.file(id)),
            };
            match command {
                Some(command) => by_command.entry(command).or_default().push(id),
                None => others.push(id),
            }
        }
        let mut jobs = Self::detect(index, &others);
        for (command, tests) in by_command {
            jobs.push(Self {
                is_whole: false,
                ..Self::of_command(index, Launcher::Remembered(command.clone()), tests)
            });
        }
        jobs
    }

    /// One job for each runner and config.
    pub fn detect(index: &'i Index, tests: &[FileId]) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (id, test) in index.runnable() {
            groups.entry(Start::of(index, test)).or_default().push(id);
        }
        let mut jobs = Vec::new();
        for (start, all) in groups {
            if !all.iter().any(|test| tests.binary_search(test).is_ok()) {
                continue;
            }
            let has_suite = index.suite_of(index.file(all[0])).is_some_and(|suite| suite.runner == start.runner);
            let script = start.runner.driver().script(index, start.dir, start.config);
            let processes = by_process(index, start, all);
            let shares_config = processes.len() > 1;
            for (home, own) in processes {
                let wanted: Vec<_> = own.iter().copied().filter(|test| tests.binary_search(test).is_ok()).collect();
                if wanted.is_empty() {
                    continue;
                }
                jobs.push(Self {
                    index,
                    launcher: Launcher::Runner(start.runner),
                    dir: start.dir,
                    home,
                    config: start.config,
                    has_suite,
                    script: script.clone(),
                    is_whole: wanted.len() == own.len(),
                    shares_config,
                    tests: wanted,
                });
            }
        }
        jobs
    }

    /// Whether it is a monorepo's main test script, with a config that lists its projects.
    fn is_list_of_projects(&self) -> bool {
        let is_listed = |suite: &Suite| suite.project_of.is_some() && suite.project_of.as_deref() == self.config;
        self.dir.is_empty() && self.script.is_main && self.index.layout.suites.iter().any(is_listed)
    }
}

/// The tests that a monorepo leaves out of the projects that its main test script runs: those of examples and of
/// end-to-end suites, which need set-up of their own. The script says nothing of other languages. Sorted.
pub fn outside_test_script(index: &Index) -> Vec<FileId> {
    let all: Vec<_> = index.runnable().map(|(id, _)| id).collect();
    let jobs = Job::detect(index, &all);
    let main_runner = jobs.iter().find(|job| job.is_list_of_projects()).and_then(Job::runner);
    let Some(main_runner) = main_runner.filter(|_| index.config.test_command.is_none()) else { return Vec::new() };
    let mut outside = Vec::new();
    for job in &jobs {
        let is_in_script = job.dir.is_empty() && job.script.is_main;
        if job.may_run(main_runner.language()) && !is_in_script {
            outside.extend(&job.tests);
        }
    }
    outside.sort_unstable();
    outside
}

/// The tests of each process, by the folder that it is known by. Packages share one if their runner allows it.
fn by_process<'i>(index: &'i Index, start: Start<'i>, tests: Vec<FileId>) -> BTreeMap<&'i str, Vec<FileId>> {
    let mut by_package = BTreeMap::<_, Vec<_>>::new();
    for &test in &tests {
        by_package.entry(index.layout.packages.get(index.file(test).package).dir.as_str()).or_default().push(test);
    }
    if by_package.len() > 1 && start.runner.driver().needs_a_process_per_package(index, start.dir, &tests) {
        return by_package;
    }
    BTreeMap::from([(start.dir, tests)])
}
