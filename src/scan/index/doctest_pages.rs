//! Pages of prose whose examples a runner runs. Each is read as a test file in that runner's language.

use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;

use crate::workspace::layout::Layout;
use crate::workspace::read::read_text;
use crate::workspace::walk::{Entry, Listing, Stamp};

/// Moves the pages that have examples from the listing's other files to its code.
pub fn add_to_code(root: &Path, layout: &Layout, listing: &mut Listing) {
    if layout.suites.iter().all(|suite| suite.documents.is_empty()) {
        return;
    }
    let others = &listing.others;
    let page_at = |at| Some((at, as_code(root, layout, others.get(at))?));
    let (positions, pages): (Vec<_>, Vec<_>) = (0..others.len()).into_par_iter().filter_map(page_at).unzip();
    if pages.is_empty() {
        return;
    }
    listing.others.remove(&positions);
    listing.code.extend(pages);
    listing.code.sort_by(|a, b| a.path.cmp(&b.path));
}

fn as_code(root: &Path, layout: &Layout, path: &str) -> Option<Entry> {
    if !is_page(path) {
        return None;
    }
    let language = layout.language_of_examples(path)?;
    let location = root.join(path);
    let now = SystemTime::now();
    let stamp = Stamp::of(&location.metadata().ok()?, now);
    let text = read_text(&location).ok()?;
    let has_examples = language.ecosystem().examples_in(&text).is_some();
    has_examples.then(|| Entry { path: path.into(), language, stamp })
}

/// Whether a file holds prose, going by its name.
pub fn is_page(path: &str) -> bool {
    [".txt", ".md", ".rst", ".markdown", ".doctest", ".adoc"].iter().any(|ending| path.ends_with(ending))
}
