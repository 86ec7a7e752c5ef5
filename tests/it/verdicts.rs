//! A pass is always a pass, and evidence does not outlive its reason.

use serde_json::{Value, json};

use crate::project::{Project, column};
use crate::runners::calculator;

const ADD: (&str, &str) = ("calc.py", "def add(a, b):\n    return a + b\n");

impl Project {
    fn run_tests(&self, time_budget: f64) -> Value {
        self.tool("run_tests", json!({"root": ".", "time_budget": time_budget}))
    }

    /// The statuses of a file's mutants, by line.
    fn statuses(&self, file: &str) -> Vec<String> {
        let mutated = self.json(&["mutate", file]);
        column(&mutated["mutants"], "status").iter().map(|status| status.as_str().unwrap().into()).collect()
    }
}

#[test]
fn a_run_that_was_cut_short_goes_on_only_while_no_file_has_changed() {
    let first = "def test_a():\n    open('../runs', 'a').write('a')\n    assert open('a.dat').read() == 'good'\n";
    let second = "import os, time\ndef test_b():\n    while not os.path.exists('../go'): time.sleep(0.05)\n";
    let project = Project::new(&[("test_a.py", first), ("test_b.py", second), ("a.dat", "good")]).with_python();
    let cut_short = || {
        let results = [2.0, 8.0, 40.0].into_iter().map(|budget| project.run_tests(budget));
        let ran = results.into_iter().find(|ran| ran["remaining"] == 1).unwrap();
        assert_eq!(ran["passed"], false);
        project.write("../runs", "");
        project.write("../go", "");
    };
    cut_short();
    let ran = project.run_tests(600.0);
    assert_eq!((&ran["passed"], &ran["tests"]["passed"], &*project.read("../runs")), (&json!(true), &json!(2), ""));
    assert_eq!((&project.run_tests(600.0)["passed"], &*project.read("../runs")), (&json!(true), "a"));

    project.shell("rm ../go");
    cut_short();
    project.write("a.dat", "worse");
    assert_eq!(project.run_tests(600.0)["failures"], json!(["test_a.py::test_a"]));
}

#[test]
fn a_runner_that_exits_with_0_halfway_has_not_passed() {
    let leaves = [
        ("pytest", "test_abrupt.py", "import os\ndef test_it(): os._exit(0)"),
        ("pytest", "test_abrupt.py", "import pytest\ndef test_it(): pytest.exit('enough', 0)"),
        (
            "unittest",
            "test_abrupt.py",
            "import os, unittest\nclass A(unittest.TestCase):\n def test_it(self): os._exit(0)",
        ),
        ("jest", "abrupt.test.js", "test('it', () => process.exit(0))\n// Jest starts with the longest file."),
        ("node", "abrupt.test.mjs", "import { test } from 'node:test'\ntest('it', () => process.exit(0))"),
    ];
    for (runner, path, text) in leaves {
        let project = calculator(runner);
        project.write(path, text.to_owned() + &"\n".repeat(500));
        if runner == "jest" {
            project.edit("package.json", "\"jest\"", "\"jest --runInBand\"");
        }
        project.fails(&["run"], 1, &["before its tests did"]);
        if runner != "node" {
            assert_eq!(project.evidence(), "add:reached sub:reached mul:reached", "{runner}");
        }
    }
}

#[test]
fn a_runner_that_crashes_before_any_test_measures_nothing() {
    let project = calculator("pytest");
    project.write("conftest.py", "import calc\ncalc.add(1, None)");
    project.fails(&["run"], 1, &["before any test ran"]);
    assert_eq!(project.evidence(), "add:reached sub:reached mul:reached");
}

#[test]
fn a_selected_file_that_reports_nothing_is_an_error_until_a_whole_run_explains_it() {
    let project = calculator("jest");
    project
        .write("jest.config.js", "module.exports = { testPathIgnorePatterns: ['SUB'].map((it) => it.toLowerCase()) }");
    project.fails(&["affected", "--run", "calc.js"], 1, &["ran no test in sub.test.js"]);
    project.fails(&["doctor"], 0, &["jest in . finds no test in sub.test.js"]);
    project.fails(&["run"], 0, &["sub.test.js looks like a test"]);
    project.fails(&["affected", "--run", "calc.js"], 0, &["1 passed"]);
}

