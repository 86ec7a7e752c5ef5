//! The `orangepro_*` tools and their saved graph.

use serde_json::{Value, json};

use crate::project::{Project, column, fixture};

const GRAPH: &str = ".gapproof/graph.json";

fn call(project: &Project, tool: &str, mut arguments: Value) -> Value {
    arguments["root"] = " ./ ".into();
    project.tool(&format!("orangepro_{tool}"), arguments)
}

#[test]
fn compat_follows_gapproofs_rules() {
    let project = Project::new(&[
        (".gitignore", "a.js"),
        ("a.js", "export const f = (1 + 2)\nclass A { method() {} }\n/*\nfunction g() {}\n*/ '// AB-1'"),
        ("b.mjs", "function unseen() {}"),
        ("c.py", "async def unseen(): 1\ndef _h(): 1"),
        ("a.test.js", "it('one', () => $g)"),
    ]);
    let call = |tool| call(&project, tool, json!({"compat": true}));
    let sources = json!([{"file": "a.js", "functions": ["f", "g"]}, {"file": "c.py", "functions": ["_h"]}]);
    assert_eq!(call("analyze_sources"), json!({"root": ".", "sources": sources, "functions": 3}));
    assert_eq!(column(&call("find_test_gaps"), "function"), ["f", "_h"]);
    assert_eq!(call("rtm"), json!([{"id": "AB-1", "functions": ["f", "g"], "covered": false}]));
    assert_eq!(
        call("graph_score"),
        json!({"score": 20.0, "linked_ratio": 0.3333, "proven_ratio": 0.0, "functions": 3})
    );
}

#[test]
fn a_passing_run_proves_what_its_test_links() {
    let project = Project::shop();
    assert_eq!(call(&project, "status", json!({}))["exists"], false);
    call(&project, "record_run", json!({"test": "money", "outcome": "fail"}));
    let recorded =
        call(&project, "record_run", json!({"test": "test_total", "outcome": "pass", "functions": ["_late"]}));
    assert_eq!(recorded, json!({"recorded": true, "runs_total": 2}));
    assert_eq!(project.functions(|function| function["proven"] == true), ["Cart.add", "Cart.total", "_late"]);
    assert_eq!(call(&project, "status", json!({}))["counts"]["proven"], 3);
    assert_eq!(call(&project, "explain_test", json!({"test": "cart"}))["proven_functions"], json!(["add", "total"]));
    let pack = call(&project, "export_evidence_pack", json!({}));
    assert_eq!((&pack["score"], &pack["stats"]), (&json!(37.5), &call(&project, "stats", json!({}))));
}

#[test]
fn changed_impact_goes_by_names() {
    let impact =
        call(&Project::shop(), "changed_impact", json!({"files": ["./web/src/money.js", "tests/test_cart.py"]}));
    let expected = json!({
        "changed_functions": ["formatPrice", "isFree"],
        "affected_tests": ["tests/test_cart.py", "web/src/money.test.js"],
        "unlinked_changed": ["isFree"],
    });
    assert_eq!(impact, expected);
}

#[test]
fn a_missing_root_is_a_result_of_the_doctor() {
    let doctor = Project::new(&[]).tool("orangepro_doctor", json!({"root": "nowhere"}));
    assert_eq!((&doctor["root_exists"], doctor["issues"].as_array().unwrap().len()), (&json!(false), 1));
}

#[test]
fn a_graph_in_gapproofs_format_opens_whole_after_a_move() {
    let project = Project::shop();
    project.write(GRAPH, std::fs::read(fixture("gapproof-graph.json")).unwrap());
    let before: Value = serde_json::from_str(&project.read(GRAPH)).unwrap();
    assert_eq!(call(&project, "status", json!({}))["counts"]["proven"], 1);
    call(&project, "start", json!({}));
    let after: Value = serde_json::from_str(&project.read(GRAPH)).unwrap();
    assert_eq!((&after["runs"], &after["root"], &after["tests"]), (&before["runs"], &json!("."), &json!(2)));
}

#[test]
fn an_unreadable_graph_is_never_overwritten() {
    let project = Project::new(&[("a.py", "def f(): 1"), (GRAPH, r#"{"runs": [{"test": "precious"#)]);
    project.fails(&["orangepro_start", r#"{"root": "."}"#], 1, &[GRAPH]);
    assert_eq!(column(&project.json(&[])["diagnostics"], "file"), [GRAPH]);
    assert!(project.read(GRAPH).contains("precious"));
}

#[test]
fn writers_at_once_lose_no_run() {
    let project = Project::shop();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| call(&project, "record_run", json!({"test": "t", "outcome": "pass"})));
        }
    });
    assert_eq!(call(&project, "stats", json!({}))["runs"], 8);
}
