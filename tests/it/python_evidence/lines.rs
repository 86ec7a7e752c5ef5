//! Which lines and functions ran, and what watching them must not disturb.

use serde_json::{Value, json};

use super::{OLDEST_FOR_PYTEST, OLDEST_FOR_UNITTEST, library, projects};
use crate::project::Project;

impl Project {
    /// The same by coverage.py's data.
    #[track_caller]
    fn lines_by_coverage_py(&self, file: &str) -> Value {
        self.python(&["-m", "coverage", "json", "-q", "--include", file]);
        let report: Value = serde_json::from_str(&self.read("coverage.json")).unwrap();
        json!([report["files"][file]["summary"]["num_statements"], report["files"][file]["missing_lines"]])
    }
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
