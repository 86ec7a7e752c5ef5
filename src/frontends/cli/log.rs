//! The log behind `--verbose` and `GAPSCAN_LOG`. Without them there is no subscriber, and spans and events are skipped.

use std::io::Write;

use anyhow::Result;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;

use super::console;
use crate::frontends::report::text::page::printable;
use crate::workspace::error::Usage;

const VARIABLE: &str = "GAPSCAN_LOG";
const VERBOSE: &str = "gapscan=debug";

pub fn start(verbose: bool) -> Result<()> {
    let given = std::env::var_os(VARIABLE).unwrap_or_default();
    let given = given.to_string_lossy();
    let directives = match (verbose, given.trim()) {
        (false, "") => return Ok(()),
        (false, given) => given.to_owned(),
        (true, given) => format!("{VERBOSE},{given}"),
    };
    let filter = EnvFilter::builder().parse(directives).map_err(|error| {
        Usage(format!("{VARIABLE} is no valid filter ({error}); unset it, or write one such as `{VERBOSE}`"))
    })?;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_span_events(FmtSpan::CLOSE)
        .with_timer(Uptime::default())
        .with_writer(Line::default)
        .init();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), os = std::env::consts::OS, ?arguments, "started");
    Ok(())
}

/// Gathers one event, and prints it as one line. Line breaks and other control characters from the repository are
/// spelt out, so that they can neither steer the terminal nor pass for another event.
#[derive(Default)]
struct Line(Vec<u8>);

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        console::print_to_stderr(&printable(String::from_utf8_lossy(&self.0).trim()));
    }
}
