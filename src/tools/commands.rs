//! The tools that are twins of commands: they take the command's flags, and return its JSON.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::arguments::{Arguments, Kind, OFFSET, Parameter, optional, required};
use super::{Effect, Tool};
use crate::error::Usage;
use crate::layout::suites::Runner;
use crate::model::Model;
use crate::query::affected::Filter;
use crate::query::explain::Subject;
use crate::query::{self, View};
use crate::select::request::{By, Request, Spot};
use crate::select::shard::Shard;
use crate::session::Session;
use crate::walk::Rules;
use crate::{ask, root};

const ROOT: Parameter = required("root", Kind::Text, "The project's folder");
const PATH: Parameter = optional("path", Kind::Text, "Keep to this folder or file");
const SINCE: Parameter =
    optional("since", Kind::Text, "A git ref: take all that differs from its merge base with HEAD, committed or not");
const SHARD: Parameter = optional("shard", Kind::Text, "I/N: keep to part I of N");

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
            optional("files", Kind::Texts, "Each FILE or FILE:LINE that changed; by default, the uncommitted changes"),
            SINCE,
            optional("by", Kind::OneOf(&["file", "function"]), "`function` is narrower, and a little less safe"),
            optional("runner", Kind::Text, "Keep to the tests of this runner, such as pytest or vitest"),
            SHARD,
            OFFSET,
        ],
        effect: Effect::Reads,
        run: select_tests,
    },
];

fn model(arguments: &Arguments, session: &Session) -> Result<Arc<Model>> {
    session.model(Path::new(arguments.folder("root")?), Rules::Native)
}

pub fn locate(model: &Model, path: impl AsRef<Path>) -> Result<String> {
    root::locate(&model.index.root, &model.index.root, path.as_ref())
}

fn within(model: &Model, arguments: &Arguments) -> Result<String> {
    root::existing(&model.index.root, locate(model, arguments.text("path").unwrap_or_default())?)
}

fn shard(arguments: &Arguments) -> Result<Option<Shard>> {
    Ok(arguments.text("shard").map(str::parse).transpose().map_err(Usage)?)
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
    Ok(json!(query::explain::explain(model, &subject, test.as_deref())?))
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

fn select_tests(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let known = || Runner::value_variants().iter().map(|runner| runner.name()).collect::<Vec<_>>().join(", ");
    let runner = arguments.text("runner").map(|name| Runner::from_str(name, true)).transpose();
    let runner = runner.map_err(|_| Usage(format!("`runner` must be one of {}", known())))?;
    let asked = request(model, arguments)?.read(&model.index)?;
    Ok(json!(query::affected::affected(model, asked, &Filter { runner, shard: shard(arguments)? })))
}
