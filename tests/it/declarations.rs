//! Selection by function for changes beyond the bodies of functions.

use crate::project::Project;

/// An edit of a file, and the tests that it selects, by the words in their names.
struct Edit {
    file: &'static str,
    old: &'static str,
    new: &'static str,
    selects: &'static str,
}

const fn edit(file: &'static str, old: &'static str, new: &'static str, selects: &'static str) -> Edit {
    Edit { file, old, new, selects }
}

fn check(files: &[(&str, &str)], edits: &[Edit]) {
    let project = Project::new(files);
    project.commit();
    let mut wrong = Vec::new();
    for Edit { file, old, new, selects } in edits {
        let before = project.read(file);
        project.edit(file, old, new);
        let tests = project.affected(&["--by", "function"]);
        let words: Vec<_> = tests.iter().map(|it| it.trim_start_matches("test_").split('.').next().unwrap()).collect();
        if words.join(" ") != *selects {
            wrong.push(format!("{file}: {old:?} -> {new:?} selects {words:?}, not {selects:?}"));
        }
        project.write(file, before);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const PRICE_TS: &str = "import type { Item } from './types'
import { BASE } from './base'

const RATE = BASE * 2
export enum Unit { Euro, Dollar }
export const { low, high } = { low: 1, high: 9 }

export function price(item: Item, count = 1): number {
  for (;count;) break
  return item.cost * RATE
}

export class Cart {
  items: Item[] = []
  size() { return this.items.length }
  label() { return `a b` }
}

export function counter() {
  const up = () => 1
  const down = () => -1
  return { up, down }
}
";

#[test]
fn javascript_is_followed_by_declaration() {
    const ALL: &str = "api cart check limits price unit";
    let files = [
        ("package.json", r#"{"scripts": {"test": "vitest run"}}"#),
        ("src/types.ts", "export interface Item { cost: number }\n"),
        ("src/base.ts", "export const BASE = 1\n"),
        ("src/patch.ts", "Array.prototype.extra = 1\nexport const patched = 1\n"),
        ("src/price.ts", PRICE_TS),
        ("src/is.ts", "import * as all from './price'\nexport const isCart = (it) => it instanceof all.Cart\n"),
        ("src/index.ts", "export * from './price'\nexport { isCart as check } from './is'\n"),
        ("api.test.ts", "import * as api from './src'\ntest('a', () => Object.keys(api))"),
        ("cart.test.ts", "import { Cart } from './src'\ntest('a', () => new Cart().size())"),
        ("check.test.ts", "import { check } from './src'\ntest('a', () => check(1))"),
        ("limits.test.ts", "import * as shop from './src'\ntest('a', () => shop.high)"),
        ("price.test.ts", "import { price } from './src'\ntest('a', () => price({ cost: 1 }))"),
        ("types.test-d.ts", "import type { Item } from './src/types'"),
        ("unit.test.ts", "import { Unit } from './src'\ntest('a', () => Unit.Euro)"),
    ];
    let price = "src/price.ts";
    check(
        &files,
        &[
            edit(price, "const RATE = BASE * 2", "// Twice.\nconst RATE = (BASE *\n  2);", ""),
            edit(price, "'./base'", "\"./base\"", ""),
            edit(price, "item.cost * RATE", "(item.cost as number) * RATE", ""),
            edit("src/types.ts", "cost: number", "cost: 1", "types"),
            edit(price, "`a b`", "`a  b`", "api cart"),
            edit(price, "(;count;)", "(count;;)", "api price"),
            edit(price, "return item", "return\nitem", "api price"),
            edit(price, "count = 1", "count = 2", "api price"),
            edit("src/base.ts", "1", "2", "api price"),
            edit(price, "Euro, Dollar", "Dollar, Euro", "api unit"),
            edit(price, "high: 9", "high: 8", "api limits"),
            edit(price, "items: Item[] = []", "items: Item[] = [1]", "api cart check"),
            edit(price, "  size()", "  toString() { return '' }\n  size()", "api cart"),
            edit(price, "  size() { return this.items.length }\n", "", "api cart check"),
            edit(price, "export enum Unit { Euro, Dollar }\n", "", "api unit"),
            edit(price, "export class", "export const spare = 1\nexport class", "api"),
            edit("src/index.ts", "isCart as check", "other as check", "api check"),
            edit("src/index.ts", "export * from './price'\n", "", "api cart check limits price unit"),
            edit(price, "const RATE = BASE * 2", "const RATE = register(BASE)", ALL),
            edit(price, "const RATE = BASE * 2", "const RATE = /* @__PURE__ */ make(BASE)", "api price"),
            edit(price, "import { BASE }", "import './types'\nimport { BASE }", ALL),
            edit(price, "import { BASE }", "import { patched } from './patch'\nimport { BASE }", ALL),
            edit(price, "import type", "/** @jsx h */\nimport type", ALL),
        ],
    );
}

#[test]
fn a_component_concerns_those_who_use_it() {
    let button = "<script setup>\nimport { SIZE } from './size'\nuseThing()\n</script>\n<template><b>{{ SIZE }}</b></template>\n";
    let files = [
        ("package.json", r#"{"scripts": {"test": "vitest run"}}"#),
        ("size.js", "export const SIZE = 1\nexport const OTHER = 1\n"),
        ("Button.vue", button),
        ("Card.svelte", "<script module>\nregister()\n</script>\n<p>card</p>\n"),
        (
            "index.js",
            "export { default as Button } from './Button.vue'\nexport { default as Card } from './Card.svelte'\n",
        ),
        ("button.test.js", "import { Button } from './index'\ntest('a', () => mount(Button))"),
        ("card.test.js", "import { Card } from './index'\ntest('a', () => mount(Card))"),
    ];
    check(
        &files,
        &[
            edit("Button.vue", "<b>", "<b id='a'>", "button"),
            edit("Button.vue", "useThing()", "useOther()", "button"),
            edit("Button.vue", "useThing()", "useThing() // Why.", ""),
            edit("size.js", "SIZE = 1", "SIZE = 2", "button"),
            edit("size.js", "OTHER = 1", "OTHER = 2", ""),
            edit("Card.svelte", "card", "new", "card"),
            edit("Card.svelte", "register()", "other()", "button card"),
        ],
    );
}

const RULES_PY: &str = r#""""Rules."""
import re
import sys

LIMIT = 5
DOUBLE = LIMIT * 2
WORD = re.compile("a+")
if sys.platform == "win32":
    END = "\r\n"
else:
    END = "\n"


class TooBig(ValueError):
    code = 1


def allows(size, limit=DOUBLE):
    """Whether it fits."""
    if size:
        size += 1
    return size <= limit


def line(text):
    return WORD.sub("", text) + END
"#;

#[test]
fn python_is_followed_by_declaration() {
    const ALL: &str = "allows caught dotted line plugins shape star";
    let files = [
        ("lib/__init__.py", "from .rules import allows, line\nfrom .shapes import Square\n"),
        ("lib/rules.py", RULES_PY),
        ("lib/hooks.py", "import atexit\natexit.register(print)\n"),
        ("lib/shapes.py", "class Shape:\n    def area(self): return 0\nclass Square(Shape):\n    sides = 4\n"),
        (
            "lib/plugins.py",
            "class Plugin:\n    def __init_subclass__(cls): pass\nclass Mine(Plugin):\n    name = 'a'\n",
        ),
        ("conftest.py", "import pytest\n@pytest.fixture\ndef size():\n    return 1\n"),
        ("test_allows.py", "from lib import allows\ndef test_a(size): allows(size)"),
        ("test_caught.py", "from lib import rules\ndef test_a():\n    try: pass\n    except rules.TooBig: pass"),
        ("test_dotted.py", "import lib\ndef test_a(): lib.rules.LIMIT"),
        ("test_line.py", "from lib import line\ndef test_a(): line('')"),
        ("test_plugins.py", "import lib.plugins\ndef test_a(): lib.line"),
        ("test_shape.py", "from lib import Square\ndef test_a(): Square().area()"),
        ("test_star.py", "from lib.shapes import *\ndef test_a(): Shape()"),
    ];
    let rules = "lib/rules.py";
    check(
        &files,
        &[
            edit(rules, "LIMIT = 5", "# Five.\nLIMIT = (\n    5\n)", ""),
            edit(rules, "\"a+\"", "'a+'", ""),
            edit(rules, "Whether it fits.", "Other words.", ""),
            edit(rules, "\"\"\"Rules.\"\"\"\n", "", ""),
            edit(rules, "import re\nimport sys", "import sys\nimport re", ""),
            edit(rules, "    return size <= limit", "        return size <= limit", "allows"),
            edit(rules, "LIMIT = 5", "LIMIT = 5,", "allows dotted"),
            edit(rules, "size, limit", "size: int, limit", "allows"),
            edit(rules, "\"a+\"", "'b+'", "line plugins"),
            edit(rules, "== \"win32\"", "!= \"win32\"", "line plugins"),
            edit(rules, "code = 1", "code = 2", "caught"),
            edit(rules, "def line(", "def other(", ALL),
            edit(rules, "def line(", "@app.route('/')\ndef line(", ALL),
            edit(rules, "import re", "from . import hooks\nimport re", ALL),
            edit("lib/shapes.py", "sides = 4", "def area(self): return 1\n    sides = 4", "shape"),
            edit("lib/plugins.py", "'a'", "'b'", "plugins"),
            edit("conftest.py", "return 1", "return 2", "allows"),
        ],
    );
}

#[test]
fn a_declaration_that_nothing_uses_is_still_loaded_once_if_that_can_fail() {
    let files = [
        ("lib.py", "A = 1\n"),
        ("test_a.py", "import lib\ndef test_a(): lib.A"),
        ("test_b.py", "import lib\ndef test_b(): lib.A"),
    ];
    check(&files, &[edit("lib.py", "A = 1", "A = 1\nB = 2", ""), edit("lib.py", "A = 1", "A = 1\nB = typo", "a")]);
}

#[test]
fn an_error_on_import_is_not_missed_where_no_test_uses_the_change() {
    let files = [
        ("lib.py", "from typing import Any\nA = 1\ndef spare(x: Any): return x\n"),
        ("other.py", "from lib import A\nB = A + 1\n"),
        ("test_a.py", "import lib\ndef test_a(): lib.A"),
        ("test_b.py", "import other"),
    ];
    check(
        &files,
        &[
            edit("lib.py", "x: Any", "x: Typo", "a"),
            edit("lib.py", "from typing import Any\n", "", "a"),
            edit("lib.py", "A = 1", "A = None", "a b"),
        ],
    );
}

#[test]
fn a_new_method_selects_the_tests_that_list_the_members_of_its_class() {
    let files = [
        ("lib.py", "class Box:\n    def size(self): return 'a b'\n"),
        ("test_calls.py", "from lib import Box\ndef test_a(): Box().spare()"),
        ("test_lists.py", "from lib import Box\ndef test_a(): dir(Box)"),
        ("test_size.py", "from lib import Box\ndef test_a(): Box().size()"),
    ];
    check(
        &files,
        &[
            edit("lib.py", "class Box:", "class Box:\n    def spare(self): pass", "calls lists"),
            edit("lib.py", "'a b'", "'a  b'", "size"),
        ],
    );
}

#[test]
fn names_are_followed_through_aliases_namespaces_and_require() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "vitest run"}}"#),
        ("kinds.ts", "export enum Kind { A }\nexport const other = 1\n"),
        ("user.ts", "import { Kind } from './kinds'\nexport const used = () => Kind.A\nexport const idle = () => 1\n"),
        ("passed.ts", "import { Kind } from './kinds'\nimport * as all from './kinds'\nexport { Kind as Sort, all }\n"),
        ("old.cjs", "const { other } = require('./kinds')\nexports.get = () => other\n"),
        ("alias.test.ts", "import { Sort } from './passed'\ntest('a', () => Sort.A)"),
        ("idle.test.ts", "import { idle } from './user'\ntest('a', () => idle())"),
        ("inner.test.ts", "import { all } from './passed'\ntest('a', () => all.other)"),
        ("old.test.ts", "const { get } = require('./old.cjs')\ntest('a', () => get())"),
        ("used.test.ts", "import { used } from './user'\ntest('a', () => used())"),
    ];
    check(
        &files,
        &[
            edit("kinds.ts", "{ A }", "{ B, A }", "alias old used"),
            edit("kinds.ts", "other = 1", "other = 2", "inner old"),
        ],
    );
}

