//! gapscan tells which functions no test checks, which tests a change must run, and whether they would notice a bug.
//!
//! Its interface is the command line and the MCP server; see the README. docs/architecture.md explains the modules.

mod ask;
mod change;
mod cli;
mod config;
mod error;
mod evidence;
mod gate;
mod git;
mod graph;
mod index;
mod lang;
mod layout;
mod link;
mod mcp;
mod measure;
mod model;
mod mutate;
mod paths;
mod progress;
mod query;
mod report;
mod resolve;
mod root;
mod runner;
mod select;
mod session;
#[cfg(test)]
mod testing;
mod tools;
mod walk;
#[doc(hidden)]
pub mod workloads;

pub use cli::main;
