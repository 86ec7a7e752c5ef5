//! Evidence by line and by test case, from the real Vitest, Jest and `node --test`.

use serde_json::json;

use crate::project::{Project, column};

/// A file that is selected whole has no cases listed.
const WHOLE_FILE: [&str; 0] = [];

#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Vitest,
    Jest,
    Node,
}

/// A committed project whose tests see `lib.js` as `lib`. Each case notes in the file `log` that it ran, by `note`.
fn project(runner: Runner, functions: &[&str], cases: &str) -> Project {
    let (manifest, imports) = match runner {
        Runner::Vitest => (
            r#"{"type": "module", "scripts": {"test": "vitest run"}}"#,
            "import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
             import { createRequire } from 'node:module';
             import * as lib from './lib.js';
             const require = createRequire(import.meta.url);",
        ),
        Runner::Jest => (r#"{"scripts": {"test": "jest"}}"#, "const lib = require('./lib.js');"),
        Runner::Node => (
            r#"{"scripts": {"test": "node --test"}}"#,
            "const { after: afterAll, before: beforeAll, beforeEach, describe, it } = require('node:test');
             const lib = require('./lib.js');",
        ),
    };
    let mut lib = String::new();
    for name in functions {
        let start = if runner == Runner::Vitest { "export const " } else { "exports." };
        lib += &format!("{start}{name} = function () {{\n  return '{name} 1';\n}};\n");
    }
    let helpers = "const note = (word) => require('node:fs').appendFileSync('log', word + ' ');
                   const sleep = (ms) => new Promise((done) => setTimeout(done, ms));";
    let test = format!("{imports}\n{helpers}\n{cases}\n");
    let ignored = "node_modules\nlog\n.gapscan\n";
    let files = [("package.json", manifest), (".gitignore", ignored), ("lib.js", &lib), ("lib.test.js", &test)];
    Project::new(&files).with_node()
}

impl Project {
    fn commit_and_measure(&self) {
        self.commit();
        self.text(&["run"]);
    }

    /// The names of the cases that an edit to a function selects. The function's text must hold `NAME 1`.
    fn cases_for(&self, file: &str, function: &str) -> Vec<String> {
        let before = self.read(file);
        self.edit(file, &format!("{function} 1"), &format!("{function} 2"));
        let answer = self.json(&["affected", "--by", "case"]);
        self.write(file, before);
        assert_ne!(answer["tests"], json!([]), "{function} selects no test");
        let mut names: Vec<String> =
            column(&answer["cases"], "id").iter().map(|id| id.as_str().unwrap().into()).collect();
        names.sort();
        names
    }

    /// What the cases note that run after an edit to a function of `lib.js`, sorted.
    fn notes_for(&self, function: &str) -> String {
        self.write("log", "");
        self.edit("lib.js", &format!("{function} 1"), &format!("{function} 2"));
        self.text(&["affected", "--by", "case", "--run"]);
        self.commit();
        let log = self.read("log");
        let mut notes: Vec<_> = log.split_whitespace().collect();
        notes.sort_unstable();
        notes.join(" ")
    }
}

fn only_the_cases_that_ran_a_function_run(runner: Runner) {
    let cases = r#"
        describe('outer (1)', () => {
          it('costs $2 [a+b] `x` \\d "q" * ::', () => { note('odd'); lib.odd(); });
          it('nul \0 and half \ud800', () => { note('unicode'); lib.odd(); });
          describe('inner', () => {
            beforeEach(() => { lib.each(); });
            it('waits', async () => { note('waits'); await sleep(1); lib.late(); });
            it('idles', () => { note('idles'); });
          });
        });
        for (const n of [1, 2, 3]) it(`row ${n}`, () => { note(`row${n}`); if (n > 1) lib.row(); });
        it('twice', () => { note('first'); lib.twice(); });
        it('twice', () => { note('second'); });"#;
    let project = project(runner, &["odd", "each", "late", "row", "twice"], cases);
    project.commit_and_measure();
    assert_eq!(project.notes_for("odd"), "odd unicode");
    assert_eq!(project.notes_for("each"), "idles waits");
    assert_eq!(project.notes_for("late"), "waits");
    assert_eq!(project.notes_for("row"), "row2 row3");
    // The user's own command is remembered.
    project.text(&["run", "--", "npm", "test"]);
    assert_eq!(project.notes_for("twice"), "first second");
}

#[test]
fn vitest_runs_only_the_cases_that_ran_a_function() {
    only_the_cases_that_ran_a_function_run(Runner::Vitest);
}

#[test]
fn jest_runs_only_the_cases_that_ran_a_function() {
    only_the_cases_that_ran_a_function_run(Runner::Jest);
}

#[test]
fn node_runs_only_the_cases_that_ran_a_function() {
    only_the_cases_that_ran_a_function_run(Runner::Node);
}

/// Each function is run in one case, or in none, and yet others rely on it.
fn what_cases_share_selects_them_all(runner: Runner) {
    let cases = r#"
        const lazily = () => (typeof jest === 'undefined' ? import('./lazy.js') : require('./lazy.js'));
        lib.top();
        describe('group', () => {
          lib.body();
          beforeAll(() => { lib.before(); });
          afterAll(() => { lib.after(); });
          let fired;
          it('leaves a timer', () => { fired = new Promise((done) => setTimeout(() => done(lib.stray()), 50)); });
          it('outlasts it', async () => { await fired; });
        });
        it('loads', async () => { await lazily(); });
        it('alone', () => { lib.own(); });"#;
    let shared = ["top", "body", "before", "after", "stray", "loading"];
    let project = project(runner, &[&shared[..], &["own"]].concat(), cases);
    let import =
        if runner == Runner::Vitest { "import * as lib from './lib.js'" } else { "const lib = require('./lib.js')" };
    project.write("lazy.js", format!("{import};\nlib.loading();\n"));
    project.commit_and_measure();
    assert_eq!(project.functions(|function| function["evidence"] != "ran"), [""; 0]);
    for function in shared {
        assert_eq!(project.cases_for("lib.js", function), WHOLE_FILE, "{function}");
    }
    assert_eq!(project.cases_for("lib.js", "own"), ["alone"]);
}

#[test]
fn what_cases_share_under_vitest_selects_them_all() {
    what_cases_share_selects_them_all(Runner::Vitest);
}

#[test]
fn what_cases_share_under_jest_selects_them_all() {
    what_cases_share_selects_them_all(Runner::Jest);
}

#[test]
fn what_cases_share_under_node_selects_them_all() {
    what_cases_share_selects_them_all(Runner::Node);
}

#[test]
fn processes_and_threads_lose_nothing_when_they_are_killed() {
    let cases = r#"
        it('starts a child', () => {
          const code = 'import("./lib.js").then((it) => { it.child(); process.kill(process.pid, "SIGKILL"); })';
          require('node:child_process').spawnSync('node', ['-e', code], { env: { PATH: process.env.PATH } });
        });
        it('starts a thread', async () => {
          const { Worker } = require('node:worker_threads');
          const code = 'require("node:worker_threads").parentPort.postMessage(require("./thread.cjs").thread())';
          const worker = new Worker(`${code}; setInterval(() => {}, 1000)`, { eval: true });
          await new Promise((done) => worker.on('message', done));
          await worker.terminate();
        });"#;
    for runner in [Runner::Vitest, Runner::Jest, Runner::Node] {
        let project = project(runner, &["child"], cases);
        project.write("thread.cjs", "exports.thread = function () {\n  return 1;\n};\n");
        project.commit_and_measure();
        assert_eq!(project.evidence(), "child:ran thread:ran");
        assert_eq!(project.json(&["coverage"])["percent"], 100.0);
    }
}

#[test]
fn concurrent_cases_are_selected_together_and_can_be_left_out() {
    for runner in [Runner::Vitest, Runner::Jest, Runner::Node] {
        let (group, case) = match runner {
            Runner::Node => ("describe('both', { concurrency: true }, ", "it"),
            _ => ("describe('both', ", "it.concurrent"),
        };
        let cases = format!(
            "{group}() => {{
               let done;
               const later = new Promise((resolve) => {{ done = resolve; }});
               {case}('first', async () => {{ note('first'); await later; lib.together(); }});
               {case}('second', async () => {{ note('second'); await sleep(1); done(); await sleep(20); }});
             }});
             it('alone', () => {{ note('alone'); lib.own(); }});"
        );
        let project = project(runner, &["together", "own"], &cases);
        project.commit_and_measure();
        assert_eq!(project.notes_for("own"), "alone");
        assert_eq!(project.notes_for("together"), "alone first second");
    }
}

