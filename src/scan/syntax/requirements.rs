//! Requirement ids, such as `REQ-12`.

use compact_str::CompactString;
use rustc_hash::FxHashSet;

/// Every whole word like `ABC-12`. Hyphens are far rarer than capitals, so the search starts from them.
pub fn requirement_ids(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    memchr::memchr_iter(b'-', bytes).filter_map(move |hyphen| {
        let end = hyphen + 1 + bytes[hyphen + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if end == hyphen + 1 || bytes.get(end).is_some_and(is_word) {
            return None;
        }
        let start = hyphen - bytes[..hyphen].iter().rev().take_while(|byte| byte.is_ascii_uppercase()).count();
        (start < hyphen && !bytes[..start].last().is_some_and(is_word)).then(|| &text[start..end])
    })
}

/// Each id once, in the order in which they first occur.
pub fn distinct<'t>(ids: impl Iterator<Item = &'t str>) -> Vec<CompactString> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for id in ids {
        if seen.insert(id) {
            found.push(id.into());
        }
    }
    found
}
