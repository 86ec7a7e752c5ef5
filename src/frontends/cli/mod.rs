//! The command line: arguments in, results out.

mod args;
mod commands;
mod console;
mod json;
mod log;
mod shell;
mod watch;

use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use super::mcp;
use super::tools::{self, Toolbox};
use crate::answers::session::Session;
use crate::execution::own_shim;
use crate::scan::index::cache::Cache;
use crate::scan::syntax;
use crate::workspace::error::{Failed, Usage};
use crate::workspace::rules::Rules;
use args::{Cli, Command, Scope};
use shell::Shell;

/// Runs the `gapscan` command with this process's arguments.
pub fn main() -> ExitCode {
    if let Some(status) = own_shim::run_if_asked() {
        return status;
    }
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if error.is::<Failed>() {
        return ExitCode::from(3);
    }
    console::complain("error", &format!("{error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

fn run(cli: Cli) -> Result<()> {
    log::start(cli.global.verbose)?;
    let threads = cli.global.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(syntax::STACK_BYTES).build_global()?;
    let rules = Rules::compat_if(cli.wants_compat());
    let mut session = Session::new(Cache::usual().filter(|_| !cli.global.no_cache));
    session.languages = cli.global.languages;
    let command = match (cli.command, cli.target) {
        (Some(Command::Mcp { .. }), None) => {
            let session =
                if cli.global.no_cache { session } else { session.watching(|why| console::complain("warning", why)) };
            return mcp::serve(Toolbox::new(session, rules));
        }
        (Some(command), None) => command,
        (Some(_), Some(stray)) => bail!(Usage(format!("put {} after the command's name", stray.display()))),
        (None, Some(tool)) if cli.json.is_some() || tools::all().any(|known| Path::new(known.name) == tool) => {
            let arguments = cli.json.as_deref().unwrap_or("{}");
            return Shell::new(cli.global, session, rules).tool(&tool.to_string_lossy(), arguments);
        }
        (None, path) => Command::Scan(Scope { path, compat: false }),
    };
    command.check_format(cli.global.format)?;
    Shell::new(cli.global, session, rules).command(command)
}
