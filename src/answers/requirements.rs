//! `gapscan requirements`: each id in a source's comments, with the functions of the files that have it.

use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Project, View};
use crate::scan::index::FileId;
use crate::workspace::error::Diagnostic;

/// With a number, these name an encoding, algorithm, standard, licence or time zone.
#[rustfmt::skip]
const STANDARDS: &[&str] = &[
    "UTF", "UCS", "ASCII", "LATIN", "WINDOWS", "SHA", "AES", "RSA", "CRC", "PKCS", "FIPS", "TLS", "SSL", "HTTP",
    "ISO", "IEC", "IEEE", "ANSI", "ECMA", "RFC", "BCP", "PEP", "WGS", "EPSG", "CVE", "CWE",
    "GPL", "LGPL", "AGPL", "BSD", "MPL", "EPL", "APACHE", "UTC", "GMT",
];
/// Trackers use these prefixes too, so only the whole name tells.
#[rustfmt::skip]
const STANDARD_NAMES: &[&str] = &[
    "BASE-10", "BASE-16", "BASE-32", "BASE-64", "CP-437", "CP-850", "CP-1250", "CP-1251", "CP-1252", "MD-5",
    "P-256", "P-384", "P-521",
];

fn names_a_standard(id: &str) -> bool {
    STANDARD_NAMES.contains(&id) || id.split_once('-').is_some_and(|(prefix, _)| STANDARDS.contains(&prefix))
}

pub struct Request {
    pub path: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Requirements<'m> {
    pub requirements: Vec<Requirement<'m>>,
    pub diagnostics: Vec<Diagnostic>,
    /// When a requirement is covered, as a sentence.
    #[serde(skip)]
    pub rule: &'static str,
}

#[derive(Serialize)]
pub struct Requirement<'m> {
    pub id: &'m str,
    /// The sources that have the id.
    #[serde(skip)]
    pub files: Vec<FileId>,
    /// Each name once.
    pub functions: Vec<&'m str>,
    pub covered: bool,
    /// The qualified names of the functions that are gaps. `None` where only names count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gaps: Option<Vec<&'m str>>,
}

const BY_EVIDENCE: &str =
    "An id like ABC-12 in a comment is covered when the files that have it have functions, and none is a gap.";
const BY_NAMES: &str =
    "An id like ABC-12 in a comment is covered when tests name every function of the files that have it.";

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Requirements<'m>> {
    Ok(of(&project.view(request.path.as_deref())?))
}

pub fn of<'m>(view: &View<'m>) -> Requirements<'m> {
    let (requirements, rule) =
        if view.model.has_graphs() { (by_evidence(view), BY_EVIDENCE) } else { (by_names(view), BY_NAMES) };
    Requirements { requirements, rule, diagnostics: view.diagnostics() }
}

/// An excluded function neither covers a requirement nor keeps it from being covered.
fn by_evidence<'m>(view: &View<'m>) -> Vec<Requirement<'m>> {
    let (index, verdicts) = (&view.model.index, view.model.verdicts());
    let mut rows = listed(view);
    for row in &mut rows {
        let (mut has_counted_function, mut gaps) = (false, Vec::new());
        for id in row.files.iter().flat_map(|&file| index.functions_of(file)) {
            let function = index.function(id).1;
            has_counted_function |= function.excluded.is_none();
            if verdicts.get(id).gap {
                gaps.push(function.qualified_name.as_str());
            }
        }
        row.covered = has_counted_function && gaps.is_empty();
        row.gaps = Some(gaps);
    }
    rows
}

/// gapproof's matrix.
pub fn by_names<'m>(view: &View<'m>) -> Vec<Requirement<'m>> {
    let (index, links) = (&view.model.index, view.model.links());
    let mut rows = listed(view);
    for row in &mut rows {
        let mut functions = row.files.iter().flat_map(|&file| index.functions_of(file));
        row.covered = !row.functions.is_empty() && functions.all(|id| links.is_linked(index.name_of(id)));
    }
    rows
}

/// Each id with its files and functions, not yet judged.
fn listed<'m>(view: &View<'m>) -> Vec<Requirement<'m>> {
    let index = &view.model.index;
    let mut rows = Vec::new();
    let mut row_of = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for file in view.sources() {
        for id in &index.file(file).facts.requirements {
            if index.rules.policy().knows_standards && names_a_standard(id) {
                continue;
            }
            let at = *row_of.entry(id.as_str()).or_insert_with(|| {
                rows.push(Requirement { id, files: Vec::new(), functions: Vec::new(), covered: false, gaps: None });
                rows.len() - 1
            });
            rows[at].files.push(file);
            for name in index.functions_of(file).map(|function| index.name_of(function)) {
                if seen.insert((at, name)) {
                    rows[at].functions.push(index.names.text(name));
                }
            }
        }
    }
    rows
}
