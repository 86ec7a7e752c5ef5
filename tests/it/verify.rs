//! Files that no test sees, the keys of gapscan.toml that narrow a selection, and `--verify`.

use serde_json::{Value, json};

use crate::lines::{fees, unittest_file};
use crate::project::{Project, column};
use crate::runners::calculator;

const MANIFEST: &str = r#"{"name": "shop", "workspaces": ["packages/*"], "devDependencies": {"vitest": "3"}}"#;

/// The tests that writing a file selects by function, by the words in their names.
fn selected_by_writing(project: &Project, path: &str) -> String {
    project.write(path, "// changed\n");
    let answer = project.json(&["affected", "--by", "function"]);
    let tests = answer["tests"].as_array().unwrap();
    assert!(!tests.is_empty() || answer["reasons"].to_string().contains(path), "{path}: {answer}");
    project.git(&["checkout", "."]);
    project.git(&["clean", "-fd"]);
    let word = |test: &Value| test.as_str().unwrap().rsplit('/').next().unwrap().replace(".test.js", "");
    tests.iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn files_that_no_test_sees_select_nothing_and_unknown_ones_widen() {
    let project = Project::new(&[
        ("package.json", MANIFEST),
        ("a.test.js", "test('a', () => {})"),
        ("e2e.test.js", "import { execSync } from 'node:child_process'\ntest('a', () => execSync('shop'))"),
    ]);
    project.commit();
    let unseen = ".github/workflows/ci.yml .vscode/settings.json .editorconfig .prettierrc eslint.config.js ruff.toml \
                  LICENSE-MIT docs/intro.mdx README.md renovate.json .claude/settings.json docker/Dockerfile";
    for path in unseen.split(' ') {
        assert_eq!(selected_by_writing(&project, path), "", "{path}");
    }
    let seen = ".env .babelrc .browserslistrc .npmrc .coveragerc .postcssrc .gitattributes rates.xyz \
                test/.eslintrc fixtures/Dockerfile fixtures/.github/ci.yml";
    for path in seen.split(' ') {
        assert_eq!(selected_by_writing(&project, path), "a e2e", "{path}");
    }
    project.write(".editorconfig", "[*]\n");
    assert_eq!(project.affected(&["--by", "file"]).len(), 2);
}

#[test]
fn a_file_that_no_test_sees_still_selects_its_readers() {
    let core = "export function add() { return 1 }\n\
                export function scaffold() { return ['README.md', 'settings.json', 'main.yml'] }\n";
    let project = Project::new(&[
        ("package.json", MANIFEST),
        ("gapscan.toml", "[[depends]]\ntests = 'declared.test.js'\non = 'netlify.toml'\n"),
        ("packages/core/package.json", r#"{"name": "core"}"#),
        ("packages/core/index.js", core),
        ("packages/core/add.test.js", "import { add } from './index.js'\ntest('a', () => add())"),
        ("packages/core/scaffold.test.js", "import { scaffold } from './index.js'\ntest('a', () => scaffold())"),
        ("packages/site/package.json", r#"{"name": "site"}"#),
        ("packages/site/intro.mdx", "# Intro\n"),
        ("packages/site/imports.test.js", "import Intro from './intro.mdx'\ntest('a', () => Intro)"),
        ("packages/site/pages.js", "export const PAGES = list(folder, '*.md')"),
        ("packages/site/pages.test.js", "import { PAGES } from './pages.js'\ntest('a', () => PAGES)"),
        ("declared.test.js", "test('a', () => {})"),
        ("docker.test.js", "import { execSync } from 'child_process'\ntest('a', () => execSync('docker build .'))"),
        ("format.test.js", "import prettier from 'prettier'\ntest('a', () => prettier.resolveConfig('a'))"),
        ("glob.test.js", "test('a', () => glob('docs/**/*.md'))"),
        ("licence.test.js", "test('a', () => read(root, 'LICENSE'))"),
        ("workflows.test.js", "test('a', () => list('.github/workflows'))"),
    ]);
    project.commit();
    for (path, selected) in [
        (".vscode/settings.json", ""),
        (".github/dependabot.yml", ""),
        (".github/workflows/main.yml", "workflows"),
        ("packages/site/README.md", "docker pages"),
        ("tools/README.md", ""),
        // A test that starts a process may call any function.
        ("packages/core/README.md", "docker scaffold"),
        ("README.md", "docker scaffold"),
        ("packages/site/intro.mdx", "imports"),
        ("netlify.toml", "declared"),
        ("Dockerfile", "docker"),
        (".prettierrc", "format"),
        ("docs/guide/start.md", "glob"),
        ("LICENSE", "licence"),
    ] {
        assert_eq!(selected_by_writing(&project, path), selected, "{path}");
    }
    project.git(&["rm", "packages/site/intro.mdx"]);
    assert_eq!(project.affected(&["--by", "function"]), ["packages/site/imports.test.js"]);
}

#[test]
fn gapscan_toml_sets_the_default_and_a_request_replaces_it() {
    let project = fees();
    project.write("gapscan.toml", "by = 'function'\n");
    project.commit();
    project.edit("fee.py", "EUR\"", "EUR \"");
    assert_eq!(project.affected(&[]), ["test_small.py"]);
    assert_eq!(project.affected(&["--by", "file"]).len(), 2);
    assert_eq!(project.tool("select_tests", json!({"root": "."}))["tests"], json!(["test_small.py"]));
    assert_eq!(project.tool("select_tests", json!({"root": ".", "by": "file"}))["run_all"], true);
    project.write("gapscan.toml", "by = 'line'\n");
    project.fails(&["affected"], 1, &["gapscan.toml", "function"]);
}

/// A project with every kind of file that widens a selection.
fn wide_project() -> Project {
    let project = Project::new(&[
        ("package.json", MANIFEST),
        ("src/cart.js", "export function add() { return 1 }\n"),
        ("src/cli.js", "import { RATE } from './rate.js'\nexport const SHOWN = RATE\n"),
        ("src/rate.js", "export const RATE = 1\n"),
        ("src/plugins.js", "export const load = (name) => import(name)\n"),
        ("data/[eu].csv", "1\n"),
        ("cart.test.js", "import { add } from './src/cart.js'\ntest('a', () => add())"),
        ("rate.test.js", "import { RATE } from './src/rate.js'\ntest('a', () => RATE)"),
        ("built.test.js", "import './missing.js'\ntest('a', () => {})"),
        ("plugins.test.js", "import { load } from './src/plugins.js'\ntest('a', () => load(name))"),
        ("cli.test.js", "import { execSync } from 'node:child_process'\ntest('a', () => execSync('shop'))"),
    ]);
    project.commit();
    project
}

#[test]
fn the_lines_in_reasons_and_in_doctor_settle_what_they_name() {
    let project = wide_project();
    let answer = project.json(&["affected", "src/cart.js", "data/[eu].csv"]);
    let of_code = project.json(&["affected", "src/cart.js"]);
    let reasons = [&answer, &of_code].into_iter().flat_map(|it| it["reasons"].as_array().unwrap());
    let mut lines: Vec<_> = reasons.filter_map(|it| Some(it.as_str()?.split_once("gapscan.toml: ")?.1)).collect();
    lines.sort_unstable();
    lines.dedup();
    let doctor = project.json(&["doctor", "--scan-only"]);
    let mut of_doctor: Vec<_> = column(&doctor["widening"], "setting").iter().filter_map(|it| it.as_str()).collect();
    assert_eq!((of_doctor.len(), &doctor["widening"][0]["tests"]), (4, &json!(5)));
    of_doctor.sort_unstable();
    assert_eq!(lines, of_doctor);
    assert!(project.text(&["doctor", "--scan-only"]).contains(lines[0]));

    project.write("gapscan.toml", lines.join("\n"));
    project.commit();
    assert_eq!(project.json(&["doctor", "--scan-only"])["widening"], json!([]));
    project.edit("src/cart.js", "1", "2");
    project.write("data/[eu].csv", "2\n");
    for by in ["file", "function"] {
        assert_eq!(project.affected(&["--by", by]), ["cart.test.js"]);
    }
}

#[test]
fn what_such_lines_list_is_followed_and_a_wrong_list_narrows_nothing() {
    let project = wide_project();
    let lines = "only_loads.'built.test.js' = []\nonly_loads.'cli.test.js' = ['src/cli.js']\n\
                 only_loads.'src/plugins.js' = ['src/cart.js']\nonly_read_by.data = ['cart.test.js']\n\
                 only_read_by.'*.json' = []\n";
    project.write("gapscan.toml", lines);
    project.commit();
    for by in ["file", "function"] {
        for (path, selected) in [
            ("src/rate.js", &["cli.test.js", "rate.test.js"][..]),
            ("src/cart.js", &["cart.test.js", "plugins.test.js"]),
            ("data/[eu].csv", &["cart.test.js"]),
        ] {
            project.edit(path, "1", "2");
            assert_eq!(project.affected(&["--by", by]), selected, "{path} by {by}");
            project.git(&["checkout", "."]);
        }
    }
    assert_eq!(project.affected(&["package.json"]).len(), 5);

    project.write("gapscan.toml", lines.replace("src/cli.js", "src/cly.js").replace("['cart.test", "['kart.test"));
    assert!(project.affected(&["src/cart.js"]).contains(&"cli.test.js".into()));
    assert_eq!(project.affected(&["data/[eu].csv"]).len(), 5);
    project.fails(&["doctor", "--scan-only"], 0, &["src/cly.js", "kart.test.js", "narrows nothing"]);
}

#[test]
fn doctor_names_a_set_up_file_that_imports_much() {
    let project = fees();
    let modules: Vec<_> = (0..10).map(|number| format!("part{number}")).collect();
    for module in &modules {
        project.write(&format!("{module}.py"), "def unused():\n    return 1\n");
    }
    project.write("conftest.py", format!("import {}\n", modules.join(", ")));
    project.commit();
    let widener = project.json(&["doctor", "--scan-only"])["widening"][0].take();
    assert_eq!((&widener["file"], &widener["tests"]), (&json!("conftest.py"), &json!(2)));
    project.write("gapscan.toml", widener["setting"].as_str().unwrap());
    project.commit();
    project.edit("part0.py", "1", "2");
    assert_eq!((project.affected(&[]).len(), project.affected(&["--by", "file"]).len()), (0, 2));
}

/// The exit status and the JSON of `affected --run --verify`.
fn verify(project: &Project, arguments: &[&str]) -> (i32, Value) {
    let outcome = project.run(&[&["affected", "--run", "--verify", "--format", "json"], arguments].concat());
    (outcome.status, serde_json::from_str(&outcome.stdout).expect(&outcome.stderr))
}

/// A case that reads a source in a way that no scan can see.
const READS_FEE: (&str, &str) = ("hidden", "assert 'EUR \"' not in open('fee' + chr(46) + 'py').read()");

#[test]
fn verify_runs_every_case_once_and_tells_missed_failures_from_old_ones() {
    let project = fees();
    project.write("test_small.py", unittest_file(&[("label", "label(1)"), ("small", "fee(5)"), READS_FEE]));
    project.write("test_old.py", unittest_file(&[("old", "assert 0")]));
    project.commit();
    project.fails(&["run"], 3, &["1 failed"]);
    project.edit("fee.py", "EUR\"", "EUR \"");
    let (status, ran) = verify(&project, &["--by", "case"]);
    let report = &ran["verification"];
    assert_eq!((status, &ran["passed"], &report["is_complete"]), (3, &json!(false), &json!(true)));
    assert_eq!(report["selected"]["tests"], json!({"passed": 1, "failed": 0, "skipped": 0}));
    assert_eq!(ran["tests"], json!({"passed": 3, "failed": 2, "skipped": 0}));
    assert_eq!(report["missed"], json!(["test_small.py::test_small.T.test_hidden"]));
    assert_eq!(report["failed_before"], json!(["test_old.py::test_old.T.test_old"]));
    assert_eq!(report["seconds_saved"], report["rest"]["seconds"]);
}

#[test]
fn a_failure_that_the_change_caused_never_counts_as_an_old_one() {
    let project = fees();
    project.write("test_hidden.py", unittest_file(&[READS_FEE]));
    project.commit();
    project.edit("fee.py", "EUR\"", "EUR \"");
    for text in ["{amount}", "{amount} "] {
        project.edit("fee.py", "{amount}", text);
        let said = ["missed 1 failure:\n  test_hidden.py", "would have saved"];
        project.fails(&["affected", "--by", "function", "--run", "--verify"], 3, &said);
    }
}

#[test]
fn verify_takes_empty_and_complete_selections_and_shards() {
    let project = fees();
    let files = |arguments: &[&str]| {
        let (status, ran) = verify(&project, arguments);
        assert_eq!((status, &ran["passed"], &ran["verification"]["missed"]), (0, &json!(true), &json!([])));
        ["selected", "rest"].map(|part| ran["verification"][part]["test_files"].as_u64().unwrap())
    };
    assert_eq!(files(&[]), [0, 2]);
    assert_eq!(files(&["fee.py"]), [2, 0]);
    let [first, second] = ["1/2", "2/2"].map(|shard| files(&["test_small.py", "--shard", shard]));
    assert_eq!([first[0] + second[0], first[1] + second[1]], [1, 1]);
    project.fails(&["affected", "--verify"], 2, &["--run"]);
}

#[test]
fn verify_goes_on_where_its_time_ran_out() {
    let project = fees();
    // It waits until the file outside the project is there.
    let waits = "import os, time; any(time.sleep(0.05) for _ in iter(lambda: os.path.exists('../go'), True)); assert 0";
    project.write("test_waits.py", unittest_file(&[("waits", waits)]));
    project.write("test_small.py", unittest_file(&[("label", "open('../runs', 'a').write('x'); label(1)")]));
    project.commit();
    project.edit("fee.py", "EUR\"", "EUR \"");
    let call = |seconds: u32| {
        project.tool("run_tests", json!({"root": ".", "verify": true, "by": "function", "time_budget": seconds}))
    };
    let mut ran = call(2);
    while ran["verification"]["selected"]["passed"] == false {
        ran = call(10);
    }
    assert_eq!((&ran["passed"], &ran["verification"]["is_complete"]), (&json!(false), &json!(false)));
    assert_ne!(ran["remaining"], 0);
    let runs = project.read("../runs");
    project.write("../go", "");
    let ran = call(300);
    assert_eq!((&ran["remaining"], &ran["tests"]), (&json!(0), &json!({"passed": 2, "failed": 1, "skipped": 0})));
    assert_eq!(ran["verification"]["missed"], json!(["test_waits.py::test_waits.T.test_waits"]));
    assert_eq!(project.read("../runs"), runs);
}

#[test]
fn a_branch_ingests_the_store_of_an_earlier_commit_of_main() {
    let main = fees();
    main.text(&["run"]);
    main.edit("fee.py", "first = 1", "first = 2");
    main.commit();
    let branch = Project::new(&[]);
    branch.git(&["clone", "-q", main.root.to_str().unwrap(), "."]);
    branch.edit("fee.py", "EUR\"", "EUR \"");
    branch.commit();
    branch.text(&["ingest", main.root.join(".gapscan/evidence.db").to_str().unwrap()]);
    let (status, ran) = verify(&branch, &["--since", "origin/main", "--by", "case"]);
    let passed = ["selected", "rest"].map(|part| &ran["verification"][part]["tests"]["passed"]);
    assert_eq!((status, passed), (0, [&json!(1), &json!(2)]));
}

/// Each way reads a licence whose name no string has, so only a measured run can tie it to the test.
fn reads_are_measured(runner: &str, extension: &str) {
    let project = calculator(runner);
    let ways = [
        "fs.readFileSync(name)",
        "await fs.promises.readFile(name)",
        "await new Promise((done) => fs.readFile(name, done))",
        "await new Promise((done) => fs.createReadStream(name).on('close', done).resume())",
        "await (await fs.promises.open(name)).close()",
        "fs.closeSync(fs.openSync(Buffer.from(name)))",
    ];
    let test = format!("add.test.{extension}");
    let mut text = project.read(&test);
    text += if runner == "jest" { "const fs = require('node:fs')\n" } else { "import fs from 'node:fs'\n" };
    for (number, way) in ways.iter().enumerate() {
        project.write(&format!("{number}/LICENSE"), "free\n");
        text += &format!("test('way {number}', async () => {{ const name = '{number}/LIC' + 'ENSE'; {way} }})\n");
    }
    project.write("unread/LICENSE", "free\n");
    project.write(&test, text);
    project.text(&["run"]);
    for (number, way) in ways.iter().enumerate() {
        assert_eq!(project.affected(&[&format!("{number}/LICENSE")]), [&*test], "{way}");
    }
    assert!(project.affected(&["unread/LICENSE"]).is_empty());
    project.commit();
    project.write("2/LICENSE", "not free\n");
    assert_eq!(project.affected(&["--by", "function"]), [test]);
}

#[test]
fn vitest_tells_which_data_each_test_opens() {
    reads_are_measured("vitest", "ts");
}

#[test]
fn jest_tells_which_data_each_test_opens() {
    reads_are_measured("jest", "js");
}

#[test]
fn node_tells_which_data_each_test_opens() {
    reads_are_measured("node", "mjs");
}
