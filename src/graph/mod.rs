//! Graphs over integer ids: which file depends on which, and which code may run which.

pub mod calls;
pub mod cycles;
mod edges;
pub mod imports;
mod python_setup;
pub mod templates;
pub mod trail;
