//! Which case ran which function, and the cases that an edit therefore selects.

use roaring::RoaringBitmap;
use serde_json::{Value, json};

use super::{OLDEST_FOR_PYTEST, OLDEST_FOR_UNITTEST, library, projects};
use crate::project::Project;

impl Project {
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
