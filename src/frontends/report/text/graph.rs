//! `graph` as text.

use super::page::{BOLD, DIM, PLAIN, Page, count};
use crate::answers::graph::Graph;

const MAX_ROWS: usize = 20;

pub fn graph(page: &mut Page, graph: &Graph) {
    match &graph.files[..] {
        [one] => {
            for (title, files) in [("imports", &one.imports), ("is imported by", &one.imported_by)] {
                page.line(BOLD, format!("{} {title} {}", one.file, count(files.len(), "file")));
                for file in files {
                    page.add(PLAIN, "  ").place(file, 0).end();
                }
            }
        }
        files => {
            let edges = files.iter().map(|file| file.imports.len()).sum();
            page.line(BOLD, format!("{}, {} between them", count(files.len(), "file"), count(edges, "import")));
        }
    }
    page.end().line(BOLD, count(graph.cycles.len(), "import cycle"));
    for cycle in graph.cycles.iter().take(MAX_ROWS) {
        let more = if cycle.len() > 3 { ", …" } else { "" };
        page.line(PLAIN, format!("  {}: {}{more}", count(cycle.len(), "file"), cycle[..cycle.len().min(3)].join(", ")));
    }
    let unresolved = &graph.resolution.unresolved;
    page.end().line(BOLD, count(unresolved.len(), "unresolved import"));
    for import in unresolved.iter().take(MAX_ROWS) {
        page.add(PLAIN, "  ").place(import.file, import.line).line(PLAIN, format!("  {}", import.specifier));
    }
    if graph.files.len() > 1 || graph.cycles.len().max(unresolved.len()) > MAX_ROWS {
        page.end().line(DIM, "--format json lists everything; `gapscan graph FILE` shows one file's imports.");
    }
}