#[test]
fn a_docstring_selects_the_tests_that_reach_code_which_reads_docstrings() {
    let files = [
        ("tool.py", "def sync():\n    'Copies.'\n"),
        ("cli.py", "from tool import sync\ndef usage(): return sync.__doc__\ndef version(): return 1\n"),
        ("eager.py", "from tool import sync\nHELP = sync.__doc__\n"),
        ("test_eager.py", "import eager"),
        ("test_usage.py", "import cli\ndef test_a(): cli.usage()"),
        ("test_version.py", "import cli\ndef test_a(): cli.version()"),
    ];
    check(&files, &[edit("tool.py", "Copies", "Moves", "eager usage")]);
}

#[test]
fn a_new_method_selects_the_tests_that_look_at_its_prototype() {
    let test = |body: &str| format!("import {{ Cart }} from './cart'\ntest('a', () => {body})\n");
    check(
        &[
            ("cart.js", "export class Cart {\n  total() { return 1 }\n}\n"),
            ("calls.test.js", &test("{ const cart = new Cart(); cart.total(); cart.clear?.() }")),
            ("lists.test.js", &test("Object.getOwnPropertyNames(Cart.prototype)")),
            ("total.test.js", &test("new Cart().total()")),
        ],
        &[edit("cart.js", "  total()", "  clear() { return 0 }\n  total()", "calls lists")],
    );
}

#[test]
fn a_name_that_is_bound_in_a_try_statement_concerns_its_readers() {
    let source = "try:\n    from fast import LIMIT\nexcept ImportError:\n    LIMIT = 3\n\n\
        def limit():\n    return LIMIT\n\ndef one():\n    return 1\n";
    check(
        &[
            ("lib.py", source),
            ("test_limit.py", "from lib import limit\ndef test_a(): limit()\n"),
            ("test_one.py", "from lib import one\ndef test_a(): one()\n"),
        ],
        &[edit("lib.py", "LIMIT = 3", "LIMIT = 4", "limit")],
    );
}
