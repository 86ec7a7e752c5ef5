//! Reads format 1, in which each of five tables maps a key to JSON. It has no lines, and no record of what a case ran.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use anyhow::{Result, anyhow};
use rusqlite::Connection;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::evidence::cases::CaseResult;
use crate::evidence::measured::{Contents, Coverage, Key, Traced, Version};

const TABLES: [&str; 5] = ["files", "functions", "tests", "results", "mutants"];

#[derive(Deserialize)]
struct OldFile {
    digest: u64,
    outer: u64,
    functions: Vec<Key>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldFunction {
    place: u64,
    ran_untraced: bool,
    shared: bool,
    never_ran: bool,
    may_have_run: bool,
    was_reached: bool,
    state: u64,
    at: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldTest {
    digest: u64,
    state: u64,
    at: String,
    functions: Vec<Key>,
    is_complete: bool,
    is_exact: bool,
    has_lapsed: bool,
    is_uncollected: bool,
    reads: BTreeSet<String>,
    command: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct OldResults {
    digest: u64,
    cases: BTreeMap<String, CaseResult>,
}

pub fn load(connection: &Connection) -> Result<Contents> {
    let mut contents = Contents::default();
    let measured = &mut contents.measured;
    for (path, OldFile { digest, outer, functions }) in rows(connection, "files")? {
        measured.files.insert(path, Version { digest, outer, functions });
    }
    for (key, old) in rows::<Key, OldFunction>(connection, "functions")? {
        let coverage = measured.coverage_mut(key);
        *coverage = Coverage {
            id: coverage.id,
            place: old.place,
            ran_untraced: old.ran_untraced,
            shared: old.shared,
            never_ran: old.never_ran,
            may_have_run: old.may_have_run,
            was_reached: old.was_reached,
            state: old.state,
            at: old.at.into(),
            ..Coverage::default()
        };
    }
    for (path, old) in rows::<String, OldTest>(connection, "tests")? {
        let traced = Traced {
            digest: old.digest,
            state: old.state,
            at: old.at,
            functions: old.functions.iter().map(|&key| measured.coverage_mut(key).id).collect(),
            is_complete: old.is_complete,
            is_exact: old.is_exact,
            has_lapsed: old.has_lapsed,
            is_uncollected: old.is_uncollected,
            reads: old.reads,
            command: old.command,
            ..Traced::default()
        };
        measured.tests.insert(path, traced);
    }
    measured.mutants = rows(connection, "mutants")?;
    for (path, OldResults { digest, cases }) in rows::<String, _>(connection, "results")? {
        contents.cases.add_results(&path, digest, cases.into_iter().collect());
    }
    Ok(contents)
}

fn rows<K: FromStr + Ord, V: DeserializeOwned>(connection: &Connection, table: &str) -> Result<BTreeMap<K, V>> {
    let mut statement = connection.prepare(&format!("SELECT key, value FROM {table}"))?;
    let rows = statement.query_and_then([], |row| {
        let key = row.get_ref(0)?.as_str()?.parse().map_err(|_| anyhow!("its table {table} has a bad key"))?;
        Ok((key, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
    })?;
    rows.collect()
}

pub fn drop_tables(connection: &Connection) -> Result<()> {
    for table in TABLES {
        connection.execute_batch(&format!("DROP TABLE {table}"))?;
    }
    Ok(())
}
