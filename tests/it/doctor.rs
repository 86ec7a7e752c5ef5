//! What `doctor` and `graph` tell of a project's imports.

use crate::project::Project;

#[test]
fn each_language_has_its_own_cure_for_an_import_that_does_not_resolve() {
    let project = Project::new(&[
        ("gapscan.toml", "languages = \"all\"\n"),
        ("billing/__init__.py", ""),
        ("app/main.py", "import billing.fees\nimport billing.tax\nfrom .built import x\n"),
        ("go.mod", "module example.com/m\n"),
        ("m.go", "package m\nimport \"example.com/m/proto\"\n"),
        ("Cargo.toml", "[package]\nname = \"m\"\n"),
        ("src/lib.rs", "mod here;\nmod missing;\n"),
        ("src/here.rs", ""),
    ]);
    let advice = [
        "2 like `billing.fees` (app/main.py:1). If `billing` is in this project, name its parent in gapscan.toml: python_roots",
        "like `.built` (app/main.py:3). If a build makes those files",
        "like `example.com/m/proto` (m.go:2). If `go generate` makes that package",
        "(src/lib.rs:2). If a build makes those files, nothing is wrong; else add them, or remove their `mod` lines",
    ];
    project.fails(&["doctor", "--scan-only"], 0, &advice);
}

#[test]
fn the_graph_lists_cycles_and_unresolved_imports_or_the_neighbours_of_one_file() {
    let project = Project::new(&[
        ("a.js", "import './b'\nimport './gone'\n"),
        ("b.js", "import './a'\n"),
        ("c.js", "import './b'\n"),
    ]);
    let whole = "3 files, 3 imports between them\n\n1 import cycle\n  2 files: a.js, b.js\n\n\
        1 unresolved import\n  a.js:2  ./gone\n\n--format json lists everything";
    assert!(project.text(&["graph"]).starts_with(whole), "{}", project.text(&["graph"]));
    let of_one =
        "c.js imports 1 file\n  b.js\nc.js is imported by 0 files\n\n0 import cycles\n\n0 unresolved imports\n";
    assert_eq!(project.text(&["graph", "c.js"]), of_one);
}
