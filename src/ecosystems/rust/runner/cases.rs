//! The test cases of a build, by file.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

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
    pub filter: String,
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
    let case = |file, name, filter| Case { file, name, program: place, filter };
    let mut command = match program.harness {
        Harness::Own => return Ok(vec![case(program.root.clone(), WHOLE_PROGRAM.into(), String::new())]),
        Harness::Libtest => program.start.command(&program.start.words[0], slot),
        Harness::Rustdoc => doctests::command(program, slot),
    };
    command.arg(if program.harness == Harness::Rustdoc { "--test-args=--list" } else { "--list" });
    // What runs before `main` runs for each case too, and is reported then.
    let said = command.env(slot.variable(), ":").stdin(Stdio::null()).output()?;
    if !said.status.success() {
        bail!("cannot list the tests of {}: {}", program.root, String::from_utf8_lossy(&said.stderr));
    }
    let (mut modules, mut cases, mut seen) = (Modules::new(&shim.root, &program.files), Vec::new(), BTreeSet::new());
    for line in String::from_utf8_lossy(&said.stdout).lines() {
        let Some(test) = line.strip_suffix(": test").or(line.strip_suffix(": benchmark")) else { continue };
        if program.harness == Harness::Libtest {
            let (file, name) = modules.place_of(&program.root, test);
            cases.push(case(file, name, test.into()));
        } else if let Some(found) = doctests::case_of(test, place, program, shim, slot)
            && seen.insert((found.id(), found.filter.clone()))
        {
            cases.push(found);
        }
    }
    Ok(cases)
}
