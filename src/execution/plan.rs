//! Divides tests among the commands that run them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::job::{Job, Launcher};
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::runners::script::{self, Script};
use crate::ecosystems::python::runners::interpreter;
use crate::evidence::measured::Measured;
use crate::scan::index::{File, FileId, Index};
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

/// The tests that have the same one are run together.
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

    /// The flags of the script that starts this runner with this config. A script for another config says nothing.
    fn script(self, index: &Index) -> Script {
        if self.runner.is_python() {
            return Script::default();
        }
        let has_config = |script: &Script| match script.config.as_deref() {
            Some(config) => self.config.map_or(script.is_main, |own| own == config),
            None => self
                .config
                .is_none_or(|config| crate::ecosystems::javascript::runners::node::is_found_unnamed(self.dir, config)),
        };
        let mut scripts = script::starting(&index.root, self.dir, self.runner);
        scripts.retain(has_config);
        let is_one_of_several = scripts.iter().filter(|script| script.is_main).count() != 1;
        let mut script = scripts.into_iter().next().unwrap_or_default();
        if is_one_of_several {
            script.filters.clear();
        }
        script
    }
}

impl<'i> Job<'i> {
    fn of_command(index: &'i Index, launcher: Launcher, tests: Vec<FileId>) -> Self {
        let is_whole = tests.len() == index.runnable().count();
        let (dir, home, config, suite, script) = Default::default();
        Self { index, launcher, dir, home, config, suite, script, tests, is_whole }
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
            let suite: Option<&Suite> = index.suite_of(index.file(all[0])).filter(|suite| suite.runner == start.runner);
            let script = start.script(index);
            for (home, mut part) in by_process(index, start, all) {
                let before = part.len();
                part.retain(|test| tests.binary_search(test).is_ok());
                if !part.is_empty() {
                    jobs.push(Self {
                        index,
                        launcher: Launcher::Runner(start.runner),
                        dir: start.dir,
                        home: home.unwrap_or(start.dir),
                        config: start.config,
                        suite,
                        script: script.clone(),
                        is_whole: part.len() == before,
                        tests: part,
                    });
                }
            }
        }
        jobs
    }

    /// Whether it is a monorepo's `npm test`, with a config that lists its projects.
    fn is_list_of_projects(&self) -> bool {
        let is_listed = |suite: &Suite| suite.project_of.is_some() && suite.project_of.as_deref() == self.config;
        self.dir.is_empty() && self.script.is_main && self.index.layout.suites.iter().any(is_listed)
    }
}

/// The JavaScript tests that a monorepo leaves out of the projects that its `npm test` runs: those of examples and of
/// end-to-end suites, which need set-up of their own. Sorted.
pub fn outside_test_script(index: &Index) -> Vec<FileId> {
    let all: Vec<_> = index.runnable().map(|(id, _)| id).collect();
    let jobs = Job::detect(index, &all);
    if index.config.test_command.is_some() || !jobs.iter().any(Job::is_list_of_projects) {
        return Vec::new();
    }
    let is_outside = |job: &&Job| {
        job.runner().is_some_and(|runner| !runner.is_python()) && !(job.dir.is_empty() && job.script.is_main)
    };
    let mut outside: Vec<_> = jobs.iter().filter(is_outside).flat_map(|job| job.tests.iter().copied()).collect();
    outside.sort_unstable();
    outside
}

/// Python packages under one config share a process if they can. If not, each has its own, and comes with its folder.
fn by_process<'i>(index: &'i Index, start: Start<'i>, tests: Vec<FileId>) -> Vec<(Option<&'i str>, Vec<FileId>)> {
    let mut by_package = BTreeMap::<_, Vec<_>>::new();
    for &test in &tests {
        by_package.entry(index.layout.packages.get(index.file(test).package).dir.as_str()).or_default().push(test);
    }
    let has_own_environment =
        |dir: &&str| *dir != start.dir && interpreter::environment_in(&index.root.join(dir)).is_some();
    let must_split = start.runner == Runner::Pytest
        && by_package.len() > 1
        && (by_package.keys().any(has_own_environment) || have_clashing_modules(index, &tests));
    match must_split {
        true => by_package.into_iter().map(|(dir, tests)| (Some(dir), tests)).collect(),
        false => vec![(None, tests)],
    }
}

/// Whether tests of two packages are imported under one top-level name, such as `tests`.
fn have_clashing_modules(index: &Index, tests: &[FileId]) -> bool {
    let mut packages_by_name = FxHashMap::default();
    for test in tests.iter().map(|&test| index.file(test)) {
        let is_package =
            |folder: &&str| !folder.is_empty() && index.find(&paths::join(folder, "__init__.py")).is_some();
        let top = paths::ancestors(paths::parent(&test.path)).take_while(is_package).last().unwrap_or(&test.path);
        if *packages_by_name.entry(paths::file_name(top)).or_insert(test.package) != test.package {
            return true;
        }
    }
    false
}
