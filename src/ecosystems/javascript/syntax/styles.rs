//! What CSS, Sass, Less and Stylus import.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::scan::syntax::patterns::regex;

/// Marks a specifier that is resolved by the rules of stylesheets, in the way webpack names a loader.
pub const LOADER: &str = "stylesheet!";

pub const EXTENSIONS: &[&str] = &[".css", ".scss", ".sass", ".less", ".styl", ".pcss"];

pub fn is_stylesheet(path: &str) -> bool {
    EXTENSIONS.iter().any(|extension| path.ends_with(extension))
}

/// The names after `@use`, `@forward` and `@import`, and those from which a CSS module composes or takes values.
pub fn imports(text: &str) -> Vec<&str> {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?-u)(?:@(?:use|forward|import|require|reference)\b|load-css|\b(?:composes|value)\b[^;\n]*?\bfrom\b)((?:,\s*|[^;{\n])*)"#,
        )
    });
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#"["']([^"'\n]+)["']|url\(\s*([^"'\s)]+)"#));
    let mut names = Vec::new();
    for rule in RULE.captures_iter(text).filter_map(|found| found.get_group(1)) {
        let Some(rule) = text.get(rule.range()) else { continue };
        let before = names.len();
        for found in QUOTED.captures_iter(rule) {
            names.extend(found.get_group(1).or(found.get_group(2)).map(|name| &rule[name.range()]));
        }
        // Sass's indented syntax needs no quotes.
        if names.len() == before {
            names.extend(rule.split(',').map(str::trim).filter(|name| !name.is_empty()));
        }
    }
    names
}

/// What the `<style>` blocks of a component import.
pub fn component_imports(text: &str) -> Vec<&str> {
    static STYLE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)<style([^>]*?)(?:/>|>(.*?)</style)"));
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| regex(r#"\ssrc=["']([^"'\n]+)["']"#));
    let mut names = Vec::new();
    for block in STYLE.captures_iter(text) {
        let group = |index| block.get_group(index).map_or("", |span| &text[span.range()]);
        let sources = SOURCE.captures_iter(group(1)).filter_map(|source| source.get_group(1));
        names.extend(sources.map(|source| &group(1)[source.range()]));
        names.extend(imports(group(2)));
    }
    names
}
