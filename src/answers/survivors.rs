//! The stored mutants that no test noticed.

use std::path::Path;

use serde::Serialize;

use crate::evidence::measured::Judged;
use crate::evidence::model::Model;
use crate::execution::mutate::mutant_id;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::workspace::{paths, root};

#[derive(Serialize)]
pub struct Survivor<'m> {
    pub file: &'m str,
    pub line: u32,
    pub function: &'m str,
    pub operator: &'m str,
    pub before: &'m str,
    pub after: &'m str,
    pub id: String,
    /// Some of the tests that ran it without noticing.
    pub tests: Vec<&'m str>,
    /// The command that judges it again, from the project's root.
    pub reproduce: String,
}

/// Writes the commands that judge one mutant again, for a shell in one folder.
pub struct Rerun {
    /// The shell's folder, if it lies within the project.
    here: String,
    /// The way to the project, if the shell's folder lies outside it.
    way_in: String,
    pub options: Vec<String>,
}

impl Rerun {
    pub fn new(index: &Index, folder: &Path) -> Self {
        let root = &*index.root;
        let (here, way_in, to_root) = match paths::relative_to(root, folder) {
            Some(here) => {
                let to_root = paths::from_folder(&here, "");
                (here, String::new(), to_root)
            }
            None => {
                let way_in = paths::relative_to(folder, root).unwrap_or_else(|| root.to_string_lossy().into());
                (String::new(), way_in.clone(), way_in)
            }
        };
        let is_found_anyway = root::around(folder).is_ok_and(|found| found == root);
        let mut options = if is_found_anyway { Vec::new() } else { vec!["--root".into(), as_argument(&to_root)] };
        options.extend(index.layout.languages.option(index.config.languages));
        Self { here, way_in, options }
    }

    pub fn command(&self, file: &str, id: &str) -> String {
        let file = as_argument(&paths::join(&self.way_in, &paths::from_folder(&self.here, file)));
        let words = ["gapscan", "mutate", &file, "--only", id];
        shlex::try_join(words.into_iter().chain(self.options.iter().map(String::as_str))).unwrap_or_default()
    }
}

/// A path that is neither empty nor taken for an option.
fn as_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { paths::shown(path).into() }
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
    let Some(keys) = keys.filter(|keys| !keys.is_empty()) else { return Vec::new() };
    let (mut survivors, rerun) = (Vec::new(), Rerun::new(&model.index, &model.index.root));
    for key in keys {
        let Judged { line, operator, before, after, tests, .. } = &model.measured().mutants[key];
        let (id, tests) = (mutant_id(*key), tests.iter().map(|(name, _)| name.as_str()).collect());
        let (line, reproduce) = (first_line + line, rerun.command(file, &id));
        survivors.push(Survivor { file, line, function, operator, before, after, id, tests, reproduce });
    }
    survivors.sort_by_key(|survivor| (survivor.line, survivor.after));
    survivors
}