#[test]
fn a_test_that_only_the_runner_knows_is_selected_after_a_run() {
    let project = calculator("pytest");
    let hook = "import pytest\ndef pytest_collect_file(file_path, parent):\n    if file_path.stem.endswith('_spec'):\n        return pytest.Module.from_parent(parent, path=file_path)\n";
    project.write("conftest.py", hook);
    project.write("pytest.ini", "[pytest]\npythonpath = .");
    project.write("tests/mul_spec.py", "from calc import mul\ndef test_mul(): assert mul(2, 3) == 6");
    project.fails(&["doctor"], 0, &["collects tests/mul_spec.py"]);
    project.text(&["run"]);
    assert_eq!(project.affected(&["calc.py:10"]), ["tests/mul_spec.py"]);
}

#[test]
fn the_scan_and_the_real_runners_collect_the_same_files() {
    let jest = calculator("jest");
    jest.write("jest.config.js", "module.exports = { testPathIgnorePatterns: ['/node_modules/', '<rootDir>/old/'] }");
    let vitest = calculator("vitest");
    vitest.write("vitest.config.js", "export default { test: { exclude: ['old/**', '**/node_modules/**'] } }");
    let pytest = calculator("pytest");
    pytest.write(
        "pytest.ini",
        "[pytest]\nnorecursedirs = old .*\npython_files = test_*.py check_*.py\naddopts = --doctest-glob=*.md",
    );
    pytest.write("README.md", ">>> from calc import add\n>>> add(1, 2)\n3\n");
    for project in [&jest, &vitest] {
        for path in ["old/a.test.js", "lib/old/b.spec.js", "__tests__/c.js", ".hidden/d.test.js", "test/e.js"] {
            project.write(path, "test('it', () => {})");
        }
    }
    for path in ["old/test_a.py", "lib/check_b.py", ".hidden/test_c.py", "tests/d.py"] {
        pytest.write(path, "def test_it(): pass");
    }
    for (project, files) in [(jest, 5), (vitest, 4), (pytest, 4)] {
        let asked = &project.json(&["doctor"])["collections"][0];
        let differences = (&asked["only_in_scan"], &asked["only_in_runner"], &asked["error"]);
        assert_eq!((differences, &asked["test_files"]), ((&json!([]), &json!([]), &json!(null)), &json!(files)));
    }
}

#[test]
fn an_edit_during_the_run_is_no_pass() {
    let test = "import calc\ndef test_it(): open('calc.py', 'a').write('X = 1')";
    Project::new(&[ADD, ("test_it.py", test)]).with_python().fails(&["run"], 1, &["calc.py changed while"]);
}

#[test]
fn the_flags_of_the_test_script_are_kept() {
    let project = calculator("vitest");
    let script = "cross-env MOOD=good vitest --config test/vitest.config.js --globals --coverage";
    project.write("package.json", json!({"scripts": {"test": "npm run unit", "unit": script}}).to_string());
    project.write("test/vitest.config.js", "export default { test: { include: ['*.test.ts'] } }");
    let test =
        "import { mul } from './calc'\ntest('mul', () => expect([mul(2, 3), process.env.MOOD]).toEqual([6, 'good']))";
    project.write("mul.test.ts", test);
    assert_eq!(project.json(&["affected", "--run", "calc.ts"])["tests"]["passed"], 3);
    assert_eq!(project.statuses("calc.ts").last().unwrap(), "killed");
}

#[test]
fn packages_whose_tests_have_one_name_get_a_process_each() {
    let project = Project::new(&[("pytest.ini", "[pytest]")]).with_python();
    for name in ["a", "b"] {
        project.write(&format!("{name}/pyproject.toml"), format!("[project]\nname = '{name}'"));
        project.write(&format!("{name}/tests/__init__.py"), "");
        project.write(&format!("{name}/tests/test_it.py"), "def test_it(): pass");
    }
    project.write("test_root.py", "def test_it(): pass");
    let ran = project.json(&["run"]);
    assert_eq!(column(&ran["packages"], "dir"), [".", "a", "b"]);
    assert_eq!(ran["tests"]["passed"], 3);
}

#[test]
fn a_monorepo_s_test_script_says_which_tests_are_its_own() {
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"test": "jest"}, "jest": {"projects": ["<rootDir>/packages/*"]}}"#),
        ("packages/a/package.json", r#"{"name": "a", "jest": {}}"#),
        ("packages/a/a.test.js", "test('a', () => {})"),
        ("packages/b/package.json", r#"{"name": "b", "jest": {}}"#),
        ("packages/b/b.test.js", "test('b', () => {})"),
        ("example/package.json", r#"{"name": "example", "scripts": {"test": "node --test"}}"#),
        ("example/c.test.js", "throw new Error('needs a database')"),
    ]);
    let ran = project.with_node().json(&["run"]);
    assert_eq!(
        (column(&ran["packages"], "test_files"), &ran["left_out"]),
        (vec![&json!(2)], &json!(["example/c.test.js"]))
    );
}

