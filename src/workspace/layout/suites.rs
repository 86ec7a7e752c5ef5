//! A runner with its settings, and the rule for which files it collects.

use super::details::Details;
use super::globs::Pattern;
use crate::ecosystems::Runner;
use crate::workspace::ids::id_type;
use crate::workspace::paths;

id_type! {
    pub struct SuiteId;
}

/// A runner with one set of settings.
pub struct Suite {
    pub runner: Runner,
    /// The folder that its patterns and paths start from.
    pub dir: String,
    pub config: Option<String>,
    /// The folder that its runner is started in, which need not be that of its config.
    pub start_dir: String,
    /// The outer config that lists it as one of its projects. The runner is then started with that one.
    pub project_of: Option<String>,
    /// How it loads the project's code in a way that gapscan does not model, as the end of a sentence about its config.
    pub unmodelled: Option<String>,
    /// Files or modules that it loads before each test, as its config names them.
    pub setup: Vec<String>,
    /// More folders from which imports start.
    pub import_roots: Vec<String>,
    /// The only folders in which it looks for tests and mocks, if its config names any.
    pub roots: Vec<String>,
    /// Folders outside its own that its patterns lead to.
    pub outer_folders: Vec<String>,
    /// Where its patterns start, if not in `dir`.
    pub pattern_dir: Option<String>,
    /// The folders and configs that it lists as projects, from the project's root.
    pub project_globs: Vec<String>,
    /// Its projects collect in its place.
    pub only_lists_projects: bool,
    /// A script of its package calls it.
    pub is_called: bool,
    /// Nothing configures or calls the runner; it is only installed.
    pub is_implied: bool,
    /// It stands for the config of a bundler or compiler, which says how imports resolve. It collects nothing.
    pub is_bundler: bool,
    /// No suite above it runs the inline tests in its folder.
    pub owns_folder: bool,
    pub defaults: Defaults,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    /// As those two, but matched against paths from the project's root.
    pub include_paths: Vec<Pattern>,
    pub exclude_paths: Vec<Pattern>,
    /// Tests that only a type checker runs. The patterns above do not apply to them.
    pub type_tests: Vec<Pattern>,
    pub type_tests_excluded: Vec<Pattern>,
    /// The sources whose inline tests it runs.
    pub inline: Vec<Pattern>,
    /// The pages of prose whose examples it runs.
    pub documents: Vec<Pattern>,
    /// A pattern that does not fit a path from the suite's folder is also tried on the path from the project's root.
    pub matches_whole_paths: bool,
    /// What only its own language reads.
    pub details: Details,
}

/// Which patterns count besides the configured ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Defaults {
    None,
    OfRunner,
    OfEveryRunner,
}

impl Suite {
    pub fn new(runner: Runner, dir: &str) -> Self {
        Self {
            runner,
            dir: dir.into(),
            config: None,
            start_dir: dir.into(),
            project_of: None,
            unmodelled: None,
            setup: Vec::new(),
            import_roots: Vec::new(),
            roots: Vec::new(),
            outer_folders: Vec::new(),
            project_globs: Vec::new(),
            include_paths: Vec::new(),
            exclude_paths: Vec::new(),
            type_tests: Vec::new(),
            type_tests_excluded: Vec::new(),
            pattern_dir: None,
            only_lists_projects: false,
            is_called: false,
            is_implied: false,
            is_bundler: false,
            owns_folder: false,
            defaults: Defaults::OfRunner,
            include: Vec::new(),
            exclude: Vec::new(),
            inline: Vec::new(),
            documents: Vec::new(),
            matches_whole_paths: false,
            details: Details::default(),
        }
    }

    pub fn checks_types_of(&self, path: &str) -> bool {
        self.matches(&self.type_tests, path) && !self.matches(&self.type_tests_excluded, path)
    }

    /// Replaces the runner's default patterns. `None` is one that could not be read.
    pub fn collect_only(&mut self, patterns: impl Iterator<Item = Option<Pattern>>) {
        self.defaults = Defaults::None;
        for pattern in patterns {
            match pattern {
                Some(pattern) => self.include.push(pattern),
                None => self.defaults = Defaults::OfEveryRunner,
            }
        }
    }

    /// Tells a user who asks what was made of a config.
    pub(super) fn log(&self) {
        let source = self.config.as_deref().unwrap_or(paths::shown(&self.dir));
        if !self.is_bundler {
            tracing::debug!("found a suite of {} in {source}", self.runner.name());
        }
        if let Some(how) = &self.unmodelled {
            tracing::debug!("not all of {source} is understood: it {how}");
        }
    }

    pub fn pattern_dir(&self) -> &str {
        self.pattern_dir.as_deref().unwrap_or(&self.dir)
    }

    pub(super) fn matches(&self, patterns: &[Pattern], path: &str) -> bool {
        if patterns.is_empty() {
            return false;
        }
        let own = paths::within(self.pattern_dir(), path);
        own.is_some_and(|own| any_matches(patterns, own))
            || (self.matches_whole_paths && own != Some(path) && any_matches(patterns, path))
    }

    pub(super) fn excludes(&self, path: &str) -> bool {
        self.matches(&self.exclude, path) || any_matches(&self.exclude_paths, path)
    }

    /// Whether its set-up may run before a test. That of an outer config does for the projects that extend it.
    pub fn may_run(&self, path: &str, runner: Runner) -> bool {
        let is_open = self.defaults != Defaults::None || self.only_lists_projects || !self.project_globs.is_empty();
        !self.is_bundler && ((self.runner == runner && is_open) || self.collects(path))
    }

    /// Whether it looks for tests and mocks at this path.
    pub fn looks_at(&self, path: &str) -> bool {
        let is_in = |folder: &String| paths::within(folder, path).is_some();
        let is_in_roots = if self.roots.is_empty() { is_in(&self.dir) } else { self.roots.iter().any(is_in) };
        is_in_roots || self.outer_folders.iter().any(is_in)
    }

    pub fn collects(&self, path: &str) -> bool {
        if self.only_lists_projects || !self.looks_at(path) {
            return false;
        }
        if self.checks_types_of(path) {
            return true;
        }
        let own = paths::within(self.pattern_dir(), path).unwrap_or(path);
        let conventions = self.runner.language().ecosystem();
        let by_default = match self.defaults {
            Defaults::None => false,
            Defaults::OfRunner => conventions.collects_by_default(self.runner, own),
            Defaults::OfEveryRunner => conventions.is_usual_test(own),
        };
        let is_included = by_default || self.matches(&self.include, path) || any_matches(&self.include_paths, path);
        is_included && !self.excludes(path)
    }
}

fn any_matches(patterns: &[Pattern], path: &str) -> bool {
    if patterns.is_empty() {
        return false;
    }
    let path = format!("/{path}");
    patterns.iter().any(|pattern| pattern.is_match(&path))
}
