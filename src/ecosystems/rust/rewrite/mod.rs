//! A source's statements and mutants, and the copies of it that are built in its place. None of this is part of a scan,
//! so it can afford a full syntax tree.

mod macros;
pub mod mutants;
mod places;
pub mod probes;
pub mod statements;
pub mod switches;
mod tree;

/// The crate that the copies call. `runner/probes.rs.in` is its source.
pub const RUNTIME: &str = "gapscan_probes";
