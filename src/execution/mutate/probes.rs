//! The probes that show, in a baseline run, which tests get to which mutant's code.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::plan::Plan;
use crate::execution::instrumentation::{Probe, ProbePlace};
use crate::execution::work::Work;
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::mutants::{Site, Watch};

#[derive(Default)]
pub struct Probes {
    numbers: FxHashMap<(FileId, Site), u32>,
    /// By number, the file that each probe is in.
    files: Vec<FileId>,
}

impl Probes {
    /// Gives the mutated files copies with probes, in the languages that use them.
    pub fn add(index: &Index, plan: &Plan, work: &Work) -> Result<Self> {
        let mut all = Self::default();
        for mutants in plan.mutants.chunk_by(|a, b| a.file == b.file) {
            let (id, file) = (mutants[0].file, index.file(mutants[0].file));
            // This one shows that the file was loaded at all.
            let mut probes = vec![(ProbePlace::StartOfFile, Probe::Numbered(all.next_number(id)))];
            for planned in mutants {
                if let Watch::Probe(site) = &planned.mutant.watch
                    && all.number_of(id, site).is_none()
                {
                    let number = all.next_number(id);
                    all.numbers.insert((id, site.clone()), number);
                    probes.push((ProbePlace::At(site.clone()), Probe::Numbered(number)));
                }
            }
            if let Some(copy) = file.language.ecosystem().with_probes(&file.path, &plan.sources[&id].text, &probes) {
                work.swap(&file.path, &copy)?;
            }
        }
        Ok(all)
    }

    fn next_number(&mut self, file: FileId) -> u32 {
        self.files.push(file);
        self.files.len() as u32 - 1
    }

    pub fn number_of(&self, file: FileId, site: &Site) -> Option<u32> {
        self.numbers.get(&(file, site.clone())).copied()
    }

    pub fn file_of(&self, number: u32) -> Option<FileId> {
        self.files.get(number as usize).copied()
    }
}
