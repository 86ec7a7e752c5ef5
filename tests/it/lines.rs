//! Evidence by line: `coverage`, its formats, and the gate on a diff.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::project::{Project, column};

const FEE: &str = r#"RATE = 2


def fee(amount):
    """What a transfer costs."""
    if amount < 0:
        raise ValueError(amount)
    if amount > 100:
        return max(
            0,
            amount - 1000,
        )
    return RATE


def label(amount):
    return f"{amount} EUR"


def unused():
    first = 1
    return first
"#;

pub fn unittest_file(cases: &[(&str, &str)]) -> String {
    let cases: String = cases.iter().map(|(name, body)| format!("    def test_{name}(self): {body}\n")).collect();
    format!("import unittest\nfrom fee import fee, label\nclass T(unittest.TestCase):\n{cases}")
}

pub fn fees() -> Project {
    let project = Project::new(&[
        ("fee.py", FEE),
        ("test_small.py", &unittest_file(&[("small", "assert fee(5) == 2"), ("label", "assert 'EUR' in label(1)")])),
        ("test_large.py", &unittest_file(&[("large", "assert fee(500) == 0")])),
    ]);
    project.commit();
    project
}

impl Project {
    /// Of each function.
    pub fn missed_lines(&self) -> Value {
        json!(column(&self.json(&["functions"])["functions"], "missed_lines"))
    }
}

#[test]
fn missed_lines_move_and_lapse_with_their_function() {
    let project = fees();
    assert_eq!(project.missed_lines(), json!([null, null, null]));
    assert_eq!(project.json(&["coverage"])["percent"], Value::Null);
    project.text(&["run"]);
    assert_eq!(project.missed_lines(), json!([[7], [], [21, 22]]));

    project.edit("fee.py", "RATE = 2", "# One more line.\nRATE = 2");
    let coverage = project.json(&["coverage"]);
    assert_eq!(coverage["files"], json!([{"file": "fee.py", "total": 12, "ran": 9, "missed": [8, 22, 23]}]));
    assert_eq!((&coverage["percent"], &coverage["unmeasured"]), (&json!(75.0), &json!([])));

    project.edit("fee.py", "return RATE", "return RATE + 0");
    assert_eq!(project.missed_lines(), json!([null, [], [22, 23]]));
    assert_eq!(project.json(&["coverage"])["unmeasured"], json!([{"file": "fee.py", "line": 5, "name": "fee"}]));
}

#[test]
fn a_line_is_missed_only_once_every_test_that_may_reach_it_has_run() {
    let project = fees();
    project.text(&["run", "test_small.py"]);
    assert_eq!(project.missed_lines(), json!([null, [], [21, 22]]));
    project.text(&["run", "test_large.py"]);
    assert_eq!(project.missed_lines()[0], json!([7]));

    project.edit("test_large.py", "assert fee(500) == 0", "self.assertRaises(ValueError, fee, -1)");
    assert_eq!(project.missed_lines()[0], Value::Null);
    project.text(&["affected", "--run"]);
    assert_eq!(project.missed_lines()[0], json!([9]));

    std::fs::remove_file(project.root.join("test_large.py")).unwrap();
    assert_eq!(project.missed_lines()[0], json!([7, 9]));
}

#[test]
fn the_lines_of_shards_add_up() {
    let project = fees();
    for (test, store) in [("test_small.py", "../1.db"), ("test_large.py", "../2.db")] {
        project.text(&["run", test]);
        project.shell(&format!("mv .gapscan/evidence.db {store}"));
    }
    project.text(&["ingest", "../2.db", "../1.db"]);
    assert_eq!(project.missed_lines(), json!([[7], [], [21, 22]]));
}

#[test]
fn gaps_and_explain_name_the_missed_lines() {
    let project = fees();
    project.text(&["run"]);
    project.fails(&["gaps"], 0, &["unused  never_ran", "fee.py:4  fee  missed 7"]);
    project.fails(&["explain", "fee"], 0, &["No test ran 1 line: 7", "raise ValueError(amount)"]);
    project.fails(&["coverage"], 0, &["missed 7, 21-22", "75.0% of 12 lines ran"]);
}

#[test]
fn the_gate_counts_the_changed_statements_and_never_passes_over_unmeasured_ones() {
    let project = fees();
    project.text(&["run"]);
    let gate = |least| ["check", "--since", "HEAD", "--min-diff-coverage", least];
    project.fails(&gate("100"), 0, &["no changed line holds a statement"]);
    project.fails(&["check", "--min-diff-coverage", "80"], 2, &["--since"]);
    project.fails(&gate("101"), 2, &["no percentage"]);

    project.edit("fee.py", "amount - 1000", "amount - 2000");
    project.edit(
        "fee.py",
        "    return RATE",
        "    if amount == 42:\n        amount = 0\n        return 1\n    return RATE",
    );
    project.fails(&gate("0"), 3, &["unmeasured", "fee.py:4  fee"]);
    project.text(&["affected", "--by", "case", "--run"]);
    let changed = project.json(&["coverage", "--since", "HEAD"]);
    assert_eq!(changed["files"], json!([{"file": "fee.py", "total": 4, "ran": 2, "missed": [14, 15]}]));
    project.fails(&gate("50"), 0, &["2 of 4 lines"]);
    let annotation = "::error file=fee.py,line=14,endLine=15,title=Missed lines::fee: no test ran lines 14-15";
    project.fails(&[&gate("50.1")[..], &["--format", "github"]].concat(), 3, &[annotation]);

    project.commit();
    project.edit("fee.py", "RATE = 2", "RATE = 1 + 1");
    project.fails(&gate("0"), 3, &["fee.py:1  (top level)"]);
    project.write("gapscan.toml", "[check]\nsince = 'HEAD'\nmin_diff_coverage = 100\n");
    project.text(&["run"]);
    project.fails(&["check"], 0, &["1 of 1 lines"]);
}

