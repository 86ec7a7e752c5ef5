//! Rust.

mod conventions;
mod instrumentation;
mod linking;
pub mod runner;
mod syntax;

pub struct Rust;

impl super::Ecosystem for Rust {}
