//! `gapscan run`, with the real runners.

use serde_json::json;

use crate::mcp::Client;
use crate::project::{Project, column};
use crate::runners::{calculator, is_alive, wait_until};

fn measures(runner: &str) {
    let project = calculator(runner);
    project.commit();
    assert_eq!(project.evidence(), "add:reached sub:reached mul:reached");
    let ran = project.json(&["run"]);
    assert_eq!((&ran["tests"]["passed"], &ran["packages"][0]["runner"]), (&json!(2), &json!(runner)));
    assert_eq!(project.evidence(), "add:ran sub:ran mul:never_ran");
    assert_eq!(project.functions(|it| it["proven"] == true).len(), 3);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "!! .gapscan/\n");

    let source = project.json(&["functions"])["functions"][0]["file"].as_str().unwrap().to_owned();
    project.edit(&source, "a + b", "a * b");
    let selected = project.affected(&["--by", "function"]);
    assert!(matches!(&selected[..], [only] if only.contains("add")), "{selected:?}");
    project.fails(&["affected", "--by", "function", "--run"], 3, &["0 passed, 1 failed"]);
}

#[test]
fn pytest_is_measured() {
    measures("pytest");
}

#[test]
fn unittest_is_measured() {
    measures("unittest");
}

#[test]
fn vitest_is_measured() {
    measures("vitest");
}

#[test]
fn jest_is_measured() {
    measures("jest");
}

#[test]
fn node_is_measured() {
    measures("node");
}

