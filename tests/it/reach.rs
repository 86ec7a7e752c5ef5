//! Which functions tests can reach, and how the rest are ranked and explained.

use serde_json::json;

use crate::project::{Project, column};

/// Asserts that the gaps are exactly the functions with `dead` in their qualified names, in any case.
#[track_caller]
fn only_dead_are_gaps(files: &[(&str, &str)]) {
    let project = Project::new(files);
    let dead = project.functions(|it| it["qualified_name"].as_str().unwrap().to_lowercase().contains("dead"));
    assert!(!dead.is_empty());
    assert_eq!(project.functions(|it| it["gap"] == true), dead, "{files:?}");
}

#[test]
fn javascript_names_are_followed_through_aliases_and_barrels() {
    let library = "export function used() { return [].map(inner) }\nconst inner = () => 1\nexport function dead() {}\n";
    let library = library.replace("{}", "{ return 1 }");
    for test in [
        "import { other } from './index'\nother()",
        "import * as all from './index'\nall.lib.used() // all.lib.dead()",
        "import * as all from './index'\nconst { used } = all.lib",
        "import * as all from './lib'\nvi.spyOn(all, 'used')",
        "const { used: Tag } = require('./index')\nrender(<Tag />)",
        "const { used } = await import('./lib')\nused()",
    ] {
        let index = "export * from './lib'\nexport * as lib from './lib'\nexport { used as other } from './lib'";
        only_dead_are_gaps(&[("lib.js", &library), ("index.js", index), ("a.test.js", test)]);
    }
}

#[test]
fn a_name_is_found_behind_many_stars_and_in_a_circle_of_them() {
    let project = Project::new(&[("a.test.js", "import { f7, missing } from './index'\nf7(missing)")]);
    project.write("index.js", (0..20).map(|at| format!("export * from './m{at}'\n")).collect::<String>());
    (0..20).for_each(|at| {
        project.write(&format!("m{at}.js"), format!("export * from './index'\nexport const f{at} = () => 1"))
    });
    assert_eq!(project.functions(|it| it["gap"] == false), ["f7"]);
}

#[test]
fn a_method_needs_its_class_and_a_reason_to_be_called() {
    let source = "
import threading
class Base:
    def start(self): return self.step()
    def step(self): return 1
    def dead(self): return 1
class Child(Base):
    def step(self): return getattr(self, 'on_' + kind)()
    def on_tick(self): return 1
    def __len__(self): return 1
class DeadChild(Base):
    def step(self): return 2
class Worker(threading.Thread):
    def run(self): return 1
@app.route('/')
def view(): return 1
def dead_caller(): return dead_helper()
def dead_helper(): return 1
";
    let test =
        "import m\ndef test_it(monkeypatch):\n    monkeypatch.setattr(m, 'x', 1)\n    m.Child().start(m.Worker)\n";
    only_dead_are_gaps(&[("m.py", source), ("test_m.py", test)]);
}

#[test]
fn fixtures_programs_and_modules_loaded_by_name_are_reached() {
    only_dead_are_gaps(&[
        ("pyproject.toml", "[project]\nname = 'p'\nscripts = { p = 'cli:main' }"),
        ("cli.py", "def main(): return 1\ndef dead(): return 1"),
        ("db.py", "def connect(): return 1\ndef dead_too(): return 1"),
        ("plugins/a.py", "def hook(): return 1"),
        (
            "conftest.py",
            "import db\n@fixture\ndef conn(): db.connect()\n@fixture\ndef unasked(): getattr(db, 'dead' '_too')",
        ),
        ("test_a.py", "import subprocess\ndef test_a(conn): import_module(f'plugins.{name}')"),
    ]);
}

#[test]
fn a_mention_is_a_gap_unless_its_test_cannot_be_followed() {
    let project = Project::new(&[("a.js", "function parse() { return 1 }"), ("a.test.js", "import 'x'\nparse()")]);
    assert_eq!(project.functions(|it| it["evidence"] == "mentioned" && it["gap"] == true), ["parse"]);
    project.write("a.test.js", "parse()");
    assert_eq!(project.functions(|it| it["evidence"] == "mentioned" && it["gap"] == false), ["parse"]);
    assert!(project.text(&[]).contains("Only 0 of 1 test files import any source"));
}

