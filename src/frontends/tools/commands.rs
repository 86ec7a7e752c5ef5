//! The tools that are twins of commands: they take the command's flags, and return its JSON.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::arguments::{Arguments, Kind, OFFSET, Parameter, optional, required};
use super::{Effect, Tool};
use crate::answers::affected::Filter;
use crate::answers::changed::{By, Request, Spot};
use crate::answers::explain::Subject;
use crate::answers::run::{self, Choice};
use crate::answers::session::Session;
use crate::answers::{self, View, ask, gate};
use crate::ecosystems::Runner;
use crate::evidence::ingest;
use crate::evidence::model::Model;
use crate::evidence::shard::Durations;
use crate::execution::job::Launcher;
use crate::workspace::config::Conditions;
use crate::workspace::error::Usage;
use crate::workspace::root;
use crate::workspace::walk::Rules;

const ROOT: Parameter = required("root", Kind::Text, "The project's folder");
const PATH: Parameter = optional("path", Kind::Text, "Keep to this folder or file");
const SINCE: Parameter =
    optional("since", Kind::Text, "A git ref: take all that differs from its merge base with HEAD, committed or not");
const SHARD: Parameter = optional("shard", Kind::Text, "I/N: keep to part I of N");

const DURATIONS: Parameter =
    optional("durations", Kind::Text, "An evidence.db or JSON file by whose times to balance shards");
const FILES: Parameter =
    optional("files", Kind::Texts, "Each FILE or FILE:LINE that changed; by default, the uncommitted changes");
const BY: Parameter =
    optional("by", Kind::OneOf(&["file", "function"]), "`function` is narrower, and a little less safe");

pub const TIME_BUDGET: Parameter =
    optional("time_budget", Kind::Number, "Return after this many seconds; over MCP, 45 by default");

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "list_gaps",
        description: "Lists the functions that no test checks, riskiest first, each with its evidence and the reason.",
        parameters: &[ROOT, PATH, SINCE, optional("limit", Kind::Number, "At most this many"), OFFSET],
        effect: Effect::Reads,
        run: list_gaps,
    },
    Tool {
        name: "explain_function",
        description: "Shows the chain from a test to a function, or why there is none, and where a new test would fit.",
        parameters: &[
            ROOT,
            required("target", Kind::Text, "FILE:LINE, a function's name, or a file"),
            optional("test", Kind::Text, "Start from this test file"),
            OFFSET,
        ],
        effect: Effect::Reads,
        run: explain_function,
    },
    Tool {
        name: "select_tests",
        description: "Lists the test files that a change must run, by package and runner. Runs nothing.",
        parameters: &[
            ROOT,
            FILES,
            SINCE,
            BY,
            optional("runner", Kind::Text, "Keep to the tests of this runner, such as pytest or vitest"),
            SHARD,
            DURATIONS,
            OFFSET,
        ],
        effect: Effect::Reads,
        run: select_tests,
    },
    Tool {
        name: "run_tests",
        description: "Runs the project's tests and stores what they ran, so that gaps are measured and not inferred. \
            If `remaining` is not 0, the time ran out: call again to go on.",
        parameters: &[
            ROOT,
            optional("paths", Kind::Texts, "Keep to the tests in these files and folders"),
            optional("affected", Kind::Flag, "Keep to the tests that select_tests gives for `files`, `since` and `by`"),
            FILES,
            SINCE,
            BY,
            SHARD,
            DURATIONS,
            optional("command", Kind::Texts, "Your own test command and its arguments"),
            TIME_BUDGET,
            OFFSET,
        ],
        effect: Effect::Executes,
        run: run_tests,
    },
    Tool {
        name: "ingest_results",
        description: "Stores JUnit XML, lcov, Cobertura, coverage.py JSON, Istanbul JSON or another evidence.db.",
        parameters: &[
            ROOT,
            required("files", Kind::Texts, "The reports of one whole run"),
            optional("partial", Kind::Flag, "Only some tests ran: conclude nothing from what did not"),
            optional("commit", Kind::Text, "The commit that was measured"),
            OFFSET,
        ],
        effect: Effect::Stores,
        run: ingest_results,
    },
    Tool {
        name: "check_change",
        description: "The CI gate: says whether a change adds gaps, and which. With no condition, it checks the uncommitted change.",
        parameters: &[
            ROOT,
            PATH,
            SINCE,
            optional("strict", Kind::Flag, "Fail on inferred gaps in touched functions too"),
            optional("min_tested", Kind::Number, "The least percentage of tested functions"),
            optional("min_score", Kind::Number, "The least score, as gapproof counts it"),
            optional("max_gaps", Kind::Number, "The most gaps"),
            optional("max_survivors", Kind::Number, "The most surviving mutants"),
            optional("baseline", Kind::Text, "A file of accepted gaps"),
            OFFSET,
        ],
        effect: Effect::Reads,
        run: check_change,
    },
];

