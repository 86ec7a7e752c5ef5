//! The compiled doctests of the build with all switches. rustdoc compiles an example each time that it runs it, which
//! takes a hundred times as long as the run. So gapscan has it start the examples of a case once, and keeps them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::cases::Case;
use super::doctests;
use super::trial::Trial;
use crate::ecosystems::Runner;
use crate::execution::events::Outcome;
use crate::execution::own_shim;

pub const KEEP: &str = "keep";
/// In the folder of a case: its examples so far, and whether they can stand in for rustdoc.
const EXAMPLES: &str = "examples.json";
const IS_USABLE: &str = "is-usable";

#[derive(Serialize, Deserialize)]
pub struct Example {
    program: PathBuf,
    folder: PathBuf,
    /// One that `should_panic` passes by failing.
    succeeds: bool,
}

fn read_examples(folder: &Path) -> Result<Vec<Example>> {
    fs::read(folder.join(EXAMPLES)).map_or(Ok(Vec::new()), |text| Ok(serde_json::from_slice(&text)?))
}

/// rustdoc runs this in place of each example, one after the other.
pub fn keep(words: &[String]) -> Result<u8> {
    let [folder, compiled] = words else { bail!("rustdoc has given an example arguments") };
    let (folder, mut examples) = (Path::new(folder), read_examples(folder.as_ref())?);
    let program = folder.join(examples.len().to_string());
    fs::copy(compiled, &program)?;
    let status = Command::new(&program).status()?;
    examples.push(Example { program, folder: std::env::current_dir()?, succeeds: status.success() });
    fs::write(folder.join(EXAMPLES), serde_json::to_vec(&examples)?)?;
    Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}

/// The examples of a case, which all workers share. `None` if they cannot be kept, as before Rust 1.89.
pub fn examples_of(case: &Case, trial: &Trial) -> Result<Option<Vec<Example>>> {
    // The workers' folders lie side by side, in one that ends with the run.
    let all = trial.shim.work.parent().unwrap_or(&trial.shim.work);
    let name = format!("{} {:?} {}", trial.slot.folder.display(), trial.program_of(case).start.words, case.id());
    let folder = all.join(format!("doctest-{:016x}", xxh3_64(name.as_bytes())));
    fs::create_dir_all(&folder)?;
    let turn = File::create(folder.join("turn"))?;
    turn.lock()?;
    if !folder.join(IS_USABLE).exists() {
        _ = fs::remove_file(folder.join(EXAMPLES));
        let is_usable = compile(case, &Trial::new(trial.shim, trial.slot, trial.build), &folder)?;
        fs::write(folder.join(IS_USABLE), is_usable.to_string())?;
    }
    let is_usable = fs::read_to_string(folder.join(IS_USABLE))? == "true";
    is_usable.then(|| read_examples(&folder)).transpose()
}

/// Whether the case has passed without a mutant, and no other has run.
fn compile(case: &Case, trial: &Trial, folder: &Path) -> Result<bool> {
    let ([tool, flag, runner], mut rustdoc) = (own_shim::words(Runner::Cargo)?, trial.command(&[case]));
    rustdoc.arg("-Cstrip=debuginfo").arg(format!("--test-runtool={tool}"));
    rustdoc.args([&*flag, &runner, KEEP, &folder.to_string_lossy()].map(|it| format!("--test-runtool-arg={it}")));
    let Some((status, transcript)) = trial.execute(rustdoc)? else { return Ok(false) };
    let results = doctests::results(&transcript, trial.program_of(case), trial.shim, trial.slot);
    let has_passed = results.get(&case.id()).is_some_and(|(outcome, _)| *outcome == Outcome::Passed);
    Ok(status.success() && has_passed && results.len() == 1)
}

/// Whether the examples end as they did without a mutant. `None` if the deadline came first.
pub fn all_pass(examples: &[Example], case: &Case, trial: &Trial) -> Result<Option<bool>> {
    for example in examples {
        let mut command = trial.program_of(case).start.command(&example.program, trial.slot);
        // From edition 2024 on, one program holds several examples, and by this starts itself again for each.
        command.current_dir(&example.folder).env("RUSTDOC_DOCTEST_BIN_PATH", &example.program);
        let Some((status, _)) = trial.execute(command)? else { return Ok(None) };
        if status.success() != example.succeeds {
            return Ok(Some(false));
        }
    }
    Ok(Some(true))
}