#[test]
fn the_snapshots_of_cases_that_are_left_out_are_kept() {
    let cases = "it('one', () => { note('one'); lib.one(); expect(1).toMatchSnapshot(); });
                 it('two', () => { note('two'); expect(2).toMatchSnapshot(); });";
    for (runner, program) in [(Runner::Vitest, "vitest run"), (Runner::Jest, "jest")] {
        let project = project(runner, &["one"], cases);
        project.shell(&format!("npx {program} -u"));
        let snapshots = project.read("__snapshots__/lib.test.js.snap");
        project.commit_and_measure();
        project.text(&["run", "--", "sh", "-c", &format!("npx {program} -u")]);
        assert_eq!(project.notes_for("one"), "one");
        assert_eq!(project.read("__snapshots__/lib.test.js.snap"), snapshots);
    }
}

#[test]
fn a_subtest_of_node_runs_with_its_parent() {
    let cases = "it('parent', async (t) => {
                   note('parent');
                   lib.outer();
                   await t.test('one', () => { note('one'); lib.inner(); });
                   await t.test('two', () => { note('two'); });
                 });
                 it('other', () => { note('other'); });";
    let project = project(Runner::Node, &["outer", "inner"], cases);
    project.commit_and_measure();
    assert_eq!(project.notes_for("inner"), "one parent");
    assert_eq!(project.notes_for("outer"), "one parent two");
}

