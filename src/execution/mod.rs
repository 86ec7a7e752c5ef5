//! Child processes: running tests to measure them, and judging mutants.

pub mod collect;
pub mod driver;
pub mod events;
pub mod insertions;
pub mod instrumentation;
pub mod job;
pub mod measure;
pub mod mutate;
pub mod outcomes;
pub mod own_shim;
pub mod plan;
pub mod process;
pub mod server;
pub mod work;
