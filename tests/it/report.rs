//! What the HTML report holds, and the figures that it shares with the shell. tests/browser drives the page itself.

use serde_json::json;

use crate::project::Project;

const CALC: &str = "# PAY-1\ndef add(a, b):\n    return a + b\n\ndef sub(a, b):\n    return a - b\n";
const TEST_CALC: &str = "from calc import add, sub\n\ndef test_add():\n    assert add(1, 2) == 3 or sub(1, 2)\n";
const STUB: &str = "def later():\n    ...\n";

/// `add` ran, and `sub` did not, though a test names it and could reach it.
fn measured() -> Project {
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", TEST_CALC), ("stub.py", STUB)]);
    project.write("lcov.info", "SF:calc.py\nDA:2,1\nDA:3,1\nDA:5,1\nDA:6,0\nend_of_record\n");
    project.text(&["ingest", "lcov.info"]);
    project
}

#[test]
fn the_breakdown_leaves_out_excluded_functions() {
    let project = measured();
    let scan = project.json(&["scan"]);
    assert_eq!([&scan["functions"], &scan["excluded"]], [&json!(3), &json!({"stub": 1})]);
    let evidence =
        json!({"none": 0, "mentioned": 0, "reached": 0, "never_ran": 1, "ran": 1, "unchecked": 0, "checked": 0});
    assert_eq!(scan["evidence"], evidence);
    assert!(!project.text(&["scan"]).contains("still inferred"));
}

#[test]
fn a_requirement_with_a_gap_is_covered_only_by_gapproofs_rule() {
    let project = measured();
    let by_evidence = json!([{"id": "PAY-1", "functions": ["add", "sub"], "covered": false, "gaps": ["sub"]}]);
    assert_eq!(project.json(&["requirements"])["requirements"], by_evidence);
    assert!(project.text(&["requirements"]).starts_with("uncovered  PAY-1  add, sub  (1 gap: sub)\n"));
    let by_names = json!([{"id": "PAY-1", "functions": ["add", "sub"], "covered": true}]);
    assert_eq!(project.json(&["requirements", "--compat"])["requirements"], by_names);
    assert_eq!(project.tool("orangepro_rtm", json!({"root": "."})), by_names);
}

#[test]
fn a_requirement_needs_a_counted_function_and_no_mention() {
    let project = Project::new(&[
        ("a.py", "# PAY-1\ndef outer():\n    return inner()\n\ndef inner():\n    return 1\n\ndef later():\n    ...\n"),
        ("b.py", "# PAY-2\ndef outer():\n    ...\n"),
        ("test_a.py", "from a import outer\n\ndef test_outer():\n    assert outer()\n"),
    ]);
    let rows = &project.json(&["requirements"])["requirements"];
    assert_eq!([&rows[0]["covered"], &rows[1]["covered"]], [true, false]);
}

#[test]
fn no_share_is_given_of_no_functions() {
    let project = Project::new(&[("a.py", "X = 1\n")]);
    assert!(project.text(&["scan"]).starts_with("No functions found"));
    project.write("stub.py", STUB);
    assert_eq!(project.text(&["scan"]), "No functions to count: all are excluded (1 stub).\n");
    assert!(project.run(&["check", "--min-tested", "50"]).stdout.contains("Tested: no functions to count"));
    project.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    project.write("a.test.js", "require('node:test')('passes', () => {})\n");
    let ran = project.text(&["run"]);
    assert!(ran.contains("No functions to count") && !ran.contains('%'), "{ran}");
}
