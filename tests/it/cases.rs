//! Selection by case, whatever the runner: what is chosen, and what is known after running only that.

use serde_json::{Value, json};

use crate::lines::{fees, unittest_file};
use crate::project::Project;

const BY_CASE: [&str; 2] = ["--by", "case"];

fn run_by_case(project: &Project) -> Value {
    let outcome = project.run(&["affected", "--by", "case", "--run", "--format", "json"]);
    serde_json::from_str::<Value>(&outcome.stdout).unwrap()["tests"].take()
}

#[test]
fn whole_files_are_selected_until_their_cases_are_known() {
    let project = fees();
    project.edit("fee.py", "EUR\"", "EUR \"");
    let selected = project.json(&["affected", "--by", "case"]);
    assert_eq!((&selected["cases"], &selected["whole_files"]), (&json!([]), &selected["tests"]));
    assert!(selected["reasons"].to_string().contains("gapscan run"));

    project.text(&["run"]);
    let selected = project.json(&["affected", "--by", "case"]);
    assert_eq!(selected["cases"], json!([{"file": "test_small.py", "id": "test_small.T.test_label"}]));
    assert_eq!((&selected["tests"], &selected["whole_files"]), (&json!(["test_small.py"]), &json!([])));
}

#[test]
fn running_some_cases_keeps_what_is_known_of_the_others() {
    let project = fees();
    project.text(&["run"]);
    project.edit("fee.py", "EUR\"", "EUR \"");
    assert_eq!(run_by_case(&project), json!({"passed": 1, "failed": 0, "skipped": 0}));
    assert_eq!(project.evidence(), "fee:ran label:ran unused:never_ran");
    assert_eq!(project.missed_lines(), json!([[7], [], [21, 22]]));

    project.commit();
    project.edit("fee.py", "return RATE", "return +RATE");
    assert_eq!(project.affected(&BY_CASE), ["test_large.T.test_large", "test_small.T.test_small"]);
}

#[test]
fn a_case_whose_record_may_be_incomplete_is_selected_too() {
    let project = fees();
    let cases = [("label", "label(1)"), ("small", "fee(5)"), ("stops", "assert 0; label(1)"), ("other", "pass")];
    project.write("test_small.py", unittest_file(&cases));
    project.commit();
    project.fails(&["run"], 3, &["1 failed"]);
    let of_label = ["fee.py:17", "--by", "case"];
    assert_eq!(project.affected(&of_label), ["test_small.T.test_label", "test_small.T.test_stops"]);

    // The store has not seen this call.
    project.edit("fee.py", "return RATE", "return label(1) and RATE");
    assert!(project.affected(&of_label).contains(&"test_small.T.test_small".into()));
    assert!(!project.affected(&of_label).contains(&"test_small.T.test_other".into()));
}

#[test]
fn a_change_with_an_effect_selects_the_file_even_after_it_was_committed() {
    let project = fees();
    project.text(&["run"]);
    project.edit("fee.py", "RATE = 2", "RATE = 2\nprint(RATE)");
    project.commit();
    project.edit("fee.py", "EUR\"", "EUR \"");
    assert!(project.affected(&BY_CASE).contains(&"test_small.py".into()));
    // Any write notes the new text, and must not make the old record of the cases pass for it.
    project.text(&["run", "test_large.py"]);
    assert_eq!(project.affected(&BY_CASE), ["test_small.py"]);
}

#[test]
fn cases_come_along_when_a_store_is_ingested() {
    let project = fees();
    project.text(&["run"]);
    project.shell("mv .gapscan/evidence.db ../main.db");
    // This gives the functions and cases other ids than they have there.
    project.text(&["run", "test_large.py"]);
    project.text(&["ingest", "../main.db"]);
    project.edit("fee.py", "EUR", "USD");
    assert_eq!(project.affected(&BY_CASE), ["test_small.T.test_label"]);
    assert_eq!(run_by_case(&project), json!({"passed": 0, "failed": 1, "skipped": 0}));
}

