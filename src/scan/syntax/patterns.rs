//! The regular expressions that are part of gapscan's own source.

use regex_automata::meta::Regex;

/// Compiles one. It may match bytes that are not UTF-8.
pub fn regex(pattern: &str) -> Regex {
    let syntax = regex_automata::util::syntax::Config::new().utf8(false);
    Regex::builder().syntax(syntax).build(pattern).expect("a built-in pattern is valid")
}
