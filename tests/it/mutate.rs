//! `gapscan mutate`, with the real runners.

use serde_json::json;

use crate::mcp::{Client, text};
use crate::project::{Project, column};
use crate::runners::{calculator, is_alive, wait_until};

impl Project {
    /// The statuses of the mutants that swap an arithmetic operator.
    fn arithmetic(&self, arguments: &[&str]) -> Vec<String> {
        let result = self.json(&[&["mutate"], arguments].concat());
        let is_wanted =
            |it: &&serde_json::Value| ["Add->Sub", "Sub->Add", "Mult->Div"].contains(&it["operator"].as_str().unwrap());
        result["mutants"]
            .as_array()
            .unwrap()
            .iter()
            .filter(is_wanted)
            .map(|it| it["status"].as_str().unwrap().into())
            .collect()
    }
}

fn judges(runner: &str) {
    let project = calculator(runner);
    project.commit();
    assert_eq!(project.arithmetic(&["."]), ["killed", "survived", "uncovered"]);
    assert_eq!(project.evidence(), "add:checked sub:unchecked mul:reached");
    assert_eq!(project.arithmetic(&[".", "--plain"]), ["killed", "survived", "uncovered"]);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "!! .gapscan/\n");
}

#[test]
fn pytest_judges_mutants() {
    judges("pytest");
}

#[test]
fn unittest_judges_mutants() {
    judges("unittest");
}

#[test]
fn vitest_judges_mutants() {
    judges("vitest");
}

#[test]
fn jest_judges_mutants() {
    judges("jest");
}

#[test]
fn node_judges_mutants() {
    judges("node");
}

#[test]
fn imports_caches_children_shared_state_and_loops_get_the_right_verdict() {
    let cached = "import functools\ndef f(a, b):\n    return a - b\nkept = functools.cache(lambda: 0)\n@functools.cache\ndef g():\n    return f(3, 1)\n";
    let child = "import subprocess, sys\ndef test_a(): assert subprocess.check_output([sys.executable, 'lib.py']).strip() == b'2'";
    let stateful =
        "import lib\nseen = []\ndef test_a(): seen.append(1)\ndef test_b(): assert seen and lib.f(3, 0) == 3";
    for (source, test, status) in [
        ("def f(a, b):\n    return a - b\nN = f(3, 1)\n", "import lib\ndef test_a(): assert lib.N == 2", "killed"),
        (cached, "import lib\ndef test_a(): lib.g()\ndef test_b(): assert lib.g() == 2", "killed"),
        ("def f(a, b):\n    return a - b\nprint(f(3, 1))\n", child, "killed"),
        ("def f(a, b):\n    return a - b\n", stateful, "survived"),
        ("def f(n, one):\n    while n: n = n - one\n", "import lib\ndef test_a(): lib.f(3, 1)", "timeout"),
    ] {
        let project = Project::new(&[("lib.py", source), ("test_lib.py", test)]).with_python();
        assert_eq!(project.arithmetic(&["lib.py"]), [status], "{source}");
    }
}

#[test]
fn a_flaky_test_kills_nothing() {
    let flaky = "import lib, os\ndef test_a():\n    lib.f(1, 0)\n    open('../runs', 'a').write('x')\n    assert os.path.getsize('../runs') % 2\n";
    let project = Project::new(&[("lib.py", "def f(a, b):\n    return a - b\n"), ("test_lib.py", flaky)]).with_python();
    let result = project.json(&["mutate", "lib.py", "--threads", "1"]);
    assert_eq!(column(&result["mutants"], "status"), ["not_run", "not_run"]);
    assert_eq!(result["mutants"][0]["reason"], "only test_lib.py::test_a runs it, and that is flaky");
    assert_eq!(column(&result["diagnostics"], "file"), ["test_lib.py::test_a"]);
}

