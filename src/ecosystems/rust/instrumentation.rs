//! Rust is watched through probes in copies of its sources, which are built in their place.

use std::process::Command;

use super::Rust;
use crate::execution::instrumentation::{Instrumentation, Shim};
use crate::execution::job::{Job, Purpose};
use crate::execution::work::Work;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;

impl Instrumentation for Rust {
    fn shims(&self) -> &'static [Shim] {
        &[]
    }

    fn load_shims(&self, _job: &Job, _command: &mut Command, _purpose: Purpose, _work: &Work) {}

    fn mutants(&self, _path: &str, _text: &str) -> Result<Vec<Mutant>, ParseFailure> {
        Ok(Vec::new())
    }

    fn tests_share_modules(&self) -> bool {
        false
    }
}
