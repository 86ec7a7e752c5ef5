//! The tools taken over from ast-impact-mapper, and `select_tests`.

use serde_json::{Value, json};

use crate::project::Project;

#[test]
fn the_six_tools_answer_for_every_language() {
    let project = Project::new(&[
        ("src/deep é.ts", "export const n = 1\n"),
        ("src/near.ts", "import './deep é'"),
        ("src/types.d.ts", ""),
        ("lone.py", ""),
        ("near.test.ts", "import './src/near'"),
    ]);
    let call = |name: &str, mut arguments: Value| {
        arguments["project_root"] = json!(project.root);
        project.tool(name, arguments)
    };
    let [deep, near, lone, test] =
        ["src/deep é.ts", "src/near.ts", "lone.py", "near.test.ts"].map(|it| project.root.join(it));
    project.commit();
    project.write("src/deep é.ts", "-- a/not-a-file\n");
    for arguments in [
        json!({"changed_files": [deep]}),
        json!({"git_diff": project.git(&["diff", "--name-only"])}),
        json!({"git_diff": project.git(&["diff"])}),
    ] {
        let answer = call("get_affected_tests", arguments);
        assert_eq!([&answer["changed_files"], &answer["affected_tests"]], [&json!([deep]), &json!([test])]);
    }
    assert_eq!(project.tool("select_tests", json!({"root": "."})), project.json(&["affected"]));
    assert_eq!(
        call("get_dependency_graph", json!({"file_path": "src/near.ts"})),
        json!({"file": near, "imports": [deep], "imported_by": [test]})
    );
    assert_eq!(
        call("explain_impact", json!({"changed_file": deep, "test_file": test}))["import_chain"],
        json!([test, near, deep])
    );
    assert_eq!(call("explain_impact", json!({"changed_file": lone, "test_file": test}))["found"], false);
    assert_eq!(
        call("get_coverage_gaps", json!({})),
        json!({"uncovered_files": [lone], "total_source_files": 3, "total_uncovered": 1, "coverage_rate": 0.6667})
    );
    assert_eq!(call("get_coverage_gaps", json!({"source_dirs": ["src"]}))["coverage_rate"], 1.0);
    let summary = call("get_test_summary", json!({}));
    assert_eq!(summary["deepest_import_chains"], json!([{"test": "near.test.ts", "depth": 2}]));
    assert_eq!(summary["most_imported_files"][1], json!({"file": "src/near.ts", "imported_by_count": 1}));
    assert_eq!(call("refresh_project", json!({}))["project_root"], json!(project.root));
}
