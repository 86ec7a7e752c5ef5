//! What the analysis asks of a language.

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that knows how files load and call each other.
pub trait Linking {}
