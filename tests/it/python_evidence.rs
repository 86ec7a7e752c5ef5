//! Which lines and cases ran under Python's real runners.
//!
//! Python is watched in one way before 3.12 and in another from then on, so the tests also use the oldest and the
//! newest interpreter that pyenv has, if it is installed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use roaring::RoaringBitmap;
use serde_json::{Value, json};

use crate::project::Project;

/// The oldest minor versions that gapscan supports, and that the installed pytest and Django do.
const OLDEST_FOR_UNITTEST: u32 = 8;
const OLDEST_FOR_PYTEST: u32 = 10;
const FIRST_WITH_MONITORING: u32 = 12;

/// pyenv's interpreters with their minor versions, the oldest first.
static INTERPRETERS: LazyLock<Vec<(u32, PathBuf)>> = LazyLock::new(|| {
    let Ok(root) = Command::new("pyenv").arg("root").output() else { return Vec::new() };
    let versions = Path::new(String::from_utf8_lossy(&root.stdout).trim()).join("versions");
    let mut found = Vec::new();
    for entry in std::fs::read_dir(versions).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let minor = name.strip_prefix("3.").and_then(|rest| rest.split('.').next()?.parse().ok());
        found.extend(minor.map(|minor| (minor, entry.path().join("bin/python"))));
    }
    found.sort();
    found
});

/// The same project once for each interpreter, committed. The others borrow the packages of the usual one.
fn projects(files: &[(&str, &str)], oldest: u32) -> Vec<Project> {
    let usual = Project::new(files).with_python();
    let packages = usual.python(&["-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')"]);
    let packages = dunce::canonicalize(packages).unwrap();
    let older = INTERPRETERS.iter().find(|(minor, _)| (oldest..OLDEST_FOR_PYTEST).contains(minor));
    let newer = INTERPRETERS.last().filter(|(minor, _)| *minor >= FIRST_WITH_MONITORING);
    let mut projects = vec![usual];
    for (minor, python) in older.into_iter().chain(newer) {
        let (project, arguments) = (Project::new(files), ["-m", "venv", "--without-pip", ".venv"]);
        assert!(Command::new(python).args(arguments).current_dir(&project.root).status().unwrap().success());
        project.write(&format!(".venv/lib/python3.{minor}/site-packages/borrowed.pth"), packages.to_str().unwrap());
        projects.push(project);
    }
    for project in &projects {
        project.write(".gitignore", ".venv\n.coverage\n*.json\n");
        project.commit();
    }
    projects
}

impl Project {
    /// What the project's interpreter prints, to either stream.
    #[track_caller]
    fn python(&self, arguments: &[&str]) -> String {
        let mut python = Command::new(self.root.join(".venv/bin/python"));
        python.args(arguments).current_dir(&self.root).env("PYTHONDONTWRITEBYTECODE", "1");
        let output = python.env("PYTEST_ADDOPTS", "-p no:cacheprovider").output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{arguments:?}: {printed}");
        printed
    }

    /// How many lines of a file count, and which of them were missed.
    #[track_caller]
    fn lines_of(&self, file: &str) -> Value {
        let coverage = self.json(&["coverage", file]);
        assert_eq!(coverage["unmeasured"], json!([]));
        json!([coverage["files"][0]["total"], coverage["files"][0]["missed"]])
    }

    /// The same by coverage.py's data.
    #[track_caller]
    fn lines_by_coverage_py(&self, file: &str) -> Value {
        self.python(&["-m", "coverage", "json", "-q", "--include", file]);
        let report: Value = serde_json::from_str(&self.read("coverage.json")).unwrap();
        json!([report["files"][file]["summary"]["num_statements"], report["files"][file]["missing_lines"]])
    }

    /// The ids that are selected once this text of `lib.py` is edited.
    #[track_caller]
    fn selected_by(&self, text: &str) -> Vec<String> {
        self.edit("lib.py", text, &format!("str({text})"));
        let selected = self.affected(&["--by", "case"]);
        self.git(&["checkout", "-q", "lib.py"]);
        selected
    }

