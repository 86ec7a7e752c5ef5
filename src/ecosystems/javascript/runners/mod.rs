//! JavaScript's test runners.

pub mod jest;
pub mod node;
pub mod script;
pub mod vitest;
