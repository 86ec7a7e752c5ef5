//! A file's imports: those that it writes, and those that Go's tools add to it.

use crate::scan::facts::{Facts, Import, ImportKind, Sym};
use crate::scan::syntax::patterns::regex;

/// The first import of every file stands for its own package, whose names it shares.
pub const OWN_PACKAGE: &str = ".";
/// The `testdata` beside a test.
pub const OWN_TEST_DATA: &str = "<testdata>";
/// Every `testdata` of the module.
pub const ANY_TEST_DATA: &str = "<any testdata>";

/// Packages that start programs, or build the project's code.
#[rustfmt::skip]
const PROCESS_STARTERS: &[&str] = &[
    "os/exec", "golang.org/x/sys/execabs", "golang.org/x/tools/go/packages", "github.com/onsi/gomega/gexec",
    "github.com/rogpeppe/go-internal/testscript", "gotest.tools/v3/icmd", "rsc.io/script", "plugin",
];

pub fn starts_processes(path: &str) -> bool {
    PROCESS_STARTERS.contains(&path)
}

const EXTERNAL: &str = "_test";

/// The names of the import of a file's own package: that of the package, and any `_test` apart from it.
pub fn names_of_own(package: &str) -> Box<[Sym]> {
    match package.strip_suffix(EXTERNAL) {
        Some(tested) => Box::new([Sym::of(tested), Sym::of(EXTERNAL)]),
        None => Box::new([Sym::of(package)]),
    }
}

/// Whether it is, or tests, a `package main`. `None` if the file does not parse.
pub fn is_program(facts: &Facts) -> Option<bool> {
    Some(*facts.imports.first()?.names.first()? == Sym::of("main"))
}

pub fn is_external_test(facts: &Facts) -> bool {
    facts.imports.first().is_some_and(|own| own.names.contains(&Sym::of(EXTERNAL)))
}

/// The name that a package most likely has: `yaml` for `gopkg.in/yaml.v3`, and `chi` for `github.com/go-chi/chi/v5`.
pub fn likely_name(path: &str) -> &str {
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok_and(|it| it > 1));
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}

/// The patterns of a `//go:embed` comment. Those with spaces are quoted.
pub fn embedded(comment: &str) -> Vec<&str> {
    let mut rest = comment.strip_prefix("//go:embed").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or_default();
    let mut patterns = Vec::new();
    while let Some(first) = rest.trim_start().chars().next() {
        rest = rest.trim_start();
        let is_quoted = matches!(first, '"' | '`');
        let split = if is_quoted { rest[1..].split_once(first) } else { rest.split_once([' ', '\t']) };
        let (pattern, after) = split.unwrap_or((rest, ""));
        patterns.push(pattern.strip_prefix("all:").unwrap_or(pattern));
        rest = after;
    }
    patterns
}

/// For a file that does not parse: every path that is alone on its line, or follows one word or two.
pub fn rough(text: &str) -> Vec<Import> {
    let pattern = regex(r#"^\s*(?:import[\s(]*)?(?:[\w.]+\s+)?"[\w./~+-]+"[\s;)]*(?://.*)?$"#);
    let mut imports = vec![Import::plain(OWN_PACKAGE, 1)];
    for (number, line) in (1..).zip(text.lines()) {
        if pattern.is_match(line) {
            imports.extend(line.split('"').nth(1).map(|path| Import::plain(path, number)));
        }
        imports.extend(embedded(line).iter().map(|it| Import { kind: ImportKind::Glob, ..Import::plain(it, number) }));
    }
    imports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_named_after_its_path() {
        let paths = ["fmt", "gopkg.in/yaml.v3", "a.com/chi/v5", "a.com/go-isatty", "k.io/api/core/v1"];
        assert_eq!(paths.map(likely_name), ["fmt", "yaml", "chi", "isatty", "v1"]);
    }

    #[test]
    fn embedded_patterns_may_be_quoted() {
        assert_eq!(embedded("//go:embed a.txt \"b c\"  `d`\tall:e/*"), ["a.txt", "b c", "d", "e/*"]);
        assert!(embedded("//go:embedded a").is_empty());
    }
}
