//! Runs the tests, and stores what they ran.

mod record;
pub mod resume;
pub mod run;
mod trace;
