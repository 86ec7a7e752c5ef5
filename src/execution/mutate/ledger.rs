//! The verdicts of a run. Each goes into the store as it comes, so that an interrupted run can go on.

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::baseline::{Baseline, TestRef};
use super::judge::{OpenMutant, Verdict};
use super::plan::Plan;
use super::{Reasons, Request, Verdicts};
use crate::evidence::measured::{Judged, Status};
use crate::evidence::model::Model;
use crate::evidence::{self, record, store};
use crate::scan::index::{FileId, Index};

/// A survivor names no more of the tests that ran it.
const MAX_TESTS_KEPT: usize = 10;

pub struct Ledger<'l> {
    model: &'l Model,
    plan: &'l Plan,
    basis: u64,
    pub verdicts: Verdicts,
    pub reasons: Reasons,
}

impl<'l> Ledger<'l> {
    /// Takes over the stored verdicts that still hold.
    pub fn open(model: &'l Model, plan: &'l Plan, request: &Request) -> Result<Self> {
        let (basis, sources): (_, Vec<FileId>) = (basis(&model.index, request), plan.sources.keys().copied().collect());
        let mut stored = record::write(model, &sources, |contents| contents.measured.mutants.clone())?;
        // A new test may catch a mutant in ways that no imports and calls show.
        stored.retain(|_, judged| request.reuses_verdicts() && (judged.basis == basis || judged.has_killer()));
        let verdicts = plan.mutants.iter().filter_map(|planned| stored.remove_entry(&planned.key)).collect();
        Ok(Self { model, plan, basis, verdicts, reasons: Reasons::new() })
    }

    pub fn keep<'m>(
        &mut self,
        baselines: &[Baseline],
        mutants: impl IntoIterator<Item = &'m OpenMutant<'m>>,
    ) -> Result<()> {
        let mut new = Verdicts::new();
        for mutant in mutants {
            new.insert(mutant.planned.key, self.as_stored(baselines, mutant));
            self.reasons.extend(reason(baselines, &mutant.verdict).map(|reason| (mutant.planned.key, reason)));
        }
        self.store(new)
    }

    /// Takes back verdicts that have turned out to be unfounded.
    pub fn withdraw(&mut self, mutants: &[OpenMutant]) -> Result<()> {
        let mut withdrawn = Verdicts::new();
        for mutant in mutants {
            if let Some(judged) = self.verdicts.remove(&mutant.planned.key) {
                withdrawn.insert(mutant.planned.key, Judged { status: Status::NotRun, tests: Vec::new(), ..judged });
            }
        }
        self.store(withdrawn)
    }

    fn store(&mut self, mut new: Verdicts) -> Result<()> {
        if !new.is_empty() {
            store::add_mutants(&self.model.index.root, &new)?;
        }
        self.verdicts.append(&mut new);
        Ok(())
    }

    fn as_stored(&self, baselines: &[Baseline], OpenMutant { planned, verdict, .. }: &OpenMutant) -> Judged {
        let index = &self.model.index;
        let tests = verdict.tests().iter().map(|it| baselines[it.baseline.0].tests.get(it.test));
        let with_digests = tests.filter_map(|test| Some((test.name.clone(), index.file(test.file?).facts.digest)));
        Judged {
            owner: planned.owner,
            file: planned.function.is_none().then(|| index.file(planned.file).path.to_string()),
            is_in_signature: planned.is_in_signature,
            siblings: planned.siblings,
            line: planned.mutant.line - planned.function.map_or(0, |function| index.function(function).1.line),
            operator: planned.mutant.operator.clone(),
            before: planned.mutant.before(&self.plan.sources[&planned.file].text).into(),
            after: planned.mutant.after.clone(),
            status: verdict.status(),
            tests: with_digests.take(MAX_TESTS_KEPT).collect(),
            basis: self.basis,
            at: evidence::now(),
        }
    }
}

/// Why a mutant that tests run has no verdict.
fn reason(baselines: &[Baseline], verdict: &Verdict) -> Option<String> {
    if verdict.status() != Status::NotRun {
        return None;
    }
    if let Some(doubt) = verdict.doubt {
        return Some(doubt.into());
    }
    let &TestRef { baseline, test } = verdict.unreliable.first()?;
    let first = baselines[baseline.0].tests.get(test);
    let fault = if first.fails { "fails without any mutant" } else { "is flaky" };
    Some(match verdict.unreliable.len() {
        1 => format!("only {} runs it, and that {fault}", first.name),
        count => format!("only {count} failing or flaky tests run it, such as {}, which {fault}", first.name),
    })
}

/// A hash of all that could turn a survivor into a kill, apart from the sources.
fn basis(index: &Index, request: &Request) -> u64 {
    let mut hash = Xxh3::new();
    hash.update(request.command.as_deref().or(index.config.test_command.as_deref()).unwrap_or_default().as_bytes());
    for (_, test) in index.test_files() {
        hash.update(&test.facts.digest.to_le_bytes());
    }
    hash.digest()
}
