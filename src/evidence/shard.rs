//! One part of the work, for a CI matrix.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};

use super::store;
use crate::scan::index::{FileId, Index};

/// What a test file costs beyond its cases.
const STARTUP_MILLISECONDS: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<(usize, usize)> =
            text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { index: number - 1, count }),
            _ => Err(format!("`{text}` is no shard; write I/N with I from 1 to N, as in 2/4")),
        }
    }
}

impl Shard {
    /// It goes by the key alone, so that machines which know different things still lose nothing between them.
    pub fn holds(self, key: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(key.as_bytes()) % self.count as u64 == self.index as u64
    }

    /// This shard's part of all the project's tests, sorted. With durations, the parts take about equally long.
    pub fn tests(self, index: &Index, durations: Option<&Durations>) -> Vec<FileId> {
        let Some(Durations(known)) = durations else {
            return index.runnable().filter(|(_, test)| self.holds(&test.path)).map(|(id, _)| id).collect();
        };
        let usual = known.values().sum::<f64>() / known.len().max(1) as f64;
        let cost = |path: &str| (known.get(path).unwrap_or(&usual) * 1000.0).min(1e9) as u32 + STARTUP_MILLISECONDS;
        let mut tests: Vec<_> = index.runnable().map(|(id, test)| (Reverse(cost(&test.path)), id)).collect();
        tests.sort_unstable();
        let mut loads: BinaryHeap<_> = (0..self.count.min(tests.len())).map(|shard| Reverse((0, shard))).collect();
        tests.retain(|(Reverse(cost), _)| {
            loads.peek_mut().is_some_and(|mut lightest| {
                lightest.0.0 += u64::from(*cost);
                lightest.0.1 == self.index
            })
        });
        let mut own: Vec<_> = tests.into_iter().map(|(_, id)| id).collect();
        own.sort_unstable();
        own
    }
}

/// By test file, its seconds.
pub struct Durations(BTreeMap<String, f64>);

impl Durations {
    /// From a store, or from a JSON object of paths and seconds.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let bytes = std::fs::read(path)?;
            if !bytes.starts_with(store::MAGIC) {
                return Ok(serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?);
            }
            let results = store::read(path)?.cases.results.into_iter();
            anyhow::Ok(
                results.map(|(path, it)| (path, it.cases.values().map(|case| case.result.seconds).sum())).collect(),
            )
        };
        let cure = "give an evidence.db, or a JSON object of test files and their seconds";
        read().map(Self).with_context(|| format!("cannot read durations from {}; {cure}", path.display()))
    }
}
