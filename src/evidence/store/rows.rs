//! Each kind of record as a row of its table. Columns are read and written in the order of `schema.sql`.

use anyhow::Result;
use roaring::RoaringBitmap;
use rusqlite::types::Value;

use super::columns::{Columns, hash, hashes, json, set, text, variant};
use crate::evidence::cases::CaseResult;
use crate::evidence::lines::{TestLines, Unit};
use crate::evidence::measured::{Coverage, Judged, Key, Traced, Version};
use crate::evidence::tally::Tally;

pub trait Row: PartialEq + Sized {
    const TABLE: &str;
    /// The table's first column.
    const KEY_COLUMN: &str;
    type Key: KeyColumn;

    /// The columns after the key.
    fn read(columns: &mut Columns) -> Result<Self>;
    fn values(&self) -> Vec<Value>;
}

pub trait KeyColumn: Ord + Sized {
    fn read(columns: &mut Columns) -> Result<Self>;
    fn value(&self) -> Value;
}

impl KeyColumn for String {
    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(columns.text()?.into())
    }

    fn value(&self) -> Value {
        text(self)
    }
}

impl KeyColumn for Key {
    fn read(columns: &mut Columns) -> Result<Self> {
        columns.hash()
    }

    fn value(&self) -> Value {
        hash(*self)
    }
}

impl KeyColumn for u32 {
    fn read(columns: &mut Columns) -> Result<Self> {
        columns.number()
    }

    fn value(&self) -> Value {
        (*self).into()
    }
}

impl Row for Version {
    const TABLE: &str = "files";
    const KEY_COLUMN: &str = "path";
    type Key = String;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self { digest: columns.hash()?, outer: columns.hash()?, functions: columns.hashes()? })
    }

    fn values(&self) -> Vec<Value> {
        vec![hash(self.digest), hash(self.outer), hashes(&self.functions)]
    }
}

/// A folder's digest.
impl Row for u64 {
    const TABLE: &str = "folders";
    const KEY_COLUMN: &str = "path";
    type Key = String;

    fn read(columns: &mut Columns) -> Result<Self> {
        columns.hash()
    }

    fn values(&self) -> Vec<Value> {
        vec![hash(*self)]
    }
}

/// The text of a file.
impl Row for String {
    const TABLE: &str = "texts";
    const KEY_COLUMN: &str = "digest";
    type Key = u64;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(columns.text()?.into())
    }

    fn values(&self) -> Vec<Value> {
        vec![text(self)]
    }
}

impl Row for Coverage {
    const TABLE: &str = "functions";
    const KEY_COLUMN: &str = "key";
    type Key = Key;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            id: columns.number()?,
            place: columns.hash()?,
            file: columns.text()?.into(),
            name: columns.text()?.into(),
            ran_untraced: columns.flag()?,
            shared: columns.flag()?,
            never_ran: columns.flag()?,
            may_have_run: columns.flag()?,
            was_reached: columns.flag()?,
            state: columns.hash()?,
            at: columns.text()?.into(),
        })
    }

    fn values(&self) -> Vec<Value> {
        vec![
            self.id.into(),
            hash(self.place),
            text(&self.file),
            text(&self.name),
            self.ran_untraced.into(),
            self.shared.into(),
            self.never_ran.into(),
            self.may_have_run.into(),
            self.was_reached.into(),
            hash(self.state),
            text(&self.at),
        ]
    }
}

impl Row for Traced {
    const TABLE: &str = "tests";
    const KEY_COLUMN: &str = "path";
    type Key = String;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            digest: columns.hash()?,
            state: columns.hash()?,
            at: columns.text()?.into(),
            is_complete: columns.flag()?,
            is_exact: columns.flag()?,
            has_lapsed: columns.flag()?,
            is_uncollected: columns.flag()?,
            cases_hold: columns.flag()?,
            reads: columns.json()?,
            reading_cases: columns.json()?,
            command: columns.json()?,
            functions: columns.set()?,
            outside_cases: columns.set()?,
            cases: columns.set()?,
            failed_cases: columns.set()?,
            lapsed_cases: columns.set()?,
            spawning_cases: columns.set_or_null()?,
        })
    }

    fn values(&self) -> Vec<Value> {
        vec![
            hash(self.digest),
            hash(self.state),
            text(&self.at),
            self.is_complete.into(),
            self.is_exact.into(),
            self.has_lapsed.into(),
            self.is_uncollected.into(),
            self.cases_hold.into(),
            json(&self.reads),
            self.reading_cases.as_ref().map_or(Value::Null, json),
            self.command.as_ref().map_or(Value::Null, json),
            set(&self.functions),
            set(&self.outside_cases),
            set(&self.cases),
            set(&self.failed_cases),
            set(&self.lapsed_cases),
            self.spawning_cases.as_ref().map_or(Value::Null, set),
        ]
    }
}

