//! Rust.

mod conventions;
mod instrumentation;
mod layout;
mod linking;
mod names;
mod rewrite;
pub mod runner;
mod syntax;

pub struct Rust;

impl super::Ecosystem for Rust {}