fn django_project() -> Project {
    let manage = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\nfrom django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
    let test = |call: &str| {
        format!(
            "from django.test import SimpleTestCase\nfrom app import lib\nclass T(SimpleTestCase):\n    def test_it(self):\n        self.assertEqual({call})\n"
        )
    };
    Project::new(&[
        ("manage.py", manage),
        ("settings.py", "SECRET_KEY = 'x'\nINSTALLED_APPS = ['app']\n"),
        ("app/__init__.py", ""),
        ("app/lib.py", "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a - b\n"),
        ("app/tests/__init__.py", ""),
        ("app/tests/test_add.py", &test("lib.add(2, 3), 5")),
        ("app/tests/test_sub.py", &test("lib.sub(2, 0), 2")),
    ])
    .with_python()
}

#[test]
fn django_s_runner_runs_selects_and_judges() {
    let project = django_project();
    project.commit();
    assert_eq!(column(&project.json(&["doctor"])["collections"], "test_files"), [2]);
    assert_eq!(column(&project.json(&["run"])["packages"], "runner"), ["django"]);
    assert_eq!(project.statuses("app/lib.py"), ["killed", "killed", "killed", "survived"]);
    project.edit("app/lib.py", "a + b", "a * b");
    project.fails(&["affected", "--by", "function", "--run"], 3, &["0 passed, 1 failed", "app/tests/test_add.py::"]);
    project.write("gapscan.toml", "test_command = '.venv/bin/python manage.py test {modules}'");
    project.fails(&["run", "app/tests/test_sub.py"], 0, &["1 passed"]);
    project.edit(
        "app/tests/test_sub.py",
        "class T(SimpleTestCase):",
        "class T(SimpleTestCase):\n    setUpClass = classmethod(lambda _: 1 / 0)",
    );
    project.shell("rm gapscan.toml");
    project.fails(&["run"], 3, &["app/tests/test_sub.py::setUpClass"]);
}

#[test]
fn the_command_that_run_was_given_is_used_again_for_just_the_selected_tests() {
    let (django, pytest, jest) = (django_project(), calculator("pytest"), calculator("jest"));
    django.write("app/tests/__init__.py", "import os\nos.environ['MOOD']");
    pytest.write("conftest.py", "import os\nos.environ['MOOD']");
    jest.write("jest.config.js", "process.env.MOOD.length\nmodule.exports = {}");
    for (project, source, command) in [
        (django, "app/lib.py", ".venv/bin/python manage.py test"),
        (pytest, "calc.py", ".venv/bin/python -m pytest"),
        (jest, "calc.js", "npm test"),
    ] {
        project.commit();
        project.text(&["run", "--", "sh", "-c", &format!("MOOD=good {command}")]);
        project.edit(source, "a + b", "b + a");
        let ran = project.json(&["affected", "--by", "function", "--run"]);
        assert_eq!((&ran["passed"], &ran["tests"]["passed"]), (&json!(true), &json!(1)), "{command}");
        assert!(column(&project.json(&["mutate"])["mutants"], "status").iter().all(|it| *it == "killed"), "{command}");
    }
}

#[test]
fn a_kill_lapses_with_the_helper_or_the_data_that_made_it() {
    let helper = "def expect(got):\n    assert got >= int(open('least.txt').read())\n";
    let test = "from calc import add\nfrom tests.helper import expect\ndef test_add(): expect(add(1, 2))";
    let files = [ADD, ("tests/helper.py", helper), ("tests/test_add.py", test), ("least.txt", "3")];
    for (path, old, new) in [("tests/helper.py", "assert got >=", "got +"), ("least.txt", "3", "-9")] {
        let project = Project::new(&files).with_python();
        assert_eq!(project.statuses("calc.py"), ["killed", "killed"]);
        project.edit(path, old, new);
        assert_eq!(project.evidence(), "add:reached");
        assert_eq!(project.statuses("calc.py"), ["killed", "survived"]);
    }
}

#[test]
fn survivors_outside_bodies_fail_the_gate_until_they_are_caught() {
    let project = Project::new(&[
        ("limit.py", "LIMIT = 10\n\n\ndef retry(times=3):\n    return times\n"),
        ("judge.py", "import limit\n\n\ndef is_fine():\n    return limit.LIMIT > 5 and limit.retry() > 1\n"),
        ("test_limit.py", "from judge import is_fine\ndef test_limit(): assert is_fine()"),
    ])
    .with_python();
    assert_eq!(project.statuses("limit.py"), ["survived", "survived", "killed"]);
    project.fails(&["check", "--max-survivors", "0"], 3, &["limit.py:1", "limit.py:4"]);
    assert_eq!(column(&project.json(&["explain", "retry"])["functions"][0]["survivors"], "after"), ["4"]);
    project.edit("judge.py", "> 5 and limit.retry() > 1", "== 10 and limit.retry() == 3");
    project.fails(&["check", "--max-survivors", "0"], 0, &["2 more survived before their tests changed"]);
    assert_eq!(project.statuses("limit.py"), ["killed", "killed", "killed"]);
}

