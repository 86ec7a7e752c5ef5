//! The one build that holds all switches. The first server makes it, and the others share it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::ops::Range;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::super::rewrite::switches::{Placed, Switchboard};
use super::JOB_TESTS;
use super::arguments::Arguments;
use super::build::{Build, Builder};
use super::messages::Diagnostic;
use super::mirror::{Copies, read_copies};
use super::slot::{self, Kind, Slot};
use crate::execution::own_shim::Shim;

const SAVED: &str = "switched.json";
/// rustc's codes for an operator or a trait that a type lacks. No switch is the cause of that.
const MISSING_OPERATION: [&str; 4] = ["E0277", "E0368", "E0369", "E0600"];

#[derive(Default, Serialize, Deserialize)]
pub struct Switched {
    /// Tells this job of this run from any other.
    stamp: u64,
    pub build: Build,
    /// The switches that were built in.
    pub held: BTreeSet<u32>,
    /// The mutants that do not compile. Any other that is not held must be built alone.
    pub unviable: BTreeSet<u32>,
}

impl Switched {
    pub fn build_or_share(shim: &Shim, arguments: &Arguments) -> Result<(Slot, Self)> {
        // The workers' folders lie side by side, in one that is new for each run.
        let (home, run) = (slot::home(shim)?, shim.work.parent().unwrap_or(&shim.work));
        let stamp = xxh3_64(format!("{run:?} {:?}", shim.listed(JOB_TESTS)).as_bytes());
        let turn = File::create(home.join("turn"))?;
        turn.lock()?;
        for folder in fs::read_dir(&home)?.flatten().map(|entry| entry.path()) {
            let saved = fs::read(folder.join(SAVED)).ok().and_then(|it| serde_json::from_slice::<Self>(&it).ok());
            if let Some(saved) = saved.filter(|saved| saved.stamp == stamp) {
                let slot = Slot::open(folder, Kind::Switches)?;
                slot.share()?;
                return Ok((slot, saved));
            }
        }
        let slot = Slot::claim(&home, Kind::Switches)?;
        _ = fs::remove_file(slot.folder.join(SAVED));
        let switched = Self { stamp, ..Self::build(shim, arguments, &slot)? };
        fs::write(slot.folder.join(SAVED), serde_json::to_vec(&switched)?)?;
        slot.share()?;
        Ok((slot, switched))
    }

    /// Builds again and again, without the switches that the compiler has refused.
    fn build(shim: &Shim, arguments: &Arguments, slot: &Slot) -> Result<Self> {
        let mut boards = BTreeMap::new();
        for (path, text) in read_copies(shim, "switched")? {
            boards.insert(path, serde_json::from_str::<Switchboard>(&text)?);
        }
        let (mut builder, mut switched) = (Builder::new(shim, arguments, slot)?, Self::default());
        loop {
            let (mut copies, mut places) = (Copies::new(), BTreeMap::new());
            for (path, board) in &boards {
                let (copy, placed) = board.copy();
                copies.insert(path.clone(), copy);
                places.insert(path.clone(), placed);
            }
            let failure = match builder.build(&copies, None)? {
                Ok(build) => {
                    places.retain(|path, _| build.files.contains(path) && !build.files_outside_mirror.contains(path));
                    let held = places.values().flatten().map(|placed| placed.number).collect();
                    return Ok(Self { build, held, ..switched });
                }
                Err(failure) => failure,
            };
            let mut refused = BTreeSet::new();
            for error in &failure.errors {
                let Some(path) = error.places().first().and_then(|it| builder.file_at(&it.file_name)) else { continue };
                refused.extend(switched.blame(error, places.get(&path).map_or(&[], Vec::as_slice)));
            }
            if places.values().all(Vec::is_empty) {
                bail!("the tests do not build without mutants:\n{}", failure.output);
            }
            for board in boards.values_mut() {
                board.switches.retain(|switch| !refused.is_empty() && !refused.contains(&switch.number));
            }
        }
    }

    /// The switches of the error's file that may have caused it.
    fn blame(&mut self, error: &Diagnostic, switches: &[Placed]) -> Vec<u32> {
        let places = error.places();
        let in_file = places.iter().filter(|place| place.file_name == places[0].file_name);
        let (spans, primary): (Vec<_>, _) = (in_file.map(|place| place.bytes()).collect(), places[0].bytes());
        if let Some(switch) = switches.iter().find(|switch| holds(&switch.branch, &primary)) {
            if MISSING_OPERATION.contains(&error.code()) {
                self.unviable.insert(switch.number);
            }
            return vec![switch.number];
        }
        // A switch may end a temporary's life, keep a value from being a constant, or hide that a block never ends.
        let mut blamed = Vec::new();
        for span in &spans {
            let around = switches.iter().filter(|switch| holds(&switch.whole, span));
            blamed.extend(around.min_by_key(|switch| switch.whole.len()).map(|switch| switch.number));
        }
        blamed.extend(switches.iter().filter(|it| holds(&primary, &it.whole)).map(|switch| switch.number));
        if blamed.is_empty() {
            // The nearest are the likeliest. If they are not the cause, the next round reaches twice as far.
            let distance = |switch: &&Placed| switch.whole.start.abs_diff(primary.start);
            let reach = switches.iter().map(|switch| distance(&switch)).min().unwrap_or(0) * 2 + 200;
            blamed.extend(switches.iter().filter(|switch| distance(switch) <= reach).map(|switch| switch.number));
        }
        blamed
    }
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
