//! What running and mutating code ask of a language.

use std::process::Command;

use super::job::{Job, Purpose};
use super::work::Work;
use crate::scan::facts::Function;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::{Mutant, Site};

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that watches its code run, and puts bugs into it.
pub trait Instrumentation {
    /// The files that run inside the tests' processes. They are written to the work folder before a run.
    fn shims(&self) -> &'static [Shim];

    /// Whether its shims report each case's reads of data and templates, so that a test without one does not need it.
    fn sees_every_read(&self) -> bool {
        false
    }

    /// Makes every process of this language that `command` starts load the shims.
    fn load_shims(&self, job: &Job, command: &mut Command, purpose: Purpose, work: &Work);

    /// All the mutants of a source, in any order.
    fn mutants(&self, path: &str, text: &str) -> Result<Vec<Mutant>, ParseFailure>;

    /// A copy of a source, with the same line numbers, that reports which of its functions and statements run.
    /// `file_number` is its place in the list `sources`. `None` if the language's shims watch the code as it is.
    fn watched_copy(&self, _path: &str, _text: &str, _file_number: usize, _functions: &[Function]) -> Option<String> {
        None
    }

    /// The place among `functions` of the one that the shims report by this position.
    fn function_at(&self, functions: &[Function], position: u32) -> Option<usize> {
        Some(position as usize).filter(|&place| place < functions.len())
    }

    /// A copy of a source that reports when it gets to each of `probes`, with the same line numbers.
    /// `None` if the language's shims watch the code as it is.
    fn with_probes(&self, _path: &str, _text: &str, _probes: &[(ProbePlace, Probe)]) -> Option<String> {
        None
    }

    /// A copy of a source that holds many of these mutants, each behind a switch with its number. The list `switch`
    /// says which is on, and taking it reports that number as the canary. `None` if the language has no switches.
    fn with_switches(&self, _path: &str, _text: &str, _mutants: &[(u32, &Mutant)]) -> Option<Switched> {
        None
    }

    /// Whether the user's own command has just failed because the mutant of the file at `path` does not compile. It is
    /// asked only if no shim has said so.
    fn is_unviable(&self, _job: &Job, _path: &str, _work: &Work) -> bool {
        false
    }

    /// Whether [`Self::with_probes`] gives copies.
    fn uses_probes(&self) -> bool {
        false
    }

    /// Whether its shims can say which cases start a process. One command may run the tests of several languages.
    fn reports_spawns(&self) -> bool {
        false
    }

    /// Whether test files share one process and its loaded modules. If so, a test may get from a module what another
    /// test left there, and a server can only put a mutant into functions that are already loaded.
    fn tests_share_modules(&self) -> bool;

    /// The name by which a file is imported, for `{modules}` in a test command.
    fn module_name(&self, _path: &str) -> Option<String> {
        None
    }
}

pub struct Shim {
    /// Within the work folder.
    pub path: &'static str,
    pub text: &'static str,
}

pub struct Switched {
    pub text: String,
    /// The numbers of the mutants that it holds. The others could behave differently behind a switch.
    pub numbers: Vec<u32>,
}

/// What a copy of a source reports.
#[derive(Clone, Copy)]
pub enum Probe {
    /// The code at the place with this number ran.
    Numbered(u32),
    /// The mutant with this number was loaded.
    Canary(u32),
}

pub enum ProbePlace {
    StartOfFile,
    At(Site),
}
