//! JavaScript and TypeScript.

mod conventions;
mod dependencies;
mod instrumentation;
pub mod layout;
mod linking;
mod probes;
pub mod resolve;
pub mod runners;
mod switches;
pub mod syntax;
mod watched;

pub struct JavaScript;

impl super::Ecosystem for JavaScript {}
