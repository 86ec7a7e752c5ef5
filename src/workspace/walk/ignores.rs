//! `.gitignore` files. Few paths match any pattern, so a search for the patterns' literal parts rules out most first.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::workspace::paths;

/// The fastest automaton takes up to 1 KiB for each byte of its patterns.
const MAX_DFA_BYTES: usize = 32 << 10;

pub struct IgnoreFile {
    folder: String,
    patterns: Gitignore,
    literals: Option<Literals>,
}

/// A path can only match a pattern if its name or its folder holds one of these.
struct Literals {
    in_names: AhoCorasick,
    in_folders: AhoCorasick,
}

impl IgnoreFile {
    pub fn new(folder: &str, text: &str) -> Self {
        let mut builder = GitignoreBuilder::new(".");
        let mut in_names = Vec::new();
        let mut in_folders = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            // git too passes over a pattern that it cannot read.
            if let Err(error) = builder.add_line(None, line) {
                tracing::debug!("passed over a line of {}: {error}", paths::join(folder, ".gitignore"));
            }
            let pattern = with_stars_only(line.trim_start_matches('!').trim_end().trim_end_matches('/'));
            match longest_literal(paths::file_name(&pattern)) {
                "" => in_folders.push(longest_literal(&pattern).to_owned()),
                literal => in_names.push(literal.to_owned()),
            }
        }
        let kind = (text.len() <= MAX_DFA_BYTES).then_some(AhoCorasickKind::DFA);
        let search = |literals| AhoCorasick::builder().kind(kind).prefilter(false).build(literals).ok();
        let patterns = builder.build().unwrap_or_else(|_| Gitignore::empty());
        let literals =
            search(in_names).zip(search(in_folders)).map(|(in_names, in_folders)| Literals { in_names, in_folders });
        Self { folder: folder.into(), patterns, literals }
    }

    /// Says of a name in `folder`, and whether it is a folder itself, if it is ignored; `None` if no pattern fits.
    pub fn within<'f>(&'f self, folder: &'f str) -> impl Fn(&str, bool) -> Option<bool> + 'f {
        let folder = paths::within(&self.folder, folder).unwrap_or(folder);
        let needed = self.literals.as_ref().filter(|literals| !literals.in_folders.is_match(folder));
        move |name, is_folder| {
            if needed.is_some_and(|literals| !literals.in_names.is_match(name)) {
                return None;
            }
            let verdict = self.patterns.matched(paths::join(folder, name), is_folder);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        }
    }
}

/// A pattern that matches at least as much, without classes, alternatives or escapes.
fn with_stars_only(pattern: &str) -> String {
    let Some(start) = pattern.find(['[', '{', '\\']) else { return pattern.into() };
    let end = pattern.rfind([']', '}']).filter(|&end| end > start && !pattern.contains('\\'));
    let (special, rest) = pattern[start..].split_at(end.map_or(pattern.len(), |end| end + 1) - start);
    if special.contains('/') { "*".into() } else { format!("{}*{rest}", &pattern[..start]) }
}

fn longest_literal(pattern: &str) -> &str {
    pattern.split(['/', '*', '?']).max_by_key(|literal| literal.len()).unwrap_or_default()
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
            let (quick, exact) = (IgnoreFile::new("", &line), IgnoreFile { literals: None, ..IgnoreFile::new("", &line) });
            for path in paths {
                let verdict = |file: &IgnoreFile| file.within(paths::parent(&path))(paths::file_name(&path), is_folder);
                prop_assert_eq!(verdict(&quick), verdict(&exact), "{}", path);
            }
        }
    }
}
