//! Two versions of a workspace's settings: `pnpm-workspace.yaml`, the key `pnpm` of a manifest, and `lerna.json`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Context;
use super::users::{self, Changes};
use crate::analysis::dependencies::{Cause, Concern, changed_keys, entries, fits_any};
use crate::ecosystems::javascript::layout::files::yaml;
use crate::ecosystems::javascript::layout::npm;
use crate::workspace::layout::survey::strings;
use crate::workspace::paths;

/// These decide what pnpm accepts, warns of or writes into manifests. What it installs is in the lock file.
const POLICIES: &str = "\
    minimumReleaseAge* trustPolicy* blockExoticSubdeps strictPeerDependencies strictDepBuilds engineStrict \
    peerDependencyRules allowedDeprecatedVersions allowUnusedPatches allowNonAppliedPatches auditConfig auditLevel \
    updateConfig updateNotifier catalogMode cleanupUnusedCatalogs savePrefix saveExact saveWorkspaceProtocol \
    verifyDepsBeforeRun verifyStoreIntegrity packageManagerStrict* managePackageManagerVersions preferOffline \
    preferFrozenLockfile ignoreWorkspaceRootCheck ignoredBuiltDependencies gitChecks publishBranch fetch* loglevel";

/// These change how ranges resolve, and so show in a lock file that was written with them.
const RESOLVING: &str = "\
    overrides packageExtensions patchedDependencies ignoredOptionalDependencies resolutionMode autoInstallPeers \
    dedupePeers dedupePeerDependents resolvePeersFromWorkspaceRoot linkWorkspacePackages preferWorkspacePackages";

pub fn compare_pnpm(context: Context, old: &str, new: &str, concern: &mut Concern) -> Option<()> {
    let (mut old, mut new) = (yaml(old).ok()?, yaml(new).ok()?);
    let (old_catalogs, new_catalogs) = (take_catalogs(&mut old)?, take_catalogs(&mut new)?);
    let folder = paths::parent(concern.path);
    if !changes_only_the_lock(context, folder, &old, &new) {
        return None;
    }
    let mut changes = Changes::unlocked(folder);
    let catalogs = changed_keys(&old_catalogs, &new_catalogs);
    let packages = context.analysis.index.layout.packages.all.iter();
    for package in packages.filter(|it| !catalogs.is_empty() && paths::within(folder, &it.dir).is_some()) {
        let manifest = context.manifest_in(&package.dir);
        for (name, range) in super::DEPENDENCY_KEYS.iter().flat_map(|key| entries(&manifest[key])) {
            let Some(catalog) = range.as_str().and_then(|range| range.strip_prefix("catalog:")) else { continue };
            let catalog = if catalog.is_empty() { "default" } else { catalog };
            let range = &new_catalogs[catalog][name];
            // An alias of YAML is not read as a string, and may stand for anything.
            let is_same = range.is_string() && *range == old_catalogs[catalog][name];
            if !is_same && !context.locks.settles(context, &package.dir, name, &[range.as_str().unwrap_or("?")]) {
                changes.add_direct(&package.dir, name, Cause::new("changes", name));
            }
        }
    }
    users::add(context, changes, concern);
    Some(())
}

/// Removes the catalogs from the settings, and returns them by their names.
fn take_catalogs(settings: &mut Value) -> Option<Value> {
    let settings = settings.as_object_mut()?;
    let mut catalogs = settings.remove("catalogs").and_then(|it| it.as_object().cloned()).unwrap_or_default();
    catalogs.extend(settings.remove("catalog").map(|default| ("default".into(), default)));
    Some(catalogs.into())
}

/// Whether all that pnpm's settings now do otherwise can be seen in the lock file.
pub fn changes_only_the_lock(context: Context, folder: &str, old: &Value, new: &Value) -> bool {
    changed_keys(old, new).into_iter().all(|key| match key {
        // A package that may no longer run its install script may lack a binary.
        "allowBuilds" | "onlyBuiltDependencies" => {
            let has_list =
                |settings: &Value| !settings["allowBuilds"].is_null() || !settings["onlyBuiltDependencies"].is_null();
            has_list(old) && allowed_builds(old).is_subset(&allowed_builds(new))
        }
        _ => fits_any(POLICIES, key) || (fits_any(RESOLVING, key) && context.locks.has_changed(context, folder)),
    })
}

fn allowed_builds(settings: &Value) -> BTreeSet<&str> {
    let allowed = entries(&settings["allowBuilds"]).filter(|(_, is_allowed)| **is_allowed == true);
    allowed.map(|(name, _)| name).chain(strings(&settings["onlyBuiltDependencies"])).collect()
}

/// `None` unless the two differ only in how releases are made.
pub fn compare_lerna(old: &str, new: &str) -> Option<()> {
    let (old, new) = (npm::json(old).ok().filter(Value::is_object)?, npm::json(new).ok().filter(Value::is_object)?);
    let is_of_releases = |key: &str| match key {
        "command" => {
            changed_keys(&old[key], &new[key]).iter().all(|it| matches!(*it, "version" | "publish" | "changed"))
        }
        _ => fits_any("$schema version registry ignoreChanges changelog* conventionalCommits message exact", key),
    };
    changed_keys(&old, &new).into_iter().all(is_of_releases).then_some(())
}
