//! Go.

mod bodies;
mod conventions;
mod copies;
mod instrumentation;
mod layout;
mod linking;
mod reports;
pub mod runner;
mod syntax;

pub struct Go;

impl super::Ecosystem for Go {}
