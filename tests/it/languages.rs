//! Which languages a project is read in.

use crate::project::Project;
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
    std::fs::remove_file(project.root.join("test_one.py")).unwrap();
    assert_eq!(server.gaps().len(), 3);
}
