//! `gapscan requirements`: each id in a source's comments, with the functions of the files that have it.

use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Project, View};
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
}

#[derive(Serialize)]
pub struct Requirement<'m> {
    pub id: &'m str,
    pub functions: Vec<&'m str>,
    /// There is a function, and tests name all of them.
    pub covered: bool,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Requirements<'m>> {
    let view = project.view(request.path.as_deref())?;
    Ok(Requirements { requirements: matrix(&view), diagnostics: view.diagnostics() })
}

pub fn matrix<'m>(view: &View<'m>) -> Vec<Requirement<'m>> {
    let (index, links) = (&view.model.index, view.model.links());
    let mut rows = Vec::new();
    let mut row_of = FxHashMap::default();
    let mut listed = FxHashSet::default();
    for file in view.sources() {
        for id in &index.file(file).facts.requirements {
            if index.rules.policy().knows_standards && names_a_standard(id) {
                continue;
            }
            let at = *row_of.entry(id.as_str()).or_insert_with(|| {
                rows.push(Requirement { id, functions: Vec::new(), covered: true });
                rows.len() - 1
            });
            for name in index.functions_of(file).map(|function| index.name_of(function)) {
                if listed.insert((at, name)) {
                    rows[at].functions.push(index.names.text(name));
                    rows[at].covered &= links.is_linked(name);
                }
            }
        }
    }
    for row in &mut rows {
        row.covered &= !row.functions.is_empty();
    }
    rows
}