#[test]
fn failing_tests_are_named_and_the_others_judge() {
    let source = "def f(a, b):\n    return a - b\ndef g(a, b):\n    return a + b\ndef h(a, b):\n    return a * b\n";
    let tests =
        "import lib\ndef test_bad(): assert lib.g(1, 1) == lib.f(1, 1)\ndef test_good(): assert lib.f(3, 1) == 2\n";
    let broken = "import lib\nlib.h(1, 1)\nraise ValueError\ndef test_never(): pass\n";
    for options in ["", "-x"] {
        let config = format!("[pytest]\naddopts = {options}\n");
        let files = [("lib.py", source), ("test_lib.py", tests), ("test_broken.py", broken), ("pytest.ini", &config)];
        let project = Project::new(&files).with_python();
        assert_eq!(project.arithmetic(&["lib.py", "--plain"]), ["killed", "not_run", "not_run"], "{options}");
        project.shell("rm -r .gapscan");
        let result = project.json(&["mutate", "lib.py"]);
        assert_eq!(column(&result["diagnostics"], "file"), ["test_broken.py", "test_lib.py::test_bad"]);
        assert_eq!(result["counts"]["killed"], 2);
        let reason = "only test_lib.py::test_bad runs it, and that fails without any mutant";
        assert_eq!(result["mutants"][2]["reason"], reason);
    }
}

#[test]
fn a_test_that_never_runs_the_line_may_kill_through_what_another_left_behind() {
    let source =
        "kept = []\ndef fill(a, b):\n    kept.append(a - b)\n    return a + b\ndef first():\n    return kept[0]\n";
    let tests = "import lib\ndef test_fill(): lib.fill(3, 1)\ndef test_first(): assert lib.first() == 2\n";
    let project = Project::new(&[("lib.py", source), ("test_lib.py", tests)]).with_python();
    assert_eq!(project.arithmetic(&["lib.py", "--threads", "1"]), ["killed", "survived"]);
}

#[test]
fn a_command_whose_tests_fight_over_a_file_kills_nothing_by_that() {
    let source: String = (0..4).map(|n| format!("def f{n}(a, b):\n    return a - b\n")).collect();
    let check = "import lib, os, time\nos.mkdir('../busy')\ntime.sleep(0.2)\nos.rmdir('../busy')\n\
                 for f in lib.f0, lib.f1, lib.f2, lib.f3: f(1, 0)\n";
    let project = Project::new(&[("lib.py", &source), ("test_lib.py", check)]).with_python();
    let arguments = ["lib.py", "--threads", "2", "--cmd", ".venv/bin/python test_lib.py"];
    assert_eq!(project.arithmetic(&arguments), ["survived"; 4]);
}

#[test]
fn with_a_store_a_diff_runs_only_the_tests_that_it_needs() {
    let source = "def f(a, b):\n    return a - b\ndef g(a, b):\n    return a + b\ndef other():\n    pass\n";
    let project = Project::new(&[("lib.py", source)]).with_python();
    let test = |name: &str, body: &str| {
        let text = format!("import lib\ndef test_it():\n    open('../ran', 'a').write('{name} ')\n    {body}\n");
        project.write(&format!("test_{name}.py"), text);
    };
    test("lib", "assert lib.f(3, 1) == 2; lib.g(3, 1)");
    test("other", "lib.other()");
    for number in 0..12 {
        test(&format!("user{number}"), "lib.f(3, 1); lib.g(3, 1)");
    }
    test("zlast", "assert lib.g(3, 1) == 4");
    project.commit();
    project.text(&["run"]);

    project.shell("rm ../ran");
    project.edit("lib.py", "a - b", "(a - b)");
    assert_eq!(project.arithmetic(&[]), ["killed"]);
    assert!(project.read("../ran").split(' ').collect::<std::collections::BTreeSet<_>>().len() <= 4);

    project.commit();
    project.edit("lib.py", "a + b", "(a + b)");
    assert_eq!(project.arithmetic(&[]), ["killed"]);
    assert!(!project.read("../ran").contains("other"));
}