#[test]
fn vitests_fixtures_of_a_file_and_hooks_after_a_skip_belong_to_all_cases() {
    let cases = "describe('group', () => {
                   afterAll(() => { lib.after(); });
                   it('runs', () => {});
                   it('skips itself', ({ skip }) => skip());
                 });";
    let project = project(Runner::Vitest, &["after", "fixture"], cases);
    let with_fixture = "import { it } from 'vitest';
         import { fixture } from './lib.js';
         const test = it.extend({ value: [async ({}, use) => use(fixture()), { scope: 'file' }] });
         test('first', ({ value }) => {});
         test('second', ({ value }) => {});";
    project.write("fixture.test.js", with_fixture);
    project.commit_and_measure();
    assert_eq!(project.cases_for("lib.js", "after"), WHOLE_FILE);
    assert_eq!(project.cases_for("lib.js", "fixture"), WHOLE_FILE);
}

#[test]
fn a_case_that_finds_a_result_kept_relies_on_what_computed_it() {
    let caches = "const lib = require('./lib.js');
        let one, ready;
        const table = new Map();
        const once = (compute) => { const kept = []; return () => (kept.length || kept.push(compute()), kept[0]); };
        exports.assigned = () => (one ??= lib.assigned());
        exports.flagged = function () { if (!ready) { ready = true; lib.flagged(); } lib.beside(); };
        exports.mapped = function () {
          const found = table.get('key');
          if (found) return found;
          const made = lib.mapped();
          table.set('key', made);
          return made;
        };
        exports.closure = function () { return () => 'closure 1'; };
        exports.wrapped = once(() => lib.wrapped());
        exports.lazy = { get value() { return Object.defineProperty(this, 'value', { value: lib.replaced() }).value; } };";
    let cases = "const caches = require('./caches.js');
        for (const name of ['assigned', 'flagged', 'mapped', 'wrapped']) {
          for (const turn of [1, 2]) it(`${name} ${turn}`, () => { caches[name](); });
        }
        let closure;
        it('makes', () => { closure = caches.closure(); });
        it('uses', () => { closure(); });
        it('gets', () => { caches.lazy.value; });";
    let project = project(Runner::Node, &["assigned", "flagged", "beside", "mapped", "wrapped", "replaced"], cases);
    project.write("caches.js", caches);
    project.commit_and_measure();
    for name in ["assigned", "flagged", "mapped"] {
        assert_eq!(project.cases_for("lib.js", name), [format!("{name} 1"), format!("{name} 2")]);
    }
    assert_eq!(project.cases_for("caches.js", "closure"), ["makes", "uses"]);
    assert_eq!(project.cases_for("lib.js", "wrapped"), WHOLE_FILE);
    assert_eq!(project.cases_for("lib.js", "replaced"), WHOLE_FILE);
}

