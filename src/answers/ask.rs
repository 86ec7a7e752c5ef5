//! The questions that need git as well as the model. Commands and tools share them.

use anyhow::Result;

use super::View;
use super::gaps::Gaps;
use crate::answers;
use crate::evidence::diff::Change;
use crate::workspace::git::Git;

/// The gaps, and a notice if nothing differs from `since`.
pub fn gaps<'m>(view: View<'m>, since: Option<&str>, limit: Option<usize>) -> Result<(Gaps<'m>, Option<String>)> {
    let index = &view.model.index;
    let churn = Git::churn(&index.root);
    if since.is_none() {
        return Ok((answers::gaps::gaps(view, view.functions(), &churn, limit), None));
    }
    let change = Change::read(index, since)?;
    let edits = change.edits(index)?.into_iter().filter(|edit| view.shows(&index.file(edit.file).path));
    Ok((answers::gaps::gaps(view, edits.flat_map(|edit| edit.touched), &churn, limit), change.notice()))
}
