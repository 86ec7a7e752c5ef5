//! The command line: arguments in, results out.

mod args;
mod commands;
mod console;
mod json;
mod shell;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::workspace::error::{Failed, Usage};
use args::Cli;

/// Runs the `gapscan` command with this process's arguments.
pub fn main() -> ExitCode {
    let Err(error) = commands::run(Cli::parse()) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if error.is::<Failed>() {
        return ExitCode::from(3);
    }
    console::complain("error", &format!("{error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