/// Each line says whether it counts, and whether it runs.
const STATEMENTS: &str = r#"'use strict'
import { helper } from './helper'
export type Kind = 'a' | 'b'
declare const elsewhere: number
export const limit =
  10 // ran
export const double = (n: number) => // ran
  n * 2 // missed
export function sort(n: number): string {
  let word: string
  if (n < 0) // ran
    throw new Error( // missed
      'negative',
    )
  else if (n > limit) return 'big' // ran
  outer: // ran
  for (const step of [1, 2]) { // ran
    switch (step) { // ran
      case 1:
        continue outer // ran
      case 3:
        word = 'three' // missed
    }
  }
  try { // ran
    helper() // ran
    word = 'unreached' // missed
  } catch {
    word = 'caught' // ran
  }
  /* istanbul ignore next */
  if (n === 1) {
    return 'one'
  }
  /* istanbul ignore if */
  if (n === 2) // ran
    return 'two'
  /* v8 ignore start */
  if (n === 3)
    return 'three'
  /* v8 ignore stop */
  /* c8 ignore next 2 */
  if (n === 4)
    return 'four'
  return word // ran
}
export class Box {
  static made = 0 // ran
  size = 1 // missed
  grow = () => // missed
    this.size++ // missed
}
"#;

#[test]
fn lines_are_those_on_which_a_statement_starts() {
    let project = project(Runner::Vitest, &[], "import { sort } from './sort'; it('sorts', () => { sort(5); });");
    project.write("sort.ts", STATEMENTS);
    project.write("helper.ts", "export function helper() {\n  throw new Error()\n}\n");
    project.commit_and_measure();
    let lines_that = |mark: &str| -> Vec<usize> {
        STATEMENTS.lines().enumerate().filter(|(_, line)| line.ends_with(mark)).map(|(at, _)| at + 1).collect()
    };
    let (ran, missed) = (lines_that("// ran").len(), lines_that("// missed"));
    let expected = json!([{"file": "sort.ts", "total": ran + missed.len(), "ran": ran, "missed": missed}]);
    assert_eq!(project.json(&["coverage", "sort.ts"])["files"], expected);
    let functions = project.json(&["functions", "sort.ts"]);
    assert_eq!(column(&functions["functions"], "missed_lines"), [&json!([8]), &json!([12, 22, 27]), &json!([51])]);

    // A changed line within a longer statement stands for that statement.
    project.edit("sort.ts", "'negative'", "'below zero'");
    project.text(&["run"]);
    let changed = json!([{"file": "sort.ts", "total": 1, "ran": 0, "missed": [12]}]);
    assert_eq!(project.json(&["coverage", "--since", "HEAD"])["files"], changed);
}

