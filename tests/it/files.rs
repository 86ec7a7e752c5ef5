//! Which files are read, and what git says of them.

use serde_json::json;

use crate::project::Project;

const JEST: (&str, &str) = ("package.json", r#"{"devDependencies": {"jest": "30"}}"#);

#[test]
fn a_dist_is_read_unless_it_is_built() {
    let project = Project::new(&[
        ("pkg/dist/__init__.py", "def upload(): 1"),
        ("stats/dist/normal.js", "function density() {}"),
        ("action/src/main.js", "function main() {}"),
        ("action/dist/main.js", "function bundled() {}"),
    ]);
    assert_eq!(project.functions(|_| true), ["main", "upload"]);
    project.commit();
    project.write("site/dist/page.js", "function rendered() {}");
    assert_eq!(project.functions(|_| true), ["main", "upload", "density"]);
    assert_eq!(project.tool("orangepro_stats", json!({"root": ".", "compat": true}))["functions"], 1);
}

#[test]
fn data_is_not_taken_for_settings_or_prose_by_a_word_in_its_path() {
    let data = ["rules/constraints/a.txt", "rules/requirements/a.txt", "data/history.txt", "fixtures/page.md"];
    let project = Project::new(&[JEST, ("a.test.js", "test('a', () => {})"), ("test_a.py", "def test_a(): 1")]);
    for path in data {
        project.write(path, "1");
        assert_eq!(project.affected(&[path]), ["a.test.js", "test_a.py"], "{path}");
    }
    project.write("requirements-dev.txt", "pytest");
    assert_eq!(project.affected(&["requirements-dev.txt"]), ["test_a.py"]);
}

#[test]
fn dot_folders_hold_tests_and_set_up_but_no_gaps() {
    let project = Project::new(&[
        JEST,
        ("jest.config.js", "module.exports = { setupFiles: ['<rootDir>/.jest/setup.js'] }"),
        (".jest/setup.js", "function prepare() {}\nrequire('../polyfill')"),
        ("polyfill.js", "exports.fill = function fill() {}"),
        ("app/.server/a.test.js", "test('a', () => {})"),
        (".next/b.test.js", "test('b', () => {})"),
        (".trees/copy/.git", "gitdir: elsewhere"),
        (".trees/copy/c.test.js", "test('c', () => {})"),
    ]);
    assert_eq!(project.functions(|_| true), ["fill"]);
    assert_eq!(project.affected(&["polyfill.js"]), ["app/.server/a.test.js"]);
}

#[test]
fn pytest_and_node_do_not_collect_from_dot_folders() {
    let node_test = "require('node:test')('a', () => {})";
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("pytest.ini", "[pytest]"),
        ("a.test.js", node_test),
        (".old/a.test.js", node_test),
        ("test_a.py", "def test_a(): 1"),
        (".old/test_a.py", "def test_a(): 1"),
    ]);
    assert_eq!(project.affected(&["package.json", "pytest.ini"]), ["a.test.js", "test_a.py"]);
}

#[test]
fn a_tracked_file_is_read_though_it_is_ignored() {
    let project = Project::new(&[
        ("a.py", "def a(): 1"),
        ("b.gen.py", "def b(): 1"),
        ("lib/deep/c.py", "def c(): 1"),
        ("z/d.py", "def d(): 1"),
    ]);
    project.commit();
    project.write(".gitignore", "lib/\n*.gen.py\n");
    project.write("lib/deep/untracked.py", "def untracked(): 1");
    assert_eq!(project.functions(|_| true), ["a", "b", "c", "d"]);
    project.write("lib/deep/c.py", "def c(): 1\ndef spare(): 2");
    project.fails(&["check", "--since", "HEAD"], 3, &["spare"]);
}

#[cfg(unix)]
#[test]
fn an_import_through_a_link_leads_to_its_target() {
    let project = Project::new(&[
        JEST,
        ("shared/x.js", "exports.x = function x() {}"),
        ("app/file.test.js", "require('./x'); test('a', () => {})"),
        ("app/folder.test.js", "require('./common/x'); test('a', () => {})"),
        ("app/other.test.js", "test('a', () => {})"),
    ]);
    for (target, link) in [("../shared/x.js", "app/x.js"), ("../shared", "app/common"), ("..", "app/loop")] {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }
    assert_eq!(project.functions(|_| true), ["x"]);
    assert_eq!(project.affected(&["shared/x.js"]), ["app/file.test.js", "app/folder.test.js"]);
    assert_eq!(project.json(&["affected", "shared/x.js"])["reasons"], json!([]));
}

#[test]
fn the_variables_of_a_hook_do_not_move_the_root() {
    let project = Project::new(&[("web/a.js", "1"), ("web/b.js", "1")]);
    project.commit();
    project.write("web/a.js", "2");
    let mut command = project.command(&["--root", "web", "affected", "--format", "json"]);
    command.env("GIT_DIR", project.root.join(".git")).env("GIT_INDEX_FILE", ".git/index");
    let answer: serde_json::Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert_eq!(answer["changed"], json!(["a.js"]));
}

#[test]
fn changes_that_git_is_told_to_overlook_are_changes() {
    let project = Project::new(&["assumed", "gone", "same", "skipped", "sparse"].map(|path| (path, "1")));
    project.commit();
    project.git(&["update-index", "--assume-unchanged", "assumed", "gone", "same"]);
    project.git(&["update-index", "--skip-worktree", "skipped", "sparse"]);
    project.write("assumed", "2");
    project.write("skipped", "2");
    for path in ["gone", "sparse"] {
        std::fs::remove_file(project.root.join(path)).unwrap();
    }
    assert_eq!(project.json(&["affected"])["changed"], json!(["assumed", "gone", "skipped"]));
}

#[test]
fn a_submodule_stands_for_its_changed_files() {
    let project = Project::new(&[("lib/a.py", "def old(): 1\n"), ("lib/b.py", "B = 1\n"), ("lib/c.py", "C = 1\n")]);
    let commit_inside = || {
        project.git(&["-C", "lib", "add", "-A"]);
        project.git(&["-C", "lib", "commit", "-qm", "change"]);
    };
    project.git(&["-C", "lib", "init", "-q"]);
    commit_inside();
    project.write(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ./lib\nignore = all\n");
    project.commit();
    assert_eq!(project.json(&["affected"])["changed"], json!([]));

    project.write("lib/a.py", "def old(): 1\ndef new(): 2\n");
    commit_inside();
    project.write("lib/b.py", "B = 2\n");
    assert_eq!(project.json(&["affected"])["changed"], json!(["lib/a.py", "lib/b.py"]));
    let checked = project.tool("check_change", json!({"root": "."}));
    assert_eq!(crate::project::column(&checked["failures"], "name"), ["new"]);
}

#[test]
fn ignored_files_beside_a_submodule_are_known_to_be_tracked() {
    let project = Project::new(&[("lib/a.txt", ""), ("lib/b.txt", ""), ("lib/c.txt", ""), ("lib.py", "def f(): 1")]);
    project.git(&["-C", "lib", "init", "-q"]);
    project.git(&["-C", "lib", "add", "-A"]);
    project.git(&["-C", "lib", "commit", "-qm", "change"]);
    project.write(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ./lib\n");
    project.commit();
    project.git(&["submodule", "init"]);
    project.write(".gitignore", "lib.py");
    assert_eq!(project.functions(|_| true), ["f"]);
}
