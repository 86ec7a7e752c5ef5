//! `gapscan check`, and the formats of findings.

use serde_json::json;

use crate::project::{Project, column};

fn old_code() -> Project {
    let project = Project::new(&[("a.py", "def old():\n    return 1\n")]);
    project.commit();
    project
}

#[test]
fn a_change_fails_on_added_gaps_and_on_measured_ones_that_it_touches() {
    let project = old_code();
    let check = ["check", "--since", "main"];
    project.edit("a.py", "return 1", "return 2");
    assert_eq!(column(&project.json(&check)["warnings"], "name"), ["old"]);
    project.fails(&[&check[..], &["--strict"]].concat(), 3, &["a.py:1  old", "gapscan check --since main --strict"]);
    project.write("lcov.info", "SF:a.py\nDA:2,0\nend_of_record\n");
    project.text(&["ingest", "lcov.info"]);
    project.fails(&check, 3, &["never_ran"]);

    project.git(&["checkout", "a.py"]);
    project.git(&["mv", "a.py", "moved.py"]);
    project.text(&check);
    project.write("b.py", "def new(): return 1");
    project.fails(&check, 3, &["Gaps in the change: 1 (at most 0)", "b.py:1  new"]);
    project.text(&[&check[..], &["--max-gaps", "1"]].concat());
    assert_eq!(column(&project.tool("check_change", json!({"root": "."}))["failures"], "name"), ["new"]);
}

#[test]
fn limits_come_from_flags_or_the_config_and_a_gate_needs_both_a_limit_and_code() {
    let project = old_code();
    project.fails(&["check"], 2, &["--since", "gapscan.toml"]);
    project.fails(&["check", "--min-tested", "101"], 2, &["0 to 100"]);
    project.fails(&["check", "--min-score", "1"], 3, &["Score: 0 (at least 1)"]);
    project.write("gapscan.toml", "[check]\nmin_tested = 50");
    project.fails(&["check"], 3, &["Tested: 0% (at least 50%)"]);
    project.text(&["check", "--min-tested", "0"]);
    project.write("docs/a.md", "");
    project.fails(&["check", "docs"], 1, &["nothing to check"]);
}

#[test]
fn a_baseline_survives_moved_lines_and_accepts_no_more_than_it_lists() {
    let project = old_code();
    let check = ["check", "--baseline", "accepted.json"];
    project.fails(&check, 1, &["--write-baseline accepted.json"]);
    project.fails(&["check", "--write-baseline", "a.py"], 1, &["no baseline"]);
    project.text(&["check", "--write-baseline", "accepted.json"]);
    project.edit("a.py", "def old", "import os\n\ndef old");
    project.text(&check);
    project.edit("a.py", "import os", "def old(): return 0");
    project.fails(&check, 3, &["outside the baseline: 1"]);
}

