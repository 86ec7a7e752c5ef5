//! The two tools taken over from mutant-mcp. Their result is text, with the JSON of `gapscan mutate` beside it.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::Paged;
use super::toolbox::TimeBudget;
use super::{Effect, Tool, Toolbox, Typed};
use crate::answers::{Origin, Project, mutate};
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::Mutated;
use crate::frontends::report::text::mutants;
use crate::frontends::report::text::page::{PLAIN, Page};
use crate::workspace::root;

const DEFAULT_RUNS: usize = 30;
const LIST: &str = "list_mutations";
const FIND: &str = "find_gaps";

pub const TOOLS: &[Tool] = &[
    Tool {
        name: LIST,
        description: "Lists the small bugs that find_gaps would try. Runs no test.",
        effect: Effect::Reads,
        handler: &Typed(list_mutations),
    },
    Tool {
        name: FIND,
        description: "Runs tests: puts small bugs into the changed code, and lists those that no test notices. \
            No file is written. If some were not run, call again to go on. For untested functions use list_gaps.",
        effect: Effect::Executes,
        handler: &Typed(find_gaps),
    },
];

/// The code to mutate.
#[derive(Deserialize, JsonSchema)]
struct Code {
    /// Mutate all of these; by default, the lines that differ from `base`
    #[serde(default)]
    files: Vec<PathBuf>,
    /// A git ref; HEAD by default
    base: Option<String>,
    /// A folder of the project; by default $MUTANT_ROOT, else the server's
    cwd: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
struct ListMutations {
    #[serde(flatten)]
    code: Code,
    #[serde(flatten)]
    _paged: Paged,
}

fn list_mutations(arguments: ListMutations, toolbox: &Toolbox) -> Result<Value> {
    answer(arguments.code, mutate::Request { list: true, ..mutate::Request::default() }, toolbox)
}

#[derive(Deserialize, JsonSchema)]
struct FindGaps {
    #[serde(flatten)]
    code: Code,
    /// Your own test command, for the shell
    cmd: Option<String>,
    /// Run at most this many; 30 by default
    max_mutants: Option<usize>,
    /// Judge again only the mutant of `files` with this id
    only: Option<String>,
    #[serde(flatten)]
    budget: TimeBudget,
    #[serde(flatten)]
    paged: Paged,
}

fn find_gaps(arguments: FindGaps, toolbox: &Toolbox) -> Result<Value> {
    // A later page is of the same verdicts, so it runs nothing new.
    let max_mutants = if arguments.paged.offset > 0 { 0 } else { arguments.max_mutants.unwrap_or(DEFAULT_RUNS) };
    let request = mutate::Request {
        command: arguments.cmd,
        only: arguments.only,
        max_mutants: Some(max_mutants),
        deadline: toolbox.deadline(&arguments.budget),
        ..mutate::Request::default()
    };
    answer(arguments.code, request, toolbox)
}

fn answer(code: Code, mut request: mutate::Request, toolbox: &Toolbox) -> Result<Value> {
    let cwd = code.cwd.or(std::env::var_os("MUTANT_ROOT").map(PathBuf::from));
    let cwd = root::exact(&cwd.unwrap_or(".".into()))?;
    let model = toolbox.model(root::around(&cwd)?)?;
    request.since = code.base.filter(|_| code.files.is_empty());
    request.files = code.files;
    let project = Project { origin: Origin::Folder(cwd), ..toolbox.project(&model) };
    let mut mutated = mutate::answer(&project, &request)?;
    mutated
        .mutants
        .sort_by_key(|mutant| (mutant.status != Status::Survived, !mutant.is_unnoticed(), mutant.reason.is_none()));
    Ok(json!(mutated))
}

/// Whether the tool can give a later page from the stored verdicts.
pub fn pages_from_store(tool: &str) -> bool {
    tool == FIND
}

/// The text of a result, if the tool is one of these.
pub fn text(tool: &str, result: &Value) -> Option<String> {
    let write = match tool {
        LIST => mutants::list,
        FIND => mutants::verdicts,
        _ => return None,
    };
    let (mutated, mut page) = (Mutated::deserialize(result).ok()?, Page::plain());
    write(&mut page, &mutated);
    if let Some(notice) = &mutated.notice {
        page.line(PLAIN, notice);
    }
    for problem in &mutated.diagnostics {
        page.line(PLAIN, format!("{} {}", problem.file, problem.message));
    }
    Some(page.finish())
}
