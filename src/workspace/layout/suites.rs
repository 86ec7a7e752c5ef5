//! A runner with its settings, and the rule for which files it collects.

use super::Layout;
use super::globs::Pattern;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::Facts;
use crate::workspace::paths;
use crate::workspace::walk::{self, Rules};

pub type SuiteId = u32;

impl Runner {
    pub fn is_python(self) -> bool {
        matches!(self, Self::Pytest | Self::Unittest | Self::Django)
    }

    /// The runner that a test file's own imports call for.
    pub fn imported_by(facts: &Facts) -> Option<Self> {
        let named = facts.imports.iter().filter_map(|import| match import.specifier.as_str() {
            "pytest" => Some(Self::Pytest),
            "unittest" => Some(Self::Unittest),
            "vitest" => Some(Self::Vitest),
            "@jest/globals" => Some(Self::Jest),
            "node:test" => Some(Self::Node),
            "@playwright/test" => Some(Self::Playwright),
            _ => None,
        });
        named.min()
    }

    /// Whether it collects `path`, given from the runner's own folder, when no pattern is configured.
    fn collects_by_default(self, path: &str) -> bool {
        let stem = paths::split_extension(paths::file_name(path)).0;
        let dotted = stem.rsplit_once('.').map(|(_, last)| last);
        let is_spec = matches!(dotted, Some("test" | "spec"));
        let is_node_name = stem == "test"
            || stem.starts_with("test-")
            || [".test", "-test", "_test"].iter().any(|end| stem.ends_with(end));
        match self {
            _ if dotted == Some("d") => false,
            Self::Pytest => stem.starts_with("test_") || stem.ends_with("_test"),
            Self::Unittest => stem.starts_with("test") && walk::is_test_path(path, Rules::Native),
            Self::Django => stem.starts_with("test"),
            Self::Vitest => is_spec,
            Self::Jest => is_spec || stem == "test" || stem == "spec" || paths::passes_through(path, &["__tests__"]),
            Self::Node => is_node_name || paths::passes_through(path, &["test"]),
            Self::Mocha => paths::parent(path) == "test",
            Self::Playwright => is_spec,
            Self::Cypress => dotted == Some("cy"),
            Self::Unknown => {
                let is_aside = || paths::passes_through(path, &["fixtures", "__fixtures__", "__mocks__"]);
                let is_marked = dotted.is_some()
                    && stem.split('.').skip(1).any(|part| matches!(part, "test" | "spec" | "test-d" | "cy"));
                is_marked || ((is_node_name || paths::passes_through(path, &["test", "__tests__"])) && !is_aside())
            }
        }
    }
}

/// What replaces the start of an import, or all of it.
pub enum Alias {
    Prefix(String, String),
    /// The target replaces the part that matches, as in Vite.
    Part(Pattern, String),
    /// The target replaces the whole import, as in Jest.
    Whole(Pattern, String),
}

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
    pub aliases: Vec<Alias>,
    /// Not all of its aliases are written literally.
    pub hides_aliases: bool,
    /// More folders from which imports start.
    pub import_roots: Vec<String>,
    /// The targets of aliases that stand in for an asset or a module, wherever that is imported.
    pub stubs: Vec<String>,
    /// The words that mark a variant of a module, as `ios` does in `button.ios.js`.
    pub platforms: Vec<String>,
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
    /// A Babel config, or a Vite config that no runner is known to read. It collects nothing.
    pub is_bundler: bool,
    pub defaults: Defaults,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    /// As those two, but matched against paths from the project's root.
    pub include_paths: Vec<Pattern>,
    pub exclude_paths: Vec<Pattern>,
    /// Vitest's type tests have patterns of their own.
    pub type_tests: Vec<Pattern>,
    pub type_tests_excluded: Vec<Pattern>,
    /// Sources whose inline tests it runs, and prose whose examples it does.
    pub inline: Vec<Pattern>,
    pub documents: Vec<Pattern>,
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
            aliases: Vec::new(),
            hides_aliases: false,
            import_roots: Vec::new(),
            stubs: Vec::new(),
            platforms: Vec::new(),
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
            defaults: if runner == Runner::Unknown { Defaults::OfEveryRunner } else { Defaults::OfRunner },
            include: Vec::new(),
            exclude: Vec::new(),
            inline: Vec::new(),
            documents: Vec::new(),
        }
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

    pub fn pattern_dir(&self) -> &str {
        self.pattern_dir.as_deref().unwrap_or(&self.dir)
    }

    fn matches(&self, patterns: &[Pattern], path: &str) -> bool {
        if patterns.is_empty() {
            return false;
        }
        let own = paths::within(self.pattern_dir(), path);
        // pytest also matches its patterns against the whole path.
        own.is_some_and(|own| any_matches(patterns, own))
            || (self.runner.is_python() && own != Some(path) && any_matches(patterns, path))
    }

    fn excludes(&self, path: &str) -> bool {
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
        if self.matches(&self.type_tests, path) && !self.matches(&self.type_tests_excluded, path) {
            return true;
        }
        let own = paths::within(self.pattern_dir(), path).unwrap_or(path);
        let by_default = match self.defaults {
            Defaults::None => false,
            Defaults::OfRunner => self.runner.collects_by_default(own),
            Defaults::OfEveryRunner => is_usual_test(own, self.runner.is_python()),
        };
        let is_included = by_default || self.matches(&self.include, path) || any_matches(&self.include_paths, path);
        is_included && !self.excludes(path)
    }
}

fn any_matches(patterns: &[Pattern], path: &str) -> bool {
    !patterns.is_empty() && {
        let path = format!("/{path}");
        patterns.iter().any(|pattern| pattern.is_match(&path))
    }
}

fn is_usual_test(path: &str, python: bool) -> bool {
    let runners: &[Runner] = if python { &[Runner::Pytest, Runner::Unittest] } else { &[Runner::Unknown] };
    runners.iter().any(|runner| runner.collects_by_default(path))
}

/// Whether a file is run as a test, as far as its path tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Collected {
    By(SuiteId),
    /// No runner is known, and it has a usual name.
    ByName,
    /// No runner is known for sure, so a test case in it settles the matter.
    IfItHasCases,
    No,
}

impl Layout {
    pub fn collected(&self, path: &str, language: Language) -> Collected {
        let (mut is_known, mut is_sure) = (false, true);
        for (id, suite) in self.suites_above(paths::parent(path), language).filter(|(_, suite)| !suite.is_bundler) {
            if suite.collects(path) {
                return Collected::By(id);
            }
            // A browser runner beside them says nothing of how the unit tests are run.
            is_known |= !suite.runner.starts_browser();
            is_sure &= suite.defaults != Defaults::OfEveryRunner || suite.only_lists_projects || suite.excludes(path);
        }
        match is_known {
            false if is_usual_test(path, language == Language::Python) => Collected::ByName,
            true if is_sure => Collected::No,
            _ => Collected::IfItHasCases,
        }
    }

    /// The suite that runs the tests written inside a source.
    pub fn runs_inline_tests(&self, path: &str, language: Language) -> Option<SuiteId> {
        let runs = |suite: &Suite| !suite.only_lists_projects && suite.matches(&suite.inline, path);
        self.suites_above(paths::parent(path), language).find(|(_, suite)| runs(suite)).map(|(id, _)| id)
    }

    pub fn is_doctest(&self, path: &str) -> bool {
        self.suites_above(paths::parent(path), Language::Python).any(|(_, suite)| suite.matches(&suite.documents, path))
    }
}
