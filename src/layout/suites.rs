//! A runner with its settings, and the rule for which files it collects.

use serde::Serialize;

use super::Layout;
use super::globs::Pattern;
use crate::lang::Language;
use crate::lang::facts::Facts;
use crate::paths;
use crate::walk::{self, Rules};

pub type SuiteId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Pytest,
    Unittest,
    /// Django's `manage.py test`
    Django,
    Vitest,
    Jest,
    /// `node --test`
    Node,
    Mocha,
    Playwright,
    Cypress,
    /// Any other JavaScript runner
    Unknown,
}

impl Runner {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_python(self) -> bool {
        matches!(self, Self::Pytest | Self::Unittest | Self::Django)
    }

    pub fn starts_browser(self) -> bool {
        matches!(self, Self::Playwright | Self::Cypress)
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
            Self::Vitest => is_spec || matches!(dotted, Some("test-d" | "spec-d")),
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
    Regex(Pattern, String),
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
    /// Nothing configures or calls the runner; it is only installed.
    pub(super) is_implied: bool,
    /// A Vite config that no runner is known to read. It collects nothing.
    pub(super) is_bundler: bool,
    pub(super) defaults: Defaults,
    pub(super) include: Vec<Pattern>,
    pub(super) exclude: Vec<Pattern>,
    /// Sources whose inline tests it runs, and prose whose examples it does.
    pub(super) inline: Vec<Pattern>,
    pub(super) documents: Vec<Pattern>,
}

/// Which patterns count besides the configured ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Defaults {
    None,
    OfRunner,
    OfEveryRunner,
}

impl Suite {
    pub(super) fn new(runner: Runner, dir: &str) -> Self {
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
    pub(super) fn collect_only(&mut self, patterns: impl Iterator<Item = Option<Pattern>>) {
        self.defaults = Defaults::None;
        for pattern in patterns {
            match pattern {
                Some(pattern) => self.include.push(pattern),
                None => self.defaults = Defaults::OfEveryRunner,
            }
        }
    }

    fn matches(&self, patterns: &[Pattern], path: &str) -> bool {
        !patterns.is_empty() && {
            let whole = format!("/{path}");
            let own = &whole[if self.dir.is_empty() { 0 } else { self.dir.len() + 1 }..];
            patterns.iter().any(|it| it.is_match(own) || (own.len() < whole.len() && it.is_match(&whole)))
        }
    }

    /// Whether its set-up may run before a test. That of an outer config does for the projects that extend it.
    pub fn may_run(&self, path: &str, runner: Runner) -> bool {
        !self.is_bundler && ((self.runner == runner && self.defaults != Defaults::None) || self.collects(path))
    }

    pub fn collects(&self, path: &str) -> bool {
        let own = paths::within(&self.dir, path).unwrap_or(path);
        let by_default = match self.defaults {
            Defaults::None => false,
            Defaults::OfRunner => self.runner.collects_by_default(own),
            Defaults::OfEveryRunner => is_usual_test(own, self.runner.is_python()),
        };
        (by_default || self.matches(&self.include, path)) && !self.matches(&self.exclude, path)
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
            is_sure &= suite.defaults != Defaults::OfEveryRunner || suite.matches(&suite.exclude, path);
        }
        match is_known {
            false if is_usual_test(path, language == Language::Python) => Collected::ByName,
            true if is_sure => Collected::No,
            _ => Collected::IfItHasCases,
        }
    }

    /// The suite that runs the tests written inside a source.
    pub fn runs_inline_tests(&self, path: &str, language: Language) -> Option<SuiteId> {
        self.suites_above(paths::parent(path), language).find(|(_, it)| it.matches(&it.inline, path)).map(|it| it.0)
    }

    pub fn is_doctest(&self, path: &str) -> bool {
        self.suites_above(paths::parent(path), Language::Python).any(|(_, suite)| suite.matches(&suite.documents, path))
    }
}
