//! The import graph for Mermaid and for Graphviz.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::answers::graph::Graph;

/// The files by number, and the imports between those numbers.
fn numbered<'g>(graph: &'g Graph) -> (BTreeMap<&'g str, usize>, Vec<(usize, usize)>) {
    let mut edges = BTreeSet::new();
    for row in &graph.files {
        edges.extend(row.imports.iter().map(|&other| (row.file, other)));
        edges.extend(row.imported_by.iter().map(|&other| (other, row.file)));
    }
    let files = edges.iter().flat_map(|&(from, to)| [from, to]).chain(graph.files.iter().map(|row| row.file));
    let numbers: BTreeMap<_, _> = BTreeSet::from_iter(files).into_iter().zip(0..).collect();
    let edges = edges.iter().map(|(from, to)| (numbers[from], numbers[to])).collect();
    (numbers, edges)
}

/// Writes all but plain characters as numeric references that start with `opener`.
fn label(path: &str, opener: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " /._-@".contains(c);
    path.chars().map(|c| if is_plain(c) { c.into() } else { format!("{opener}{};", u32::from(c)) }).collect()
}

pub fn mermaid(graph: &Graph) -> String {
    let ((files, edges), mut text) = (numbered(graph), String::from("graph LR\n"));
    files.iter().for_each(|(path, number)| _ = writeln!(text, "  n{number}[\"{}\"]", label(path, "#")));
    edges.iter().for_each(|(from, to)| _ = writeln!(text, "  n{from} --> n{to}"));
    text
}

pub fn dot(graph: &Graph) -> String {
    let ((files, edges), mut text) =
        (numbered(graph), String::from("digraph imports {\n  rankdir=LR;\n  node [shape=box];\n"));
    files.iter().for_each(|(path, number)| _ = writeln!(text, "  n{number} [label=\"{}\"];", label(path, "&#")));
    edges.iter().for_each(|(from, to)| _ = writeln!(text, "  n{from} -> n{to};"));
    text + "}\n"
}
