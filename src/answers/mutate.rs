//! `gapscan mutate`: whether the tests would notice small bugs.

use anyhow::Result;

use super::Project;
use super::survivors::Rerun;
pub use crate::execution::mutate::Request;
use crate::execution::mutate::mutate;
use crate::execution::mutate::outcome::Mutated;

pub fn answer(project: &Project, request: &Request) -> Result<Mutated> {
    let within = project.locate_all(&request.files)?;
    let mut mutated = mutate(project.model, &within, request, project.progress)?;

    let root = &project.model.index.root;
    let mut rerun = Rerun::new(&project.model.index, &dunce::canonicalize(".").unwrap_or_else(|_| root.clone()));
    rerun.options.extend(request.command.iter().flat_map(|command| ["--cmd".into(), command.clone()]));
    rerun.options.extend(request.plain.then(|| "--plain".into()));
    for row in mutated.mutants.iter_mut().filter(|row| row.is_unnoticed()) {
        row.reproduce = Some(rerun.command(&row.file, &row.id));
    }
    Ok(mutated)
}
