//! The stored mutants that no test noticed.

use serde::Serialize;

use crate::evidence::measured::Judged;
use crate::evidence::model::Model;
use crate::scan::index::{FileId, FunctionId};

#[derive(Serialize)]
pub struct Survivor<'m> {
    pub file: &'m str,
    pub line: u32,
    pub function: &'m str,
    pub operator: &'m str,
    pub before: &'m str,
    pub after: &'m str,
}

/// Stands for the function of a survivor that is in none.
const OUTSIDE_FUNCTIONS: &str = "<module>";

/// By line.
pub fn survivors(model: &Model, id: FunctionId) -> Vec<Survivor<'_>> {
    let (file, function) = model.index.function(id);
    listed(model, model.fresh().survivors.get(&id), &file.path, &function.qualified_name, function.line)
}

/// Those of a file that lie outside its functions, by line.
pub fn outside_functions(model: &Model, file: FileId) -> Vec<Survivor<'_>> {
    listed(model, model.fresh().survivors_outside.get(&file), &model.index.file(file).path, OUTSIDE_FUNCTIONS, 0)
}

/// Those of a file, within its functions or not.
pub fn of_file(model: &Model, file: FileId) -> Vec<Survivor<'_>> {
    let within = model.index.functions_of(file).flat_map(|id| survivors(model, id));
    within.chain(outside_functions(model, file)).collect()
}

/// The mutants of a file that no test ran, within its functions or not.
pub fn uncovered(model: &Model, file: FileId) -> Vec<Survivor<'_>> {
    let (fresh, path) = (model.fresh(), &*model.index.file(file).path);
    let mut all = listed(model, fresh.uncovered_outside.get(&file), path, OUTSIDE_FUNCTIONS, 0);
    for id in model.index.functions_of(file) {
        let function = model.index.function(id).1;
        all.extend(listed(model, fresh.uncovered.get(&id), path, &function.qualified_name, function.line));
    }
    all
}

fn listed<'m>(
    model: &'m Model,
    keys: Option<&Vec<u64>>,
    file: &'m str,
    function: &'m str,
    first_line: u32,
) -> Vec<Survivor<'m>> {
    let mut survivors = Vec::new();
    for key in keys.into_iter().flatten() {
        let Judged { line, operator, before, after, .. } = &model.measured().mutants[key];
        survivors.push(Survivor { file, line: first_line + line, function, operator, before, after });
    }
    survivors.sort_by_key(|survivor| (survivor.line, survivor.after));
    survivors
}
