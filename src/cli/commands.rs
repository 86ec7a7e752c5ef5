//! Carries out each command: finds the project, asks its query, and hands the answer to the console.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::CommandFactory;

use super::args::{Cli, Command, Format, Global, Scope};
use super::console::Console;
use super::text;
use crate::error::Usage;
use crate::model::Model;
use crate::query::{self, View};
use crate::session::Session;
use crate::walk::Rules;
use crate::{lang, mcp, root, tools};

const GAPS_AS_TEXT: usize = 50;

pub fn run(cli: Cli) -> Result<()> {
    let threads = cli.global.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(lang::STACK_BYTES).build_global()?;
    let mut session = Session { rules: Rules::compat_if(cli.compat), ..Session::default() };
    let command = match (cli.command, cli.target) {
        (Some(Command::Mcp { compat }), None) => {
            session.rules = Rules::compat_if(compat || cli.compat);
            return mcp::serve(session);
        }
        (Some(command), None) => command,
        (Some(_), Some(stray)) => bail!(Usage(format!("put {} after the command's name", stray.display()))),
        (None, Some(tool)) if cli.json.is_some() || tools::all().any(|known| Path::new(known.name) == tool) => {
            return Shell::new(cli.global, session).tool(&tool.to_string_lossy(), cli.json.as_deref().unwrap_or("{}"));
        }
        (None, path) => Command::Scan(Scope { path, compat: false }),
    };
    Shell::new(cli.global, session).command(command)
}

struct Shell {
    global: Global,
    session: Session,
    console: Console,
}

/// A project, and the part of it that the user named.
struct Opened {
    model: &'static Model,
    within: String,
}

impl Opened {
    fn view(&self) -> View<'_> {
        View { model: self.model, within: &self.within }
    }
}

impl Shell {
    fn new(global: Global, session: Session) -> Self {
        Self { console: Console::new(&global, Arc::clone(&session.progress)), global, session }
    }

    fn command(&self, command: Command) -> Result<()> {
        let console = &self.console;
        match command {
            Command::Scan(scope) => {
                let opened = self.open(&scope)?;
                let summary = query::summary::summary(opened.view());
                console.answer(&summary, &summary.diagnostics, |page| {
                    text::gaps::summary(page, &summary, &query::gaps::gaps(opened.view(), Some(10)));
                })
            }
            Command::Gaps { scope, limit } => {
                let opened = self.open(&scope)?;
                let limit = limit.or((self.global.format == Format::Text).then_some(GAPS_AS_TEXT));
                let gaps = query::gaps::gaps(opened.view(), limit);
                console.answer(&gaps, &gaps.diagnostics, |page| text::gaps::gaps(page, &gaps))
            }
            Command::Functions(scope) => {
                let opened = self.open(&scope)?;
                let functions = query::functions::functions(opened.view());
                console.answer(&functions, &functions.diagnostics, |page| text::gaps::functions(page, &functions))
            }
            Command::Doctor { path } => {
                let doctor = query::doctor::doctor(self.open(&Scope { path, compat: false })?.view());
                console.answer(&doctor, &[], |page| text::doctor::doctor(page, &doctor))
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "gapscan", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
            Command::Mcp { .. } => unreachable!("the server starts before a console does"),
        }
    }

    fn tool(&self, name: &str, json: &str) -> Result<()> {
        let tool = tools::find(name)?;
        let arguments = serde_json::from_str(json).map_err(|error| {
            Usage(format!(
                "the arguments of {name} are not valid JSON ({error}); quote them, as in '{{\"root\": \".\"}}'"
            ))
        })?;
        let mut reply = tool.call(arguments, &self.session)?;
        tools::paging::skip(&mut reply.value, reply.offset);
        self.console.json(&reply.value)
    }

    fn root(&self, around: Option<&Path>) -> Result<PathBuf> {
        let root = match &self.global.root {
            Some(root) => root::exact(root),
            None => root::around(around.unwrap_or(Path::new("."))),
        }?;
        self.console.set_root(&root);
        Ok(root)
    }

    /// A path from the command line: relative to the working folder, or else to the root.
    fn locate(&self, root: &Path, path: &Path) -> Result<String> {
        let here = dunce::canonicalize(".")?;
        let is_from_here = here.join(path).exists() || (here.starts_with(root) && !root.join(path).exists());
        let from_root = || root::locate(root, root, path);
        match is_from_here {
            true => root::locate(root, &here, path)
                .or_else(|error| if root.join(path).exists() { from_root() } else { Err(error) }),
            false => from_root(),
        }
    }

    fn open(&self, scope: &Scope) -> Result<Opened> {
        let root = self.root(scope.path.as_deref())?;
        let within = scope.path.as_deref().map(|path| self.locate(&root, path)).transpose()?.unwrap_or_default();
        if !root.join(&within).exists() {
            bail!("{within} does not exist in {}; give a folder or file of the project", root.display());
        }
        let rules = if scope.compat { Rules::Compat } else { self.session.rules };
        // The process is about to end, and freeing millions of small facts would only delay that.
        let model = Box::leak(Box::new(self.session.model(&root, rules)?));
        Ok(Opened { model, within })
    }
}
