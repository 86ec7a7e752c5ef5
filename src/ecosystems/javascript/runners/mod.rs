//! JavaScript's test runners.

pub mod jest;
mod node;
pub mod node_test;
mod script;
pub mod status_only;
pub mod vitest;
