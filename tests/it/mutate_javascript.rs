//! The short cuts that `gapscan mutate` takes with JavaScript's runners must not change a verdict.

use serde_json::Value;

use crate::project::Project;

fn project(script: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files).with_node();
    project.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
    project
}

/// For each `-` that becomes a `+` in `file`, the verdict, and the killer if there is one.
fn verdicts(project: &Project, file: &str, arguments: &[&str]) -> Vec<String> {
    let result = project.json(&[&["mutate", file], arguments].concat());
    let describe = |mutant: &Value| match mutant["status"].as_str().unwrap() {
        "killed" => format!("killed by {}", mutant["tests"][0].as_str().unwrap()),
        other => other.to_owned(),
    };
    result["mutants"].as_array().unwrap().iter().filter(|it| it["operator"] == "Sub->Add").map(describe).collect()
}

/// The first function is killed by a case in a group, the second through a cache, and the third not at all.
fn names_the_killing_case(script: &str, header: &str, group: &str) {
    let source =
        "exports.f = (a, b) => a - b\nlet kept\nexports.g = (a, b) => kept ??= a - b\nexports.h = (a, b) => a - b\n";
    let cases = "const assert = require('node:assert')
        const { f, g, h } = require('./lib.cjs')
        test('loose', () => { f(3, 1); g(3, 1); h(3, 1) })
        describe('group', () => { test('strict', () => { assert.equal(f(3, 1), 2) }) })
        test('cached', () => { assert.equal(g(3, 1), 2) })";
    let project = project(script, &[("lib.cjs", source), ("lib.test.js", &format!("{header}\n{cases}"))]);
    let by = |case: &str| format!("killed by lib.test.js::{case}");
    assert_eq!(verdicts(&project, "lib.cjs", &[]), [by(&format!("{group}strict")), by("cached"), "survived".into()]);
}

#[test]
fn vitest_names_the_killing_case() {
    names_the_killing_case("vitest run", "import { describe, test } from 'vitest'", "group ");
}

#[test]
fn jest_names_the_killing_case() {
    names_the_killing_case("jest", "", "group ");
}

#[test]
fn node_names_the_killing_case() {
    names_the_killing_case("node --test", "const { describe, test } = require('node:test')", "");
}

#[test]
fn a_subtest_kills_through_its_parent() {
    let test = "import assert from 'node:assert'\nimport { test } from 'node:test'\nimport { f } from './lib.mjs'
        test('outer', async (t) => { await t.test('inner', () => assert.equal(f(3, 1), 2)) })";
    let project = project("node --test", &[("lib.mjs", "export const f = (a, b) => a - b\n"), ("lib.test.mjs", test)]);
    assert_eq!(verdicts(&project, "lib.mjs", &[]), ["killed by lib.test.mjs::outer"]);
}

#[test]
fn what_one_vitest_file_leaves_behind_neither_kills_nor_hides_a_mutant() {
    let source = "import { base } from './base'
        export const seen: unknown[] = []
        export const f = (a: number) => a - base()
        export const g = (a: number, b: number) => a - b
        export const h = (a: number, b: number) => a - b";
    let header = "import { afterEach, expect, test, vi } from 'vitest'\nimport { f, g, h, seen } from './lib'\n";
    let first_here = "test('first', () => { expect(seen.push(f(1), g(1, 1))).toBe(2); expect(globalThis.left).toBe(undefined); globalThis.left = 1 })";
    let checker = "afterEach(() => { if (seen.length) expect(seen[0]).toBe(2); })";
    let project = project(
        "vitest run",
        &[
            ("lib.ts", source),
            ("base.ts", "export const base = () => 0"),
            ("checker.ts", &format!("{header}{checker}")),
            ("a.test.ts", &format!("{header}{first_here}")),
            ("b.test.ts", &format!("{header}{first_here}")),
            ("c.test.ts", &format!("{header}import './checker'\ntest('idle', () => {{ h(3, 1) }})")),
            ("d.test.ts", &format!("{header}import './checker'\ntest('hooked', () => {{ seen.push(h(3, 1)) }})")),
            (
                "e.test.ts",
                &format!(
                    "{header}vi.mock('./base', () => ({{ base: () => 1 }}))\ntest('mocked', () => {{ expect(f(3)).toBeLessThan(4) }})"
                ),
            ),
        ],
    );
    assert_eq!(
        verdicts(&project, "lib.ts", &[]),
        ["killed by e.test.ts::mocked", "survived", "killed by d.test.ts::hooked"]
    );
}

