//! Drives the real binary, as users and their tools do.

mod bad_input;
mod gapproof;
mod impact;
mod mcp;
mod project;
mod reach;
mod scan;
mod select;
