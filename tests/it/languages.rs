//! Which languages a project is read in.

use serde_json::{Value, json};

use crate::project::{Project, column};
use crate::resident::server::Server;

const PYTHON_TEST: &str = "from one import one\ndef test_one():\n    assert one()\n";

/// It has no test in Python.
fn mixed() -> Project {
    Project::new(&[
        ("one.py", "def one():\n    return 1\n"),
        ("go.mod", "module example.com/m\n"),
        ("two.go", "package m\n\nfunc Two() int { return 2 }\n"),
        ("Cargo.toml", "[package]\nname = \"m\"\nversion = \"0.1.0\"\n"),
        ("src/lib.rs", "pub fn three() -> u8 {\n    3\n}\n"),
    ])
}

fn names(project: &Project, flags: &[&str]) -> String {
    let listed = project.json(&[&["functions"], flags].concat());
    let names = listed["functions"].as_array().unwrap().iter().map(|function| function["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn all_are_read_until_a_usual_one_has_a_test() {
    let project = mixed();
    assert_eq!(names(&project, &[]), "one three Two");
    assert!(project.json(&["scan"]).get("left_out").is_none());

    project.write("test_one.py", PYTHON_TEST);
    assert_eq!(names(&project, &[]), "one");
    assert!(project.text(&["scan"]).contains("Go and Rust were left out; to read all code, pass --languages all"));
}

#[test]
fn the_flag_replaces_the_key() {
    let project = mixed();
    project.write("test_one.py", PYTHON_TEST);
    project.write("gapscan.toml", "languages = [\"python\", \"go\"]\n");
    assert_eq!(names(&project, &[]), "one Two");
    assert_eq!(names(&project, &["--languages", "rust"]), "three");
    assert_eq!(names(&project, &["--languages", "all"]), "one three Two");
    assert_eq!(names(&project, &["--languages", "all", "--compat"]), "one");
}

#[test]
fn an_unknown_name_is_refused_with_the_known_ones() {
    let project = mixed();
    project.fails(&["scan", "--languages", "go,java"], 2, &["`java` is no language", "rust and all"]);
    project.write("gapscan.toml", "languages = \"golang\"\n");
    project.fails(&["scan"], 1, &["`golang` is no language"]);
}

#[test]
fn the_server_follows_the_choice_as_files_come_and_go() {
    let project = mixed();
    let mut server = Server::start(&project);
    assert_eq!(server.gaps().len(), 3);
    project.write("four.go", "package m\n\nfunc Four() int { return 4 }\n");
    assert_eq!(server.gaps().len(), 4);
    project.edit("four.go", "func Four() int { return 4 }", "");
    assert_eq!(server.gaps().len(), 3);
    project.write("test_one.py", PYTHON_TEST);
    assert_eq!(server.gaps().len(), 0);
    project.write("five.go", "package m\n\nfunc Five() int { return 5 }\n");
    assert_eq!(server.gaps().len(), 0);
    std::fs::remove_file(project.root.join("test_one.py")).unwrap();
    assert_eq!(server.gaps().len(), 4);
}

#[test]
fn a_change_in_a_language_that_was_left_out_is_pointed_out() {
    let project = mixed();
    project.write("test_one.py", PYTHON_TEST);
    project.commit();
    project.edit("one.py", "1", "11");
    assert_eq!(project.json(&["check", "--since", "HEAD"])["notice"], Value::Null);

    project.write("four.go", "package m\n\nfunc Four() int { return 4 }\n");
    let words = ["four.go changed, but neither its functions nor its own tests are known", "--languages all"];
    for command in [&["check", "--since", "HEAD"][..], &["gaps", "--since", "HEAD"], &["affected", "four.go"]] {
        project.fails(command, 0, &words);
    }
    project.fails(&["explain", "Four"], 1, &["no file or function is named `Four`", "Go and Rust were left out"]);
    // Declaring that no test reads such a file would hide it for good.
    assert!(!project.run(&["affected"]).stderr.contains("only_read_by"));
    assert_eq!(project.json(&["doctor", "--scan-only"])["widening"], json!([]));
}

#[test]
fn the_command_that_repeats_a_check_reads_the_same_languages() {
    let project = mixed();
    let repeated = |flags: &[&str]| project.json(&[&["check", "--max-gaps", "9"], flags].concat())["reproduce"].clone();
    assert_eq!(repeated(&["--languages", "all"]), "gapscan check --max-gaps 9 --languages all");
    assert_eq!(repeated(&["--languages", "go"]), "gapscan check --max-gaps 9 --languages go");
    project.write("gapscan.toml", "languages = \"go\"\n");
    assert_eq!(repeated(&[]), "gapscan check --max-gaps 9");
}

#[test]
fn doctors_speak_of_the_languages_that_a_project_has() {
    let project = Project::new(&[("go.mod", "module m\n"), ("a.go", "package m\n"), ("a_test.go", "package m\n")]);
    assert!(project.text(&["doctor"]).contains("sources   1 Go\n"));
    assert_eq!(project.tool("orangepro_doctor", json!({"root": "."}))["issues"], json!([]));
}

#[test]
fn the_server_follows_an_edited_re_export() {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = \"m\"\n"),
        ("src/lib.rs", "mod old;\nmod new;\npub use old as current;\npub use current::*;\n"),
        ("src/old.rs", "pub fn fee() -> u8 { by_weight() }\nfn by_weight() -> u8 { 1 }\n"),
        ("src/new.rs", "pub fn fee() -> u8 { by_size() }\nfn by_size() -> u8 { 1 }\n"),
        ("tests/fee.rs", "#[test]\nfn charges() { m::fee(); }\n"),
    ]);
    let mut server = Server::start(&project);
    assert_eq!(server.gaps(), ["by_size", "fee"]);
    project.edit("src/lib.rs", "use old as", "use new as");
    assert_eq!(server.gaps(), ["by_weight", "fee"]);
    project.edit("src/new.rs", "{ by_size() }", "{ 2 }");
    assert_eq!(server.gaps(), ["by_size", "by_weight", "fee"]);
}

