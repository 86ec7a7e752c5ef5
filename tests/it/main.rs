//! Drives the real binary, as users and their tools do.

mod bad_input;
mod gapproof;
mod mcp;
mod project;
mod scan;
