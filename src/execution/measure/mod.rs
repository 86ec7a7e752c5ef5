//! Runs the tests, and stores what they ran.

mod record;
mod resume;
pub mod run;
mod trace;
