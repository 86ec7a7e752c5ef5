//! Answers as text, and in the formats of other programs. Whatever comes from the repository stays text in each of them.

pub mod diagram;
pub mod findings;
mod github;
pub mod html;
mod markdown;
mod sarif;
pub mod text;
