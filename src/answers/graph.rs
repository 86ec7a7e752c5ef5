//! `gapscan graph`: imports, importers, cycles and what did not resolve.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Project, View, percentage};
use crate::analysis::cycles::cycles;
use crate::analysis::resolve::Target;
use crate::analysis::resolve::tree::ImportNode;
use crate::ecosystems::Language;
use crate::scan::facts::ImportKind;
use crate::scan::index::FileId;
use crate::workspace::error::Diagnostic;

pub struct Request {
    pub path: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Graph<'m> {
    pub files: Vec<Imports<'m>>,
    /// Groups of files that import each other at run time, largest first.
    pub cycles: Vec<Vec<&'m str>>,
    #[serde(flatten)]
    pub resolution: Resolution<'m>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Imports<'m> {
    pub file: &'m str,
    pub imports: Vec<&'m str>,
    pub imported_by: Vec<&'m str>,
}

#[derive(Serialize)]
pub struct Resolution<'m> {
    /// The imports that are, or may be, of this project's files.
    pub internal_imports: usize,
    /// The percentage of them that lead to a file.
    pub resolved: f64,
    pub unresolved: Vec<Unresolved<'m>>,
}

#[derive(Serialize)]
pub struct Unresolved<'m> {
    pub file: &'m str,
    pub line: u32,
    pub specifier: &'m str,
    #[serde(skip)]
    pub language: Language,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Graph<'m>> {
    Ok(graph(&project.view(request.path.as_deref())?))
}

fn shown(view: &View) -> Vec<FileId> {
    view.model.index.files_with_ids().filter(|(_, file)| view.shows(&file.path)).map(|(id, _)| id).collect()
}

pub fn graph<'m>(view: &View<'m>) -> Graph<'m> {
    let graph = view.model.imports();
    let paths = |nodes: Vec<ImportNode>| nodes.into_iter().map(|node| graph.tree.path(node)).collect::<Vec<_>>();
    let cycles =
        cycles(graph).into_iter().map(paths).filter(|cycle| cycle.iter().any(|path| view.shows(path))).collect();
    let row = |node| Imports {
        file: graph.tree.path(node),
        imports: paths(graph.imports(node)),
        imported_by: paths(graph.importers(node)),
    };
    // A file that holds no code has a row only when it is asked for by name.
    let data = graph.tree.find(&view.within).filter(|&node| !graph.tree.is_code(node));
    Graph {
        files: shown(view).into_par_iter().map(ImportNode::from).chain(data).map(row).collect(),
        cycles,
        resolution: resolution(view),
        diagnostics: view.diagnostics(),
    }
}

pub fn resolution<'m>(view: &View<'m>) -> Resolution<'m> {
    let (index, graph) = (&view.model.index, view.model.imports());
    let (mut internal_imports, mut unresolved) = (0, Vec::new());
    for id in shown(view) {
        let written = graph.imports_of(index, id).filter(|(import, _)| import.kind != ImportKind::Named);
        internal_imports += written.filter(|(_, it)| !matches!(it.target, Target::External | Target::Anything)).count();
        let file = &*index.file(id).path;
        unresolved.extend(graph.unresolved(index, id).map(|it| Unresolved {
            file,
            line: it.line,
            specifier: &it.specifier,
            language: index.file(id).language,
        }));
    }
    let resolved =
        if unresolved.is_empty() { 100.0 } else { percentage(internal_imports - unresolved.len(), internal_imports) };
    Resolution { internal_imports, resolved, unresolved }
}
