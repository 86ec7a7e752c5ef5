//! Reads the store's larger tables when a query turns out to need them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use roaring::RoaringBitmap;
use rusqlite::Connection;

use super::columns::Columns;
use super::{read_with, tables};
use crate::evidence::failed_before::FailedCase;
use crate::evidence::lines::Lines;

/// Each answer is `None` if the store has no details, or if it was written since the query began. Nothing is known
/// then, as ids of two revisions must not be mixed.
#[derive(Default)]
pub struct Details {
    store: Option<PathBuf>,
    revision: i64,
}

impl Details {
    pub(super) fn new(store: &Path, revision: i64) -> Self {
        Self { store: Some(store.to_owned()), revision }
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Option<T> {
        let result = read_with(self.store.as_ref()?, |connection, _| {
            ensure!(tables::revision(connection)? == self.revision, "another process has written it meanwhile");
            read(connection).map(Some)
        });
        result.inspect_err(|error| tracing::warn!("lines and cases are not used: {}", error.root_cause())).ok()?
    }

    pub fn lines(&self) -> Option<Lines> {
        self.read(tables::load_lines)
    }

    pub fn texts(&self) -> Option<BTreeMap<u64, String>> {
        self.read(tables::load_table)
    }

    /// The ids of the cases that ran one of the functions with these ids.
    pub fn cases_that_ran(&self, functions: &RoaringBitmap) -> Option<RoaringBitmap> {
        self.read(|connection| {
            let mut statement = connection.prepare("SELECT cases FROM function_cases WHERE function_id = ?")?;
            let mut cases = RoaringBitmap::new();
            for function in functions {
                for found in statement.query_and_then([function], |row| Columns::of(row).set())? {
                    cases |= found?;
                }
            }
            Ok(cases)
        })
    }

    /// By the id of every function, the ids of the cases that ran it.
    pub fn cases_by_function(&self) -> Option<BTreeMap<u32, RoaringBitmap>> {
        self.read(tables::load_table)
    }

    /// The cases whose latest outcome is a failure.
    pub fn failed_cases(&self) -> Option<Vec<FailedCase>> {
        self.read(|connection| {
            let mut statement =
                connection.prepare("SELECT path, name, state, at FROM cases WHERE outcome = 'failed'")?;
            let rows = statement.query_map([], |row| {
                let state = row.get::<_, i64>(2)?.cast_unsigned();
                Ok(FailedCase { path: row.get(0)?, name: row.get(1)?, state, at: row.get(3)? })
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// The names of the cases with these ids.
    pub fn case_names(&self, cases: &RoaringBitmap) -> Option<BTreeMap<u32, String>> {
        self.read(|connection| {
            let mut statement = connection.prepare("SELECT id, name FROM cases WHERE id BETWEEN ? AND ?")?;
            let (mut names, mut ids) = (Vec::new(), cases.iter());
            while let Some(range) = ids.next_range() {
                for row in statement.query_map([range.start(), range.end()], |row| Ok((row.get(0)?, row.get(1)?)))? {
                    names.push(row?);
                }
            }
            ensure!(names.len() as u64 == cases.len(), "it lacks some of its cases");
            Ok(names.into_iter().collect())
        })
    }
}
