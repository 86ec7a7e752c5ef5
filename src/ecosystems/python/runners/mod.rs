//! Python's test runners.

pub mod django;
pub mod interpreter;
pub mod pytest;
pub mod unittest;
