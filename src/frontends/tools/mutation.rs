//! The two tools taken over from mutant-mcp. Their result is text, with the JSON of `gapscan mutate` beside it.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{Arguments, Kind, OFFSET, Parameter, optional};
use super::commands::{TIME_BUDGET, deadline};
use super::{Effect, Tool};
use crate::answers::session::Session;
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::Mutated;
use crate::execution::mutate::{self, Options};
use crate::frontends::report::text::mutants;
use crate::frontends::report::text::page::{PLAIN, Page};
use crate::workspace::root;
use crate::workspace::walk::Rules;

const FILES: Parameter =
    optional("files", Kind::Texts, "Mutate all of these; by default, the lines that differ from `base`");
const BASE: Parameter = optional("base", Kind::Text, "A git ref; HEAD by default");
const CWD: Parameter =
    optional("cwd", Kind::Text, "A folder of the project; by default $MUTANT_ROOT, else the server's");
const DEFAULT_RUNS: usize = 30;
const LIST: &str = "list_mutations";
const FIND: &str = "find_gaps";

pub const TOOLS: &[Tool] = &[
    Tool {
        name: LIST,
        description: "Lists the small bugs that find_gaps would try. Runs no test.",
        parameters: &[FILES, BASE, CWD, OFFSET],
        effect: Effect::Reads,
        run: |arguments, session| run(arguments, session, true),
    },
    Tool {
        name: FIND,
        description: "Runs tests: puts small bugs into the changed code, and lists those that no test notices. \
            No file is written. If some were not run, call again to go on. For untested functions use list_gaps.",
        parameters: &[
            FILES,
            BASE,
            CWD,
            optional("cmd", Kind::Text, "Your own test command, for the shell"),
            optional("max_mutants", Kind::Number, "Run at most this many; 30 by default"),
            TIME_BUDGET,
            OFFSET,
        ],
        effect: Effect::Executes,
        run: |arguments, session| run(arguments, session, false),
    },
];

fn run(arguments: &Arguments, session: &Session, list: bool) -> Result<Value> {
    let deadline = deadline(arguments, session);
    let cwd = arguments.text("cwd").map(PathBuf::from).or(std::env::var_os("MUTANT_ROOT").map(PathBuf::from));
    let cwd = root::exact(&cwd.unwrap_or(".".into()))?;
    let model = session.model(&root::around(&cwd)?, Rules::Native)?;
    let files = arguments.texts("files").unwrap_or_default();
    // A later page is of the same verdicts, so it runs nothing new.
    let is_later_page = arguments.count("offset").is_some_and(|offset| offset > 0);
    let options = Options {
        within: files.iter().map(|file| root::locate(&model.index.root, &cwd, file.as_ref())).collect::<Result<_>>()?,
        since: arguments.text("base").filter(|_| files.is_empty()).map(String::from),
        command: arguments.text("cmd").map(String::from),
        list,
        max_mutants: Some(if is_later_page { 0 } else { arguments.count("max_mutants").unwrap_or(DEFAULT_RUNS) }),
        deadline,
        ..Options::default()
    };
    let mut mutated = mutate::mutate(&model, &options, &session.progress)?;
    mutated.mutants.sort_by_key(|mutant| (mutant.status != Status::Survived, mutant.status != Status::Uncovered));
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
    let problems = mutated.diagnostics.iter().map(|it| format!("{} {}", it.file, it.message));
    mutated.notice.clone().into_iter().chain(problems).for_each(|line| _ = page.line(PLAIN, line));
    Some(page.finish())
}
