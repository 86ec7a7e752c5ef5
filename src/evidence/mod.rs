//! What was measured, and where it is kept.

pub mod measured;
pub mod reports;
pub mod snapshot;
pub mod store;

/// The present, in ISO 8601 UTC with milliseconds.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
