//! `requirements` as text.

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, count};
use crate::answers::requirements::{Requirement, Requirements};

const MAX_NAMES: usize = 6;

pub fn requirements(page: &mut Page, Requirements { requirements, rule, .. }: &Requirements) {
    for Requirement { id, functions, covered, gaps, .. } in requirements {
        let (style, word) = if *covered { (GOOD, "covered    ") } else { (BAD, "uncovered  ") };
        page.add(style, word).add(BOLD, id).add(PLAIN, format!("  {}", first_names(functions)));
        if let Some(gaps) = gaps.as_ref().filter(|gaps| !gaps.is_empty()) {
            page.add(DIM, format!("  ({}: {})", count(gaps.len(), "gap"), first_names(gaps)));
        }
        page.end();
    }
    page.line(DIM, format!("{}. {rule}", count(requirements.len(), "requirement")));
}

fn first_names(names: &[&str]) -> String {
    let more = if names.len() > MAX_NAMES { ", …" } else { "" };
    format!("{}{more}", names[..names.len().min(MAX_NAMES)].join(", "))
}
