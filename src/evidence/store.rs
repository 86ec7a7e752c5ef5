//! `.gapscan/evidence.db`: SQLite, with one table for each map of [`Measured`] and each value as JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::measured::{Judged, Measured};

pub const PATH: &str = ".gapscan/evidence.db";
pub const MAGIC: &[u8] = b"SQLite format 3\0";
/// "gaps" in ASCII.
const APPLICATION_ID: i64 = 0x6761_7073;

/// The step at each position leads from that version of the schema to the next. Released steps never change.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE files (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE functions (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE tests (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE mutants (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"];

pub fn path(root: &Path) -> PathBuf {
    std::env::var_os("GAPSCAN_STORE").filter(|path| !path.is_empty()).map_or_else(|| root.join(PATH), PathBuf::from)
}

/// A store that does not exist is empty.
pub fn read(path: &Path) -> Result<Measured> {
    if !path.exists() {
        return Ok(Measured::default());
    }
    let read = || {
        // Read and write, so that the journal of a killed writer is rolled back; SQLite falls back to reading.
        let mut connection = open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // An older schema is migrated within a transaction that is never committed. SQLite lets a writer wait for
        // another only if it has not begun as a reader.
        let is_old = version(&connection).is_ok_and(|version| version < MIGRATIONS.len());
        let behavior = if is_old { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
        let transaction = connection.transaction_with_behavior(behavior)?;
        migrate(&transaction)?;
        load(&transaction)
    };
    read().with_context(|| format!("{} cannot be read, and was left as it is", path.display()))
}

/// Changes the store in one transaction. Other writers wait their turn.
pub fn update<T>(root: &Path, change: impl FnOnce(&mut Measured) -> Result<T>) -> Result<T> {
    write(root, |connection| {
        let before = load(connection)?;
        let mut after = before.clone();
        let result = change(&mut after)?;
        save(connection, "files", &before.files, &after.files)?;
        save(connection, "functions", &before.functions, &after.functions)?;
        save(connection, "tests", &before.tests, &after.tests)?;
        save(connection, "results", &before.results, &after.results)?;
        save(connection, "mutants", &before.mutants, &after.mutants)?;
        Ok(result)
    })
}

/// Adds verdicts without reading the rest.
pub fn add_mutants(root: &Path, mutants: &BTreeMap<u64, Judged>) -> Result<()> {
    write(root, |connection| save(connection, "mutants", &BTreeMap::new(), mutants))
}

fn write<T>(root: &Path, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let path = path(root);
    let write = || {
        let folder = path.parent().unwrap_or(root);
        std::fs::create_dir_all(folder)?;
        if path.ends_with(PATH) && !folder.join(".gitignore").exists() {
            std::fs::write(folder.join(".gitignore"), "*\n")?;
        }
        let mut connection = open(&path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        migrate(&transaction)?;
        let result = change(&transaction)?;
        transaction.commit()?;
        anyhow::Ok(result)
    };
    write().with_context(|| format!("cannot write {}, which was left as it is", path.display()))
}

fn open(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(Duration::from_secs(300))?;
    Ok(connection)
}

fn version(connection: &Connection) -> Result<usize> {
    Ok(connection.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0))? as usize)
}

fn migrate(connection: &Connection) -> Result<()> {
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i64>(0));
    let tables = number("SELECT count(*) FROM sqlite_schema").context("it is damaged or no store; move it away")?;
    if tables > 0 && number("PRAGMA application_id")? != APPLICATION_ID {
        bail!("it is another program's database; move it away, or set GAPSCAN_STORE");
    }
    let version = version(connection)?;
    let Some(steps) = MIGRATIONS.get(version..) else {
        bail!("a newer gapscan wrote it (format {version}; this one knows {}); upgrade gapscan", MIGRATIONS.len());
    };
    if !steps.is_empty() {
        for step in steps {
            connection.execute_batch(step)?;
        }
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    }
    Ok(())
}

fn load(connection: &Connection) -> Result<Measured> {
    Ok(Measured {
        files: rows(connection, "files")?,
        functions: rows(connection, "functions")?,
        tests: rows(connection, "tests")?,
        results: rows(connection, "results")?,
        mutants: rows(connection, "mutants")?,
    })
}

fn rows<K: FromStr + Ord, V: DeserializeOwned>(connection: &Connection, table: &str) -> Result<BTreeMap<K, V>> {
    let mut statement = connection.prepare(&format!("SELECT key, value FROM {table}"))?;
    let rows = statement.query_and_then([], |row| {
        let key = row.get_ref(0)?.as_str()?.parse().map_err(|_| anyhow!("its table {table} has a bad key"))?;
        Ok((key, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
    })?;
    rows.collect::<Result<_>>().context("it is damaged; move it away, and measure again")
}

fn save<K: ToString + Ord, V: Serialize + PartialEq>(
    connection: &Connection,
    table: &str,
    before: &BTreeMap<K, V>,
    after: &BTreeMap<K, V>,
) -> Result<()> {
    let mut delete = connection.prepare(&format!("DELETE FROM {table} WHERE key = ?"))?;
    for key in before.keys().filter(|key| !after.contains_key(key)) {
        delete.execute([key.to_string()])?;
    }
    let mut insert = connection.prepare(&format!("INSERT OR REPLACE INTO {table} VALUES (?, ?)"))?;
    for (key, value) in after.iter().filter(|(key, value)| before.get(key) != Some(value)) {
        insert.execute([key.to_string(), serde_json::to_string(value)?])?;
    }
    Ok(())
}
