//! A Go file's text to facts.

pub mod lexer;

use super::Go;
use crate::ecosystems::Runner;
use crate::scan::facts::{Facts, Import};
use crate::scan::syntax::{ParseFailure, Role, Syntax};
use crate::workspace::layout::packages::Package;

impl Syntax for Go {
    fn parse(&self, _path: &str, _text: &str, _role: Role) -> Result<Facts, ParseFailure> {
        Ok(Facts::default())
    }

    fn rough_facts(&self, _text: &str, _role: Role) -> Facts {
        Facts::default()
    }

    fn rough_imports(&self, _text: &str) -> Vec<Import> {
        Vec::new()
    }

    fn runner_of(&self, _facts: &Facts, _configured: Option<Runner>, _package: &Package) -> Runner {
        Runner::Go
    }
}
