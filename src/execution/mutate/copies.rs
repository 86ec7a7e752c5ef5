//! The texts that the tests load in place of a mutated file.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::plan::{Plan, Planned};
use crate::ecosystems::Language;
use crate::execution::instrumentation::{Probe, ProbePlace, Switched};
use crate::execution::work::Work;
use crate::scan::index::{FileId, Index};

/// One or more mutants, ready to be loaded.
pub struct MutatedFile<'c> {
    pub path: &'c str,
    pub language: Language,
    pub text: String,
    /// It reports that this very mutant was loaded, and not the original or an earlier mutant.
    pub canary: u32,
    /// The copy that holds it among others, behind the switch with the canary's number.
    pub switched: Option<&'c str>,
}

pub struct Copies<'c> {
    index: &'c Index,
    plan: &'c Plan,
    /// Their numbers are sorted.
    switched: FxHashMap<FileId, Switched>,
}

fn number_of(planned: &Planned) -> u32 {
    planned.key as u32
}

impl<'c> Copies<'c> {
    pub fn new(index: &'c Index, plan: &'c Plan) -> Self {
        // One build may hold the switches of all files, so two mutants with the same number get none.
        let mut counts = FxHashMap::<u32, usize>::default();
        for planned in &plan.mutants {
            *counts.entry(number_of(planned)).or_default() += 1;
        }
        let mut switched = FxHashMap::default();
        for of_file in plan.mutants.chunk_by(|a, b| a.file == b.file) {
            let (id, file) = (of_file[0].file, index.file(of_file[0].file));
            let numbered = of_file.iter().map(|planned| (number_of(planned), &planned.mutant));
            let mutants: Vec<_> = numbered.filter(|(number, _)| counts[number] == 1).collect();
            let text = &plan.sources[&id].text;
            if let Some(mut copy) = file.language.ecosystem().with_switches(&file.path, text, &mutants) {
                copy.numbers.sort_unstable();
                switched.insert(id, copy);
            }
        }
        Self { index, plan, switched }
    }

    pub fn leave_switched_in(&self, work: &Work) -> Result<()> {
        for (&file, copy) in &self.switched {
            work.add_switched(&self.index.file(file).path, &copy.text)?;
        }
        Ok(())
    }

    /// The copy that holds a mutant behind a switch.
    pub fn switched(&self, planned: &Planned) -> Option<&str> {
        let holds_it = |copy: &&Switched| copy.numbers.binary_search(&number_of(planned)).is_ok();
        self.switched.get(&planned.file).filter(holds_it).map(|copy| &*copy.text)
    }

    pub fn of(&self, planned: &Planned) -> MutatedFile<'_> {
        MutatedFile { switched: self.switched(planned), ..self.of_all(&[planned]) }
    }

    /// The mutants are of one file, in the order of its text, and do not overlap.
    pub fn of_all(&self, mutants: &[&Planned]) -> MutatedFile<'_> {
        let (file, original) = (self.index.file(mutants[0].file), &self.plan.sources[&mutants[0].file].text);
        let (mut text, mut copied, mut canary) = (String::new(), 0, 0);
        for planned in mutants {
            text.extend([&original[copied..planned.mutant.range.start as usize], &planned.mutant.after]);
            copied = planned.mutant.range.end as usize;
            canary ^= number_of(planned);
        }
        text += &original[copied..];
        let probes = [(ProbePlace::StartOfFile, Probe::Canary(canary))];
        let text = file.language.ecosystem().with_probes(&file.path, &text, &probes).unwrap_or(text);
        MutatedFile { path: &file.path, language: file.language, text, canary, switched: None }
    }
}
