//! gapscan tells which functions no test checks, which tests a change must run, and whether they would notice a bug.
//!
//! Its interface is the command line and the MCP server; see the README. docs/architecture.md explains the modules.

mod analysis;
mod answers;
mod ecosystems;
mod evidence;
mod execution;
mod frontends;
mod scan;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod workloads;
mod workspace;

pub use frontends::cli::main;
