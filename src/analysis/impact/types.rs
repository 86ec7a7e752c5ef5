//! Types do not run. They matter only to the files for which a type checker or a compiler reads them.

use rayon::prelude::*;

use super::ReadText;
use crate::analysis::Analysis;
use crate::analysis::imports::Why;
use crate::analysis::select::Parts;
use crate::analysis::trail::Trail;
use crate::scan::index::{FileId, FunctionId};
use crate::scan::lines;

/// Adds the files that read the types of one of `retyped`. A type may be inferred from any other, so all that depends on
/// them is asked. `cause` starts the reason.
pub fn add_readers(analysis: &Analysis, retyped: &[FileId], cause: &str, read: ReadText, parts: &mut Parts) {
    let index = &*analysis.index;
    let dependents = Trail::backward(analysis.imports(), retyped.iter().copied(), Why::is_certain).found;
    let depends_on_types = |&id: &FileId| {
        let file = index.file(id);
        file.language.ecosystem().depends_on_types(index, file, &|| read(&file.path).unwrap_or_default())
    };
    let readers: Vec<_> =
        dependents.par_iter().filter_map(|node| node.as_code(index)).filter(depends_on_types).collect();
    if let Some(&first) = readers.first() {
        let (reader, types) = (&index.file(first).path, index.file(first).language.ecosystem().word_for_types());
        parts.reasons.push(format!("{cause}, so the files that read {types} are selected, such as {reader}."));
    }
    for reader in readers {
        match index.file(reader) {
            file if file.is_runnable() => parts.tests.push(reader),
            _ if is_uncollected_test(analysis, reader) => parts.uncollected_tests.push(reader),
            _ => match reading_functions(analysis, reader, read) {
                Some(functions) => parts.functions.extend(functions),
                None => parts.modules.push(reader),
            },
        }
    }
}

/// The functions in which a file reads types, unless it may also do so outside them.
fn reading_functions(analysis: &Analysis, id: FileId, read: ReadText) -> Option<Vec<FunctionId>> {
    let (index, file) = (&*analysis.index, analysis.index.file(id));
    let text =
        read(&file.path).filter(|text| lines::digest(text) == file.facts.digest && file.facts.problem.is_none())?;
    let reads_types = |piece: &str| file.language.ecosystem().depends_on_types(index, file, &|| piece.into());
    let (mut functions, mut done) = (Vec::new(), 0);
    for id in index.functions_of(id) {
        let function = index.function(id).1;
        let body = function.body_start as usize..function.end as usize;
        if text.get(done..body.start).is_some_and(reads_types) {
            return None;
        }
        done = done.max(body.end);
        functions.extend(reads_types(&text[body]).then_some(id));
    }
    (!reads_types(&text[done..])).then_some(functions)
}

/// Whether it is a test of types by its name alone, and no runner collects it.
fn is_uncollected_test(analysis: &Analysis, id: FileId) -> bool {
    let file = analysis.index.file(id);
    file.role.is_test()
        && !file.is_runnable()
        && file.language.ecosystem().depends_on_types(&analysis.index, file, &String::new)
}

/// Such a test concerns only itself, unless something imports it.
pub fn of_uncollected_test(analysis: &Analysis, id: FileId) -> Option<Parts> {
    let is_imported = || analysis.imports().needed_by(id.into()).iter().any(|edge| edge.why.is_certain());
    (is_uncollected_test(analysis, id) && !is_imported())
        .then(|| Parts { uncollected_tests: vec![id], ..Parts::default() })
}
