//! Pages of prose whose examples pytest runs. Each is read as a Python test file.

use std::path::Path;

use rayon::prelude::*;

use crate::ecosystems::Language;
use crate::workspace::layout::Layout;
use crate::workspace::walk::{self, Entry, Listing, PathList};

/// Moves the pages that have examples from the listing's other files to its code.
pub fn add_to_code(root: &Path, layout: &Layout, listing: &mut Listing) {
    if !layout.suites.iter().any(|suite| suite.runner.is_python()) {
        return;
    }
    let has_examples = |path: &str| walk::read_text(&root.join(path)).is_ok_and(|text| text.contains(">>> "));
    let is_page = |path: &&str| is_text(path) && layout.is_doctest(path) && has_examples(path);
    let others = &listing.others;
    let pages: Vec<&str> = (0..others.len()).into_par_iter().map(|at| others.get(at)).filter(is_page).collect();
    if pages.is_empty() {
        return;
    }
    for &page in &pages {
        listing.code.push(Entry { path: page.into(), language: Language::Python, stamp: None });
    }
    listing.code.sort_by(|a, b| a.path.cmp(&b.path));
    let rest: Vec<_> = others.iter().filter(|path| pages.binary_search(path).is_err()).collect();
    listing.others = PathList::of(rest.into_iter());
}

fn is_text(path: &str) -> bool {
    [".txt", ".md", ".rst", ".markdown", ".doctest", ".adoc"].iter().any(|ending| path.ends_with(ending))
}

/// Whether a file that is read as Python is such a page.
pub fn is_page(path: &str, language: Language) -> bool {
    language == Language::Python && is_text(path)
}

/// The examples of a page, each on the line where it stands.
pub fn code_of(page: &str) -> String {
    let (mut code, mut is_in_example) = (String::new(), false);
    for line in page.lines().map(str::trim_start) {
        let statement = line.strip_prefix(">>> ").or(line.strip_prefix("... ").filter(|_| is_in_example));
        is_in_example = statement.is_some() || (is_in_example && line == "...");
        code.extend([statement.unwrap_or_default(), "\n"]);
    }
    code
}
