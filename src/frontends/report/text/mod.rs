//! Answers as text for people.

pub mod check;
pub mod coverage;
pub mod doctor;
pub mod explain;
pub mod gaps;
pub mod graph;
pub mod measure;
pub mod mutants;
pub mod page;
pub mod requirements;
pub mod watch;
