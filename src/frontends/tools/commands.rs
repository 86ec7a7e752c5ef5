//! The tools that mirror commands: they take the command's request, and return its JSON.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::Paged;
use super::toolbox::{TimeBudget, folder};
use super::{Effect, Tool, Toolbox, Typed};
use crate::answers::{affected, check, coverage, explain, gaps, ingest, run};
use crate::evidence::model::Model;

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "list_gaps",
        description: "Lists the functions that no test checks, riskiest first, each with its evidence and the reason.",
        effect: Effect::Reads,
        handler: &Typed(list_gaps),
    },
    Tool {
        name: "explain_function",
        description: "Shows the chain from a test to a function, or why there is none, the lines of it that no test ran, \
            and where a new test would fit.",
        effect: Effect::Reads,
        handler: &Typed(explain_function),
    },
    Tool {
        name: "get_coverage",
        description: "Lists the lines that no test ran, of the project or of a change, as run_tests or ingest_results \
            measured them.",
        effect: Effect::Reads,
        handler: &Typed(get_coverage),
    },
    Tool {
        name: "select_tests",
        description: "Lists the test files or cases that a change must run, by package and runner. Runs nothing.",
        effect: Effect::Reads,
        handler: &Typed(select_tests),
    },
    Tool {
        name: "run_tests",
        description: "Runs the project's tests and stores what they ran, so that gaps are measured and not inferred. \
            If `remaining` is not 0, the time ran out: call again to go on.",
        effect: Effect::Executes,
        handler: &Typed(run_tests),
    },
    Tool {
        name: "ingest_results",
        description: "Stores JUnit XML, lcov, Cobertura, coverage.py JSON, Istanbul JSON, a Go cover profile, \
            the output of go test -json, or another evidence.db.",
        effect: Effect::Stores,
        handler: &Typed(ingest_results),
    },
    Tool {
        name: "check_change",
        description: "The CI gate: says whether a change adds gaps, and which. With no condition, it checks the uncommitted change.",
        effect: Effect::Reads,
        handler: &Typed(check_change),
    },
];

/// A request, and the project that it is about.
#[derive(Deserialize, JsonSchema)]
struct InProject<R> {
    /// The project's folder
    root: String,
    #[serde(flatten)]
    request: R,
    #[serde(flatten)]
    _paged: Paged,
}

impl<R> InProject<R> {
    fn model(&self, toolbox: &Toolbox) -> Result<Arc<Model>> {
        toolbox.model(folder("root", &self.root)?)
    }
}

fn list_gaps(arguments: InProject<gaps::Request>, toolbox: &Toolbox) -> Result<Value> {
    let model = arguments.model(toolbox)?;
    Ok(json!(gaps::answer(&toolbox.project(&model), &arguments.request)?))
}

fn explain_function(arguments: InProject<explain::Request>, toolbox: &Toolbox) -> Result<Value> {
    let model = arguments.model(toolbox)?;
    Ok(json!(explain::answer(&toolbox.project(&model), &arguments.request)?))
}

fn get_coverage(arguments: InProject<coverage::Request>, toolbox: &Toolbox) -> Result<Value> {
    let model = arguments.model(toolbox)?;
    Ok(json!(coverage::answer(&toolbox.project(&model), &arguments.request)?))
}

fn select_tests(arguments: InProject<affected::Request>, toolbox: &Toolbox) -> Result<Value> {
    let model = arguments.model(toolbox)?;
    Ok(json!(affected::answer(&toolbox.project(&model), &arguments.request)?))
}

#[derive(Deserialize, JsonSchema)]
struct RunTests {
    #[serde(flatten)]
    run: run::Request,
    #[serde(flatten)]
    budget: TimeBudget,
}

fn run_tests(arguments: InProject<RunTests>, toolbox: &Toolbox) -> Result<Value> {
    // Reading the project counts against the budget.
    let deadline = toolbox.deadline(&arguments.request.budget);
    let model = arguments.model(toolbox)?;
    let request = run::Request { deadline, ..arguments.request.run };
    Ok(json!(run::answer(&toolbox.project(&model), &request, |_| {})?))
}

fn ingest_results(arguments: InProject<ingest::Request>, toolbox: &Toolbox) -> Result<Value> {
    let model = arguments.model(toolbox)?;
    Ok(json!(ingest::answer(&toolbox.project(&model), &arguments.request)?))
}

fn check_change(arguments: InProject<check::Request>, toolbox: &Toolbox) -> Result<Value> {
    let model = arguments.model(toolbox)?;
    let request = check::Request { or_uncommitted: true, ..arguments.request };
    Ok(json!(check::answer(&toolbox.project(&model), &request)?))
}
