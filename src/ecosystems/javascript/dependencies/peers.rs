//! The packages that use a changed one as their peer, where no lock file records that.

use super::Context;
use super::users::Changes;
use crate::analysis::dependencies::{entries, fits_any};
use crate::ecosystems::Language;
use crate::ecosystems::javascript::layout::npm;
use crate::workspace::paths;

/// So many packages have one of these as a peer, whatever their names, that a change to it concerns all code.
const FRAMEWORKS: &str =
    "react react-dom react-native preact vue svelte solid-js @angular/core @nestjs/common rxjs graphql";

pub fn is_framework(name: &str) -> bool {
    fits_any(FRAMEWORKS, name)
}

/// Adds the other dependencies of a project whose installed manifests list a changed one as a peer. Of one that is not
/// installed, the name must tell: `chai-http` is for `chai`.
pub fn add_dependents(context: Context, changes: &mut Changes) {
    let packages = &context.analysis.index.layout.packages;
    let mut dependents = Vec::new();
    for package in packages.all.iter().filter(|package| paths::within(&changes.home, &package.dir).is_some()) {
        let Some(manifest) = package.manifest(Language::JavaScript) else { continue };
        let path = paths::join(&package.dir, "package.json");
        let cause_of = |peer: &str| changes.direct.get(&(changes.declarer(&path, peer)?.into(), peer.into()));
        for name in &manifest.dependencies {
            let text_in = |folder| (context.read)(&paths::join(folder, &format!("node_modules/{name}/package.json")));
            let installed = paths::ancestors(&package.dir).find_map(text_in).and_then(|text| npm::json(&text).ok());
            let change = match &installed {
                Some(installed) => entries(&installed["peerDependencies"]).find_map(|(peer, _)| cause_of(peer)),
                None => name.split(['@', '/', '-', '.']).find_map(cause_of),
            };
            if let Some(change) = change.filter(|change| !change.is_only_of_types) {
                dependents.push((package.dir.clone(), name.clone(), change.cause.clone()));
            }
        }
    }
    for (folder, name, cause) in dependents {
        changes.add_direct(&folder, &name, cause);
    }
}
