//! What is scanned, and how the results are shown.

use serde_json::json;

use crate::project::{Project, column};

#[test]
fn the_summary_counts_the_shop() {
    let scan = Project::shop().json(&[]);
    let counts = ["sources", "test_files", "functions", "tests", "linked", "unlinked"].map(|field| &scan[field]);
    assert_eq!(counts, [4, 2, 8, 2, 3, 5]);
    assert_eq!((&scan["score"], &scan["diagnostics"]), (&json!(22.5), &json!([])));
}

#[test]
fn a_path_narrows_the_listing_but_not_the_analysis() {
    let project = Project::shop();
    let listed = project.json(&["functions", "src/shop/cart.py", "--root", "."]);
    assert_eq!(column(&listed["functions"], "name"), ["__init__", "add", "total", "_rounded"]);
    assert_eq!(column(&listed["functions"], "linked"), [false, true, true, false]);
}

#[test]
fn the_root_is_found_from_a_folder_within_it() {
    let project = Project::shop();
    project.write("gapscan.toml", "");
    project.write("web/gapscan.toml", "");
    assert_eq!(project.json(&["web/src"])["root"], project.root.to_str().unwrap());
    project.write("web/.git/HEAD", "");
    assert_eq!(project.json(&["web/src"])["root"], project.root.join("web").to_str().unwrap());
    let part = project.json(&["--root", "web/src"]);
    assert!(part["diagnostics"][0]["message"].as_str().unwrap().contains("were not considered"));
}

#[test]
fn only_the_projects_own_ignore_files_count() {
    let project = Project::new(&[
        ("../.gitignore", "*.py\n"),
        (".gitignore", "\u{feff}build/\r\n*.gen.py\r\n"),
        ("build/a.py", "def built(): 1"),
        ("a.gen.py", "def generated(): 1"),
        ("keep/.gitignore", "!*.gen.py\n"),
        ("keep/b.gen.py", "def kept(): 1"),
        ("env/pyvenv.cfg", ""),
        ("env/six.py", "def vendored(): 1"),
        ("node_modules/a.js", "function installed() {}"),
        (".cache/a.js", "function hidden() {}"),
    ]);
    assert_eq!(project.functions(|_| true), ["kept"]);
}

#[test]
fn the_config_overrides_what_is_a_source_or_a_test() {
    let project = Project::new(&[
        ("gapscan.toml", "include = ['lib']\nexclude = ['*_old.py']\ntests = ['checks/**']\n"),
        ("lib/a.py", "def a(): 1\ndef b(): 1"),
        ("lib/a_old.py", "def old(): 1"),
        ("scripts/s.py", "def script(): 1"),
        ("checks/c.py", "a()"),
    ]);
    assert_eq!(project.functions(|_| true), ["a", "b"]);
    assert_eq!(project.functions(|function| function["linked"] == true), ["a"]);
}

#[test]
fn output_is_the_same_for_any_thread_count() {
    let project = Project::shop();
    assert_eq!(project.text(&["functions", "--threads", "1"]), project.text(&["--threads", "7", "functions"]));
}

#[test]
fn text_has_clickable_places_and_no_control_characters_from_the_repository() {
    let project = Project::new(&[("a.js", "\nconst o = { '\\x1b[2Jname'() { go() } }")]);
    let plain = project.text(&["gaps"]);
    assert!(plain.contains("a.js:2") && plain.contains("\\u{1b}[2Jname") && !plain.contains('\x1b'), "{plain}");
    assert!(project.text(&["gaps", "--color", "always"]).contains("my%20project/a.js\x1b\\"));
}

#[test]
fn the_version_and_completions_print() {
    let project = Project::new(&[]);
    for flag in ["--version", "-V", "-v"] {
        assert_eq!(project.text(&[flag]), concat!("gapscan ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    assert!(project.text(&["completions", "bash"]).contains("--compat"));
}