#[test]
fn the_gate_compares_exact_counts() {
    let source: String = (0..2500).map(|number| format!("def f{number}(): return 1\n")).collect();
    let calls: String = (1..2500).map(|number| format!("    f{number}()\n")).collect();
    let project = Project::new(&[
        ("many.py", &source),
        ("test_many.py", &format!("from many import *\ndef test_it():\n{calls}")),
    ]);
    project.fails(&["check", "--min-tested", "100"], 3, &["2499 of 2500"]);
    project.fails(&["check", "--min-tested", "99.96"], 0, &[]);
}

#[test]
fn a_function_whose_only_call_is_deleted_no_longer_counts_as_run() {
    let source = "def tidy(a):\n    return int(a)\n\n\ndef add(a, b):\n    return tidy(a) + b\n";
    for command in [&["run"][..], &["ingest", "lcov.info"]] {
        let report = ("lcov.info", "SF:calc.py\nDA:2,1\nDA:6,1\nend_of_record\n");
        let test = ("test_calc.py", "from calc import add\ndef test_add(): add(1, 2)");
        let project = Project::new(&[("calc.py", source), test, report]).with_python();
        project.text(command);
        project.edit("calc.py", "tidy(a) + b", "a + b");
        assert_eq!(project.evidence(), "tidy:none add:reached");
    }
}

#[test]
fn code_beside_a_function_counts_as_a_change_and_a_comment_does_not() {
    let project = calculator("node");
    project.edit("calc.mjs", "a + b\n}", "a + b\n}; const ONE = 1");
    project.text(&["run"]);
    project.edit("calc.mjs", "function add", "// Adds.\n\nfunction add");
    assert_eq!(project.evidence(), "add:ran sub:ran mul:never_ran");
    project.edit("calc.mjs", "ONE = 1", "ONE = 2");
    assert_eq!(project.evidence(), "add:ran sub:ran mul:reached");
}

#[test]
fn code_that_runs_out_of_sight_is_not_called_unrun() {
    let far = "const vm = require('node:vm')\nfunction add(a, b) {\n  return a + b\n}\nexports.far = (a, b) => vm.runInNewContext(`(${add})(${a}, ${b})`)\n";
    let cli = "function sub(a, b) {\n  return a - b\n}\nconsole.log(sub(3, 1))\n";
    let test = "const { test } = require('node:test')\nconst { equal } = require('node:assert')\ntest('far', () => equal(require('./far').far(1, 2), 3))\n\
        test('cli', () => equal(require('node:child_process').execFileSync(process.execPath, ['cli.js'], { env: {} }), '2\\n'))";
    let project = Project::new(&[("package.json", "{}"), ("far.js", far), ("cli.js", cli), ("far.test.js", test)]);
    project.text(&["run"]);
    assert_eq!(project.evidence(), "sub:ran add:reached far:ran");
}

#[test]
fn a_mutant_is_caught_in_a_child_with_its_own_environment_and_by_an_early_exit() {
    let child = "import subprocess, sys\ndef test_it(): assert subprocess.check_output([sys.executable, 'lib.py'], env={}) == b'True\\n'";
    let leaves = "import os\ndef step(x):\n    if x: os._exit(0)\n";
    for (source, test) in [("print(True)\n", child), (leaves, "import lib\ndef test_it(): lib.step(0)")] {
        let project = Project::new(&[("lib.py", source), ("test_lib.py", test)]).with_python();
        assert!(project.statuses("lib.py").contains(&"killed".into()), "{source}");
    }
}

#[test]
fn a_failing_test_that_runs_none_of_the_mutated_code_is_left_out() {
    let project = calculator("pytest");
    project.write("test_far.py", "import subprocess\ndef test_it(): assert subprocess.call('false') == 0");
    project.fails(&["mutate", "calc.py"], 0, &["test_far.py::test_it fails without any mutant", "killed 3"]);
}

#[test]
fn tests_find_the_programs_of_the_project_s_environment() {
    let test = "import shutil\ndef test_it(): assert '.venv' in shutil.which('coverage')";
    Project::new(&[("test_it.py", test)]).with_python().text(&["run"]);
}