#[test]
fn gaps_are_ranked_grouped_and_kept_to_a_change() {
    let source = "def plain(): return 1\ndef _part(): return 2\ndef busy(x):\n    if x:\n        return _part()\n";
    let project = Project::new(&[("a.py", source)]);
    project.commit();
    project.edit("a.py", "return 1", "return 3");
    project.commit();
    let text = project.text(&["gaps"]);
    assert!(
        text.starts_with("  a.py:3  busy  none; exported, 1 branch, 1 recent commit\n    └ a.py:2  _part"),
        "{text}"
    );
    project.git(&["mv", "a.py", "b.py"]);
    assert_eq!(column(&project.json(&["gaps", "--since", "HEAD~1"])["gaps"], "name"), ["plain"]);
    assert_eq!(project.tool("list_gaps", json!({"root": ".", "limit": 1})), project.json(&["gaps", "--limit", "1"]));
}

#[test]
fn explain_gives_the_chain_or_says_why_there_is_none() {
    let project = Project::new(&[
        ("text.py", "def slug(): return _trim()\ndef _trim(): return 1\ndef shout(): return 2\n"),
        ("money.py", "def cents(): return 1\n"),
        ("tests/test_text.py", "from text import slug\ndef test_slug(): slug()"),
    ]);
    let explained = |subject| project.json(&["explain", subject])["functions"][0].clone();
    assert_eq!(column(&explained("_trim")["chain"], "name"), [&json!(null), &json!("slug"), &json!("_trim")]);
    assert_eq!(explained("text.py:3")["suggested_test_file"], "tests/test_text.py");
    assert_eq!(explained("cents")["why"], "No test imports its file, however indirectly.");
    assert_eq!(explained("cents")["suggested_test_file"], "tests/test_money.py");
    assert_eq!(
        project.tool("explain_function", json!({"root": ".", "target": "cents"}))["functions"][0],
        explained("cents")
    );
    project.fails(&["explain", "nothing"], 1, &["nothing", "gapscan functions"]);
}

#[test]
fn a_tag_with_dots_reaches_only_the_component_that_it_names() {
    let source = "export function Item() { return 1 }\nexport function Dead() { return 2 }\n";
    only_dead_are_gaps(&[
        ("menu.jsx", source),
        ("index.js", "export * as Menu from './menu'\n"),
        ("a.test.jsx", "import * as ui from './index'\nrender(<ui.Menu.Item />)\n"),
    ]);
}

#[test]
fn a_method_is_used_by_a_destructuring_assignment_and_in_a_class_that_is_returned() {
    let source =
        "export const make = () => class {\n  open() { return 1 }\n  close() { return 2 }\n  dead() { return 3 }\n}\n";
    let test = "import { make } from './lib'\nlet open, end\n;({ open, close: end } = new (make())())\n";
    only_dead_are_gaps(&[("lib.js", source), ("a.test.js", test)]);
}

#[test]
fn the_classes_that_a_base_lists_are_in_use() {
    let source = "
class Rule:
    @classmethod
    def all(cls): return [rule().check() for rule in cls.__subclasses__()]
class Short(Rule):
    def check(self): return 1
class Dead:
    def check(self): return 1
";
    only_dead_are_gaps(&[("rules.py", source), ("test_a.py", "from rules import Rule\ndef test_a(): Rule.all()\n")]);
}

#[test]
fn a_function_is_explained_from_the_test_that_is_asked_about() {
    let project = Project::new(&[
        ("lib.py", "def inner():\n    return 1\ndef outer():\n    return inner()\n"),
        ("test_near.py", "from lib import inner\ndef test_a(): inner()\n"),
        ("test_far.py", "from lib import outer\ndef test_a(): outer()\n"),
        ("test_idle.py", "import lib\ndef test_a(): pass\n"),
    ]);
    let from = |test| project.json(&["explain", "inner", "--test", test])["functions"][0].clone();
    assert_eq!(json!(column(&from("test_far.py")["chain"], "name")), json!([null, "outer", "inner"]));
    assert_eq!(from("test_idle.py")["why"], "No imports and calls lead to it from test_idle.py.");
}
