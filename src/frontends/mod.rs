//! The ways in and out: the command line, MCP, and output formats.

pub mod cli;
pub mod mcp;
pub mod report;
pub mod tools;
