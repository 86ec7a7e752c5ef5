//! Rust is watched through probes in copies of its sources, which are built in their place.

use std::process::Command;

use super::Rust;
use super::rewrite::switches::Switchboard;
use super::rewrite::{mutants, probes};
use super::runner::own_command;
use crate::execution::instrumentation::{Instrumentation, Probe, ProbePlace, Shim, Switched};
use crate::execution::job::{Job, Purpose};
use crate::execution::work::Work;
use crate::scan::facts::Function;
use crate::scan::index::FileId;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;

impl Instrumentation for Rust {
    fn shims(&self) -> &'static [Shim] {
        &[]
    }

    fn load_shims(&self, job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
        if job.runner().is_none()
            && let Err(error) = own_command::watch(job, command, work)
        {
            tracing::warn!("Rust is not watched: {error:#}");
        }
        // Nobody reads the backtrace of a kill, and it takes far longer than most tests.
        if matches!(purpose, Purpose::Baseline | Purpose::Mutant) {
            command.env("RUST_BACKTRACE", "0");
        }
    }

    fn mutants(&self, _path: &str, text: &str) -> Result<Vec<Mutant>, ParseFailure> {
        mutants::find(text)
    }

    fn watched_copy(&self, _path: &str, text: &str, file_number: usize, functions: &[Function]) -> Option<String> {
        Some(probes::watched_copy(text, FileId::new(file_number), functions))
    }

    fn with_probes(&self, _path: &str, text: &str, probes: &[(ProbePlace, Probe)]) -> Option<String> {
        Some(probes::with_probes(text, probes))
    }

    fn with_switches(&self, _path: &str, text: &str, mutants: &[(u32, &Mutant)]) -> Option<Switched> {
        let board = Switchboard::new(text, mutants);
        let numbers = board.switches.iter().map(|switch| switch.number).collect();
        Some(Switched { text: serde_json::to_string(&board).ok()?, numbers })
    }

    fn uses_probes(&self) -> bool {
        true
    }

    fn tests_share_modules(&self) -> bool {
        false
    }
}
