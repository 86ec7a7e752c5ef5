//! The requirements matrix: each id in a source's comments, with the functions of the files that have it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::View;

#[derive(Serialize)]
pub struct Requirement<'m> {
    pub id: &'m str,
    pub functions: Vec<&'m str>,
    /// There is a function, and tests name all of them.
    pub covered: bool,
}

pub fn requirements(view: View<'_>) -> Vec<Requirement<'_>> {
    let (index, links) = (&view.model.index, view.model.links());
    let (mut rows, mut row_of, mut listed) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
    for file in view.sources() {
        for id in &index.file(file).facts.requirements {
            let at = *row_of.entry(id.as_str()).or_insert_with(|| {
                rows.push(Requirement { id, functions: Vec::new(), covered: true });
                rows.len() - 1
            });
            for function in index.functions_of(file).filter(|&function| listed.insert((at, index.name_of(function)))) {
                rows[at].functions.push(index.names.text(index.name_of(function)));
                rows[at].covered &= links.is_linked(index.name_of(function));
            }
        }
    }
    rows.iter_mut().for_each(|row| row.covered &= !row.functions.is_empty());
    rows
}
