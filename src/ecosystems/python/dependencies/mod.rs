//! What a change to a manifest, a lock file or a list of requirements concerns.

use crate::analysis::Analysis;
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::select::Parts;

/// No such file is understood yet, so each widens.
pub fn impact_of(_: &Analysis, _: &FileChange, _: &[FileChange], _: ReadText) -> Option<Parts> {
    None
}
