//! Holds the source to the map in docs/architecture.md.

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each room may import those before it.
const ROOMS: [&str; 7] = ["workspace", "scan", "analysis", "evidence", "execution", "answers", "frontends"];
const OPEN_TO_ECOSYSTEMS: [&str; 4] = ["workspace", "scan", "analysis", "execution"];

/// Words that belong to one language or its tools.
#[rustfmt::skip]
const LANGUAGE_WORDS: &[&str] = &[
    "python", "py", "pyproject", "conftest", "pytest", "unittest", "django", "venv", "javascript", "typescript", "js",
    "ts", "tsconfig", "npm", "pnpm", "jest", "vitest", "mocha", "playwright", "cypress", "vue", "svelte",
    "golang", "cargo", "rustc", "rust",
];

/// Names that users already see, each with the only file that may have it.
const RELEASED_NAMES: &[(&str, &str)] = &[
    ("JavaScript, TypeScript, Python, Go and Rust", "frontends/mcp.rs"),
    ("coverage.py", "frontends/tools/commands.rs"),
    ("coverage.py", "evidence/reports/mod.rs"),
    ("CoveragePy", "evidence/reports/json.rs"),
    ("pyproject.toml", "frontends/tools/gapproof/mod.rs"),
    (".js", "frontends/report/html/assets.rs"),
    ("python_roots", "workspace/config.rs"),
];

/// What gapscan itself is built with.
const OWN_BUILD: &[&str] = &["rustc_hash", "xxhash_rust", "CARGO_PKG_VERSION"];

struct Source {
    /// From `src`.
    path: String,
    tokens: Vec<TokenTree>,
}

impl Source {
    fn new(path: &str, text: &str) -> Self {
        Self { path: path.into(), tokens: without_docs_and_tests(text.parse().unwrap()) }
    }

    fn module(&self) -> Vec<String> {
        let parts = self.path.trim_end_matches(".rs").split('/');
        parts.filter(|part| *part != "mod").map(String::from).collect()
    }

    /// Every path that starts with `crate` or `super`, from the crate's root.
    fn imports(&self) -> Vec<Vec<String>> {
        let mut found = Vec::new();
        find_paths(&self.tokens, &mut found);
        for path in &mut found {
            let climbs = path.iter().take_while(|part| *part == "super").count();
            let mut whole = self.module();
            whole.truncate(if climbs == 0 { 0 } else { whole.len() - climbs });
            whole.extend(path.drain(climbs.max(1)..));
            *path = whole;
        }
        found
    }

    fn forbidden_imports(&self) -> Vec<String> {
        let module = self.module();
        let forbidden = self.imports().into_iter().filter(|path| !may_import(&module, path));
        forbidden.map(|path| format!("{} imports {}", self.path, path.join("::"))).collect()
    }

    fn language_names(&self) -> Vec<String> {
        let mut texts = Vec::new();
        find_names(&self.tokens, &mut texts);
        let mut found = Vec::new();
        for text in texts {
            let mut rest = OWN_BUILD.iter().fold(text.clone(), |rest, name| rest.replace(name, ""));
            for (name, _) in RELEASED_NAMES.iter().filter(|(_, path)| *path == self.path) {
                rest = rest.replace(name, "");
            }
            if names_a_language(&rest) {
                found.push(format!("{} has {text}", self.path));
            }
        }
        found
    }
}

fn may_import(module: &[String], path: &[String]) -> bool {
    let rank = |room: &String| ROOMS.iter().position(|it| it == room);
    let is_in_a_language = path.get(1).is_some_and(|name| name.starts_with(char::is_lowercase));
    match (module, path) {
        ([own, language, ..], [room, ..]) if own == "ecosystems" => match room.as_str() {
            // gapproof's line patterns are what every language falls back on for a file that does not parse.
            "ecosystems" => !is_in_a_language || path[1] == *language || path[1] == "gapproof",
            room => OPEN_TO_ECOSYSTEMS.contains(&room),
        },
        // The crate's root and the list of ecosystems put the rest together.
        ([own], _) if rank(own).is_none() => true,
        (_, [room, ..]) if room == "ecosystems" => !is_in_a_language,
        ([own, ..], [room, ..]) => rank(own).is_some() && rank(room).is_some() && rank(room) <= rank(own),
        _ => false,
    }
}

fn names_a_language(text: &str) -> bool {
    let is_variant = ["Language::", "Runner::"]
        .iter()
        .filter_map(|start| text.strip_prefix(start))
        .any(|member| member.starts_with(char::is_uppercase) && member.contains(char::is_lowercase));
    let mut spaced = String::new();
    for character in text.replace("JavaScript", "Javascript").replace("TypeScript", "Typescript").chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    is_variant
        || text.contains("node_modules")
        || spaced.to_lowercase().split(' ').any(|it| LANGUAGE_WORDS.contains(&it))
}

