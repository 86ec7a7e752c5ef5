//! Says what a build with probes cannot show: the code that has none, and that which other features would have built.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::json;

use super::super::rewrite::probes::{IS_CALL, Note};
use super::build::Build;
use super::mirror::Copies;
use crate::ecosystems::rust::conventions::MANIFEST;
use crate::execution::own_shim::Shim;
use crate::workspace::paths;

const MAX_FEATURES_NAMED: usize = 5;

/// The folder of the file's package, if that was built without some of its features.
fn package_lacking_features<'b>(build: &'b Build, file: &str) -> Option<&'b String> {
    let (folder, off) = paths::ancestors(paths::parent(file)).find_map(|it| build.features_off.get_key_value(it))?;
    (!off.is_empty()).then_some(folder)
}

/// `notes` are those of all copies, and `copies` those that were built. Returns the numbers that count as reported.
pub fn report_code(shim: &Shim, build: &Build, notes: &BTreeMap<String, Note>, copies: &Copies) -> Result<Vec<u64>> {
    let (mut assumed, mut unmeasured, mut packages) = (Vec::new(), Vec::<&u64>::new(), BTreeSet::new());
    for (path, note) in notes {
        let is_outside = build.files_outside_mirror.contains(path);
        let is_built = build.files.contains(path) || is_outside;
        let is_left_out = |mark: &&u64| !build.probes.contains(&(**mark | IS_CALL));
        if is_built {
            assumed.extend(&note.when_built);
            unmeasured.extend(note.unwatched.iter().chain(note.in_macros.iter().filter(is_left_out)));
        }
        if is_built && (is_outside || !copies.contains_key(path)) {
            shim.emit_notice(path, "was built without probes, and is not measured")?;
            assumed.extend(&note.probes);
            unmeasured.extend(&note.watched);
        } else if let Some(package) = package_lacking_features(build, path) {
            // Macros may hide any `#[cfg]`, so what is for another platform cannot be told from this.
            let functions: Vec<&u64> = note.watched.iter().filter(is_left_out).collect();
            let is_assumed = |probe: &u64| is_built && note.when_built.contains(probe);
            let probes = note.probes.iter().filter(|probe| !build.probes.contains(probe) && !is_assumed(probe));
            for probe in probes.clone() {
                shim.emit(&json!({"unbuilt": {"probe": probe}}))?;
            }
            if !functions.is_empty() || probes.count() > 0 {
                packages.insert(package);
            }
            unmeasured.extend(functions.into_iter().chain(&note.unwatched));
        }
    }
    shim.emit(&json!({"text_taken": {"calls": unmeasured}}))?;
    for package in packages {
        name_features(shim, build, package)?;
    }
    Ok(assumed)
}

/// Says that a test file has no test in this build.
pub fn report_tests(shim: &Shim, build: &Build, file: &str) -> Result<()> {
    shim.emit(&json!({"left_alone": {"file": file}}))?;
    package_lacking_features(build, file).map_or(Ok(()), |package| name_features(shim, build, package))
}

fn name_features(shim: &Shim, build: &Build, package: &str) -> Result<()> {
    let off = &build.features_off[package];
    let mut names = off[..off.len().min(MAX_FEATURES_NAMED)].join(", ");
    if off.len() > MAX_FEATURES_NAMED {
        names += &format!(" and {} more", off.len() - MAX_FEATURES_NAMED);
    }
    let message = format!(
        "has code or tests that were not built, and so not measured. These features were off: {names}. \
         Set runner_args.cargo = [\"--all-features\"] in gapscan.toml, or name them with --features"
    );
    shim.emit_notice(&paths::join(package, MANIFEST), &message)
}