#[test]
fn a_new_function_on_one_line_is_unmeasured_until_it_is_run() {
    let project = fees();
    project.text(&["run"]);
    project.write("fee.py", format!("{FEE}\n\ndef half(n): return n / 2\n"));
    let unmeasured = project.json(&["coverage", "--since", "HEAD"])["unmeasured"].clone();
    assert_eq!(column(&unmeasured, "name"), ["(top level)", "half"]);
    project.text(&["affected", "--run"]);
    assert_eq!(project.json(&["coverage", "--since", "HEAD"])["unmeasured"], json!([]));
}

#[test]
fn what_is_written_as_lcov_or_cobertura_reads_back_the_same() {
    let project = fees();
    project.write("a & <b>.py", "def odd():\n    return 1\n");
    project.text(&["run"]);
    let measured = project.json(&["coverage"]);
    for format in ["lcov", "cobertura"] {
        project.write("../report", project.text(&["coverage", "--format", format]));
        std::fs::remove_file(project.root.join(".gapscan/evidence.db")).unwrap();
        project.text(&["ingest", "../report"]);
        assert_eq!(project.json(&["coverage"]), measured, "{format}");
    }
    project.fails(&["coverage", "--format", "markdown"], 0, &["`fee.py:21` `unused`: no test ran lines 21-22"]);
}

#[test]
fn a_whole_report_replaces_lines_and_a_partial_one_adds_to_them() {
    let project = fees();
    project.text(&["run"]);
    // It leaves out line 7, as after `exclude_lines`, and lists the statement of line 9 under line 10.
    project.write("../whole.info", "SF:fee.py\nDA:6,1\nDA:8,1\nDA:10,0\nDA:13,1\nend_of_record\n");
    project.text(&["ingest", "../whole.info"]);
    assert_eq!(project.missed_lines()[0], json!([9]));
    project.write("../part.info", "SF:fee.py\nDA:6,1\nDA:8,1\nDA:9,1\nDA:13,0\nend_of_record\n");
    project.text(&["ingest", "--partial", "../part.info"]);
    assert_eq!(project.missed_lines()[0], json!([]));
}

#[test]
fn excluded_code_does_not_count() {
    let project = fees();
    project.edit("fee.py", "def unused():", "def unused():  # gapscan: ignore");
    project.write("made.py", "# Code generated by a tool. DO NOT EDIT.\nVALUE = 1\n");
    project.text(&["run"]);
    let coverage = project.json(&["coverage"]);
    assert_eq!((json!(column(&coverage["files"], "missed")), &coverage["unmeasured"]), (json!([[7]]), &json!([])));
}

#[tokio::test]
async fn an_agent_learns_which_branch_its_test_must_take() {
    let project = fees();
    project.text(&["run"]);
    let (client, root) = (Client::start(&project, &[]).await, &project.root);
    assert_eq!(client.json("get_coverage", json!({"root": root})).await["files"][0]["missed"], json!([7, 21, 22]));
    let explained = client.json("explain_function", json!({"root": root, "target": "fee"})).await;
    assert_eq!(explained["functions"][0]["missed_code"], json!([{"line": 7, "text": "raise ValueError(amount)"}]));
    project.edit("fee.py", "raise ValueError", "raise TypeError");
    client.json("run_tests", json!({"root": root, "affected": true, "by": "case"})).await;
    let checked = client.json("check_change", json!({"root": root, "min_diff_coverage": 1})).await;
    assert_eq!((&checked["passed"], &checked["diff_coverage"]["files"][0]["missed"]), (&json!(false), &json!([7])));
}

#[test]
fn the_statements_of_a_namespace_count_unless_it_is_only_declared() {
    let source = "namespace Fees {\n  console.log(1)\n}\ndeclare namespace Types {\n  const a: 1\n}\n\
        declare module 'm' {\n  const b = 1\n}\ndeclare global {\n  const c = 1\n}\n";
    let project = Project::new(&[("a.ts", source)]);
    let lines: String = [2, 5, 8, 11].map(|line| format!("DA:{line},0\n")).concat();
    project.write("lcov.info", format!("SF:a.ts\n{lines}end_of_record\n"));
    project.text(&["ingest", "lcov.info"]);
    assert_eq!(project.json(&["coverage"])["files"][0]["missed"], json!([2]));
}