#[test]
fn probes_change_nothing_that_code_does() {
    let source = r#"#!/usr/bin/env node
        'use strict'
        const arrow = () => {}, second = function () {}, Third = class {}
        class Base { constructor(n) { this.n = n } }
        class Derived extends Base {
          field = () => this.n
          #secret = () => {}
          constructor(n) { super(n); if (!Derived.first) Derived.first = String(n) }
          secretName() { return this.#secret.name }
        }
        function strict() { 'use strict'
          return this }
        function labels() {
          let sum = 0
          if (sum === 0) outer: for (const a of [1, 2]) for (const b of [1, 2]) { if (b > a) continue outer
            sum += b }
          else
            sum = -1
          do
            sum++
          while (sum < 0)
          return sum
        }
        let kept
        function hoists() { if (kept) return kept; kept = inner(); return kept; function inner() { return 7 } }
        const portable = (n) => { kept ||= Number(n)
          return n + 1 }
        function* counts() { yield 1
          return 2 }
        module.exports = { arrow, second, Third, Derived, strict, labels, hoists, portable, counts }
        // No line break ends this comment."#;
    let cases = "const { deepEqual } = require('node:assert');
        it('is the same', () => {
          const { arrow, second, Third, Derived, strict, labels, hoists, portable, counts } = require('./odd.js');
          const made = new Derived(3);
          const names = [arrow.name, second.name, Third.name, made.field.name, made.secretName()];
          deepEqual(names.join(), 'arrow,second,Third,field,#secret');
          deepEqual([made.field(), strict(), labels(), hoists(), [...counts()]].join(), '3,,5,7,1');
          deepEqual(require('node:vm').runInNewContext(`(${portable})(1)`, { kept: 0 }), 2);
        });
        it('needs no built-in class', () => {
          const { Map, Set } = globalThis;
          Object.assign(globalThis, { Map: undefined, Set: undefined });
          try { require('./late.js').late(); } finally { Object.assign(globalThis, { Map, Set }); }
        });";
    let project = project(Runner::Node, &[], cases);
    project.write("odd.js", source);
    project.write("late.js", "let kept;\nexports.late = () => (kept ??= String(1));\n");
    project.commit_and_measure();
    assert_eq!(project.json(&["coverage", "odd.js"])["files"][0]["missed"][0], 18);
    // Its text was taken, so it may have run anywhere.
    assert!(!project.functions(|function| function["evidence"] == "never_ran").contains(&"portable".into()));
}

#[test]
fn a_source_may_hoist_its_mocks_and_be_called_before_it_loads() {
    let cases = "it('is mocked', () => { expect(require('./mocking.js').value).toBe(2); });";
    let jest = project(Runner::Jest, &[], cases);
    jest.write("real.js", "exports.value = 1;\n");
    jest.write("mocking.js", "module.exports = require('./real.js');\njest.mock('./real.js', () => ({ value: 2 }));\n");
    jest.commit_and_measure();

    let node = project(Runner::Node, &[], "it('loads', async () => { await import('./first.mjs'); });");
    node.write("first.mjs", "import './second.mjs';\nexport function early() {\n  return 1;\n}\n");
    node.write("second.mjs", "import { early } from './first.mjs';\nearly();\n");
    node.commit_and_measure();
    assert_eq!(node.evidence(), "early:ran");
}

#[test]
fn the_copy_of_a_source_passes_the_type_checks_that_it_passes_itself() {
    let source = "let kept: string | undefined;
        export const id: unique symbol = Symbol(), same = 'a';
        export function name(n: number): string { if (kept === undefined) kept = String(n); return kept; }
        export const words = [1, undefined].filter((n) => n !== undefined).map((n) => n.toFixed());
        export class Base { constructor(readonly n: number) {} }
        export class Derived extends Base {
          static readonly tag: unique symbol = Symbol();
          readonly kind = 'derived';
          typed: (n: number) => number = (n) => n;
          bound = (n: number) => this.n + n;
          constructor(readonly m: number) { super(m); }
        }
        export const kind: 'derived' = new Derived(1).kind;";
    let project = project(Runner::Node, &[], "it('is there', () => {});");
    project.write("typed.ts", source);
    let flags =
        "--noEmit --strict --noUnusedLocals --noUnusedParameters --noImplicitReturns --allowUnreachableCode false";
    let check = format!(r#"npx tsc {flags} --target es2022 --types node --skipLibCheck "$GAPSCAN_WORK/swap/typed.ts""#);
    project.text(&["run", "--", "sh", "-c", &format!("{check} && node --test")]);
}
