//! JavaScript and TypeScript.

mod conventions;
pub mod layout;
mod linking;
pub mod resolve;
pub mod runners;
pub mod syntax;

pub struct JavaScript;

impl super::Ecosystem for JavaScript {}
