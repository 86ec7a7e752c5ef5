//! The patterns in runners' configs: regular expressions, and globs as micromatch reads them.

use std::sync::{Arc, Mutex, PoisonError};

use regex_automata::meta::Regex;
use rustc_hash::FxHashMap;

/// It is matched against paths that start with a slash.
pub type Pattern = Arc<Regex>;

/// Thousands of packages share a few patterns, so each is compiled once.
#[derive(Default)]
pub struct Compiler(Mutex<FxHashMap<String, Option<Pattern>>>);

impl Compiler {
    pub fn regex(&self, source: &str) -> Option<Pattern> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(source.into()).or_insert_with(|| Regex::new(source).ok().map(Arc::new)).clone()
    }

    /// Matches a path, and all that lies in it if it is a folder. `None` for what cannot be expressed.
    pub fn glob(&self, glob: &str) -> Option<Pattern> {
        self.regex(&(Self::translate(glob)? + "(?:/|$)"))
    }

    /// Matches whole paths only.
    pub fn file_glob(&self, glob: &str) -> Option<Pattern> {
        let rest = if glob.ends_with("**") { ".*$" } else { "$" };
        self.regex(&(Self::translate(glob)? + rest))
    }

    fn translate(glob: &str) -> Option<String> {
        let mut rest = glob.trim_start_matches("./").trim_matches('/');
        if rest.starts_with('!') || rest.contains("!(") || rest.contains("../") {
            return None;
        }
        let mut source = String::from("^/");
        // What ends each group that is still open.
        let mut closers = Vec::new();
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            match c {
                '?' | '*' | '+' | '@' if rest[1..].starts_with('(') => {
                    closers.push(if c == '@' { ")".into() } else { format!("){c}") });
                    source.push_str("(?:");
                    length = 2;
                }
                '*' if rest.starts_with("**/") => {
                    source.push_str("(?:.*/)?");
                    length = 3;
                }
                '*' => source.push_str("[^/]*"),
                '?' => source.push_str("[^/]"),
                '{' | '(' => {
                    closers.push(")".into());
                    source.push_str("(?:");
                }
                '}' | ')' => source.push_str(&closers.pop()?),
                ',' | '|' if !closers.is_empty() => source.push('|'),
                '[' => {
                    length = rest.find(']')? + 1;
                    source.push_str(&rest[..length].replace("[!", "[^"));
                }
                _ => source.push_str(&format!(r"\x{{{:x}}}", u32::from(c))),
            }
            rest = &rest[length..];
        }
        Some(source)
    }
}

/// The part of a glob before its first wildcard.
pub fn literal_start(glob: &str) -> &str {
    let end = glob.find(['*', '?', '{', '[', '(']).unwrap_or(glob.len());
    if glob[end..].starts_with('(') { glob[..end].trim_end_matches(['@', '+', '!']) } else { &glob[..end] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_mean_what_they_mean_to_jest_and_vitest() {
        for (glob, yes, no) in [
            ("**/?(*.)+(spec|test).[jt]s?(x)", "/a/test.tsx", "/a/contest.js"),
            ("./src/**/*.{test,spec}.?(c|m)js", "/src/a.spec.mjs", "/lib/src/a.spec.js"),
            ("e2e", "/e2e/a/b.js", "/e2e2/b.js"),
            ("e2e/**", "/e2e/a/b.js", "/a/e2e/b.js"),
        ] {
            let pattern = Compiler::default().glob(glob).unwrap();
            assert!(pattern.is_match(yes) && !pattern.is_match(no), "{glob}");
        }
        assert!(Compiler::default().glob("**/!(a).js").is_none());
    }
}
