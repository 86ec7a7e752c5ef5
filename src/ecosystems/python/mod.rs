//! Python.

mod conventions;
pub mod layout;
mod linking;
pub mod resolve;
pub mod runners;
pub mod syntax;

pub struct Python;

impl super::Ecosystem for Python {}