#[test]
fn a_vitest_file_that_needs_a_worker_of_its_own_gets_one() {
    let test = "import { expect, test } from 'vitest'\nimport { f } from './lib'
        test('once', () => { f(3, 1); Object.defineProperty(Math, 'mark', { value: {} }) })";
    let files =
        [("lib.ts", "export const f = (a: number, b: number) => a - b\n"), ("a.test.ts", test), ("b.test.ts", test)];
    assert_eq!(verdicts(&project("vitest run", &files), "lib.ts", &[]), ["survived"]);
}

#[test]
fn tests_that_write_a_fixed_file_do_not_meet() {
    let source: String = (0..4).map(|n| format!("exports.f{n} = (a, b) => a - b\n")).collect();
    let test = "const fs = require('node:fs')
        require('node:test').test('locks', async () => {
            fs.writeFileSync('lock', '', { flag: 'wx' })
            await new Promise((resolve) => setTimeout(resolve, 200))
            fs.unlinkSync('lock')
            for (const f of Object.values(require('./lib.js'))) f(3, 1)
        })";
    let project = project("node --test", &[("lib.js", &source), ("lib.test.js", test)]);
    assert_eq!(verdicts(&project, "lib.js", &["--threads", "2"]), ["survived"; 4]);
}

/// The tests that the baseline finds to use something that another run could use too.
fn outside_users(script: &str, header: &str) -> Vec<String> {
    let cases = "const fs = require('node:fs'), net = require('node:net'), os = require('node:os')
        const { f } = require('./lib.cjs')
        const visit = (address) => new Promise((resolve) => {
            const server = net.createServer((socket) => socket.end()).listen(address, () => {
                net.connect(server.address().port ?? address).resume().on('close', () => server.close(resolve))
            })
        })
        test('own port', () => visit(0))
        test('own file', () => { f(3, 1); fs.writeFileSync(os.tmpdir() + '/mine', fs.readFileSync('package.json')) })
        test('fixed socket', () => visit('fixed.sock'))
        test('fixed file', () => fs.promises.writeFile('fixed.txt', ''))
        test('program', () => { require('node:child_process').execFileSync('true') })";
    let test = format!("{header}\n{cases}");
    let project = project(script, &[("lib.cjs", "exports.f = (a, b) => a - b\n"), ("lib.test.js", &test)]);
    let output = project.command(&["mutate", "lib.cjs"]).env("GAPSCAN_LOG", "debug").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    let names = ["own port", "own file", "fixed socket", "fixed file", "program"];
    names.into_iter().filter(|name| log.contains(&format!("lib.test.js::{name}"))).map(String::from).collect()
}

#[test]
fn ports_files_and_programs_are_put_down_to_their_cases() {
    for (script, header) in [
        ("vitest run", "import { test } from 'vitest'"),
        ("jest", ""),
        ("node --test", "const { test } = require('node:test')"),
    ] {
        assert_eq!(outside_users(script, header), ["fixed socket", "fixed file", "program"], "{script}");
    }
}

#[test]
fn mutants_in_arguments_defaults_and_loops_are_switched_on() {
    let source = "export const largest = (a, b, rest) => Math.max(a - b, ...rest)
export const gap = ({ a, b, size = a - b }) => size
export function steps(n) { let i = 0; while (i < n - 1) i++; return i }
export function more(n) { let i = 0; do i++; while (i < n - 1); return i }
export function kind(n) { switch (n) { case 3 - 1: return 'two' } }
export const loose = (a, b) => String(a - b)
";
    let test = "import assert from 'node:assert'\nimport { test } from 'node:test'\nimport * as lib from './lib.mjs'
        test('all', () => {
            const got = [lib.largest(3, 1, [0]), lib.gap({ a: 3, b: 1 }), lib.steps(3), lib.more(3), lib.kind(2)]
            assert.deepEqual(got, [2, 2, 2, 2, 'two'])
            lib.loose(3, 1)
        })";
    let project = project("node --test", &[("lib.mjs", source), ("lib.test.mjs", test)]);
    let mut expected = vec!["killed by lib.test.mjs::all"; 5];
    expected.push("survived");
    assert_eq!(verdicts(&project, "lib.mjs", &[]), expected);
}