fn model(arguments: &Arguments, session: &Session) -> Result<Model> {
    session.model(Path::new(arguments.folder("root")?), Rules::Native)
}

pub fn locate(model: &Model, path: impl AsRef<Path>) -> Result<String> {
    root::locate(&model.index.root, &model.index.root, path.as_ref())
}

fn within(model: &Model, arguments: &Arguments) -> Result<String> {
    root::existing(&model.index.root, locate(model, arguments.text("path").unwrap_or_default())?)
}

fn list_gaps(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let view = View { model, within: &within(model, arguments)? };
    Ok(json!(ask::gaps(view, arguments.text("since"), arguments.count("limit"))?.0))
}

fn explain_function(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let subject = Subject::parse(arguments.text("target").unwrap_or_default(), &model.index, |it| locate(model, it))?;
    let test = arguments.text("test").map(|test| locate(model, test)).transpose()?;
    Ok(json!(answers::explain::explain(model, &subject, test.as_deref())?))
}

fn request(model: &Model, arguments: &Arguments) -> Result<Request> {
    let files = arguments.texts("files").unwrap_or_default();
    Ok(Request {
        spots: files.iter().map(|file| Spot::parse(file, |path| locate(model, path))).collect::<Result<_>>()?,
        since: arguments.text("since").map(String::from),
        by: if arguments.text("by") == Some("function") { By::Function } else { By::File },
        or_uncommitted: true,
    })
}

fn filter(model: &Model, arguments: &Arguments) -> Result<Filter> {
    let known = || Runner::value_variants().iter().map(|runner| runner.name()).collect::<Vec<_>>().join(", ");
    let runner = arguments.text("runner").map(|name| Runner::from_str(name, true)).transpose();
    Ok(Filter {
        runner: runner.map_err(|_| Usage(format!("`runner` must be one of {}", known())))?,
        shard: arguments.text("shard").map(str::parse).transpose().map_err(Usage)?,
        durations: arguments.text("durations").map(|path| Durations::read(&model.index.root.join(path))).transpose()?,
    })
}

fn select_tests(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let asked = request(model, arguments)?.read(&model.index)?;
    Ok(json!(answers::affected::affected(model, asked, &filter(model, arguments)?)))
}

pub fn deadline(arguments: &Arguments, session: &Session) -> Option<Instant> {
    let budget = arguments.number("time_budget").map(|seconds| Duration::from_secs_f64(seconds.min(1e7)));
    budget.or(session.time_budget).map(|budget| Instant::now() + budget)
}

fn run_tests(arguments: &Arguments, session: &Session) -> Result<Value> {
    let (deadline, model) = (deadline(arguments, session), &model(arguments, session)?);
    let command = arguments.texts("command").map(|words| Launcher::Words(words.into_iter().map(Into::into).collect()));
    let (filter, request) = (filter(model, arguments)?, request(model, arguments)?);
    let (tests, choice) = if arguments.flag("affected").unwrap_or(request.since.is_some() || !request.spots.is_empty())
    {
        let affected = answers::affected::affected(model, request.read(&model.index)?, &filter);
        (affected.ids, Choice::Affected { is_runner_named: filter.runner.is_some() })
    } else {
        let paths = arguments.texts("paths").unwrap_or_default();
        let paths: Vec<_> = paths.iter().map(|path| locate(model, path)).collect::<Result<_>>()?;
        let choice = if paths.is_empty() { Choice::All } else { Choice::Named };
        (run::tests_in(&model.index, &paths, &filter, command.is_some())?, choice)
    };
    Ok(json!(run::run(
        model,
        &tests,
        &run::Options { choice, command, shows_output: false, deadline },
        &session.progress
    )?))
}

fn ingest_results(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let files: Vec<_> =
        arguments.texts("files").into_iter().flatten().map(|file| model.index.root.join(file)).collect();
    let options = ingest::Options {
        partial: arguments.flag("partial") == Some(true),
        commit: arguments.text("commit").map(String::from),
    };
    Ok(json!(ingest::ingest(model, &files, &options)?))
}

fn check_change(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let mut conditions = Conditions {
        since: arguments.text("since").map(String::from),
        strict: arguments.flag("strict") == Some(true),
        min_tested: arguments.number("min_tested"),
        min_score: arguments.number("min_score"),
        max_gaps: arguments.count("max_gaps"),
        max_survivors: arguments.count("max_survivors"),
        baseline: arguments.text("baseline").map(|path| model.index.root.join(path)),
    };
    if conditions.is_empty() && model.index.config.check.is_empty() {
        conditions.since = Some("HEAD".into());
    }
    Ok(json!(gate::check(View { model, within: &within(model, arguments)? }, conditions)?))
}