/// The tests in Python and JavaScript import nothing that the project has as a source.
fn with_tests_of_bindings(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write("gapscan.toml", "languages = \"all\"\n");
    project.write("py/pyproject.toml", "[project]\nname = \"fast\"\n");
    project.write("py/test_fast.py", "import fast\ndef test_it():\n    assert fast.one()\n");
    project.write("js/package.json", r#"{"name": "fast", "scripts": {"test": "node --test"}}"#);
    project.write("js/fast.test.js", "test('it', () => {})\n");
    project.commit();
    project
}

#[test]
fn a_crate_that_another_language_loads_selects_the_tests_of_that_language() {
    let manifest = "[package]\nname = \"fast\"\n[dependencies]\npyo3 = \"1\"\nengine = { path = \"../engine\" }\n";
    let project = with_tests_of_bindings(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"py\", \"engine\", \"apart\"]\n"),
        ("py/Cargo.toml", manifest),
        ("py/src/lib.rs", "#[pyfunction]\nfn one() -> u8 { engine::one() }\n"),
        ("engine/Cargo.toml", "[package]\nname = \"engine\"\n"),
        ("engine/src/lib.rs", "// One.\npub fn one() -> u8 { 1 }\n"),
        ("apart/Cargo.toml", "[package]\nname = \"apart\"\n"),
        ("apart/src/lib.rs", "pub fn two() -> u8 { 2 }\n"),
    ]);
    for path in ["py/src/lib.rs", "engine/src/lib.rs", "engine/Cargo.toml", "Cargo.lock"] {
        assert_eq!(project.affected(&[path]), ["py/test_fast.py"], "{path}");
    }
    assert_eq!(project.affected(&["apart/src/lib.rs"]), [""; 0]);
    project.edit("engine/src/lib.rs", "One.", "Just one.");
    assert_eq!(project.affected(&["--by", "function"]), [""; 0]);
    project.edit("engine/src/lib.rs", "{ 1 }", "{ 2 }");
    project.fails(&["affected", "--by", "function"], 0, &["py/test_fast.py", "py/src/lib.rs is built for other"]);

    project.edit("apart/Cargo.toml", "[package]", "[lib]\ncrate-type = [\"cdylib\"]\n[package]");
    assert_eq!(project.affected(&["apart/src/lib.rs"]), ["js/fast.test.js", "py/test_fast.py"]);
}

