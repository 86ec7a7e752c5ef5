//! A Go file's text to facts.

mod declarations;
mod definitions;
pub mod imports;
pub mod lexer;
mod locals;
mod names;
mod rough;
mod top_level;
mod uses;

use super::Go;
use crate::ecosystems::Runner;
use crate::scan::facts::{Facts, Import};
use crate::scan::syntax::builder::Dialect;
use crate::scan::syntax::statements::Statement;
use crate::scan::syntax::top_level::TopLevel;
use crate::scan::syntax::{ParseFailure, Role, Syntax};
use crate::workspace::layout::packages::Package;

static DIALECT: Dialect =
    Dialect { exports_top_level: false, stars_supply_names: false, has_empty_names: false, is_directive };

fn is_directive(comment: &str) -> bool {
    let starts = ["//go:", "// +build", "//export ", "//line ", "/*line "];
    let is_c = comment.contains("#include") || comment.contains("#cgo");
    is_c || (starts.iter().any(|start| comment.starts_with(start)) && !comment.starts_with("//go:generate"))
}

impl Syntax for Go {
    fn parse(&self, path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure> {
        definitions::extract(path, text, role)
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn bounds_its_depth(&self) -> bool {
        true
    }

    fn top_level(&self, _path: &str, text: &str) -> Result<Option<TopLevel>, ParseFailure> {
        top_level::read(text).map(Some)
    }

    fn statements(&self, _path: &str, text: &str) -> Result<Vec<Statement>, ParseFailure> {
        super::bodies::statements::list(text)
    }

    fn rough_facts(&self, text: &str, role: Role) -> Facts {
        rough::facts(text, role)
    }

    fn rough_imports(&self, text: &str) -> Vec<Import> {
        imports::rough(text)
    }

    fn runner_of(&self, _facts: &Facts, _configured: Option<Runner>, _package: &Package) -> Runner {
        Runner::Go
    }
}