#[test]
fn verdicts_are_kept_merged_and_lapse_with_a_better_test() {
    let project = calculator("pytest");
    let command = "echo >> ../runs; .venv/bin/python -m pytest {files}";
    let first = project.json(&["mutate", ".", "--cmd", command, "--max-mutants", "2"]);
    assert_eq!(
        column(&first["mutants"], "status"),
        ["killed", "not_run", "killed", "not_run", "uncovered", "uncovered"]
    );
    project.text(&["mutate", ".", "--cmd", command]);
    let runs = project.read("../runs");
    assert!(
        project
            .text(&["mutate", ".", "--cmd", command])
            .contains("calc.py:6  [Sub->Add]  a - b → a + b\n      not noticed by test_sub.py")
    );
    assert_eq!(project.read("../runs"), runs);
    project.fails(&["check", "--max-survivors", "0"], 3, &["a - b → a + b"]);
    assert!(
        project
            .text(&["mutate", ".", "--cmd", command, "--format", "github"])
            .contains("::warning file=calc.py,line=6,")
    );

    project.edit("test_sub.py", "sub(2, 0) == 2", "sub(2, 1) == 1");
    assert_eq!(project.evidence(), "add:checked sub:reached mul:reached");
    for shard in ["1", "2"] {
        project.shell("rm -rf .gapscan");
        project.text(&["mutate", ".", "--shard", &format!("{shard}/2")]);
        project.shell(&format!("touch ../{shard}.db; mv .gapscan/evidence.db ../{shard}.db"));
    }
    project.text(&["ingest", "../1.db", "../2.db"]);
    assert_eq!(project.evidence(), "add:checked sub:checked mul:reached");
}

#[test]
fn what_cannot_be_mutated_says_why() {
    let project = calculator("pytest");
    project.write("broken.py", "def f(:");
    project.write("latin.py", b"x = '\xe9'\n");
    project.commit();
    project.fails(&["mutate"], 0, &["Nothing differs", "Name files"]);
    project.fails(&["mutate", "broken.py"], 1, &["broken.py does not parse"]);
    project.fails(&["mutate", "latin.py"], 1, &["latin.py is not UTF-8"]);
    project.fails(&["mutate", "test_add.py"], 1, &["tests are not mutated"]);
    project.fails(&["mutate", "calc.py", "--cmd", "true"], 0, &["calc.py is loaded by no test"]);
    project.edit("calc.py", "a + b", "a + b + 1");
    assert!(column(&project.json(&["mutate", "--list"])["mutants"], "line").iter().all(|line| **line == 2));
    project.fails(&["mutate"], 0, &["test_add", "fails without any mutant"]);
    project.write("calc.py", "raise ValueError(1 + 1)\n");
    project.fails(&["mutate"], 1, &["fail without any mutant", "ValueError"]);
}

#[test]
fn a_kill_in_mid_run_leaves_the_project_unchanged_and_no_process() {
    let test = "import lib, os, subprocess\ndef test_a():\n    if lib.f(3, 1) != 2:\n        sleeper = subprocess.Popen(['sleep', '600'])\n        open('../new', 'w').write(str(sleeper.pid))\n        os.rename('../new', '../pid')\n        sleeper.wait()\n";
    let project = Project::new(&[("lib.py", "def f(a, b):\n    return a - b\n"), ("test_lib.py", test)]).with_python();
    project.commit();
    let mut gapscan = project.command(&["mutate", "lib.py", "--threads", "1"]).spawn().unwrap();
    let pid = project.root.join("../pid");
    wait_until("a mutant runs", || pid.exists() && is_alive(&pid));
    gapscan.kill().unwrap();
    gapscan.wait().unwrap();
    wait_until("its child is gone", || !is_alive(&pid));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[tokio::test]
async fn the_tools_of_mutant_mcp_give_text_and_json() {
    let project = calculator("pytest");
    let client = Client::start(&project, &[]).await;
    let listed = client.call("list_mutations", json!({"files": ["calc.py"]})).await;
    assert!(text(&listed, 0).starts_with("6 mutations\n"));
    let found = client.call("find_gaps", json!({"files": ["calc.py"], "cwd": project.root, "time_budget": 600})).await;
    assert!(
        text(&found, 0)
            .starts_with("6 mutations · 4 run on covered lines · killed 3 · survived 1 · caught 75%\n  calc.py:6")
    );
    assert_eq!(found.structured_content.unwrap()["mutants"][0]["status"], "survived");
}

#[test]
fn a_jest_test_does_not_see_the_arguments_that_choose_its_file() {
    let project = calculator("jest");
    let test = "test('argv', () => expect(process.argv.slice(2)).toEqual([]));\n";
    project.write("add.test.js", project.read("add.test.js") + test);
    let result = project.json(&["mutate", "."]);
    assert_eq!(result["diagnostics"], json!([]));
    assert_eq!(result["counts"]["killed"], 3);
}
