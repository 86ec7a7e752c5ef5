//! Runs with a mutant, which is either behind a switch or built alone.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;

use super::super::rewrite::probes::Note;
use super::arguments::Arguments;
use super::build::{Build, Builder};
use super::cases::Catalog;
use super::from_root;
use super::mirror::{Copies, read_copies};
use super::request::{FAILED, PASSED, run_all, run_listed};
use super::slot::{self, Kind, Slot};
use super::switched::Switched;
use super::transcript::Transcript;
use super::trial::Trial;
use crate::execution::own_shim::Shim;
use crate::execution::server;

const UNFIT: u8 = server::UNFIT as u8;
const BUILD_TIME: &str = "longest-build";

/// Builds all switches once, and then runs the tests with one of them on for each request.
pub fn serve_switched(shim: &Shim, arguments: &Arguments) -> Result<u8> {
    let (slot, switched) = Switched::build_or_share(shim, arguments)?;
    let mut catalog = Catalog::default();
    answer_requests(shim, |files| {
        let switch = shim.listed("switch").first().and_then(|switch| switch.parse().ok());
        // A build script, a macro or a child without gapscan's variable has run the original code instead.
        let is_missed = |switch| Transcript::read(&slot.unclaimed()).numbers().any(|it| it == u64::from(switch));
        match switch {
            Some(switch) if switched.unviable.contains(&switch) => return settle(shim, "unviable"),
            Some(switch) if switched.held.contains(&switch) && !is_missed(switch) => {}
            None if read_copies(shim, "swap")?.values().all(|copy| Note::of(copy).canary.is_none()) => {}
            _ => return Ok(UNFIT),
        }
        let status = run_listed(Trial { switch, ..Trial::new(shim, &slot, &switched.build) }, &mut catalog, files)?;
        if let Some(switch) = switch {
            if status == PASSED && is_missed(switch) {
                return Ok(UNFIT);
            }
            shim.emit(&json!({"loaded": {"canary": switch}}))?;
        }
        Ok(status)
    })
}

/// Builds the mutant of each request alone, unless it is that of the last.
pub fn serve(shim: &Shim, arguments: &Arguments) -> Result<u8> {
    let slot = Slot::claim(&slot::home(shim)?, Kind::OneMutant)?;
    let mut alone = Alone::new(shim, arguments, &slot)?;
    answer_requests(shim, |files| alone.judge(files))
}

pub fn once(shim: &Shim, arguments: &Arguments, files: &[String]) -> Result<u8> {
    report_run(shim, || Alone::new(shim, arguments, &Slot::claim(&slot::home(shim)?, Kind::OneMutant)?)?.judge(files))
}

fn answer_requests(shim: &Shim, mut answer: impl FnMut(&[String]) -> Result<u8>) -> Result<u8> {
    println!("ready");
    for _ in std::io::stdin().lines() {
        println!("{}", report_run(shim, || answer(&from_root(shim, shim.listed("files").iter())?))?);
    }
    Ok(PASSED)
}

fn report_run(shim: &Shim, run: impl FnOnce() -> Result<u8>) -> Result<u8> {
    shim.emit(&json!({"started": {}}))?;
    let status = run().or_else(|error| shim.emit_fault(&error))?;
    shim.emit(&json!({"finished": {}}))?;
    Ok(status)
}

/// Reports a verdict that needs no test.
fn settle(shim: &Shim, event: &str) -> Result<u8> {
    shim.emit(&json!({event: {}}))?;
    Ok(FAILED)
}

/// A mutant may keep the compiler in a loop, so its build has a limit, which comes from the baseline's.
pub fn note_build_time(home: &Path, time: Duration) {
    _ = fs::write(home.join(BUILD_TIME), time.max(longest_build(home)).as_secs().to_string());
}

fn longest_build(home: &Path) -> Duration {
    Duration::from_secs(fs::read_to_string(home.join(BUILD_TIME)).ok().and_then(|it| it.parse().ok()).unwrap_or(0))
}

struct Alone<'a> {
    shim: &'a Shim,
    arguments: &'a Arguments,
    slot: &'a Slot,
    builder: Builder<'a>,
    last: Option<(Copies, Build, Catalog)>,
}

impl<'a> Alone<'a> {
    fn new(shim: &'a Shim, arguments: &'a Arguments, slot: &'a Slot) -> Result<Self> {
        Ok(Self { shim, arguments, slot, builder: Builder::new(shim, arguments, slot)?, last: None })
    }

    fn judge(&mut self, files: &[String]) -> Result<u8> {
        let (shim, slot, copies) = (self.shim, self.slot, read_copies(self.shim, "swap")?);
        let (copies, build, catalog) = match self.last.take().filter(|(last, ..)| *last == copies) {
            Some(last) => self.last.insert(last),
            None => {
                let limit = Duration::from_secs(30) + 10 * longest_build(&slot::home(shim)?);
                match self.builder.build(&copies, Some(limit))? {
                    Ok(build) => self.last.insert((copies, build, Catalog::default())),
                    Err(failure) if failure.is_out_of_time => return settle(shim, "timed_out"),
                    Err(failure) if failure.is_of_the_code() => return settle(shim, "unviable"),
                    Err(failure) => bail!("cargo failed:\n{}", failure.output),
                }
            }
        };
        let run = if self.arguments.is_own_command { run_all } else { run_listed };
        let status = run(Trial::new(shim, slot, build), catalog, files)?;
        for (_, copy) in copies.iter().filter(|(path, _)| build.files.contains(*path)) {
            shim.emit(&json!({"loaded": {"canary": Note::of(copy).canary}}))?;
        }
        Ok(status)
    }
}
