//! From bytes to facts. Each file is read once, and its facts depend on it alone.

pub mod facts;
pub mod groups;
pub mod index;
pub mod lines;
pub mod link;
pub mod outline;
pub mod site;
mod symbol;
pub mod syntax;