#[test]
fn the_file_that_the_selection_is_written_to_is_no_part_of_the_change() {
    let project = fees();
    project.text(&["run"]);
    project.edit("fee.py", "EUR", "USD");
    let list = std::fs::File::create(project.root.join("ids")).unwrap();
    assert!(project.command(&["affected", "--by", "case"]).stdout(list).status().unwrap().success());
    assert_eq!(project.read("ids"), "test_small.T.test_label\n");
}

#[test]
fn a_constant_selects_the_cases_that_read_it_and_leaves_the_others_measured() {
    let project = fees();
    project.edit("fee.py", "{amount} EUR", "{amount} {UNIT}");
    project.edit("fee.py", "RATE = 2", "RATE = 2\nUNIT = 'EUR'");
    project.commit();
    project.text(&["run"]);
    // The second edit is compared with a text that only the store has.
    for (old, new) in [("'EUR'", "'EUR '"), ("'EUR '", "'EUR  '")] {
        project.edit("fee.py", old, new);
        assert_eq!(project.affected(&BY_CASE), ["test_small.T.test_label"]);
        assert_eq!(run_by_case(&project), json!({"passed": 1, "failed": 0, "skipped": 0}));
        assert_eq!(project.missed_lines(), json!([[8], [], [22, 23]]));
    }
}

#[test]
fn a_case_stays_selected_until_it_has_run_with_the_change() {
    let project = fees();
    project.write("test_small.py", unittest_file(&[("small", "fee(5)"), ("other", "pass")]));
    project.edit("fee.py", "return RATE", "return RATE if RATE else label(1)");
    project.commit();
    project.text(&["run"]);
    assert!(project.affected(&["fee.py:17", "--by", "case"]).is_empty());
    project.edit("fee.py", "RATE = 2", "RATE = 0");
    project.commit();
    project.text(&["run", "test_large.py"]);
    assert_eq!(project.affected(&["fee.py:17", "--by", "case"]), ["test_small.T.test_small"]);
}

#[test]
fn evidence_passes_to_a_function_in_which_only_comments_changed() {
    let project = fees();
    project.text(&["run"]);
    project.edit("fee.py", "    if amount < 0:", "    # No debts.\n    if amount < 0:");
    assert_eq!(run_by_case(&project), json!({"passed": 0, "failed": 0, "skipped": 0}));
    assert_eq!(project.missed_lines(), json!([[8], [], [22, 23]]));
    project.text(&["check", "--since", "HEAD", "--min-diff-coverage", "100"]);
}

#[test]
fn of_a_file_that_starts_processes_only_those_cases_are_added_that_do() {
    let project = fees();
    let cases = [
        ("filter", "subprocess.run(['echo', 'a'])"),
        ("idle", "pass"),
        ("isolated", "subprocess.run([sys.executable, '-I', '-c', 'pass'])"),
        ("system", "os.system('true; true')"),
    ];
    project.write("test_spawn.py", format!("import os, subprocess, sys\n{}", unittest_file(&cases)));
    project.text(&["run"]);
    let of_label = ["fee.py:17", "--by", "case"];
    let selected = ["test_small.T.test_label", "test_spawn.T.test_isolated", "test_spawn.T.test_system"];
    assert_eq!(project.affected(&of_label), selected);

    project.edit(
        "test_spawn.py",
        "    def test_idle",
        "    @classmethod\n    def setUpClass(cls): os.system('ls')\n    def test_idle",
    );
    project.text(&["run"]);
    assert_eq!(project.affected(&of_label), ["test_small.T.test_label", "test_spawn.py"]);
}

#[test]
fn a_class_of_cases_that_two_files_import_does_not_make_django_s_run_partial() {
    let settings = "import django.conf\ndjango.conf.settings.configure()\ndjango.setup()\n";
    let runner = "from django.test.runner import DiscoverRunner\nDiscoverRunner().run_tests([])\n";
    let project = fees().with_python();
    project.write("runtests.py", [settings, runner].concat());
    project.write("test_again.py", "from test_small import T\n");
    project.text(&["run", "--", ".venv/bin/python", "runtests.py"]);
    assert_eq!(project.missed_lines(), json!([[7], [], [21, 22]]));
}