#[test]
fn fingerprints_do_not_depend_on_lines() {
    let project = old_code();
    let result = || {
        serde_json::from_str::<serde_json::Value>(&project.text(&["gaps", "--format", "sarif"])).unwrap()["runs"][0]["results"][0].take()
    };
    let before = result();
    project.edit("a.py", "def old", "\n\ndef old");
    let after = result();
    assert_eq!(after["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
    assert!(before["partialFingerprints"].is_object() && before["partialFingerprints"] == after["partialFingerprints"]);
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "a,`<b>\n::error::\u{1b}[2J\u{9b}%.js";
    let project = Project::new(&[(name, "const o = { '</script>[x](y)'() { return 1 } }")]);
    for format in ["text", "json", "sarif", "github", "markdown"] {
        let output = project.text(&["gaps", "--format", format]);
        assert!(!output.contains(['\u{1b}', '\u{9b}']) && !output.contains("\n::error"), "{output}");
    }
    assert_eq!(project.json(&["gaps"])["gaps"][0]["file"], name);
    assert!(project.text(&["gaps", "--format", "github"]).starts_with("::warning file=a%2C`<b>%0A%3A%3Aerror%3A%3A"));
    assert!(project.text(&["gaps", "--format", "markdown"]).contains("- `` a,`<b>\\n::error::"));
    let page = project.text(&["report"]);
    assert!(page.contains("\\u003c/script>[x](y)") && !page.contains("<b>\\n"));
}

#[test]
fn the_matrix_and_the_pack_have_plain_commands() {
    let project = Project::new(&[("a.py", "# REQ-1\ndef f(): return 1"), ("test_a.py", "from a import f\nf()")]);
    assert!(project.text(&["requirements"]).starts_with("covered    REQ-1  f\n"));
    assert_eq!(project.json(&["evidence-pack"])["stats"]["linked"], 1);
}

#[test]
fn standards_are_not_requirements() {
    let project = Project::new(&[("a.py", "# CP-12: UTF-16 or CP-1252, as RFC-4180 says\ndef f(): return 1")]);
    let ids = |arguments: &[&str]| project.json(arguments)["requirements"].as_array().unwrap().len();
    assert_eq!([ids(&["requirements"]), ids(&["requirements", "--compat"])], [1, 4]);
}

#[test]
fn github_gets_paths_from_the_top_of_the_repository() {
    let project = Project::new(&[("services/api/a.py", "def f(): return 1")]);
    project.commit();
    let gaps = |format| project.text(&["--root", "services/api", "gaps", "--format", format]);
    assert!(gaps("github").starts_with("::warning file=services/api/a.py,"));
    assert!(gaps("sarif").contains("\"services/api/a.py\""));
}

#[test]
fn sarif_keeps_the_riskiest_results_that_github_takes() {
    let plain: String = (0..25_000).map(|number| format!("def _f{number}(): return 1\n")).collect();
    let risky = "def risky(a):\n    if a:\n        return 1\n    while a:\n        a -= 1\n";
    let outcome = Project::new(&[("a.py", &plain), ("z.py", risky)]).run(&["gaps", "--format", "sarif"]);
    let log: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert!(results[24_999]["message"]["text"].as_str().unwrap().starts_with("risky"));
    assert!(outcome.stderr.contains("of 25001 results") && outcome.stdout.contains("of 25001 results"));
}

#[cfg(unix)]
#[test]
fn the_action_finds_the_base_of_each_event() {
    let project = Project::new(&[("a", "1")]);
    let commit = |path: &str| {
        project.write(path, "2");
        project.commit();
        project.git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    let first = commit("a");
    project.git(&["checkout", "-qb", "topic"]);
    commit("b");
    project.git(&["checkout", "-q", "main"]);
    let newest = commit("c");
    project.git(&["merge", "-q", "--no-edit", "topic"]);
    let base = |event: &str, reference: &str, before: &str| {
        let mut script = std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/action_base.sh"));
        script.current_dir(&project.root).env("GITHUB_SHA", project.git(&["rev-parse", "HEAD"]).trim());
        script.envs([("GITHUB_EVENT_NAME", event), ("GITHUB_REF", reference), ("BEFORE", before)]);
        script.envs([("GITHUB_BASE_REF", "release"), ("QUEUE_BASE", "queued"), ("DEFAULT_BRANCH", "main")]);
        let output = script.output().unwrap();
        if output.status.success() { String::from_utf8_lossy(&output.stdout).trim().to_owned() } else { "error".into() }
    };
    let (zeros, lost) = ("0".repeat(40), "1".repeat(40));
    assert_eq!(base("pull_request", "refs/pull/1/merge", ""), newest);
    assert_eq!(base("pull_request_target", "refs/heads/release", ""), "origin/release");
    assert_eq!(base("merge_group", "refs/heads/queue", ""), "queued");
    assert_eq!(base("push", "refs/heads/main", &newest), newest);
    assert_eq!(base("push", "refs/heads/topic", &zeros), "origin/main");
    assert_eq!(base("push", "refs/heads/topic", &lost), "origin/main");
    assert_eq!(base("push", "refs/heads/main", &zeros), first);
    assert_eq!(base("push", "refs/heads/main", &lost), "error");
    assert_eq!(base("schedule", "refs/heads/main", ""), "");
}
