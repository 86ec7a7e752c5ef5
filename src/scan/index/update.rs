//! Brings an index up to date in place, and says what differs from before.

use super::{File, FileId};
use crate::scan::facts::Facts;

/// How an index differs from what it was. The ids of functions and names may have shifted too.
#[derive(Default)]
#[allow(dead_code)]
pub struct Update {
    /// The files that are in both, and were read again. Sorted.
    pub edited: Vec<Edited>,
    /// In the new numbering, sorted.
    pub added: Vec<FileId>,
    /// Sorted.
    pub removed: Vec<Removed>,
    /// The list of other files or of links differs. If not, [`super::Index::others`] is the same allocation.
    pub others_changed: bool,
    /// The listed files that are not code, and whose content may have changed.
    pub edited_others: Vec<String>,
    /// The layout or the config was read again, or a file that is in both has another role, package or suite.
    pub layout_changed: bool,
}

#[allow(dead_code)]
pub struct Edited {
    /// In the new numbering.
    pub file: FileId,
    pub before: Facts,
}

#[allow(dead_code)]
pub struct Removed {
    /// In the old numbering.
    pub file: FileId,
    pub before: File,
}
