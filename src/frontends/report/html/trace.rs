//! How tests get to a function: those that ran it if it was measured, and else the inferred chain.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::table::Names;
use crate::answers::explain;
use crate::evidence::cases::{RanBy, run_by};
use crate::evidence::model::Model;
use crate::scan::index::FunctionId;

/// Every case of a large suite may run a function. The page names this many, and counts the rest.
const MAX_TESTS: usize = 20;
const MAX_CASES: usize = 60;

pub fn trace(model: &Model, id: FunctionId, names: &mut Names) -> Value {
    if model.verdicts().get(id).evidence.is_measured() { tests(model, id, names) } else { chain(model, id, names) }
}

fn chain(model: &Model, id: FunctionId, names: &mut Names) -> Value {
    let mut steps = Vec::new();
    for unit in model.calls().chain(&model.index, model.analysis.ways(), id) {
        let link = explain::link(&model.index, unit);
        steps.push(json!([names.number(link.file), link.line, link.name.map(|name| names.number(name))]));
    }
    json!({"chain": steps})
}

fn tests(model: &Model, id: FunctionId, names: &mut Names) -> Value {
    let index = &model.index;
    let mut all = run_by(model, id);
    let (test_count, case_count) = (all.len(), all.iter().map(|it| it.cases.len()).sum::<usize>());
    // A test that has the function's name is the likeliest to be about it.
    let has_name = |test| index.file(test).links.binary_search(&index.name_of(id)).is_ok();
    all.sort_by_key(|it| Reverse((has_name(it.test), it.cases.len())));
    all.truncate(MAX_TESTS);
    let each = cases_per_test(&all);
    let mut tests = Vec::new();
    for RanBy { test, cases } in all {
        let named: Vec<_> = cases.iter().take(each).map(|case| names.number(case)).collect();
        tests.push(json!([names.number(&index.file(test).path), cases.len(), named]));
    }
    json!({"tests": tests, "testCount": test_count, "caseCount": case_count})
}

/// The most cases that each test may name, so that together they keep to [`MAX_CASES`].
fn cases_per_test(tests: &[RanBy]) -> usize {
    let fits = |&each: &usize| tests.iter().map(|it| it.cases.len().min(each)).sum::<usize>() <= MAX_CASES;
    (1..=MAX_CASES).rev().find(fits).unwrap_or(0)
}
