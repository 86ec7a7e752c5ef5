//! The test cases of a build, by file.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};

use super::build::{Build, Harness, Program};
use super::doctests;
use super::modules::Modules;
use super::slot::Slot;
use crate::execution::own_shim::Shim;

/// The one case of a program without a harness.
const WHOLE_PROGRAM: &str = "main";

#[derive(Clone)]
pub struct Case {
    pub file: String,
    /// Its path within its file.
    pub name: String,
    /// Its program's place in the build.
    pub program: usize,
    /// What that program must be given in order to run it.
    pub filters: Vec<String>,
    /// For a doctest, what keeps the filters from choosing other examples too.
    pub skips: Vec<String>,
}

impl Case {
    /// As in the lists `cases` and `cases_left_out`.
    pub fn id(&self) -> String {
        format!("{}::{}", self.file, self.name)
    }
}

/// Asks each program for its cases only once, and only when they are needed.
#[derive(Default)]
pub struct Catalog(BTreeMap<usize, Vec<Case>>);

impl Catalog {
    /// All cases of the programs that were compiled from any of `files`; with `None`, of all programs.
    pub fn cases(
        &mut self,
        shim: &Shim,
        slot: &Slot,
        build: &Build,
        files: Option<&[String]>,
        with_doctests: bool,
    ) -> Result<Vec<&Case>> {
        let mut places = BTreeSet::new();
        for (place, program) in build.programs.iter().enumerate() {
            let is_concerned = files.is_none_or(|files| files.iter().any(|file| program.files.contains(file)));
            if is_concerned && (with_doctests || program.harness != Harness::Rustdoc) {
                places.insert(place);
                if let std::collections::btree_map::Entry::Vacant(entry) = self.0.entry(place) {
                    entry.insert(list(shim, slot, place, program)?);
                }
            }
        }
        Ok(places.iter().flat_map(|place| &self.0[place]).collect())
    }
}

fn list(shim: &Shim, slot: &Slot, place: usize, program: &Program) -> Result<Vec<Case>> {
    let case = |file, name, filters| Case { file, name, program: place, filters, skips: Vec::new() };
    if program.harness == Harness::Own {
        return Ok(vec![case(program.root.clone(), WHOLE_PROGRAM.into(), Vec::new())]);
    }
    let options = program.options();
    let mut command = command(program, slot, options.filters.into_iter().chain(["--list".into()]));
    // What runs before `main` runs for each case too, and is reported then.
    let said = command.env(slot.variable(), ":").stdin(Stdio::null()).output()?;
    if !said.status.success() {
        bail!("cannot list the tests of {}: {}", program.root, String::from_utf8_lossy(&said.stderr));
    }
    let said = String::from_utf8_lossy(&said.stdout);
    let tests = said.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
    if program.harness == Harness::Rustdoc {
        return Ok(doctests::cases(&Vec::from_iter(tests), place, program, shim, slot));
    }
    let (mut modules, mut cases) = (Modules::new(&shim.root, &program.files), Vec::new());
    for test in tests {
        let (file, name) = modules.place_of(&program.root, test);
        cases.push(case(file, name, vec![test.into()]));
    }
    Ok(cases)
}

/// Starts a program with these arguments for libtest. One without a harness gets those that cargo had for it.
pub fn command(program: &Program, slot: &Slot, arguments: impl Iterator<Item = String>) -> Command {
    let (words, arguments) = (&program.start.words, arguments.chain(program.options().ignored));
    let mut command = match program.harness {
        Harness::Rustdoc => doctests::command(program, slot),
        Harness::Libtest | Harness::Own => program.start.command(&words[0], slot),
    };
    match program.harness {
        Harness::Rustdoc => command.args(arguments.map(|argument| format!("--test-args={argument}"))),
        Harness::Libtest => command.args(arguments),
        Harness::Own => command.args(&words[1..]),
    };
    command
}
