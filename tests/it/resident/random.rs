//! After any changes, a running server answers as one does that keeps nothing.
//!
//! `RESIDENT_SEEDS=200` tries more projects, and `RESIDENT_SEEDS=17..18` only one.

use std::ops::Range;

use serde_json::{Value, json};

use super::server::Server;
use super::writer::{FUNCTIONS, Writer};
use crate::project::Project;

const ROUNDS: usize = 25;

fn seeds() -> Range<u64> {
    let given = std::env::var("RESIDENT_SEEDS").unwrap_or("2".into());
    let (first, end) = given.split_once("..").unwrap_or(("0", &given));
    first.parse().unwrap()..end.parse().unwrap()
}

/// In a random order, and at times only the first few, so that edits also meet a model that is only partly worked out.
fn questions(writer: &mut Writer) -> Vec<(&'static str, Value)> {
    let line = format!("{}:{}", writer.code_file(), 1 + writer.below(12));
    let test = if writer.below(2) == 0 { "py/tests/test_cart.py".into() } else { writer.file(".test.ts") };
    let mut questions = vec![
        ("list_gaps", json!({"path": "py"})),
        ("list_gaps", json!({"path": writer.pick(&["web", "packages"])})),
        ("explain_function", json!({"target": writer.pick(FUNCTIONS)})),
        ("explain_function", json!({"target": line})),
        ("select_tests", json!({"files": [writer.file("")], "by": "file"})),
        ("select_tests", json!({"files": [line], "by": "function"})),
        ("select_tests", json!({"files": [writer.code_file()], "by": "function"})),
        ("get_dependency_graph", json!({"file_path": writer.code_file()})),
        ("get_test_summary", json!({})),
        ("orangepro_explain_test", json!({"test": test})),
    ];
    let count = if writer.below(5) == 0 { 1 + writer.below(2) } else { questions.len() };
    (0..count).map(|_| questions.swap_remove(writer.below(questions.len()))).collect()
}

#[test]
fn after_random_changes_the_answers_are_those_of_a_fresh_run() {
    let (mut walks, mut results, mut errors) = (0, 0, 0);
    for seed in seeds() {
        let project = Project::new(&[]);
        let mut writer = Writer::start(&project, seed);
        if seed % 2 == 1 {
            project.commit();
        }
        let mut resident = Server::start(&project);
        let mut fresh = Server::of(&project, project.command(&["mcp", "--no-cache"]));
        let mut history = Vec::new();
        for round in 0..ROUNDS {
            for (tool, arguments) in questions(&mut writer) {
                let (kept, anew) = (resident.begin(tool, arguments.clone()), fresh.begin(tool, arguments.clone()));
                let (kept, anew) = (resident.reply(kept), fresh.reply(anew));
                assert!(!anew.to_string().contains("has a bug"), "seed {seed}, {tool} {arguments}: {anew}");
                assert!(kept == anew, "seed {seed}, {tool} {arguments}\nkept: {kept}\nanew: {anew}\n{history:#?}");
                *if anew.is_string() { &mut errors } else { &mut results } += 1;
            }
            // A config that cannot be read would fail all later calls too.
            if std::fs::read(project.root.join("gapscan.toml")).is_ok_and(|text| text == b"no toml") {
                project.write("gapscan.toml", "");
            }
            for _ in 0..writer.pick(&[1, 1, 1, 2, 4]) {
                history.push(format!("{round}: {}", writer.change()));
            }
        }
        walks += resident.walks();
    }
    assert!(results > 2 * errors, "{errors} calls failed, and {results} did not");
    assert!(2 * walks < ROUNDS * seeds().count(), "most changes should need no walk, yet there were {walks}");
}
