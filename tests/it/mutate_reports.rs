//! What a reader gets from `gapscan mutate`: advice on survivors, no equivalent mutants, and Stryker's format.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::project::{GAPSCAN, Project, column};
use crate::runners::calculator;

fn survivor(result: &Value) -> &Value {
    result["mutants"].as_array().unwrap().iter().find(|mutant| mutant["status"] == "survived").unwrap()
}

impl Project {
    /// Runs a line as if it were pasted into a shell in `folder`.
    fn paste(&self, folder: &str, line: &str) -> Value {
        let path = format!("{}:{}", Path::new(GAPSCAN).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{line} --format json")]).current_dir(self.root.join(folder));
        shell.env("PATH", path).env("GAPSCAN_CACHE_DIR", self.scratch.path().join("cache"));
        let output = shell.env_remove("GAPSCAN_STORE").output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

#[test]
fn every_format_says_what_to_do_about_a_survivor() {
    let project = calculator("pytest");
    let result = project.json(&["mutate", "calc.py"]);
    let (mutant, test) = (survivor(&result), "test_sub.py::TestIt::test_sub");
    let command = format!("gapscan mutate calc.py --only {}", mutant["id"].as_str().unwrap());
    assert_eq!(mutant["diff"], "@@ -6,1 +6,1 @@\n-    return a - b\n+    return a + b\n");
    assert_eq!((&mutant["tests"], &mutant["reproduce"]), (&json!([test]), &json!(command)));

    let (old, new) = ("-    return a - b", "+    return a + b");
    let plain = format!("{old}\n{new}\nNot noticed by: {test}\nTo reproduce: {command}");
    let text = format!("      not noticed by {test}\n      {old}\n      {new}\n      to reproduce: {command}\n");
    let markdown =
        format!("  ```diff\n  {old}\n  {new}\n  ```\n  - Not noticed by: `{test}`\n  - To reproduce: `{command}`\n");
    for (format, expected) in [
        ("text", &text),
        ("markdown", &markdown),
        ("github", &plain.replace('\n', "%0A")),
        ("sarif", &plain.replace('\n', "\\n")),
    ] {
        project.fails(&["mutate", "calc.py", "--format", format], 0, &[expected]);
        project.fails(&["check", "--max-survivors", "0", "--format", format], 3, &[test, &command]);
    }
    project.fails(&["find_gaps", r#"{"files": ["calc.py"]}"#], 0, &[&text]);
    project.fails(&["explain", "sub"], 0, &[test, &command]);
    project.fails(&["report"], 0, &[test, &command]);
}

#[test]
fn the_command_of_a_survivor_judges_it_again_from_any_folder() {
    let test = "import importlib\ndef test_a(): assert importlib.import_module(\"-it's\").f(2, 0) == 2\n";
    let project = Project::new(&[("-it's.py", "def f(a, b):\n    return a - b\n"), ("test_a.py", test)]).with_python();
    project.write("docs/a.txt", "");
    let own = r#"--cmd 'echo "$HOME" >> ../runs; .venv/bin/python -m pytest'"#;
    for (folder, start) in [("..", "'my project' --root 'my project'"), ("docs", ".. --root .."), (".", ".")] {
        let first = project.paste(folder, &format!("gapscan mutate {start} {own}"));
        let runs = project.read("../runs");
        let again = project.paste(folder, survivor(&first)["reproduce"].as_str().unwrap());
        assert_eq!(again["mutants"], json!([survivor(&first)]), "{folder}");
        assert_ne!(project.read("../runs"), runs, "{folder}");
    }
}

#[test]
fn an_id_lasts_until_its_function_is_edited() {
    let project = calculator("pytest");
    let result = project.json(&["mutate", "calc.py"]);
    let id = survivor(&result)["id"].as_str().unwrap();
    let again = project.tool("find_gaps", json!({"files": ["calc.py"], "only": id}));
    assert_eq!(column(&again["mutants"], "id"), [id]);

    project.edit("calc.py", "def add", "import os\n\n\ndef add");
    project.edit("test_sub.py", "sub(2, 0) == 2", "sub(2, 1) == 1");
    project.fails(&["mutate", "calc.py", "--list"], 0, &[&format!("calc.py:9  [Sub->Add]  a - b → a + b  (id {id})")]);
    project.fails(
        &["mutate", "calc.py", "--only", id],
        0,
        &["1 mutation ·", "killed by test_sub.py::TestIt::test_sub"],
    );

    project.edit("calc.py", "a - b", "a - b - 0");
    project.fails(&["mutate", "calc.py", "--only", id], 1, &["no mutant in calc.py has the id", id, "--list"]);
    project.fails(&["mutate", "calc.py", "--only", ""], 1, &["no mutant in calc.py has the id"]);
    project.fails(&["mutate", "--only", id], 2, &["FILE"]);
}

#[test]
fn of_many_survivors_only_the_first_are_shown_in_full() {
    let source = format!("def f():\n    x = [{}]\n    return\n", ["1"; 12].join(", "));
    let project = Project::new(&[("lib.py", &source), ("test_lib.py", "import lib\ndef test_a(): lib.f()")]);
    let text = project.with_python().text(&["mutate", "lib.py"]);
    assert!(text.contains("survived 13") && text.contains("\n3 more survivors; "), "{text}");
    assert_eq!([text.matches("to reproduce: ").count(), text.matches("(id ").count()], [10, 3]);
}

#[test]
fn verdicts_stored_with_an_equivalent_mutant_still_fit() {
    let test = "import { test } from 'node:test'\nimport { scale } from './lib.mjs'\n\
        test('scale', () => { if (scale(3) !== 5) throw new Error() })\n";
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("lib.mjs", "export function scale(a) {\n  return a * 1 + 2\n}\n"),
        ("lib.test.mjs", test),
    ]);
    // Release 0.1.0 stored these keys. It also judged `a / 1`, which comes third.
    let kept: [i64; 4] = [-4959092864286029026, 8378456699378203754, 1879841073655496348, -331297664939631744];
    let equivalent: i64 = 9159475475642696216;
    let id = |key: i64| format!("{key:016x}")[..12].to_owned();
    let first = project.json(&["mutate", "lib.mjs"]);
    assert_eq!(json!(column(&first["mutants"], "id")), json!(kept.map(id)));
    assert_eq!(project.evidence(), "scale:checked");

    let as_released = format!(
        "UPDATE mutants SET siblings = 5;
        INSERT INTO mutants SELECT {equivalent}, owner, file, is_in_signature, siblings, line, 'Mult->Div', 'a * 1',
            'a / 1', 'survived', tests, basis, at FROM mutants LIMIT 1"
    );
    let store = rusqlite::Connection::open(project.root.join(".gapscan/evidence.db")).unwrap();
    store.execute_batch(&as_released).unwrap();
    assert_eq!(project.evidence(), "scale:unchecked");
    assert_eq!(project.json(&["mutate", "lib.mjs"]), first);
    assert_eq!(project.evidence(), "scale:checked");
    project.text(&["check", "--max-survivors", "0"]);
    project.fails(&["mutate", "lib.mjs", "--only", &id(equivalent)], 1, &["cannot change behaviour"]);
}

fn fits_the_schema(project: &Project, report: &Value) -> bool {
    project.write("../report.json", report.to_string());
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stryker_report.mjs");
    let output = Command::new("node").arg(script).arg(project.root.join("../report.json")).output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

fn stryker(project: &Project, arguments: &[&str]) -> Value {
    let report = serde_json::from_str(&project.text(&[&["mutate", "--format", "stryker"], arguments].concat()));
    let report = report.unwrap();
    assert!(fits_the_schema(project, &report));
    report
}

#[test]
fn strykers_format_has_each_verdict_with_its_tests() {
    let project = calculator("pytest").with_node();
    let mut report = stryker(&project, &["calc.py", "--max-mutants", "0"]);
    assert_eq!(report["files"]["calc.py"]["mutants"][0]["status"], "Pending");
    report = stryker(&project, &["calc.py"]);
    let (file, add, sub) =
        (&report["files"]["calc.py"], "test_add.py::TestIt::test_add", "test_sub.py::TestIt::test_sub");
    assert_eq!((&file["language"], &file["source"]), (&json!("python"), &json!(project.read("calc.py"))));
    let mutants = &file["mutants"];
    assert_eq!(column(mutants, "status"), ["Killed", "Killed", "Killed", "Survived", "NoCoverage", "NoCoverage"]);
    assert_eq!(mutants[0]["killedBy"], json!([add]));
    assert_eq!((&mutants[3]["coveredBy"], &mutants[3]["killedBy"]), (&json!([sub]), &Value::Null));
    assert_eq!(report["testFiles"]["test_sub.py"], json!({"tests": [{"id": sub, "name": "TestIt::test_sub"}]}));

    report["files"]["calc.py"]["mutants"][0]["location"]["start"]["column"] = json!(0);
    assert!(!fits_the_schema(&project, &report));
    project.fails(&["gaps", "--format", "stryker"], 2, &["formats are"]);
}

#[test]
fn strykers_columns_count_utf_16_from_one() {
    let source = "\u{feff}x = 1 /* é😀 */; y = 2\r\nz = a\r\n  + b\rw = 3";
    let project = Project::new(&[("a.ts", source), ("b.js", "x = 1")]).with_node();
    let report = stryker(&project, &[".", "--list"]);
    let file = &report["files"]["a.ts"];
    assert_eq!([&file["language"], &report["files"]["b.js"]["language"]], ["typescript", "javascript"]);
    assert_eq!(file["source"], "x = 1 /* é😀 */; y = 2\r\nz = a\r\n  + b\nw = 3");
    let at = |position: &Value| format!("{}:{}", position["line"], position["column"]);
    let locations = column(&file["mutants"], "location");
    let ranges: Vec<_> = locations.iter().map(|it| format!("{}-{}", at(&it["start"]), at(&it["end"]))).collect();
    assert_eq!(ranges, ["1:5-1:6", "1:22-1:23", "2:5-3:6", "4:5-4:6"]);
}
