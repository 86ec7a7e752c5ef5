//! Which paths are test files by their name alone.

use super::Rules;
use crate::workspace::paths;

pub fn in_test_folder(path: &str, rules: Rules) -> bool {
    match rules {
        Rules::Native => paths::passes_through(path, &["test", "tests", "__tests__", "__mocks__"]),
        Rules::Compat => paths::passes_through(path, &["test", "tests", "__tests__"]),
    }
}

pub fn is_test_path(path: &str, rules: Rules) -> bool {
    let native = rules == Rules::Native;
    if in_test_folder(path, rules) {
        return true;
    }
    let Some((stem, extension)) = paths::file_name(path).rsplit_once('.') else { return false };
    if extension == "py" || (native && extension.eq_ignore_ascii_case("py")) {
        let is_fixed_name = native && matches!(stem, "tests" | "conftest");
        if is_fixed_name || stem.starts_with("test_") || stem.ends_with("_test") {
            return true;
        }
    }
    match rules {
        Rules::Native => stem.split('.').skip(1).any(|part| matches!(part, "test" | "spec" | "test-d" | "spec-d")),
        Rules::Compat => stem.ends_with(".test") || stem.ends_with(".spec"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compat_knows_fewer_test_names() {
        for (path, native, compat) in [
            ("a/tests/util.py", true, true),
            ("a.spec.tsx", true, true),
            ("a_test.py", true, true),
            ("a.test-d.ts", true, false),
            ("a.test.node.js", true, false),
            ("app/tests.py", true, false),
            ("__mocks__/fs.js", true, false),
            ("test.js", false, false),
            ("contest/latest.py", false, false),
        ] {
            assert_eq!(
                [Rules::Native, Rules::Compat].map(|rules| is_test_path(path, rules)),
                [native, compat],
                "{path}"
            );
        }
    }
}
