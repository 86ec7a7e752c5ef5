//! Runs tests without mutants, and reports their outcomes and what each case ran.
//!
//! A package's cases first run together, as under `go test`, and that decides their outcomes. [`attribution`] then
//! tells what each of them ran.

mod attribution;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::overlay::Overlay;
use super::package::{Case, Package, by_folder};
use super::program::{Program, Settings, batches};
use super::toolchain::Toolchain;
use super::transcript::CaseResult;
use crate::ecosystems::go::copies::hits::{Hit, Kind};
use crate::execution::events::Outcome;
use crate::execution::own_shim::{self, Shim};
use crate::workspace::paths;
use attribution::Attribution;

struct Measuring<'m> {
    shim: &'m Shim,
    go: &'m Toolchain,
    overlay: Overlay,
    left_out: BTreeSet<String>,
}

/// The run of a package's cases together.
#[derive(Default)]
struct Together {
    results: BTreeMap<String, CaseResult>,
    hits: BTreeSet<Hit>,
    duration: Duration,
    /// The program failed, and no case did.
    is_broken: bool,
    complaints: String,
}

/// Packages run side by side, as under `go test`. Returns the exit status.
pub fn run(shim: &Shim, go: &Toolchain, files: &[String]) -> Result<u8> {
    let overlay = Overlay::of_folder(&shim.root, &shim.work.join("swap"));
    let measuring = Measuring { shim, go, overlay, left_out: shim.listed("cases_left_out").into_iter().collect() };
    shim.emit(&json!({"started": {}}))?;
    let passes = own_shim::side_by_side(own_shim::cores(), by_folder(files).into_iter(), |(dir, files)| {
        let has_passed = measuring.run_package(dir, &files)?;
        eprintln!("{} {}", if has_passed { "ok  " } else { "FAIL" }, paths::shown(dir));
        Ok(has_passed)
    })?;
    shim.emit(&json!({"finished": {}}))?;
    Ok(u8::from(passes.contains(&false)))
}

impl Measuring<'_> {
    fn run_package(&self, dir: &str, files: &[&str]) -> Result<bool> {
        let package = match Package::list(self.go, &self.shim.root, dir)? {
            Ok(package) => package,
            Err(complaint) => return self.fail(files, &complaint),
        };
        let (files, for_other_platforms): (Vec<&str>, Vec<&str>) = files.iter().partition(|it| package.builds(it));
        for file in for_other_platforms {
            self.shim.emit(&json!({"left_alone": {"file": file}}))?;
        }
        if files.is_empty() {
            return Ok(true);
        }
        let program = match self.build(&package)? {
            Ok(program) => program,
            Err(complaint) => return self.fail(&files, &complaint),
        };
        let is_wanted = |case: &&Case| files.contains(&&*case.file) && !self.left_out.contains(&case.id());
        let cases: Vec<_> = package.cases.iter().filter(is_wanted).collect();
        let together = self.run_together(&program, &cases)?;
        let attribution = Attribution::find(self.go, &program, &together)?;
        for file in &files {
            let own: Vec<_> = cases.iter().copied().filter(|case| case.file == *file).collect();
            attribution.report(self.shim, file, &own)?;
            self.report_outcomes(file, &own, &together)?;
        }
        if together.is_broken {
            return self.fail(&files, &together.complaints);
        }
        let has_passed = |case: &&Case| match together.results.get(&case.name) {
            Some(result) => result.outcome != Outcome::Failed,
            None => !case.must_run(),
        };
        let all_passed = cases.iter().all(has_passed);
        if !all_passed {
            eprint!("{}", together.complaints);
        }
        Ok(all_passed)
    }

    fn fail(&self, files: &[&str], complaint: &str) -> Result<bool> {
        eprintln!("{}", complaint.trim_end());
        for file in files {
            self.shim.emit_case(file, "", Outcome::Failed, 0.0)?;
        }
        Ok(false)
    }

    /// Builds the copies, less those that do not compile where their originals do.
    fn build(&self, package: &Package) -> Result<Result<Program, String>> {
        let build = |overlay: &Overlay| Program::build(self.go, package, overlay, &self.shim.work);
        let (mut overlay, mut built) = (self.overlay.clone(), build(&self.overlay)?);
        if built.is_err()
            && let Err(complaint) = build(&Overlay::default())?
        {
            return Ok(Err(complaint));
        }
        while let Err(complaint) = &built
            && !overlay.copies.is_empty()
        {
            let mut faulty: Vec<_> =
                overlay.faults(complaint, &package.folder).into_iter().map(|it| it.original).collect();
            if faulty.is_empty() {
                faulty.extend(overlay.copies.keys().cloned());
            }
            for original in faulty {
                if let Some(copy) = overlay.copies.remove(&original) {
                    let path = paths::relative_to(&self.shim.root, &original).unwrap_or_default();
                    self.shim.emit_notice(&path, "does not compile with probes, and is not measured")?;
                    self.report_unseen(&std::fs::read_to_string(copy)?)?;
                }
            }
            built = build(&overlay)?;
        }
        Ok(built)
    }

    /// Says that all which this copy would have reported may happen unseen.
    fn report_unseen(&self, copy: &str) -> Result<()> {
        for Hit { kind, number } in Hit::all_in(copy) {
            match kind {
                Kind::Call => self.shim.emit(&json!({"text_taken": {"calls": [number]}}))?,
                Kind::Probe => self.shim.emit(&json!({"escaped": {"probe": number}}))?,
                Kind::Line | Kind::Canary => {}
            }
        }
        Ok(())
    }

    /// A case that panics takes the program with it, so the remaining ones get another.
    fn run_together(&self, program: &Program, cases: &[&Case]) -> Result<Together> {
        let mut together = Together::default();
        for mut names in batches(cases.iter().map(|case| &*case.name)) {
            loop {
                let mut run = program.run(self.go, &names, Settings::default())?;
                let has_failure = run.transcript.has_failure();
                names.retain(|name| !run.transcript.results.contains_key(*name));
                together.results.append(&mut run.transcript.results);
                together.hits.append(&mut run.hits);
                together.duration += run.duration;
                together.is_broken |= !run.has_succeeded && !has_failure;
                together.complaints += &run.transcript.complaints;
                if !has_failure || names.is_empty() {
                    break;
                }
            }
        }
        Ok(together)
    }

    fn report_outcomes(&self, file: &str, cases: &[&Case], together: &Together) -> Result<()> {
        let planned = cases.iter().filter(|case| case.must_run() || together.results.contains_key(&case.name)).count();
        self.shim.emit(&json!({"planned": {"file": file, "cases": planned}}))?;
        if planned == 0 {
            return self.shim.emit(&json!({"left_alone": {"file": file}}));
        }
        for Case { name, .. } in cases {
            let Some(&CaseResult { outcome, seconds }) = together.results.get(name) else { continue };
            self.shim.emit_case(file, name, outcome, seconds)?;
        }
        Ok(())
    }
}
