//! What was measured, and where it is kept.

pub mod cases;
pub mod changes;
pub mod diff;
mod earlier;
pub mod failed_before;
mod folders;
pub mod fresh;
pub mod ingest;
pub mod lapse;
pub mod lines;
pub mod links;
pub mod measured;
mod merge;
pub mod model;
mod readers;
pub mod record;
pub mod reports;
pub mod selection;
pub mod shard;
pub mod snapshot;
pub mod store;
pub mod tally;
mod unsettled;
pub mod verdicts;

/// The present, in ISO 8601 UTC with milliseconds.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
