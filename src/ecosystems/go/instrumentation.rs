//! Go is watched through probes in copies of its sources, which are built in their place.

use std::process::Command;

use super::copies::{probes, switches};
use super::runner::own_command;
use super::{Go, bodies};
use crate::execution::instrumentation::{Instrumentation, Probe, ProbePlace, Shim, Switched};
use crate::execution::job::{Job, Purpose};
use crate::execution::work::Work;
use crate::scan::facts::Function;
use crate::scan::index::FileId;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;

impl Instrumentation for Go {
    fn shims(&self) -> &'static [Shim] {
        &[]
    }

    fn load_shims(&self, job: &Job, command: &mut Command, _purpose: Purpose, work: &Work) {
        // The user's own command may have no use for Go at all.
        if job.runner().is_none()
            && let Err(error) = own_command::watch(job, command, work)
        {
            tracing::debug!("Go is not watched: {error:#}");
        }
    }

    fn mutants(&self, _path: &str, text: &str) -> Result<Vec<Mutant>, ParseFailure> {
        bodies::mutants::find(text)
    }

    fn watched_copy(&self, path: &str, text: &str, file_number: usize, functions: &[Function]) -> Option<String> {
        Some(probes::watched(path, text, FileId::new(file_number), functions))
    }

    fn with_probes(&self, path: &str, text: &str, probes: &[(ProbePlace, Probe)]) -> Option<String> {
        probes::with_probes(path, text, probes)
    }

    fn with_switches(&self, path: &str, text: &str, mutants: &[(u32, &Mutant)]) -> Option<Switched> {
        switches::with_switches(path, text, mutants)
    }

    fn is_unviable(&self, job: &Job, path: &str, work: &Work) -> bool {
        own_command::is_unviable(job, path, work).unwrap_or(false)
    }

    fn uses_probes(&self) -> bool {
        true
    }

    /// A package's test files do share a process, but what each case runs is measured in one of its own.
    fn tests_share_modules(&self) -> bool {
        false
    }
}
