//! Python's servers and the shims' reports for `gapscan mutate`, with the real runners.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::project::Project;

/// Each mutant as `LINE AFTER: STATUS`.
fn verdicts(project: &Project, arguments: &[&str]) -> Vec<String> {
    _ = std::fs::remove_dir_all(project.root.join(".gapscan"));
    let result = project.json(&[&["mutate"], arguments].concat());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |it: &Value| format!("{} {}: {}", it["line"], text(&it["after"]), text(&it["status"]));
    result["mutants"].as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
fn assert_has(verdicts: &[String], wanted: &[&str]) {
    assert!(wanted.iter().all(|it| verdicts.iter().any(|verdict| verdict == it)), "{verdicts:#?}");
}

const SHAPES: &str = "\
from __future__ import annotations
LIMIT = 3
class Base:
    def __init__(self):
        self.ready = True
class Box(Base):
    def __init__(self, size: Unknown):
        super().__init__()
        self.__size = size
    def grown(self, by):
        return self.__size + by
    def scaler(self):
        return lambda n: n * self.__size
";

#[test]
fn servers_agree_with_new_processes() {
    let cases = "
    def test_ready(self): assert Box(1).ready
    def test_grown(self): assert Box(2).grown(1) == LIMIT
    def test_scaler(self): assert Box(1).scaler()(5) == 5
";
    for header in ["class TestBox:", "import unittest\nclass TestBox(unittest.TestCase):"] {
        let test = format!("from shapes import *\n{header}{cases}");
        let project = Project::new(&[("shapes.py", SHAPES), ("test_shapes.py", &test)]).with_python();
        let fast = verdicts(&project, &["shapes.py"]);
        let wanted = ["2 4: killed", "8 pass: killed", "11 self.__size - by: killed", "13 n / self.__size: survived"];
        assert_has(&fast, &wanted);
        assert_eq!(fast, verdicts(&project, &["shapes.py", "--plain"]));
    }
}

#[test]
fn a_mutant_that_renames_cases_still_meets_them() {
    let test = "import lib, pytest\n@pytest.mark.parametrize('n', [lib.SIZE])\ndef test_a(n): assert n == 3\n";
    let project = Project::new(&[("lib.py", "SIZE = 3\n"), ("test_lib.py", test)]).with_python();
    assert_eq!(verdicts(&project, &["lib.py"]), ["1 4: killed"]);
}

#[test]
fn a_library_that_reads_what_the_project_sets_is_not_imported_early() {
    let project = Project::new(&[
        ("lib.py", "import os\nos.environ['COLOUR'] = 'red'\nimport paint\n"),
        ("test_lib.py", "import lib\ndef test_a(): assert lib.paint.COLOUR != ''\n"),
    ])
    .with_python();
    project.write("../libraries/paint.py", "import os\nCOLOUR = os.environ.get('COLOUR', 'white')\n");
    let mut command = project.command(&["mutate", "lib.py", "--format", "json"]);
    let output = command.env("PYTHONPATH", project.scratch.path().join("libraries")).output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    let emptied = result["mutants"].as_array().unwrap().iter().find(|it| it["before"] == "'red'").unwrap();
    assert_eq!(emptied["status"], "killed");
}

/// A Django project whose one migration adds a row, and a line to the file `../migrated`.
fn django(test_database: &str) -> Project {
    let manage = "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nfrom django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
    let settings = format!(
        "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nDEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\nDATABASES = {{'default': {{'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'real.db', 'TEST': {{'NAME': {test_database}}}}}}}\n"
    );
    let models = "from django.db import models\nBONUS = 5\nclass Item(models.Model):\n    price = models.IntegerField()\n    def total(self, tax):\n        return self.price + tax\n    def net(self, off):\n        return self.price - off\n";
    let migration = "\
from django.db import migrations, models
from shop.prices import FIRST
def fill(apps, editor):
    with open('../migrated', 'a') as log: log.write(__import__('os').environ['GAPSCAN_MODE'] + '\\n')
    apps.get_model('shop', 'Item').objects.create(price=FIRST)
class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel('Item', [('id', models.AutoField(primary_key=True)), ('price', models.IntegerField())]),
        migrations.RunPython(fill),
    ]
";
    let tests = "\
from django.test import TestCase, TransactionTestCase
from shop.models import BONUS, Item
class Flushing(TransactionTestCase):
    def test_net(self): assert Item.objects.create(price=4).net(0) == 4
class Reading(TestCase):
    @classmethod
    def setUpTestData(cls): cls.item = Item.objects.get()
    def test_total(self): assert self.item.total(BONUS) == 12
";
    let project = Project::new(&[
        ("manage.py", manage),
        ("settings.py", &settings),
        ("real.db", ""),
        ("shop/__init__.py", ""),
        ("shop/prices.py", "FIRST = 7\n"),
        ("shop/models.py", models),
        ("shop/migrations/__init__.py", ""),
        ("shop/migrations/0001_initial.py", migration),
        ("shop/tests.py", tests),
    ]);
    project.with_python()
}

#[test]
fn django_migrates_once_unless_its_migrations_need_the_mutant() {
    for test_database in ["None", "'test.db'"] {
        let project = django(test_database);
        let wanted = ["2 6: killed", "6 self.price - tax: killed", "8 self.price + off: survived"];
        assert_has(&verdicts(&project, &["shop/models.py"]), &wanted);
        assert!(!project.read("../migrated").contains("mutant"), "{}", project.read("../migrated"));
        assert_eq!(verdicts(&project, &["shop/prices.py"]), ["1 8: killed"]);
        assert!(project.root.join("real.db").exists() && !project.root.join("test.db").exists());
    }
}

