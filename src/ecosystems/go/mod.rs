//! Go.

mod conventions;
mod instrumentation;
mod linking;
pub mod runner;
mod syntax;

pub struct Go;

impl super::Ecosystem for Go {}