fn without_docs_and_tests(stream: TokenStream) -> Vec<TokenTree> {
    let (mut kept, mut is_in_test) = (Vec::new(), false);
    for token in stream {
        let text = token.to_string().replace(' ', "");
        if is_in_test {
            is_in_test = text != ";" && !text.starts_with('{');
        } else if text == "[cfg(test)]" {
            is_in_test = true;
        } else if !text.starts_with("[doc=") {
            kept.push(token);
        }
    }
    kept
}

fn starts_with_colons(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(a), TokenTree::Punct(b), ..] if a.as_char() == ':' && b.as_char() == ':')
}

fn find_paths(tokens: &[TokenTree], found: &mut Vec<Vec<String>>) {
    for (at, token) in tokens.iter().enumerate() {
        let is_continuation = at >= 2 && starts_with_colons(&tokens[at - 2..]);
        let is_start = !is_continuation && starts_with_colons(&tokens[at + 1..]);
        match token {
            TokenTree::Group(group) => find_paths(&without_docs_and_tests(group.stream()), found),
            TokenTree::Ident(name) if (name == "crate" || name == "super") && is_start => {
                expand(&tokens[at..], Vec::new(), found);
            }
            _ => {}
        }
    }
}

/// Adds the paths that `a::b::{c, d::e}` stands for.
fn expand(tokens: &[TokenTree], mut path: Vec<String>, found: &mut Vec<Vec<String>>) {
    match tokens {
        [TokenTree::Ident(name), rest @ ..] => {
            path.extend((name != "self").then(|| name.to_string()));
            if starts_with_colons(rest) { expand(&rest[2..], path, found) } else { found.push(path) }
        }
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = group.stream().into_iter().collect();
            for item in inner.split(|token| token.to_string() == ",").filter(|item| !item.is_empty()) {
                expand(item, path.clone(), found);
            }
        }
        _ => found.push(path),
    }
}

/// Adds each identifier and literal, and each `A::B`.
fn find_names(tokens: &[TokenTree], found: &mut Vec<String>) {
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => find_names(&without_docs_and_tests(group.stream()), found),
            TokenTree::Ident(name) if starts_with_colons(&tokens[at + 1..]) => match tokens.get(at + 3) {
                Some(TokenTree::Ident(member)) => found.push(format!("{name}::{member}")),
                _ => found.push(name.to_string()),
            },
            TokenTree::Ident(_) | TokenTree::Literal(_) => found.push(token.to_string()),
            TokenTree::Punct(_) => {}
        }
    }
}

fn sources() -> Vec<Source> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for entry in ignore::Walk::new(&folder) {
        let file = entry.unwrap().into_path();
        let path = file.strip_prefix(&folder).unwrap().to_str().unwrap();
        if path.ends_with(".rs") && !path.ends_with("tests.rs") {
            sources.push(Source::new(path, &std::fs::read_to_string(&file).unwrap()));
        }
    }
    assert!(sources.len() > 100);
    sources
}

#[test]
fn a_room_imports_only_those_before_it() {
    let faults: Vec<_> = sources().iter().flat_map(Source::forbidden_imports).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn only_the_ecosystems_name_a_language_or_a_runner() {
    let sources = sources();
    let core = sources.iter().filter(|source| !source.path.starts_with("ecosystems/"));
    let faults: Vec<_> = core.flat_map(Source::language_names).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn both_checks_find_what_they_look_for() {
    let text = r#"
        use crate::{workspace::paths, answers::{self, gaps}};
        use crate::ecosystems::{Language, python::Python};
        /// Speaks of Python.
        fn f() { g(super::super::evidence::now(), Runner::Node, Language::ALL, "a.py") }
        #[cfg(test)]
        mod tests { use crate::frontends; fn is_jest() {} }
    "#;
    let source = Source::new("scan/a.rs", text);
    let last_words =
        |faults: Vec<String>| faults.iter().flat_map(|it| it.rsplit(' ').next()).collect::<Vec<_>>().join(" ");
    assert_eq!(
        last_words(source.forbidden_imports()),
        "answers answers::gaps ecosystems::python::Python evidence::now"
    );
    assert_eq!(last_words(source.language_names()), "python::Python Python Runner::Node \"a.py\"");
    assert_eq!(Source::new("ecosystems/python/a.rs", "use super::super::javascript::b;").forbidden_imports().len(), 1);
}
