//! What was measured, and where it is kept.

pub mod changes;
pub mod diff;
pub mod fresh;
pub mod ingest;
pub mod lapse;
pub mod links;
pub mod measured;
pub mod model;
pub mod record;
pub mod reports;
pub mod selection;
pub mod shard;
pub mod snapshot;
pub mod store;
pub mod tally;
pub mod verdicts;

/// The present, in ISO 8601 UTC with milliseconds.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