#[test]
fn some_tests_say_nothing_of_what_others_reach_until_their_stores_are_merged() {
    let project = calculator("pytest");
    project.write("times.json", r#"{"test_add.py": 9, "test_sub.py": 1}"#);
    for (shard, evidence) in [("1", "add:ran sub:reached mul:reached"), ("2", "add:reached sub:ran mul:reached")] {
        project.text(&["run", "--shard", &format!("{shard}/2"), "--durations", "times.json"]);
        assert_eq!(project.evidence(), evidence);
        project.shell(&format!("mv .gapscan/evidence.db ../{shard}.db"));
    }
    project.text(&["ingest", "../1.db", "../2.db"]);
    assert_eq!(project.evidence(), "add:ran sub:ran mul:never_ran");
    assert_eq!(project.affected(&["calc.py", "--shard", "1/2", "--durations", ".gapscan/evidence.db"]).len(), 1);
}

#[test]
fn evidence_lapses_with_its_function_its_tests_or_a_new_caller() {
    let project = calculator("pytest");
    project.text(&["run"]);
    project.edit("calc.py", "def add", "\n\ndef add");
    assert_eq!(project.evidence(), "add:ran sub:ran mul:never_ran");
    project.edit("calc.py", "a - b", "a + mul(b, -1)");
    assert_eq!(project.evidence(), "add:ran sub:reached mul:reached");
    assert_eq!(project.affected(&["calc.py:12"]), ["test_sub.py"], "only the test of the edited caller is in doubt");
    project.edit("test_add.py", "5", "4 + 1");
    assert_eq!(project.evidence(), "add:reached sub:reached mul:reached");
}

#[test]
fn what_ran_once_for_all_tests_is_selected_by_inference() {
    let source = "import functools\ndef load():\n    return 1\n@functools.cache\ndef kept():\n    return load()\ndef limit():\n    return 2\nN = limit()\n";
    let test = "def test_it():\n    import lib\n    assert lib.kept() < lib.N\n";
    let project = Project::new(&[("lib.py", source), ("test_a.py", test), ("test_b.py", test)]).with_python();
    project.text(&["run"]);
    for spot in ["lib.py:3", "lib.py:8"] {
        assert_eq!(project.affected(&[spot]), ["test_a.py", "test_b.py"]);
    }
}

#[test]
fn an_own_command_odd_names_and_a_failing_package_all_work() {
    let project = calculator("pytest");
    project.text(&["run", "--", ".venv/bin/python", "-m", "pytest", "test_add.py"]);
    assert_eq!(project.evidence(), "add:ran sub:reached mul:reached");
    project.write("-odd $(dir)/test_[x].py", "import calc\ndef test_it(): assert calc.mul(2, 2) == 4");
    // If conftest.py named the file in a string, every test would depend on it.
    project.write("conftest.py", "collect_ignore = ['TEST_OFF.PY'.lower()]");
    project.write("test_off.py", "raise SystemExit");
    project.write("-a/package.json", r#"{"scripts": {"test": "node --test"}}"#);
    project.write("-a/red.test.js", "throw new Error()");
    project.fails(
        &["affected", "--run", "--", "-odd $(dir)", "-a", "test_off.py"],
        3,
        &["failed  -a (node)", "passed  . (pytest)"],
    );
    assert_eq!(project.evidence(), "add:ran sub:reached mul:ran");
    project.fails(&["affected", "--run", "README.md"], 0, &["none was run"]);
}

#[test]
fn a_command_that_only_collects_shows_no_gap() {
    for flag in ["--collect-only", "--setup-only"] {
        let project = calculator("pytest");
        project.text(&["run", "--", ".venv/bin/python", "-m", "pytest", flag]);
        assert_eq!(project.evidence(), "add:reached sub:reached mul:reached", "{flag}");
    }
}

#[test]
fn a_missing_runner_names_the_command_that_installs_it() {
    let project =
        Project::new(&[("package.json", r#"{"jest": {}}"#), ("a.test.js", ""), ("test_a.py", "def test_a(): pass")]);
    project.shell("python3 -m venv --without-pip .venv");
    project.fails(&["run"], 1, &["npm install --save-dev jest", "-m pip install pytest"]);
}

#[test]
fn a_test_that_passes_and_fails_on_the_same_code_is_flaky() {
    let project =
        Project::new(&[("test_a.py", "import os\ndef test_a(): assert not os.path.exists('../mood')")]).with_python();
    assert_eq!(project.json(&["run"])["flaky"], json!([]));
    project.write("../mood", "");
    project.fails(&["run"], 3, &["1 flaky test"]);
    assert_eq!(project.json(&["scan"])["flaky"], json!(["test_a.py::test_a"]));
}

const SLEEPER: &str = "import os, time\ndef test_z():\n    open('../pid.new', 'w').write(str(os.getpid()))\n    os.rename('../pid.new', '../pid')\n    time.sleep(600)\n";

#[tokio::test]
async fn over_mcp_a_run_keeps_to_its_budget_and_stops_when_cancelled() {
    let project = calculator("pytest");
    let client = Client::start(&project, &[]).await;
    assert_eq!(column(&client.json("run_tests", json!({"root": "."})).await["packages"], "passed"), [true]);
    project.write("test_z.py", SLEEPER);
    assert_eq!(
        client.json("run_tests", json!({"root": ".", "paths": ["test_z.py"], "time_budget": 0.2})).await["remaining"],
        1
    );

    let pid = project.root.join("../pid");
    _ = std::fs::remove_file(&pid);
    let call = client.begin("run_tests", json!({"root": "."})).await;
    let waited = pid.clone();
    tokio::task::spawn_blocking(move || wait_until("the test runs", || waited.exists())).await.unwrap();
    call.cancel(None).await.unwrap();
    tokio::task::spawn_blocking(move || wait_until("the test is gone", || !is_alive(&pid))).await.unwrap();
}

#[test]
fn a_file_without_a_dotted_name_is_passed_as_a_path_in_place_of_a_module() {
    let project = Project::new(&[
        ("gapscan.toml", "test_command = 'echo {modules} > ../given'"),
        ("web/a.test.js", "test('a', () => {})\n"),
        ("shop/test_a.py", "def test_a(): pass\n"),
        ("other/test_b.py", "def test_b(): pass\n"),
    ]);
    project.text(&["run", "web", "shop"]);
    assert_eq!(project.read("../given"), "shop.test_a ./web/a.test.js\n");
}
