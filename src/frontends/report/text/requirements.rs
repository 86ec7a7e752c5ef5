//! `requirements` as text.

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, count};
use crate::answers::requirements::Requirement;

const MAX_NAMES: usize = 6;

pub fn requirements(page: &mut Page, requirements: &[Requirement]) {
    for Requirement { id, functions, covered } in requirements {
        let (style, word) = if *covered { (GOOD, "covered    ") } else { (BAD, "uncovered  ") };
        let more = if functions.len() > MAX_NAMES { ", …" } else { "" };
        page.add(style, word)
            .add(BOLD, id)
            .line(PLAIN, format!("  {}{more}", functions[..functions.len().min(MAX_NAMES)].join(", ")));
    }
    let rule = "An id like ABC-12 in a comment is covered when tests name every function of the files that have it.";
    page.line(DIM, format!("{}. {rule}", count(requirements.len(), "requirement")));
}
