//! Mutation testing. The user's files are never written: a mutant takes a file's place as the tests load it.
//!
//! [`plan`] lists the mutants, [`baseline`] runs the tests without any, and [`campaign`] hands the mutants that some
//! test runs to the [`judge`], on all cores.

mod baseline;
mod campaign;
mod experience;
mod judge;
pub mod outcome;
mod plan;
mod probes;
mod scenario;
mod trial;
mod worker;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;

use crate::ecosystems::Language;
use crate::evidence::measured::Judged;
use crate::evidence::model::Model;
use crate::evidence::shard::Shard;
use crate::scan::syntax::mutants::Mutant;
use crate::scan::syntax::{ParseFailure, guarded};
use crate::workspace::progress::Progress;
use campaign::Campaign;
use outcome::Mutated;
use plan::Plan;

#[derive(Default)]
pub struct Options {
    /// Files and folders.
    pub within: Vec<String>,
    pub since: Option<String>,
    pub command: Option<String>,
    pub list: bool,
    pub max_mutants: Option<usize>,
    pub shard: Option<Shard>,
    /// Give every mutant a new process, and reuse no verdict.
    pub plain: bool,
    pub deadline: Option<Instant>,
}

/// By each mutant's key.
type Verdicts = BTreeMap<u64, Judged>;

pub fn mutate(model: &Model, options: &Options, progress: &Progress) -> Result<Mutated> {
    let mut plan = Plan::new(model, &options.within, options.since.as_deref())?;
    plan.mutants.retain(|planned| options.shard.is_none_or(|shard| shard.holds(&planned.key.to_string())));
    if options.list || plan.mutants.is_empty() {
        return Ok(Mutated::new(&model.index, plan, &Verdicts::new()));
    }
    let mut campaign = Campaign::new(model, &plan, options, progress);
    campaign.run()?;
    let Campaign { verdicts, mut diagnostics, .. } = campaign;
    plan.diagnostics.append(&mut diagnostics);
    Ok(Mutated::new(&model.index, plan, &verdicts))
}

/// All of a file's mutants, in the order of the text, each before those within it.
pub fn mutants_of(path: &str, text: &str, language: Language) -> Result<Vec<Mutant>, ParseFailure> {
    let mut mutants = guarded(text, || language.ecosystem().mutants(path, text))?;
    mutants.sort_by_key(|mutant| (mutant.range.start, Reverse(mutant.range.end)));
    Ok(mutants)
}