    /// By the store: whether all tests may rely on a function, and the names of the cases that ran it.
    fn stored_cases(&self, function: &str) -> (bool, Vec<String>) {
        let store = rusqlite::Connection::open(self.root.join(".gapscan/evidence.db")).unwrap();
        let query = "SELECT shared, cases FROM functions JOIN function_cases ON function_id = id WHERE name = ?";
        let (is_shared, ids): (bool, Vec<u8>) = store.query_row(query, [function], |row| row.try_into()).unwrap();
        let name_of = |id| store.query_row("SELECT name FROM cases WHERE id = ?", [id], |row| row.get(0)).unwrap();
        (is_shared, RoaringBitmap::deserialize_from(&ids[..]).unwrap().iter().map(name_of).collect())
    }

    /// The number of cases that `affected --by case --run` runs after that edit.
    #[track_caller]
    fn cases_run_after(&self, text: &str) -> Value {
        self.edit("lib.py", text, &format!("str({text})"));
        let run = self.json(&["affected", "--by", "case", "--run"]);
        assert_eq!(run["passed"], true, "{run}");
        self.commit();
        run["tests"]["passed"].clone()
    }
}

/// A source in which each function returns its own name as a string.
fn library(names: &str) -> String {
    names.split(' ').map(|name| format!("def {name}():\n    return '{name}'\n\n\n")).collect()
}

const STATEMENTS: &str = r#""""A docstring."""
from __future__ import annotations
import asyncio
from typing import TYPE_CHECKING, overload

if TYPE_CHECKING:
    import decimal
else:
    LIMIT: int

def same(function):
    return function

@overload
def choose(x: int) -> int: ...
@same
@same
def choose(
    x,
):
    """A docstring."""
    global LIMIT
    unused: int
    if (
        x == 1
    ):
        return 1
    elif x == 2:
        return 2
    elif x == 3:
        return 3
    else:  # pragma: no cover
        raise ValueError(x)
    print("cannot be reached")

def handle(kind):
    try:
        value = (
            kind()
        )
    except KeyError:
        value = 1
    except (
        ZeroDivisionError
    ):
        value = 2
    except OSError:
        value = 3
    except:
        raise
    else:
        value = 4
    finally:
        pass
    while True:
        if value: break
        continue
    if False:
        print("dropped")
    return value

def shape(it):
    match it:
        case 1:
            return "one"
        case [first, *_] if first:
            return "list"
        case {}:
            return "dict"
        case _:
            raise ValueError  # pragma: no cover

class Box:
    """A docstring."""
    size: int
    def short(self): return 1
    def unused(self):  # pragma: no cover
        return 2
    async def items(self):
        await asyncio.sleep(0)
        for item in range(2):
            yield item
        else:
            ...
        return

async def first():
    async for item in Box().items():
        with memoryview(b""):
            return item
"#;

