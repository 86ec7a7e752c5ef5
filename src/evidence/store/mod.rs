//! `.gapscan/evidence.db`: SQLite, in the format of `schema.sql`. A write is one transaction, and touches only the rows
//! that differ. A query reads [`Measured`], and the larger tables only if it needs them.

mod columns;
mod details;
mod format1;
mod rows;
mod tables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::cases::Overview;
use super::measured::{Contents, Judged, Measured};
pub use details::Details;

pub const PATH: &str = ".gapscan/evidence.db";
pub const MAGIC: &[u8] = b"SQLite format 3\0";
/// "gaps" in ASCII.
const APPLICATION_ID: i64 = 0x6761_7073;
const CURRENT_FORMAT: i64 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Empty,
    First,
    Current,
}

/// What a query starts with.
#[derive(Default)]
pub struct Opened {
    pub measured: Measured,
    /// By path, empty if unknown.
    pub results: BTreeMap<String, Overview>,
    pub details: Details,
}

pub fn path(root: &Path) -> PathBuf {
    std::env::var_os("GAPSCAN_STORE").filter(|path| !path.is_empty()).map_or_else(|| root.join(PATH), PathBuf::from)
}

/// A store that does not exist is empty.
pub fn open(path: &Path) -> Result<Opened> {
    let _stage = tracing::info_span!("open store").entered();
    read_with(path, |connection, format| {
        if format == Format::Current {
            let (measured, results) = (tables::load_measured(connection)?, tables::load_overviews(connection)?);
            return Ok(Opened { measured, results, details: Details::new(path, tables::revision(connection)?) });
        }
        let Contents { measured, cases, .. } = load(connection, format)?;
        let results = cases.results.iter().map(|(path, results)| (path.clone(), results.overview())).collect();
        Ok(Opened { measured, results, details: Details::default() })
    })
}

/// All that a store holds.
pub fn read(path: &Path) -> Result<Contents> {
    read_with(path, load)
}

fn read_with<T: Default>(path: &Path, read: impl FnOnce(&Connection, Format) -> Result<T>) -> Result<T> {
    if !path.exists() {
        return Ok(T::default());
    }
    let attempt = || {
        // Read and write, so that the journal of a killed writer is rolled back; SQLite falls back to reading.
        let mut connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let transaction = connection.transaction()?;
        read(&transaction, format_of(&transaction)?).context("it is damaged; move it away, and measure again")
    };
    attempt().with_context(|| format!("{} cannot be read, and was left as it is", path.display()))
}

fn load(connection: &Connection, format: Format) -> Result<Contents> {
    match format {
        Format::Empty => Ok(Contents::default()),
        Format::First => format1::load(connection),
        Format::Current => tables::load(connection),
    }
}

/// Changes the store in one transaction. Other writers wait their turn.
pub fn update<T>(root: &Path, change: impl FnOnce(&mut Contents) -> Result<T>) -> Result<T> {
    let _stage = tracing::info_span!("write store").entered();
    write(root, |connection| {
        let before = tables::load(connection).context("it is damaged; move it away, and measure again")?;
        let mut after = before.clone();
        let result = change(&mut after)?;
        tables::save(connection, &before, &after)?;
        Ok(result)
    })
}

/// Adds verdicts without reading the rest.
pub fn add_mutants(root: &Path, mutants: &BTreeMap<u64, Judged>) -> Result<()> {
    write(root, |connection| tables::save_table(connection, &BTreeMap::new(), mutants))
}

fn write<T>(root: &Path, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let path = path(root);
    let write = || {
        let folder = path.parent().unwrap_or(root);
        std::fs::create_dir_all(folder)?;
        if path.ends_with(PATH) && !folder.join(".gitignore").exists() {
            std::fs::write(folder.join(".gitignore"), "*\n")?;
        }
        let mut connection = connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let format = format_of(&transaction)?;
        if format != Format::Current {
            migrate(&transaction, format)?;
        }
        let result = change(&transaction)?;
        transaction.commit()?;
        if format == Format::First {
            // This only gives back the room of the old tables, so the write stands even if it fails.
            _ = connection.execute_batch("VACUUM");
        }
        anyhow::Ok(result)
    };
    write().with_context(|| format!("cannot write {}, which was left as it is", path.display()))
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(300))?;
    Ok(connection)
}

fn format_of(connection: &Connection) -> Result<Format> {
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i64>(0));
    let tables = number("SELECT count(*) FROM sqlite_schema").context("it is damaged or no store; move it away")?;
    if tables > 0 && number("PRAGMA application_id")? != APPLICATION_ID {
        bail!("it is another program's database; move it away, or set GAPSCAN_STORE");
    }
    match number("PRAGMA user_version")? {
        0 => Ok(Format::Empty),
        1 => Ok(Format::First),
        CURRENT_FORMAT => Ok(Format::Current),
        newer => bail!("a newer gapscan wrote it (format {newer}; this one knows {CURRENT_FORMAT}); upgrade gapscan"),
    }
}

/// Reads an older store whole, and writes it again in the current format.
fn migrate(connection: &Connection, format: Format) -> Result<()> {
    let contents = load(connection, format).context("it is damaged; move it away, and measure again")?;
    if format == Format::First {
        format1::drop_tables(connection)?;
    }
    connection.execute_batch(include_str!("schema.sql"))?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", CURRENT_FORMAT)?;
    tables::save(connection, &Contents::default(), &contents)
}
