//! Mutation testing. The user's files are never written: a mutant takes a file's place as the tests load it.
//!
//! [`plan`] lists the mutants, and [`candidates`] the tests that may notice them. [`baseline`] runs those without any
//! mutant, and [`campaign`] hands the mutants that some test runs to the [`judge`], on all cores. The [`ledger`] stores
//! the verdicts.

mod baseline;
mod bystanders;
mod campaign;
mod candidates;
mod copies;
mod experience;
mod hunk;
mod judge;
mod ledger;
pub mod outcome;
mod plan;
mod probes;
mod queue;
mod ranking;
mod report;
mod scenario;
mod trial;
mod worker;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use crate::ecosystems::Language;
use crate::evidence::measured::Judged;
use crate::evidence::model::Model;
use crate::evidence::record;
use crate::evidence::shard::Shard;
use crate::scan::syntax::mutants::Mutant;
use crate::scan::syntax::{ParseFailure, guarded};
use crate::workspace::progress::Progress;
use candidates::Candidates;
use ledger::Ledger;
use outcome::Mutated;
use plan::Plan;
pub use plan::mutant_id;

#[derive(Default)]
pub struct Request {
    /// Mutate all of these files and folders. With none, only changed lines are mutated.
    pub files: Vec<PathBuf>,
    pub since: Option<String>,
    /// Judge only the mutant with this id, and reuse no stored verdict.
    pub only: Option<String>,
    /// The user's own test command, for the shell.
    pub command: Option<String>,
    /// List the mutants, and run no test.
    pub list: bool,
    pub max_mutants: Option<usize>,
    pub shard: Option<Shard>,
    /// Give every mutant a new process, and reuse no stored verdict.
    pub plain: bool,
    /// Stop by then, and leave the rest to the next request.
    pub deadline: Option<Instant>,
}

impl Request {
    fn reuses_verdicts(&self) -> bool {
        !self.plain && self.only.is_none()
    }
}

/// By each mutant's key.
type Verdicts = BTreeMap<u64, Judged>;
/// Why each of some mutants was not run, by its key.
type Reasons = BTreeMap<u64, String>;

/// `within` holds the request's files and folders, as paths from the root.
pub fn mutate(model: &Model, within: &[String], request: &Request, progress: &Progress) -> Result<Mutated> {
    let mut plan = Plan::new(model, within, request.since.as_deref())?;
    plan.mutants.retain(|planned| request.shard.is_none_or(|shard| shard.holds(&planned.key.to_string())));
    if let Some(id) = &request.only {
        plan.keep_only(id, within)?;
    }
    let candidates = Candidates::new(model, &plan, request);
    if !request.list && plan.left_out.is_counted_in(model.measured()) {
        let files: Vec<_> = plan.sources.keys().copied().collect();
        record::write(model, &files, |contents| plan.left_out.remove_from(&mut contents.measured))?;
    }
    if request.list || plan.mutants.is_empty() {
        return Ok(Mutated::new(&model.index, plan, &Verdicts::new(), &Reasons::new()));
    }
    let mut ledger = Ledger::open(model, &plan, request)?;
    let mut diagnostics = campaign::run(&candidates, &plan, request, progress, &mut ledger)?;
    let Ledger { verdicts, reasons, .. } = ledger;
    plan.diagnostics.append(&mut diagnostics);
    Ok(Mutated::new(&model.index, plan, &verdicts, &reasons))
}

/// All of a file's mutants, in the order of the text, each before those within it.
pub fn mutants_of(path: &str, text: &str, language: Language) -> Result<Vec<Mutant>, ParseFailure> {
    let mut mutants = guarded(text, || language.ecosystem().mutants(path, text))?;
    mutants.sort_by_key(|mutant| (mutant.range.start, Reverse(mutant.range.end)));
    Ok(mutants)
}
