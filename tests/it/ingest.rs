//! `gapscan ingest` and the store, with files that the real tools write.

use serde_json::json;

use crate::project::Project;
use crate::runners::calculator;

const MEASURED: &str = "add:ran sub:ran mul:never_ran";

#[track_caller]
fn each_gives_the_same(project: &Project, reports: &[&str]) {
    for report in reports {
        project.shell("rm -rf .gapscan");
        assert_eq!(project.json(&["ingest", report])["files_unmatched"], json!([]), "{report}");
        assert_eq!(project.evidence(), MEASURED, "{report}");
    }
}

#[test]
fn the_reports_of_coverage_py_and_pytest_are_read() {
    let project = calculator("pytest");
    project.shell(". .venv/bin/activate; coverage run -m pytest --junitxml=junit.xml && coverage xml && coverage json && coverage lcov");
    let utf16 = format!("\u{feff}{}", project.read("coverage.lcov"));
    project.write("utf16.lcov", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.write("moved.xml", project.read("coverage.xml").replace(project.root.to_str().unwrap(), "D:\\a\\ci"));
    each_gives_the_same(&project, &["coverage.xml", "coverage.json", "coverage.lcov", "utf16.lcov", "moved.xml"]);
    assert_eq!(project.tool("ingest_results", json!({"root": ".", "files": ["junit.xml"]}))["tests"]["passed"], 2);
    assert_eq!(project.json(&["scan"])["proven"], 3);
}

#[test]
fn the_reports_of_jest_are_read_from_either_provider() {
    let project = calculator("jest");
    for provider in ["babel", "v8"] {
        let reporters = "--coverageReporters=json --coverageReporters=lcovonly --coverageReporters=cobertura";
        project
            .shell(&format!("node node_modules/jest/bin/jest.js --coverage --coverageProvider={provider} {reporters}"));
        each_gives_the_same(
            &project,
            &["coverage/coverage-final.json", "coverage/lcov.info", "coverage/cobertura-coverage.xml"],
        );
    }
}

fn two_functions() -> Project {
    let source = "def f():\n    return 1\n\n\ndef g():\n    return 2\n";
    let reports = [
        ("f.info", "SF:a.py\nDA:2,1\nDA:6,0\nend_of_record\n"),
        ("g.info", "SF:a.py\nDA:2,0\nDA:6,1\nend_of_record\n"),
    ];
    Project::new(&[("a.py", source), reports[0], reports[1]])
}

#[test]
fn a_whole_run_replaces_and_a_partial_one_adds() {
    let project = two_functions();
    for (arguments, evidence) in [
        (&["f.info", "--partial"][..], "f:ran g:none"),
        (&["g.info"], "f:never_ran g:ran"),
        (&["f.info", "--partial"], "f:ran g:ran"),
        (&["f.info"], "f:ran g:never_ran"),
        (&["f.info", "g.info"], "f:ran g:ran"),
    ] {
        project.text(&[&["ingest"], arguments].concat());
        assert_eq!(project.evidence(), evidence, "{arguments:?}");
    }
}

#[test]
fn a_report_of_other_lines_is_skipped_unless_its_commit_is_named() {
    let project = two_functions();
    project.commit();
    project.edit("a.py", "def f", "import os\n\n\ndef f");
    project.edit("a.py", "return 2", "return 3");
    assert_eq!(project.json(&["ingest", "f.info"])["files_unmatched"], json!(["a.py"]));
    assert_eq!(project.evidence(), "f:none g:none");
    project.text(&["ingest", "f.info", "--commit", "HEAD"]);
    assert_eq!(project.evidence(), "f:ran g:none");
}

#[test]
fn a_path_is_found_by_its_package_or_a_unique_end_and_never_guessed() {
    let source = "function f() {\n  return 1\n}\n";
    let project = Project::new(&[("a/package.json", "{}"), ("a/src/m.js", source), ("b/src/m.js", source)]);
    for (report, written, matched) in [
        ("a/coverage/lcov.info", "src/m.js", 1),
        ("lcov.info", "src/m.js", 0),
        ("lcov.info", "C:\\ci\\a\\src\\m.js", 1),
        ("lcov.info", "/ci/other/src/m.js", 0),
        ("lcov.info", "/ci/node_modules/b/src/m.js", 0),
    ] {
        project.write(report, format!("SF:{written}\nDA:2,1\nend_of_record\n"));
        assert_eq!(project.json(&["ingest", report])["files_matched"], matched, "{written}");
    }
    assert_eq!(project.evidence(), "f:ran f:none");
}

#[test]
fn a_bad_report_or_a_newer_store_changes_nothing() {
    let project = two_functions();
    project.text(&["ingest", "f.info"]);
    let store = project.root.join(".gapscan/evidence.db");
    let before = std::fs::read(&store).unwrap();
    for (text, cause) in [
        ("", "empty"),
        ("SF:a.py\nDA:2,", "not valid"),
        ("SF:a.py\n", "cut short"),
        ("<html/>", "is not JUnit"),
        ("{\"a\": 1}", "is not JUnit"),
    ] {
        project.write("bad.txt", text);
        project.fails(&["ingest", "g.info", "bad.txt"], 1, &["bad.txt", cause]);
    }
    assert_eq!(std::fs::read(&store).unwrap(), before);

    rusqlite::Connection::open(&store).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(&store).unwrap();
    project.fails(&["ingest", "g.info"], 1, &["newer gapscan"]);
    project.fails(&["check", "--max-gaps", "9"], 1, &["newer gapscan"]);
    project.fails(&["scan"], 0, &["newer gapscan"]);
    assert_eq!(std::fs::read(&store).unwrap(), before);
}

#[test]
fn entities_are_not_expanded_and_writers_lose_nothing() {
    let project = Project::new(&[]);
    let report = |name: &str| {
        format!("<!DOCTYPE x [<!ENTITY e 'expanded'>]><testsuite><testcase name='{name} &e;'/></testsuite>")
    };
    (0..6).for_each(|at| project.write(&format!("{at}.xml"), report(&format!("case{at}"))));
    let start =
        |at| project.command(&["ingest", &format!("{at}.xml")]).stdout(std::process::Stdio::null()).spawn().unwrap();
    (0..6).map(start).collect::<Vec<_>>().into_iter().for_each(|mut writer| assert!(writer.wait().unwrap().success()));
    let store = rusqlite::Connection::open(project.root.join(".gapscan/evidence.db")).unwrap();
    let results: String = store.query_row("SELECT group_concat(name) FROM cases", [], |row| row.get(0)).unwrap();
    assert!((0..6).all(|at| results.contains(&format!("case{at} &e;"))), "{results}");
}

#[test]
fn functions_on_one_line_get_their_own_counts() {
    let project = Project::new(&[("a.js", "const é = (xs) => xs.map((x) => x), b = () => 2;\n")]);
    let function = |start: u32, body: u32| {
        let at = |column| json!({"start": {"line": 1, "column": column}});
        json!({"name": format!("(anonymous_{start})"), "decl": at(start), "loc": at(body)})
    };
    let functions = json!({"0": function(10, 18), "1": function(25, 32), "2": function(40, 46)});
    let file = json!({"statementMap": {}, "s": {}, "fnMap": functions, "f": {"0": 1, "1": 1, "2": 0}});
    project.write("report.json", json!({"a.js": file}).to_string());
    project.text(&["ingest", "report.json"]);
    assert_eq!(project.evidence(), "é:ran b:never_ran");

    project.write("a.js", "const a = () => 1, b = () => 3;\n");
    let records = "FN:1,(anonymous_9)\nFN:1,(anonymous_10)\nFNDA:0,(anonymous_9)\nFNDA:4,(anonymous_10)";
    project.write("lcov.info", format!("SF:a.js\n{records}\nDA:1,1\nend_of_record\n"));
    project.text(&["ingest", "lcov.info", "lcov.info"]);
    assert_eq!(project.evidence(), "a:never_ran b:ran");

    project.write("a.js", "function listed() {} function unlisted() {}\n");
    project.write("lcov.info", "SF:a.js\nFN:1,listed\nFNDA:1,listed\nDA:1,1\nend_of_record\n");
    project.text(&["ingest", "lcov.info"]);
    assert_eq!(project.functions(|function| function["evidence"] == "ran"), ["listed"]);
}

#[test]
fn a_count_of_calls_beats_a_marked_line() {
    let project = Project::new(&[
        ("a.js", "export const half = (n) =>\n  n / 2;\n"),
        ("lcov.info", "SF:a.js\nFN:1,half\nFNDA:0,half\nDA:1,1\nDA:2,1\nend_of_record\n"),
    ]);
    project.text(&["ingest", "lcov.info"]);
    assert_eq!(project.evidence(), "half:never_ran");
}

#[test]
fn a_test_that_passed_on_a_rerun_is_flaky() {
    let report = r#"<testsuites><testsuite name="pytest">
        <testcase classname="test_a" name="test_shaky"/><testcase classname="test_a" name="test_shaky"/>
        <testcase classname="test_a" name="test_broken"/>
        <testcase classname="test_a" name="test_broken"><failure/></testcase>
    </testsuite><testsuite name="a.test.js">
        <testcase name="twin"/><testcase name="twin"/>
        <testcase name="shaky"><flakyFailure/></testcase>
        <testcase name="broken"><failure/><rerunFailure/></testcase>
    </testsuite></testsuites>"#;
    let project =
        Project::new(&[("test_a.py", "def test_a(): 1"), ("a.test.js", "test('a', f)"), ("junit.xml", report)]);
    assert_eq!(project.json(&["ingest", "junit.xml"])["tests"], json!({"passed": 4, "failed": 2, "skipped": 0}));
    assert_eq!(project.json(&[])["flaky"], json!(["a.test.js::shaky", "test_a.py::test_a::test_shaky"]));
}
