//! What every format makes of one mutant.

use serde_json::{Value, json};

use super::findings::Findings;
use super::text::page::Page;
use super::{github, markdown, sarif, stryker, text};
use crate::ecosystems::Language;
use crate::execution::mutate::outcome::{Mutated, Source};

fn with_one_mutant(status: &str, field: &str, value: &str) -> Mutated {
    let mutant = json!({
        "file": "a.py", "line": 1, "start": 0, "end": 1, "operator": "Number+1", "before": "1", "after": "2",
        "tests": [], "id": "0", "status": status, field: value,
    });
    let mut counts = json!({"total": 1, "killed": 0, "survived": 0, "timeout": 0, "uncovered": 0, "not_run": 0});
    counts[status] = Value::from(1);
    let mut mutated: Mutated =
        serde_json::from_value(json!({"mutants": [mutant], "counts": counts, "diagnostics": []})).unwrap();
    mutated.sources.insert("a.py".into(), Source { text: "1".into(), offset: 0, language: Language::Python });
    mutated
}

#[test]
fn every_format_says_why_a_mutant_was_not_run() {
    let reason = "only test_a.py::<b> runs it";
    let mutated = with_one_mutant("not_run", "reason", reason);
    let (findings, mut page) = (Findings::of_mutants(&mutated), Page::plain());
    text::mutants::verdicts(&mut page, &mutated);
    assert!(page.finish().contains(&format!("· 1 could not be judged\n1 mutation not run: {reason}\n  a.py:1")));
    assert!(markdown::comment(&findings).contains(&format!("  - Reason: `{reason}`\n")));
    assert!(github::annotations(&findings, "").contains(&format!("%0AReason: {reason}\n")));
    let result = &sarif::log(&findings, "")["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "unjudged-mutant");
    assert!(result["message"]["text"].as_str().unwrap().ends_with(reason));
    let mutant = &stryker::report(&mutated)["files"]["a.py"]["mutants"][0];
    assert_eq!([&mutant["status"], &mutant["statusReason"]], ["Ignored", reason]);
}

#[test]
fn a_diff_is_short_and_cannot_leave_its_fence() {
    let diff = format!("@@ -1,6 +1,1 @@\n{}+\x1b[2J\n", "-````\n".repeat(6));
    let comment = markdown::comment(&Findings::of_mutants(&with_one_mutant("survived", "diff", &diff)));
    let expected = format!("  `````diff\n{}  - … 2 more lines\n  +\\u{{1b}}[2J\n  `````\n", "  -````\n".repeat(4));
    assert!(comment.contains(&expected), "{comment}");
}
