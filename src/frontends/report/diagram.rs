//! The import graph for Mermaid and for Graphviz.

use std::collections::{BTreeMap, BTreeSet};

use crate::answers::graph::Graph;

struct Numbered<'g> {
    files: BTreeMap<&'g str, usize>,
    /// From the number of the importing file to that of the imported one.
    edges: Vec<(usize, usize)>,
}

fn numbered<'g>(graph: &'g Graph) -> Numbered<'g> {
    let mut edges = BTreeSet::new();
    for row in &graph.files {
        edges.extend(row.imports.iter().map(|&other| (row.file, other)));
        edges.extend(row.imported_by.iter().map(|&other| (other, row.file)));
    }
    let files = edges.iter().flat_map(|&(from, to)| [from, to]).chain(graph.files.iter().map(|row| row.file));
    let numbers: BTreeMap<_, _> = BTreeSet::from_iter(files).into_iter().zip(0..).collect();
    let edges = edges.iter().map(|(from, to)| (numbers[from], numbers[to])).collect();
    Numbered { files: numbers, edges }
}

/// Writes all but plain characters as numeric references that start with `opener`.
fn label(path: &str, opener: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " /._-@".contains(c);
    path.chars().map(|c| if is_plain(c) { c.into() } else { format!("{opener}{};", u32::from(c)) }).collect()
}

pub fn mermaid(graph: &Graph) -> String {
    let Numbered { files, edges } = numbered(graph);
    let mut text = String::from("graph LR\n");
    for (path, number) in files {
        text += &format!("  n{number}[\"{}\"]\n", label(path, "#"));
    }
    for (from, to) in edges {
        text += &format!("  n{from} --> n{to}\n");
    }
    text
}

pub fn dot(graph: &Graph) -> String {
    let Numbered { files, edges } = numbered(graph);
    let mut text = String::from("digraph imports {\n  rankdir=LR;\n  node [shape=box];\n");
    for (path, number) in files {
        text += &format!("  n{number} [label=\"{}\"];\n", label(path, "&#"));
    }
    for (from, to) in edges {
        text += &format!("  n{from} -> n{to};\n");
    }
    text + "}\n"
}