/// The outcomes of a test file's cases, counted.
#[derive(PartialEq)]
pub struct ResultsRow {
    pub digest: u64,
    pub tally: Tally,
}

impl Row for ResultsRow {
    const TABLE: &str = "results";
    const KEY_COLUMN: &str = "path";
    type Key = String;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            digest: columns.hash()?,
            tally: Tally { passed: columns.number()?, failed: columns.number()?, skipped: columns.number()? },
        })
    }

    fn values(&self) -> Vec<Value> {
        let Tally { passed, failed, skipped } = self.tally;
        vec![hash(self.digest), (passed as i64).into(), (failed as i64).into(), (skipped as i64).into()]
    }
}

#[derive(PartialEq)]
pub struct CaseRow {
    pub path: String,
    pub name: String,
    pub result: CaseResult,
}

impl Row for CaseRow {
    const TABLE: &str = "cases";
    const KEY_COLUMN: &str = "id";
    type Key = u32;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            path: columns.text()?.into(),
            name: columns.text()?.into(),
            result: CaseResult {
                outcome: columns.variant()?,
                seconds: columns.real()?,
                is_flaky: columns.flag()?,
                state: columns.hash()?,
                at: columns.text()?.into(),
            },
        })
    }

    fn values(&self) -> Vec<Value> {
        let CaseResult { outcome, seconds, is_flaky, state, ref at } = self.result;
        vec![
            text(&self.path),
            text(&self.name),
            variant(outcome),
            seconds.into(),
            is_flaky.into(),
            hash(state),
            text(at),
        ]
    }
}

/// The cases that ran a function.
impl Row for RoaringBitmap {
    const TABLE: &str = "function_cases";
    const KEY_COLUMN: &str = "function_id";
    type Key = u32;

    fn read(columns: &mut Columns) -> Result<Self> {
        columns.set()
    }

    fn values(&self) -> Vec<Value> {
        vec![set(self)]
    }
}

impl Row for Unit {
    const TABLE: &str = "lines";
    const KEY_COLUMN: &str = "key";
    type Key = Key;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            file: columns.text()?.into(),
            file_digest: columns.hash()?,
            first_id: columns.number()?,
            was_watched: columns.flag()?,
            was_text_taken: columns.flag()?,
            is_settled: columns.flag()?,
            state: columns.hash()?,
            positions: columns.set()?.into_iter().collect(),
            ran_untraced: columns.set()?,
        })
    }

    fn values(&self) -> Vec<Value> {
        vec![
            text(&self.file),
            hash(self.file_digest),
            self.first_id.into(),
            self.was_watched.into(),
            self.was_text_taken.into(),
            self.is_settled.into(),
            hash(self.state),
            set(&self.positions.iter().collect()),
            set(&self.ran_untraced),
        ]
    }
}

impl Row for TestLines {
    const TABLE: &str = "test_lines";
    const KEY_COLUMN: &str = "path";
    type Key = String;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self { digest: columns.hash()?, is_complete: columns.flag()?, lines: columns.set()? })
    }

    fn values(&self) -> Vec<Value> {
        vec![hash(self.digest), self.is_complete.into(), set(&self.lines)]
    }
}

impl Row for Judged {
    const TABLE: &str = "mutants";
    const KEY_COLUMN: &str = "key";
    type Key = Key;

    fn read(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            owner: columns.hash()?,
            file: columns.text_or_null()?.map(String::from),
            is_in_signature: columns.flag()?,
            siblings: columns.number()?,
            line: columns.number()?,
            operator: columns.text()?.into(),
            before: columns.text()?.into(),
            after: columns.text()?.into(),
            status: columns.variant()?,
            tests: columns.json()?,
            basis: columns.hash()?,
            at: columns.text()?.into(),
        })
    }

    fn values(&self) -> Vec<Value> {
        vec![
            hash(self.owner),
            self.file.clone().into(),
            self.is_in_signature.into(),
            (self.siblings as i64).into(),
            self.line.into(),
            text(&self.operator),
            text(&self.before),
            text(&self.after),
            variant(self.status),
            json(&self.tests),
            hash(self.basis),
            text(&self.at),
        ]
    }
}