/// Runs Python under the shims as gapscan does, with these lists, and gives the events of one kind.
fn events(project: &Project, mode: &str, words: &[&str], lists: &[(&str, &str)], kind: &str) -> Vec<Value> {
    let work = tempfile::tempdir_in(project.scratch.path()).unwrap();
    for (name, items) in lists {
        std::fs::write(work.path().join(name), items.split(' ').map(|it| format!("{it}\0")).collect::<String>())
            .unwrap();
    }
    let mut command = Command::new(project.root.join(".venv/bin/python"));
    command.arg("-B").args(words).current_dir(&project.root).env("GAPSCAN_ROOT", &project.root);
    command.env("PYTHONPATH", Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ecosystems/python/shims"));
    command.env("GAPSCAN_MODE", mode).env("GAPSCAN_WORK", work.path()).env("TMPDIR", work.path());
    command.env("PYTEST_PLUGINS", "gapscan_pytest").env("GAPSCAN_UNITTEST", "1").env("PYTHONDONTWRITEBYTECODE", "1");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = std::fs::read_to_string(work.path().join("events")).unwrap();
    text.lines().filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get(kind).cloned()).collect()
}

#[test]
fn runners_keep_to_the_order_of_cases_and_always_leave_some_out() {
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): assert 0\n    def test_c(self): pass\n";
    let project = Project::new(&[("test_it.py", test)]).with_python();
    for (runner, start) in [("pytest", "T::test_"), ("unittest", "test_it.T.test_")] {
        for (asked, expected) in [("cba", "ca"), ("cx", "ac")] {
            let ids = |ends: &str| ends.chars().map(|end| format!("test_it.py::{start}{end}")).collect::<Vec<_>>();
            let lists = [("cases", &*ids(asked).join(" ")), ("cases_left_out", &*ids("b").join(" "))];
            let cases = events(&project, "mutant", &["-m", runner, "test_it.py"], &lists, "case");
            let ran: Vec<_> = cases.iter().map(|it| format!("test_it.py::{}", it["name"].as_str().unwrap())).collect();
            assert_eq!(ran, ids(expected));
        }
    }
}

#[test]
fn the_cases_that_two_runs_could_fight_over_are_reported() {
    let test = "\
import os, pytest, socket, sqlite3, subprocess, sys
def talk(port):
    with socket.create_server(('127.0.0.1', port)) as server, socket.create_connection(server.getsockname()):
        return server.getsockname()[1]
def test_own_things(tmp_path):
    (tmp_path / 'a').write_text('')
    sqlite3.connect(tmp_path / 'b').close()
    sqlite3.connect(':memory:').close()
    open(os.devnull, 'w').close()
    subprocess.run([sys.executable, '-c', 'pass'])
    global FREE
    FREE = talk(0)
def test_port(): talk(FREE)
def test_file(): open('fixed', 'w').close()
def test_removal(): os.remove('fixed')
def test_sqlite():
    garbage = [sqlite3.connect('fixed.db')]
    garbage.append(garbage)
def test_child(): subprocess.run([sys.executable, '-c', 'open(\"fixed\", \"w\").close()'])
def test_program(): subprocess.run(['touch', 'fixed'])
@pytest.fixture(scope='module')
def folder(): os.mkdir('folder')
def test_fixture(folder): pass
";
    let keeping = "def test_a():\n    global LOG\n    LOG = open('log', 'w')\n";
    let project = Project::new(&[("test_it.py", test), ("test_keeping.py", keeping)]).with_python();
    let users = |words: &[&str], project: &Project| -> BTreeSet<String> {
        let name = |it: &Value| format!("{}:{}", it["test"].as_str().unwrap(), it["case"].as_str().unwrap());
        events(project, "lines", words, &[], "outside").iter().map(name).collect()
    };
    let cases = ["", "test_port", "test_file", "test_removal", "test_sqlite", "test_child", "test_program"];
    let pytest = |file| users(&["-m", "pytest", "-p", "no:cacheprovider", file], &project);
    assert_eq!(pytest("test_it.py"), cases.map(|case| format!("test_it.py:{case}")).into());
    assert!(pytest("test_keeping.py").contains(":"));

    for (test_database, is_outside) in [("None", false), ("'test.db'", true)] {
        let project = django(test_database);
        project.edit("shop/migrations/0001_initial.py", "'../migrated'", "'/dev/null'");
        assert_eq!(users(&["manage.py", "test"], &project).contains(":"), is_outside);
    }
}

#[test]
fn a_failure_with_imports_of_the_original_code_is_no_kill() {
    let source = "def grow(n):\n    return n + 1\n\ndef shrink(n):\n    return n - 1\n\nSIZES = grow(2), shrink(2)\n";
    let test =
        "from lib import *\ndef test_grow(): assert grow(2) == 3\ndef test_shrink(): assert shrink(2) == SIZES[1]\n";
    let project = Project::new(&[("lib.py", source), ("test_lib.py", test)]).with_python();
    assert_has(&verdicts(&project, &["lib.py"]), &["2 n - 1: killed", "5 n + 1: survived"]);
}

#[test]
fn guards_and_handlers_are_mutated_and_patterns_are_not() {
    let source = "def size(n):
    try:
        match n:
            case 1 if n > LIMIT:
                return n + n
    except ERRORS[0]:
        return n * n
";
    let listed = Project::new(&[("lib.py", source)]).json(&["mutate", "lib.py", "--list"]);
    let afters: Vec<_> = listed["mutants"].as_array().unwrap().iter().map(|it| it["after"].as_str().unwrap()).collect();
    for wanted in ["n >= LIMIT", "n - n", "n / n"] {
        assert!(afters.contains(&wanted), "{afters:?}");
    }
    assert!(!afters.contains(&"2"), "{afters:?}");
}
