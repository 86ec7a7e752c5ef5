//! Answers as text for people.

pub mod doctor;
pub mod gaps;
pub mod page;
