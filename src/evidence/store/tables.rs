//! Loads the tables of the current format, and saves the rows that differ.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use rusqlite::{Connection, params, params_from_iter};

use super::columns::{Columns, json};
use super::rows::{CaseRow, KeyColumn, ResultsRow, Row};
use crate::evidence::cases::{Case, Cases, Overview, Results};
use crate::evidence::lines::Lines;
use crate::evidence::measured::{Contents, Measured};

/// It is another after each write that changes anything but the mutants.
pub fn revision(connection: &Connection) -> Result<i64> {
    Ok(connection.query_row("SELECT revision FROM store", [], |row| row.get(0))?)
}

fn next_id(connection: &Connection, column: &str) -> Result<u32> {
    Ok(connection.query_row(&format!("SELECT {column} FROM store"), [], |row| row.get(0))?)
}

pub fn load(connection: &Connection) -> Result<Contents> {
    Ok(Contents {
        measured: load_measured(connection)?,
        cases: load_cases(connection)?,
        lines: load_lines(connection)?,
        texts: load_table(connection)?,
    })
}

pub fn load_measured(connection: &Connection) -> Result<Measured> {
    Ok(Measured {
        files: load_table(connection)?,
        folders: load_table(connection)?,
        commit: connection.query_row("SELECT git_commit FROM store", [], |row| row.get(0))?,
        shared_reads: connection
            .query_row_and_then("SELECT shared_reads FROM store", [], |row| Columns::of(row).json())?,
        functions: load_table(connection)?,
        next_function_id: next_id(connection, "next_function_id")?,
        tests: load_table(connection)?,
        mutants: load_table(connection)?,
    })
}

pub fn load_overviews(connection: &Connection) -> Result<BTreeMap<String, Overview>> {
    let mut overviews = BTreeMap::new();
    for (path, ResultsRow { digest, tally }) in load_table(connection)? {
        overviews.insert(path, Overview { digest, tally, flaky: Vec::new() });
    }
    let mut flaky = connection.prepare("SELECT path, name FROM cases WHERE is_flaky ORDER BY path, name")?;
    for case in flaky.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
        let (path, name) = case?;
        overviews.entry(path).or_default().flaky.push(name);
    }
    Ok(overviews)
}

fn load_cases(connection: &Connection) -> Result<Cases> {
    let mut results = BTreeMap::new();
    for (path, ResultsRow { digest, .. }) in load_table(connection)? {
        results.insert(path, Results { digest, cases: BTreeMap::new() });
    }
    for (id, CaseRow { path, name, result }) in load_table(connection)? {
        results.entry(path).or_default().cases.insert(name, Case { id, result });
    }
    Ok(Cases { results, by_function: load_table(connection)?, next_id: next_id(connection, "next_case_id")? })
}

pub fn load_lines(connection: &Connection) -> Result<Lines> {
    let next_id = next_id(connection, "next_line_id")?;
    Ok(Lines { units: load_table(connection)?, tests: load_table(connection)?, next_id })
}

pub fn load_table<R: Row>(connection: &Connection) -> Result<BTreeMap<R::Key, R>> {
    let mut statement = connection.prepare(&format!("SELECT * FROM {}", R::TABLE))?;
    let rows = statement.query_and_then([], |row| {
        let mut columns = Columns::of(row);
        Ok((R::Key::read(&mut columns)?, R::read(&mut columns)?))
    })?;
    rows.collect()
}

pub fn save(connection: &Connection, before: &Contents, after: &Contents) -> Result<()> {
    let changes_before = connection.total_changes();
    save_table(connection, &before.measured.files, &after.measured.files)?;
    save_table(connection, &before.measured.folders, &after.measured.folders)?;
    save_table(connection, &before.measured.functions, &after.measured.functions)?;
    save_table(connection, &before.measured.tests, &after.measured.tests)?;
    save_table(connection, &results_rows(&before.cases), &results_rows(&after.cases))?;
    save_table(connection, &case_rows(&before.cases, &after.cases), &case_rows(&after.cases, &before.cases))?;
    save_table(connection, &before.cases.by_function, &after.cases.by_function)?;
    save_table(connection, &before.lines.units, &after.lines.units)?;
    save_table(connection, &before.lines.tests, &after.lines.tests)?;
    save_table(connection, &before.texts, &after.texts)?;
    if before.measured.shared_reads != after.measured.shared_reads {
        connection.execute("UPDATE store SET shared_reads = ?", [json(&after.measured.shared_reads)])?;
    }
    if connection.total_changes() != changes_before || before.measured.commit != after.measured.commit {
        // It is random, so that a store which is copied over another does not pass for it.
        let revision = RandomState::new().hash_one(()).cast_signed();
        connection.execute(
            "UPDATE store SET revision = ?, next_function_id = ?, next_case_id = ?, next_line_id = ?, git_commit = ?",
            params![
                revision,
                after.measured.next_function_id,
                after.cases.next_id,
                after.lines.next_id,
                after.measured.commit
            ],
        )?;
    }
    save_table(connection, &before.measured.mutants, &after.measured.mutants)
}

fn results_rows(cases: &Cases) -> BTreeMap<String, ResultsRow> {
    let row = |results: &Results| ResultsRow { digest: results.digest, tally: results.tally() };
    cases.results.iter().map(|(path, results)| (path.clone(), row(results))).collect()
}

/// The cases of the files whose results are not the same in `other`.
fn case_rows(cases: &Cases, other: &Cases) -> BTreeMap<u32, CaseRow> {
    let mut rows = BTreeMap::new();
    for (path, results) in cases.results.iter().filter(|(path, results)| other.results.get(*path) != Some(results)) {
        for (name, case) in &results.cases {
            rows.insert(case.id, CaseRow { path: path.clone(), name: name.clone(), result: case.result.clone() });
        }
    }
    rows
}

pub fn save_table<R: Row>(
    connection: &Connection,
    before: &BTreeMap<R::Key, R>,
    after: &BTreeMap<R::Key, R>,
) -> Result<()> {
    let mut delete = connection.prepare(&format!("DELETE FROM {} WHERE {} = ?", R::TABLE, R::KEY_COLUMN))?;
    for key in before.keys().filter(|key| !after.contains_key(key)) {
        delete.execute([key.value()])?;
    }
    let columns = connection.prepare(&format!("SELECT * FROM {}", R::TABLE))?.column_count();
    let places = vec!["?"; columns].join(", ");
    let mut insert = connection.prepare(&format!("INSERT OR REPLACE INTO {} VALUES ({places})", R::TABLE))?;
    for (key, row) in after.iter().filter(|(key, row)| before.get(key) != Some(row)) {
        insert.execute(params_from_iter([key.value()].into_iter().chain(row.values())))?;
    }
    Ok(())
}
