//! All that one language knows, in a folder for each, and the one list of them.
//!
//! The other rooms use only what this file defines. They never name a language or a runner.

mod gapproof;
pub mod go;
pub mod javascript;
#[cfg(test)]
mod mutant_tests;
pub mod python;
pub mod rust;
#[cfg(test)]
mod syntax_tests;

use serde::Serialize;

use crate::analysis::linking::Linking;
use crate::execution::driver::Driver;
use crate::execution::instrumentation::Instrumentation;
use crate::scan::syntax::Syntax;
use crate::workspace::conventions::{Conventions, FileKind};
use crate::workspace::paths;
pub use gapproof::COMPAT_POLICY;

/// A language with its tools. Each part is defined by the room that asks its questions.
pub trait Ecosystem: Conventions + Syntax + Linking + Instrumentation + Sync {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, serde::Deserialize)]
pub enum Language {
    Python,
    JavaScript,
    Go,
    Rust,
}

impl Language {
    pub const ALL: [Self; 4] = [Self::Python, Self::JavaScript, Self::Go, Self::Rust];
    /// Those that are read in any project, unless the user chooses. They alone may keep a folder from being walked.
    pub const USUAL: [Self; 2] = [Self::Python, Self::JavaScript];

    pub fn is_usual(self) -> bool {
        Self::USUAL.contains(&self)
    }

    /// As `--languages` takes it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn ecosystem(self) -> &'static dyn Ecosystem {
        match self {
            Self::Python => &python::Python,
            Self::JavaScript => &javascript::JavaScript,
            Self::Go => &go::Go,
            Self::Rust => &rust::Rust,
        }
    }

    /// The language whose code a file holds, going by its name. A project may not be read in it: see
    /// [`Languages`](crate::workspace::languages::Languages).
    pub fn of(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|language| language.ecosystem().file_kind(path).is_some())
    }

    /// What syntax highlighters call the language of a file.
    pub fn highlighted_as(self, path: &str) -> &'static str {
        match self {
            Self::Python => "python",
            Self::JavaScript if paths::has_extension(path, &["ts", "tsx", "mts", "cts"]) => "typescript",
            Self::JavaScript => "javascript",
            Self::Go => "go",
            Self::Rust => "rust",
        }
    }

    /// As [`Self::of`], for a file that holds nothing but code.
    pub fn of_plain_code(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|language| language.ecosystem().file_kind(path) == Some(FileKind::Plain))
    }
}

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
    /// `go test`
    Go,
    /// `cargo test`
    Cargo,
}

impl Runner {
    pub fn driver(self) -> &'static dyn Driver {
        match self {
            Self::Pytest => &python::runners::pytest::Pytest,
            Self::Unittest => &python::runners::unittest::Unittest,
            Self::Django => &python::runners::django::Django,
            Self::Vitest => &javascript::runners::vitest::Vitest,
            Self::Jest => &javascript::runners::jest::Jest,
            Self::Node => &javascript::runners::node_test::NodeTest,
            Self::Mocha => &javascript::runners::status_only::Mocha,
            Self::Playwright => &javascript::runners::status_only::Playwright,
            Self::Cypress | Self::Unknown => &javascript::runners::status_only::TestScript,
            Self::Go => &go::runner::GoTest,
            Self::Cargo => &rust::runner::CargoTest,
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether `runner_args` may name it. The others have configs of their own.
    pub fn takes_arguments(self) -> bool {
        matches!(self, Self::Go | Self::Cargo)
    }

    pub fn starts_browser(self) -> bool {
        matches!(self, Self::Playwright | Self::Cypress)
    }

    pub fn language(self) -> Language {
        match self {
            Self::Pytest | Self::Unittest | Self::Django => Language::Python,
            Self::Go => Language::Go,
            Self::Cargo => Language::Rust,
            _ => Language::JavaScript,
        }
    }
}
