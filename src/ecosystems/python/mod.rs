//! Python.

mod conventions;
mod dependencies;
mod instrumentation;
pub mod layout;
mod linking;
pub mod positions;
mod resolve;
pub mod runners;
pub mod syntax;

pub struct Python;

impl super::Ecosystem for Python {}
