//! Answers as text, and in the formats of other programs. Whatever comes from the repository stays text in each of them.

pub mod cobertura;
pub mod diagram;
pub mod findings;
pub mod github;
pub mod html;
pub mod lcov;
pub mod markdown;
#[cfg(test)]
mod mutant_tests;
pub mod sarif;
pub mod stryker;
pub mod text;