#[test]
fn a_go_program_that_another_language_loads_selects_the_tests_of_that_language() {
    let project = with_tests_of_bindings(&[
        ("go.mod", "module example.com/m\n"),
        ("wasm/main.go", "package main\nimport \"syscall/js\"\nimport \"example.com/m/engine\"\n"),
        ("shared/main.go", "package main\nimport \"C\"\n"),
        ("engine/engine.go", "package engine\n"),
        ("sqlite/sqlite.go", "package sqlite\nimport \"C\"\n"),
    ]);
    assert_eq!(project.affected(&["engine/engine.go"]), ["js/fast.test.js"]);
    assert_eq!(project.affected(&["shared/main.go"]), ["js/fast.test.js", "py/test_fast.py"]);
    assert_eq!(project.affected(&["sqlite/sqlite.go"]), [""; 0]);
}

#[test]
fn a_folder_called_dist_is_read_if_it_holds_a_package_or_a_crate() {
    let project = Project::new(&[
        ("go.mod", "module example.com/m\n"),
        ("src/a.go", "package src\n"),
        ("dist/normal.go", "package dist\nfunc Normal() int { return 1 }\n"),
        ("stat/dist/beta/beta.go", "package beta\nfunc Beta() int { return 1 }\n"),
        ("ui/dist/embed.go", "package dist\n"),
        ("ui/dist/app.js", "function built() { return 1 }\n"),
        ("tools/dist/Cargo.toml", "[package]\nname = \"dist\"\n"),
        ("tools/dist/src/lib.rs", "pub fn pack() -> u8 { 1 }\n"),
    ]);
    assert_eq!(names(&project, &[]), "Normal Beta pack");
}

#[test]
fn a_function_is_explained_under_the_names_that_code_and_stack_traces_give_it() {
    let project = Project::new(&[
        ("go.mod", "module example.com/shop/v2\n"),
        ("new.go", "package shop\nfunc New() int { return 1 }\n"),
        ("cart/total.go", "package cart\nfunc New() int { return 1 }\nfunc (c *Cart) Total() int { return 1 }\n"),
        ("app/total_test.go", "package app\nimport \"example.com/shop/v2/cart\"\nfunc TestIt(t *testing.T) {}\n"),
        ("Cargo.toml", "[package]\nname = \"my-shop\"\n"),
        ("src/lib.rs", "pub mod span;\n#[test]\nfn builds() {}\n"),
        ("src/span.rs", "impl Span {\n    fn width(&self) -> u8 { 1 }\n}\npub fn parse() -> u8 { 1 }\n"),
    ]);
    let fitting_tests = |name| {
        let explained = project.json(&["explain", name]);
        json!(column(&explained["functions"], "suggested_test_file"))
    };
    for name in ["Total", "(*Cart).Total", "cart.(*Cart).Total", "cart.New"] {
        assert_eq!(fitting_tests(name), json!(["cart/total_test.go"]), "{name}");
    }
    for name in ["width", "Span::width", "my_shop::span::Span::width", "my_shop::parse"] {
        assert_eq!(fitting_tests(name), json!(["src/span.rs"]), "{name}");
    }
    project.fails(&["explain", "Other::width"], 1, &["no file or function is named"]);
}
