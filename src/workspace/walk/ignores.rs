//! `.gitignore` files. Few paths match any pattern, so a search for the patterns' literal parts rules out most first.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::workspace::paths;

/// The fastest automaton takes up to 1 KiB for each byte of its patterns.
const MAX_DFA_BYTES: usize = 32 << 10;

pub struct IgnoreFile {
    folder: String,
    text: String,
    /// A hash of its text and place, and those of the files above it.
    pub hash: u64,
    /// It is made when first needed, which is never if all the folders below are recalled.
    matcher: OnceLock<Matcher>,
}

struct Matcher {
    patterns: Gitignore,
    literals: Option<Literals>,
}

/// A path can only match a pattern if its name or its folder holds one of these. A name is searched with a slash on
/// either side, so that a literal can be tied to its start or its end.
struct Literals {
    in_names: AhoCorasick,
    in_folders: AhoCorasick,
}

impl IgnoreFile {
    pub fn new(folder: &str, text: &str, outer: Option<&Self>) -> Self {
        let place = xxh3_64_with_seed(folder.as_bytes(), outer.map_or(0, |outer| outer.hash));
        let hash = xxh3_64_with_seed(text.as_bytes(), place);
        Self { folder: folder.into(), text: text.into(), hash, matcher: OnceLock::new() }
    }

    /// Says of a name in `folder`, and whether it is a folder itself, if it is ignored; `None` if no pattern fits.
    pub fn within<'f>(&'f self, folder: &'f str) -> impl Fn(&str, bool) -> Option<bool> + 'f {
        let Matcher { patterns, literals } = self.matcher.get_or_init(|| Matcher::new(&self.folder, &self.text));
        let folder = paths::within(&self.folder, folder).unwrap_or(folder);
        let needed = literals.as_ref().filter(|literals| !literals.in_folders.is_match(folder));
        move |name, is_folder| {
            if needed.is_some_and(|literals| !literals.in_names.is_match(&between_slashes(name)[..])) {
                return None;
            }
            let verdict = patterns.matched(paths::join(folder, name), is_folder);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        }
    }
}

impl Matcher {
    fn new(folder: &str, text: &str) -> Self {
        let mut builder = GitignoreBuilder::new(".");
        let mut in_names = Vec::new();
        let mut in_folders = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            // git too passes over a pattern that it cannot read.
            if let Err(error) = builder.add_line(None, line) {
                tracing::debug!("passed over a line of {}: {error}", paths::join(folder, ".gitignore"));
            }
            let pattern = with_stars_only(line.strip_prefix('!').unwrap_or(line).trim_end().trim_end_matches('/'));
            match longest_literal(&format!("/{}/", paths::file_name(&pattern))) {
                "" => in_folders.push(longest_literal(paths::parent(&pattern)).trim_matches('/').to_owned()),
                literal => in_names.push(literal.to_owned()),
            }
        }
        let kind = (text.len() <= MAX_DFA_BYTES).then_some(AhoCorasickKind::DFA);
        let search = |literals| AhoCorasick::builder().kind(kind).prefilter(false).build(literals).ok();
        let patterns = builder.build().unwrap_or_else(|_| Gitignore::empty());
        let literals =
            search(in_names).zip(search(in_folders)).map(|(in_names, in_folders)| Literals { in_names, in_folders });
        Self { patterns, literals }
    }
}

fn between_slashes(name: &str) -> SmallVec<[u8; 128]> {
    let mut bytes = SmallVec::from_elem(b'/', name.len() + 2);
    bytes[1..=name.len()].copy_from_slice(name.as_bytes());
    bytes
}

/// A pattern that matches at least as much, without classes, alternatives or escapes.
fn with_stars_only(pattern: &str) -> String {
    let Some(start) = pattern.find(['[', '{', '\\']) else { return pattern.into() };
    let end = pattern.rfind([']', '}']).filter(|&end| end > start && !pattern.contains('\\'));
    let (special, rest) = pattern[start..].split_at(end.map_or(pattern.len(), |end| end + 1) - start);
    if special.contains('/') { "*".into() } else { format!("{}*{rest}", &pattern[..start]) }
}

/// The longest part without wildcards that is more than slashes.
fn longest_literal(pattern: &str) -> &str {
    let literals = pattern.split(['*', '?']).filter(|literal| literal.bytes().any(|byte| byte != b'/'));
    literals.max_by_key(|literal| literal.len()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(1500))]

        #[test]
        fn the_search_for_literals_changes_no_verdict(
            line in r"!?(a|b|a|b|/|/|\*|\*\*|\?|\[ab\]|\{a,b/a\}|\\a| ){1,5}",
            paths in prop::collection::vec("([ab]{1,2}/){0,2}[ab]{1,2}", 20),
            is_folder in any::<bool>(),
        ) {
            let quick = IgnoreFile::new("", &line, None);
            let matcher = Matcher { literals: None, ..Matcher::new("", &line) }.into();
            let exact = IgnoreFile { matcher, ..IgnoreFile::new("", &line, None) };
            for path in paths {
                let verdict = |file: &IgnoreFile| file.within(paths::parent(&path))(paths::file_name(&path), is_folder);
                prop_assert_eq!(verdict(&quick), verdict(&exact), "{}", path);
            }
        }
    }
}
