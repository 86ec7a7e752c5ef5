//! `gapscan mutate`: whether the tests would notice small bugs.

use anyhow::Result;

use super::Project;
pub use crate::execution::mutate::Request;
use crate::execution::mutate::mutate;
use crate::execution::mutate::outcome::Mutated;

pub fn answer(project: &Project, request: &Request) -> Result<Mutated> {
    let within = project.locate_all(&request.files)?;
    mutate(project.model, &within, request, project.progress)
}
