//! Reports in a format that only one language's tools write. That language reads them into these terms.

use std::collections::BTreeMap;
use std::io::BufRead;

use anyhow::Result;

use super::layout::packages::Packages;

pub struct ReportKind {
    /// As it stands in a list of the kinds that are known.
    pub title: &'static str,
    /// Whether a text that starts so is such a report. It may be cut off anywhere.
    pub is_its_start: fn(&str) -> bool,
    pub read: fn(&mut dyn BufRead) -> Result<ToolReport>,
    /// The path in the project of a file or folder that a report names, if manifests tell.
    pub locate: fn(&Packages, &str) -> Option<String>,
}

#[derive(Default)]
pub struct ToolReport {
    /// By a file's name as written.
    pub blocks: BTreeMap<String, Vec<Block>>,
    pub cases: Vec<ToolCase>,
}

/// Statements that run together.
#[derive(Clone, Copy)]
pub struct Block {
    pub start: Place,
    pub end: Place,
    pub ran: bool,
}

/// Both count from 1, and columns count bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

pub struct ToolCase {
    /// The name, as written, of the folder that holds its file.
    pub folder: String,
    pub name: String,
    /// `None` if it was skipped.
    pub passed: Option<bool>,
    pub seconds: f64,
}
