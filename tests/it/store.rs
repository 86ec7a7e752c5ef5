//! The store: its tables, its older format, and what a write costs.

use rusqlite::Connection;
use rusqlite::types::FromSql;
use serde_json::{Value, json};

use crate::lines::fees;
use crate::project::{Project, fixture};
use crate::runners::calculator;

const STORE: &str = ".gapscan/evidence.db";

fn query<T: FromSql>(project: &Project, sql: &str) -> Vec<T> {
    let store = Connection::open(project.root.join(STORE)).unwrap();
    store.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// All that answers show of the calculator's store.
fn answers(project: &Project) -> Value {
    json!([project.json(&["functions"]), project.json(&["scan"]), project.json(&["explain", "sub"])])
}

/// fixtures/evidence-v1.db was written for the calculator by `run`, and by `mutate calc.py`.
#[test]
fn a_store_of_format_1_opens_whole_and_is_migrated_whole() {
    let (project, old) = (calculator("pytest"), std::fs::read(fixture("evidence-v1.db")).unwrap());
    project.write(STORE, &old);
    assert_eq!(project.evidence(), "add:checked sub:unchecked mul:never_ran");
    assert_eq!(project.json(&["scan"])["proven"], 3);
    assert_eq!(project.affected(&["calc.py:2"]), ["test_add.py"]);
    let before = answers(&project);
    let counts =
        |tables: [&str; 4]| tables.map(|table| query::<i64>(&project, &format!("SELECT count(*) FROM {table}")));
    let rows = counts(["functions", "tests", "results, json_each(results.value, '$.cases')", "mutants"]);
    assert_eq!(std::fs::read(project.root.join(STORE)).unwrap(), old);

    project.write("../nothing.xml", "<testsuite/>");
    project.text(&["ingest", "../nothing.xml"]);
    assert_eq!(query::<i64>(&project, "PRAGMA user_version"), [2]);
    assert_eq!((answers(&project), counts(["functions", "tests", "cases", "mutants"])), (before.clone(), rows));
    assert_eq!(project.affected(&["calc.py:2", "--by", "case"]), ["test_add.py"]);

    std::fs::remove_file(project.root.join(STORE)).unwrap();
    project.write("../old.db", &old);
    project.text(&["ingest", "../old.db"]);
    assert_eq!(answers(&project), before);
}

/// fixtures/evidence-v2.db was written in the same way.
#[test]
fn a_store_of_format_2_opens_whole() {
    let project = calculator("pytest");
    project.write(STORE, std::fs::read(fixture("evidence-v2.db")).unwrap());
    assert_eq!(project.evidence(), "add:checked sub:unchecked mul:never_ran");
    assert_eq!(
        project.json(&["coverage"])["files"],
        json!([{"file": "calc.py", "total": 6, "ran": 5, "missed": [10]}])
    );
    assert_eq!(project.affected(&["calc.py:2", "--by", "case"]), ["test_add.py::TestIt::test_add"]);
}

#[test]
fn the_manual_names_every_column_and_its_queries_work() {
    let (project, manual) = (fees(), include_str!("../../docs/store.md"));
    project.text(&["run"]);
    for table in query::<String>(&project, "SELECT name FROM sqlite_schema WHERE type = 'table'") {
        let section = manual.split("\n### ").find(|section| section.starts_with(&format!("{table}\n"))).expect(&table);
        for column in query::<String>(&project, &format!("SELECT name FROM pragma_table_info('{table}')")) {
            assert!(section.contains(&format!("`{column}`")), "docs/store.md lacks {table}.{column}");
        }
    }
    let examples = manual.split("```sql\n").nth(1).unwrap().split("```").next().unwrap();
    let first_columns: Vec<Vec<String>> =
        examples.trim().split_terminator(';').map(|sql| query(&project, sql)).collect();
    assert_eq!(first_columns.iter().map(Vec::len).collect::<Vec<_>>(), [1, 3, 0, 0]);
}

#[test]
fn a_write_leaves_the_rows_that_it_does_not_change() {
    let project = fees();
    project.text(&["run"]);
    let store = Connection::open(project.root.join(STORE)).unwrap();
    store.execute_batch("CREATE TABLE written (name TEXT)").unwrap();
    for table in ["files", "functions", "tests", "cases", "function_cases", "lines", "test_lines"] {
        let note = format!("BEGIN INSERT INTO written VALUES ('{table}'); END");
        store.execute_batch(&format!("CREATE TRIGGER on_{table} AFTER INSERT ON {table} {note}")).unwrap();
    }
    project.text(&["run", "test_large.py"]);
    // Only their times are new: of the one function that ran, its test file and its case.
    assert_eq!(query::<String>(&project, "SELECT name FROM written ORDER BY name"), ["cases", "functions", "tests"]);
}

#[test]
fn a_little_evidence_of_a_large_project_makes_a_small_store() {
    let project = fees();
    for number in 0..1200 {
        project.write(&format!("far{}/m{number}.py", number % 3), "def far():\n    return 1\n");
    }
    project.write("../one.info", "SF:fee.py\nDA:21,0\nend_of_record\n");
    project.text(&["ingest", "../one.info"]);
    assert_eq!(query::<i64>(&project, "SELECT count(*) FROM files WHERE path LIKE '%.py'"), [3]);
    let never_ran = || project.functions(|function| function["evidence"] == "never_ran");
    project.edit("far1/m1.py", "1", "2");
    assert_eq!(never_ran(), ["unused"]);

    project.write("far2/test_new.py", "import fee\ndef test_new():\n    fee.unused()\n");
    assert!(never_ran().is_empty());
}
