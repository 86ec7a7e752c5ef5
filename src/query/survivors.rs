//! The stored mutants that no test noticed.

use serde::Serialize;

use crate::index::FunctionId;
use crate::model::Model;

#[derive(Serialize)]
pub struct Survivor<'m> {
    pub file: &'m str,
    pub line: u32,
    pub function: &'m str,
    pub operator: &'m str,
    pub before: &'m str,
    pub after: &'m str,
}

/// By line.
pub fn survivors(model: &Model, id: FunctionId) -> Vec<Survivor<'_>> {
    let (file, function) = model.index.function(id);
    let mutants = model.fresh().survivors.get(&id).into_iter().flatten().map(|key| &model.measured().mutants[key]);
    let mut survivors: Vec<_> = mutants
        .map(|mutant| Survivor {
            file: &file.path,
            line: function.line + mutant.line,
            function: &function.qualified_name,
            operator: &mutant.operator,
            before: &mutant.before,
            after: &mutant.after,
        })
        .collect();
    survivors.sort_by_key(|survivor| (survivor.line, survivor.after));
    survivors
}
