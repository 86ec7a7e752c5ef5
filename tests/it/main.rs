//! Drives the real binary, as users and their tools do.

mod architecture;
mod bad_input;
mod cache;
mod cases;
mod docs;
mod files;
mod gapproof;
mod gate;
mod impact;
mod ingest;
mod javascript;
mod lapse;
mod lines;
mod log;
mod mcp;
mod mutate;
mod project;
mod python;
mod reach;
mod report;
mod run;
mod runners;
mod scan;
mod select;
mod store;
mod verdicts;
