//! What Python's runners collect, and how Django and entry points join tests to code.

use serde_json::json;

use crate::project::{Project, column};

const MANAGE: &str = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.settings')\n";
const CASE: &str = "def test_it(): pass\n";

/// The runner and the tests of a project, as a change to everything shows them.
fn collected(files: &[(&str, &str)]) -> (String, Vec<String>) {
    let project = Project::new(files);
    let answer = project.json(&["affected", "data.bin"]);
    let runner = column(&answer["packages"], "runner")[0].as_str().unwrap().to_owned();
    (runner, project.affected(&["data.bin"]))
}

#[test]
fn manage_py_is_the_runner_unless_pytest_is_set_up() {
    let django = [("web/manage.py", MANAGE), ("web/shop/tests.py", CASE), ("web/shop/test_cart.py", CASE)];
    let (runner, tests) = collected(&django);
    assert_eq!(json!([runner, tests]), json!(["django", ["web/shop/test_cart.py", "web/shop/tests.py"]]));
    for set_up in [
        ("web/pytest.ini", ""),
        ("setup.cfg", "[tool:pytest]\nxfail_strict = true"),
        ("web/shop/conftest.py", ""),
        ("requirements/dev.txt", "pytest-django==4.9"),
        ("web/manage.py", "from flask_script import Manager"),
    ] {
        assert_eq!(collected(&[&django[..], &[set_up]].concat()).0, "pytest", "{set_up:?}");
    }
}

#[test]
fn pytest_collects_what_its_settings_say() {
    let all = ["build/test_a.py", "checks/deep/b.py", "smoke.py", "test_c.py", "unit/test_d.py"];
    for (settings, expected) in [
        ("", &["test_c.py", "unit/test_d.py"][..]),
        ("norecursedirs = unit", &["build/test_a.py", "test_c.py"]),
        ("python_files = checks/*.py", &["checks/deep/b.py"]),
        ("testpaths = smoke.py unit build", &["build/test_a.py", "smoke.py", "unit/test_d.py"]),
        ("testpaths = gone", &["test_c.py", "unit/test_d.py"]),
        ("addopts = --ignore-glob=*_d.py", &["test_c.py"]),
    ] {
        let config = format!("[pytest]\n{settings}");
        let mut files = all.map(|path| (path, CASE)).to_vec();
        files.push(("pytest.ini", &config));
        assert_eq!(collected(&files).1, expected, "{settings}");
    }
}