#[test]
fn lines_agree_with_coverage_py_and_leave_its_own_data_alone() {
    let test = "import asyncio, lib\ndef test_it():\n    assert lib.choose(2) + lib.handle(lambda: 1 / 0) == 4\n    \
        assert lib.shape([1]) == 'list' and asyncio.run(lib.first()) == 0\n    assert lib.choose.__doc__ == lib.__doc__ == lib.Box.__doc__ == 'A docstring.'\n";
    for project in projects(&[("lib.py", STATEMENTS), ("test_lib.py", test)], OLDEST_FOR_PYTEST) {
        let measure = ["-m", "coverage", "run", "--branch", "-m", "pytest"];
        project.python(&measure);
        let expected = project.lines_by_coverage_py("lib.py");
        let branches = |project: &Project| {
            serde_json::from_str::<Value>(&project.read("coverage.json")).unwrap()["files"]["lib.py"]["summary"].clone()
        };
        let expected_branches = branches(&project);
        assert_eq!(expected[1], json!([27, 30, 31, 42, 47, 48, 49, 50, 52, 57, 65, 68, 69, 85]));

        project.text(&["run"]);
        assert_eq!(project.lines_of("lib.py"), expected);
        let functions = project.json(&["functions"]);
        let choose = functions["functions"].as_array().unwrap().iter().find(|it| it["name"] == "choose").unwrap();
        assert_eq!(choose["missed_lines"], json!([27, 30, 31]));

        project.shell("rm -r .gapscan .coverage");
        project.text(&[&["run", "--", ".venv/bin/python"], &measure[..]].concat());
        assert_eq!(project.lines_of("lib.py"), expected);
        assert_eq!(project.lines_by_coverage_py("lib.py"), expected);
        assert_eq!(branches(&project), expected_branches);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn code_that_no_import_compiles_is_measured_too() {
    let source = "def pick(x):\n    y = str(x)\n    y = helper(y)\n    if x:\n        return 1\n    return 2\ndef helper(y):\n    return __import__('shlex').quote(y)\nRESULT = pick(1)\n";
    let test = r#"
import runpy, subprocess, sys
def test_script():
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.returncode == 1 and "gapscan" not in done.stderr.replace(sys.prefix, "") and "KeyError" in done.stderr
def test_path():
    assert runpy.run_path("by_path.py")["RESULT"] == 1
def test_plugin():
    assert sys.modules["plugin"].RESULT == 1
def test_text():
    exec(compile(open("by_text.py").read(), "by_text.py", "exec"), {})
"#;
    let script = format!("{source}raise KeyError\n");
    let files = [
        ("script.py", &*script),
        ("by_path.py", source),
        ("plugin.py", source),
        ("by_text.py", source),
        ("conftest.py", "pytest_plugins = ['plugin']\n"),
        ("test_all.py", test),
    ];
    for project in projects(&files, OLDEST_FOR_PYTEST) {
        for command in [&["run"][..], &["run", "--", ".venv/bin/python", "-m", "coverage", "run", "-m", "pytest"]] {
            project.shell("rm -rf .gapscan");
            project.text(command);
            for file in ["script.py", "by_path.py", "plugin.py", "by_text.py"] {
                assert_eq!(project.lines_of(file)[1], json!([6]), "{file} under {command:?}");
            }
        }
        assert_eq!(project.lines_by_coverage_py("by_text.py"), json!([9, [6]]));
    }
}

#[test]
fn code_that_numba_may_compile_is_measured_as_it_is() {
    let test = "import unittest, lib\nclass T(unittest.TestCase):\n    def test_it(self):\n        \
        self.assertLessEqual(set(lib.used.__code__.co_consts), {None, lib.used()})\n";
    let source = library("used unused");
    for project in projects(&[("lib.py", &source), ("numba.py", ""), ("test_lib.py", test)], OLDEST_FOR_UNITTEST) {
        project.text(&["run"]);
        assert_eq!(project.lines_of("lib.py"), json!([4, [6]]));
    }
}

#[test]
fn a_test_s_own_tracer_sees_only_the_project_s_frames() {
    let test = r#"
import sys, unittest, lib
class T(unittest.TestCase):
    def test_it(self):
        names = []
        sys.settrace(lambda frame, *_: names.append(frame.f_code.co_name))
        id(lib.used())
        sys.settrace(None)
        self.assertEqual(names, ["used"])
"#;
    let (source, script) = (library("used"), "import unittest\nunittest.main('test_lib')\n");
    for project in projects(&[("lib.py", &source), ("main.py", script), ("test_lib.py", test)], OLDEST_FOR_UNITTEST) {
        for command in [&["run"][..], &["run", "--", ".venv/bin/python", "main.py"]] {
            assert_eq!(project.json(command)["tests"]["passed"], 1);
        }
    }
}

#[test]
fn watched_functions_can_be_pickled_and_marshalled() {
    let source = "def make():\n    def double(x):\n        return x * 2\n    return double\n";
    let test = r#"
import cloudpickle, marshal, subprocess, sys, types, lib
def test_it():
    for flags in [], ["-S"]:
        load = f"import sys, pickle; sys.path += {sys.path}; assert pickle.load(sys.stdin.buffer)(2) == 4"
        subprocess.run([sys.executable, *flags, "-c", load], input=cloudpickle.dumps(lib.make()), check=True)
    assert types.FunctionType(marshal.loads(marshal.dumps(lib.make().__code__)), {})(3) == 6
"#;
    for project in projects(&[("lib.py", source), ("test_lib.py", test)], OLDEST_FOR_PYTEST) {
        project.text(&["run"]);
        assert_eq!(project.evidence(), "make:ran double:ran");
    }
}

const PYTEST_CASES: &str = r#"
import pytest, lib

@pytest.mark.parametrize("text", ["a+b (c)*", "$HOME; `x` 'y' \"z\"", "p::q[1]", "é\n"])
def test_odd(text):
    assert lib.plain() if text[0] == "a" else lib.odd()

class TestOuter:
    def test_same(self):
        assert lib.plain()
    class TestInner:
        @pytest.mark.xdist_group("some")
        def test_same(self):
            assert lib.odd()

def test_sub(subtests):
    for number in range(2):
        with subtests.test(number=number):
            assert lib.odd() if number else lib.plain()

def test_often():
    for _ in range(30_000):
        lib.often()

def test_once_more():
    assert lib.often()
"#;

#[test]
fn pytest_s_cases_are_named_as_it_takes_them_and_only_those_run() {
    let source = library("plain odd often")
        + "def shown():\n    '''\n    >>> shown() and odd()\n    'odd'\n    '''\n    return 1\n";
    let other = "import lib\ndef test_other():\n    assert lib.plain()\n";
    let settings = |flags: &str| format!("[pytest]\naddopts = --doctest-modules {flags}\n");
    let files = [("lib.py", &*source), ("test_lib.py", PYTEST_CASES), ("test_other.py", other)];
    for project in projects(&files, OLDEST_FOR_PYTEST) {
        for flags in ["", "-n 2 --dist loadgroup"] {
            project.write("pytest.ini", settings(flags));
            project.commit();
            project.text(&["run"]);
            assert_eq!(
                project.selected_by("'often'"),
                ["lib.py", "test_lib.py::test_often", "test_lib.py::test_once_more"]
            );
            let ids = project.selected_by("'odd'");
            let in_tests: Vec<_> =
                ids.iter().map(String::as_str).filter(|id| id.starts_with("test_lib.py::")).collect();
            assert_eq!(in_tests.len(), 5, "{ids:?}");
            assert!(project.python(&[&["-m", "pytest", "-n0"], &in_tests[..]].concat()).contains(" 5 passed"));
            assert_eq!(project.cases_run_after("'odd'"), 6);
        }
    }
}

#[test]
fn what_a_fixture_or_an_import_ran_belongs_to_all_cases_that_may_rely_on_it() {
    let conftest =
        "import pytest, lib\n@pytest.fixture(scope='session')\ndef everywhere():\n    return lib.session()\n";
    let first = r#"
import pytest, lib

@pytest.fixture(scope="module")
def in_module():
    yield lib.module()
    lib.module_end()

@pytest.fixture
def in_case():
    yield
    lib.case_end()

def test_1(in_module, everywhere, in_case):
    import late
    lib.after_fixtures()

def test_2(in_module):
    pass
"#;
    let second = "def test_3(everywhere):\n    import late\ndef test_4():\n    pass\n";
    let source = library("session module module_end case_end after_fixtures on_import");
    let files = [
        ("lib.py", &*source),
        ("late.py", "import lib\nVALUE = lib.on_import()\n"),
        ("conftest.py", conftest),
        ("test_a.py", first),
        ("test_b.py", second),
    ];
    for project in projects(&files, OLDEST_FOR_PYTEST) {
        project.text(&["run"]);
        for (text, expected) in [
            ("'case_end'", &["test_a.py::test_1"][..]),
            ("'after_fixtures'", &["test_a.py::test_1"]),
            ("'module'", &["test_a.py"]),
            ("'module_end'", &["test_a.py"]),
            ("'session'", &["test_a.py", "test_b.py"]),
            ("'on_import'", &["test_a.py", "test_b.py"]),
        ] {
            assert_eq!(project.selected_by(text), expected, "{text}");
        }
    }
}

const LATER_CODE: &str = r#"
import functools

def wrapped(function):
    @functools.wraps(function)
    def wrapper():
        return function()
    return wrapper

@wrapped
def decorated():
    return 'decorated'

def numbers():
    return [(yield), 'numbers']

def maker():
    return lambda: 'lambda'

def lazy():
    return ('lazy' for _ in range(2))

def serve(requests, replies):
    while True:
        replies.put(requests.get() and 'served')
"#;

#[test]
fn a_function_counts_for_each_case_in_which_its_text_runs() {
    let test = r#"
import queue, threading, unittest, lib
kept = {}
class T(unittest.TestCase):
    def test_0(self):
        pass
    def test_1(self):
        kept.update(numbers=lib.numbers(), made=lib.maker(), lazy=lib.lazy())
        next(kept["numbers"])
    def test_2(self):
        next(kept["numbers"], None), kept["made"](), next(kept["lazy"]), lib.decorated()
    def test_3(self):
        kept["queues"] = queue.Queue(), queue.Queue()
        threading.Thread(target=lib.serve, args=kept["queues"], daemon=True).start()
        self.test_4()
    def test_4(self):
        kept["queues"][0].put(1), kept["queues"][1].get()
"#;
    for project in projects(&[("lib.py", LATER_CODE), ("test_lib.py", test)], OLDEST_FOR_UNITTEST) {
        project.text(&["run"]);
        for text in ["'numbers'", "'lambda'", "'lazy'"] {
            assert_eq!(project.selected_by(text), ["test_lib.T.test_1", "test_lib.T.test_2"], "{text}");
        }
        assert_eq!(project.selected_by("'decorated'"), ["test_lib.T.test_2"]);
        assert_eq!(project.selected_by("'served'"), ["test_lib.T.test_3", "test_lib.T.test_4"]);
    }
}

#[test]
fn children_and_threads_count_for_their_case_however_they_end() {
    let test = r#"
import multiprocessing, os, subprocess, sys, threading, unittest, lib
pools = []
class T(unittest.TestCase):
    def test_fork(self):
        if os.fork() == 0:
            lib.forked()
            os._exit(0)
        os.wait()
    def test_killed(self):
        subprocess.run([sys.executable, "-c", "import lib, os; lib.killed(); os.kill(os.getpid(), 9)"], env={})
    def test_spawn(self):
        child = multiprocessing.get_context("spawn").Process(target=lib.spawned)
        child.start(), child.join()
    def test_thread(self):
        thread = threading.Thread(target=lib.threaded)
        thread.start(), thread.join()
    def test_with_pool_1(self):
        pools.append(multiprocessing.get_context("fork").Pool(1))
        pools[0].apply(lib.pooled)
    def test_with_pool_2(self):
        pools[0].apply(lib.pooled)
        pools[0].close(), pools[0].join()
"#;
    let source = library("forked killed spawned threaded pooled");
    for project in projects(&[("lib.py", &source), ("test_lib.py", test)], OLDEST_FOR_UNITTEST) {
        project.text(&["run"]);
        assert_eq!(project.lines_of("lib.py"), json!([10, []]));
        // A file that starts processes is selected whole, so only the store shows its cases.
        for (function, case) in [("forked", "fork"), ("killed", "killed"), ("spawned", "spawn"), ("threaded", "thread")]
        {
            assert_eq!(project.stored_cases(function), (false, vec![format!("test_lib.T.test_{case}")]));
        }
        assert!(project.stored_cases("pooled").0, "a later case used the pool of an earlier one");
    }
}

#[test]
fn unittest_s_cases_are_named_as_it_takes_them_and_only_those_run() {
    let first = r#"
import unittest, lib
def tearDownModule():
    lib.module_end()
class A(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        lib.class_end()
    def test_same(self):
        for number in range(2):
            with self.subTest(number):
                number and lib.one()
class B(unittest.TestCase):
    def test_same(self):
        lib.two()
setattr(B, "test_[a+b] $x", lambda self: lib.one())
"#;
    let second = r#"
"""
>>> lib.shown()
'shown'
"""
import doctest, unittest, lib
class C(unittest.TestCase):
    def test_it(self):
        lib.two()
def load_tests(loader, tests, pattern):
    return unittest.TestSuite([tests, doctest.DocTestSuite(__name__)])
"#;
    let source = library("one two shown class_end module_end");
    let files = [("lib.py", &*source), ("tests/test_a.py", first), ("tests/test_b.py", second)];
    for project in projects(&files, OLDEST_FOR_UNITTEST) {
        for command in [&["run"][..], &["run", "--", ".venv/bin/python", "-m", "unittest", "discover", "-s", "tests"]] {
            project.text(command);
            let ids = project.selected_by("'one'");
            assert_eq!(ids, ["tests.test_a.A.test_same", "tests.test_a.B.test_[a+b] $x"]);
            assert!(project.python(&["-m", "unittest", &ids[0], &ids[1]]).contains("Ran 2 tests"));
            for text in ["'class_end'", "'module_end'"] {
                assert_eq!(project.selected_by(text), ["tests/test_a.py"]);
            }
            // No label leads to a doctest.
            assert_eq!(project.selected_by("'shown'"), ["tests/test_b.py"]);
            assert_eq!(project.cases_run_after("'shown'"), 1);
            assert_eq!(project.cases_run_after("'two'"), 2);
        }
    }
}

#[test]
fn django_s_cases_are_told_apart_in_its_workers_too() {
    let manage = "import multiprocessing, os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n\
        from django.core.management import execute_from_command_line\nif __name__ == '__main__':\n    \
        multiprocessing.set_start_method('spawn' if '--reverse' in sys.argv else 'fork')\n    execute_from_command_line(sys.argv)\n";
    let test = r#"
from django.test import SimpleTestCase
import lib
class A(SimpleTestCase):
    @classmethod
    def tearDownClass(cls):
        lib.class_end()
    def test_one(self):
        lib.one()
    def test_two(self):
        lib.two()
class B(SimpleTestCase):
    def _post_teardown(self):
        self._testMethodName == "test_one" and lib.after_case()
    def test_one(self):
        lib.one()
    def test_two(self):
        lib.two()
"#;
    let source = library("one two class_end after_case never");
    let files = [
        ("manage.py", manage),
        ("settings.py", "SECRET_KEY = 'x'\n"),
        ("lib.py", &*source),
        ("app/__init__.py", ""),
        ("app/tests.py", test),
    ];
    let in_workers = ["run", "--", ".venv/bin/python", "manage.py", "test", "--parallel", "2", "--reverse"];
    for project in projects(&files, OLDEST_FOR_PYTEST) {
        for command in [&in_workers[..1], &in_workers[..6], &in_workers] {
            assert_eq!(project.json(command)["tests"]["passed"], 4);
            assert_eq!(project.lines_of("lib.py"), json!([10, [18]]));
            assert_eq!(project.lines_of("manage.py"), json!([6, []]));
            assert_eq!(project.selected_by("'one'"), ["app.tests.A.test_one", "app.tests.B.test_one"]);
            assert_eq!(project.selected_by("'after_case'"), ["app.tests.B.test_one"]);
            assert_eq!(project.selected_by("'class_end'"), ["app/tests.py"]);
            assert_eq!(project.cases_run_after("'two'"), 2);
        }
        assert!(project.python(&["manage.py", "test", "app.tests.A.test_one"]).contains("Ran 1 test"));
        project.edit("app/tests.py", "        lib.one()", "        self.skipTest('not now')");
        project.edit("lib.py", "def two():", "def two(required):");
        project.fails(&in_workers[..6], 3, &["1 passed, 2 failed, 1 skipped", "app.tests.B.test_two"]);
    }
}
