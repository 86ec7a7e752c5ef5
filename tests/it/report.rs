//! What the HTML report holds, and the figures that it shares with the shell. tests/browser drives the page itself.

use serde_json::{Value, json};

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

/// The data of a project's page.
fn data(project: &Project, arguments: &[&str]) -> Value {
    let page = project.text(&[&["report"], arguments].concat());
    let (_, rest) = page.split_once(r#"<script id="data" type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_page_holds_a_source_once_with_the_lines_that_ran() {
    let data = data(&measured(), &["calc.py"]);
    assert_eq!(data["sources"], json!([[0, CALC, [2, 3, 5], [6], []]]));
    // A report names no tests, and the chain from `test_calc.py` must not stand in for them.
    let no_tests = json!({"tests": [], "testCount": 0, "caseCount": 0});
    assert_eq!(data["traces"], json!([[0, no_tests], [1, no_tests]]));
}

#[test]
fn a_file_without_functions_is_in_the_page_only_for_its_missed_lines() {
    let project =
        Project::new(&[("ran.py", "A = 1\n"), ("missed.py", "if A:\n    B = 1\n"), ("unknown.py", "C = 1\n")]);
    project.write("lcov.info", "SF:ran.py\nDA:1,1\nend_of_record\nSF:missed.py\nDA:1,1\nDA:2,0\nend_of_record\n");
    project.text(&["ingest", "lcov.info"]);
    assert_eq!(data(&project, &[])["sources"], json!([[0, "if A:\n    B = 1\n", [1], [2], []]]));
}

#[test]
fn a_huge_source_does_not_take_the_room_of_the_others() {
    let comments = |bytes: usize| format!("# {}\n", "x".repeat(997)).repeat(bytes / 1000);
    let project = Project::new(&[]);
    project.write("huge.py", format!("def risky(a):\n    return 1 if a else 2\n{}", comments(19_700_000)));
    project.write("small.py", format!("def plain():\n    return 1\n{}", comments(400_000)));
    let data = data(&project, &[]);
    assert_eq!([&data["files"][0][0], &data["files"][1][0]], ["huge.py", "small.py"]);
    let sources = data["sources"].as_array().unwrap();
    assert_eq!(sources.iter().map(|source| &source[0]).collect::<Vec<_>>(), [1]);
}

#[test]
fn the_page_names_the_cases_that_ran_a_function() {
    let test = format!("{TEST_CALC}\ndef test_nothing():\n    pass\n");
    let project = Project::new(&[("calc.py", CALC), ("test_calc.py", &test)]).with_python();
    project.text(&["run"]);
    let data = data(&project, &[]);
    let name = |number: &Value| &data["names"][number.as_u64().unwrap() as usize];
    // The gap `sub` ranks before `add`.
    let [file, count, cases] = &data["traces"][1][1]["tests"][0].as_array().unwrap()[..] else { panic!("{data}") };
    assert_eq!([name(file), count, name(&cases[0])], [&json!("test_calc.py"), &json!(1), &json!("test_add")]);
}
