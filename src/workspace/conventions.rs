//! What the workspace asks of a language.

/// How a file holds a language's code.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Plain,
    /// The code stands within markup, as in a component. Such a file is no source, but imports lead through it.
    Embedded,
}

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that knows files by their names, and reads manifests.
pub trait Conventions {
    /// The language's name as people write it.
    fn title(&self) -> &'static str;

    /// `None` if the file is not this language's.
    fn file_kind(&self, path: &str) -> Option<FileKind>;
}
