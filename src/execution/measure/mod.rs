//! Runs the tests, and stores what they ran.

mod resume;
pub mod run;
mod trace;
