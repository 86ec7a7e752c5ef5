//! Two versions of a `package.json`, key by key.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::users::{self, Changes};
use super::{Context, DEPENDENCY_KEYS, ranges, readers, scripts, workspace};
use crate::analysis::dependencies::{Cause, Concern, changed_keys, entries, fits_any, old_text};
use crate::ecosystems::javascript::layout::dependencies::npm_named;
use crate::ecosystems::javascript::layout::npm;
use crate::workspace::paths;

/// Keys that tell people, registries or tools which tests cannot see about the package.
const INERT_KEYS: &str = "\
    $schema //* version description keywords homepage bugs license licenses author authors contributors maintainers \
    funding repository private files man publishConfig preferGlobal deprecated readme gitHead stableVersion \
    eslintConfig eslintIgnore prettier stylelint xo standard remarkConfig cspell knip lint-staged nano-staged husky \
    simple-git-hooks gitHooks pre-commit commitlint release release-it auto-changelog np changelog renovate \
    size-limit bundlesize bundlewatch typedoc typedocOptions manypkg";

/// `None` if a key changed that may alter how code resolves, builds or is tested.
pub fn compare(context: Context, old: &str, new: &str, concern: &mut Concern) -> Option<()> {
    let (old, new) = (npm::json(old).ok().filter(Value::is_object)?, npm::json(new).ok().filter(Value::is_object)?);
    // Of several conditions the first that holds wins, and of a runner's patterns the first that fits.
    let is_reordered = |key| serde_json::to_vec(&old[key]).ok() != serde_json::to_vec(&new[key]).ok();
    if ["exports", "imports", "typesVersions", "jest", "babel", "postcss"].into_iter().any(is_reordered) {
        return None;
    }
    let folder = paths::parent(concern.path);
    let keys = changed_keys(&old, &new);
    for &key in &keys {
        let (before, after) = (&old[key], &new[key]);
        let is_understood = match key {
            "scripts" => !scripts::differ_for_tests(before, after),
            // CI often takes the version of the runtime from here.
            "engines" => changed_keys(before, after).iter().all(|engine| matches!(*engine, "npm" | "pnpm" | "yarn")),
            "packageManager" => major_release(before) == major_release(after),
            "pnpm" => workspace::changes_only_the_lock(context, folder, before, after),
            "overrides" | "resolutions" | "peerDependenciesMeta" => context.locks.has_changed(context, folder),
            _ => DEPENDENCY_KEYS.contains(&key) || fits_any(INERT_KEYS, key),
        };
        if !is_understood {
            return None;
        }
    }
    users::add(context, changed_dependencies(context, folder, &old, &new), concern);
    readers::add(&keys, concern);
    Some(())
}

/// `pnpm@10` of `pnpm@10.2.0+sha512.abc`. Within one, a package manager installs a lock file in the same way.
fn major_release(manager: &Value) -> Option<&str> {
    manager.as_str()?.split('.').next()
}

/// By name, the ranges that a manifest gives a dependency in any of its lists.
fn declared(manifest: &Value) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut declared = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, range) in DEPENDENCY_KEYS.iter().flat_map(|key| entries(&manifest[key])) {
        declared.entry(name).or_default().insert(range.as_str().unwrap_or_default());
    }
    declared
}

/// The dependencies whose ranges changed, but for those of which a lock file tells what they resolve to.
fn changed_dependencies(context: Context, folder: &str, old: &Value, new: &Value) -> Changes {
    let (old, new) = (declared(old), declared(new));
    let mut changes = Changes::unlocked(folder);
    for &name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let verb = match (old.get(name), new.get(name)) {
            (before, after) if before == after => continue,
            (Some(before), Some(after)) if stays_a_sibling(context, folder, name, before, after) => continue,
            (Some(_), Some(_)) => "changes",
            (None, _) => "adds",
            (_, None) => "removes",
        };
        let ranges: Vec<_> = new.get(name).into_iter().flatten().copied().collect();
        if !context.locks.settles(context, folder, name, &ranges) {
            changes.add_direct(folder, name, Cause::new(verb, name));
        }
    }
    changes
}

/// Whether both ranges mean a package of the same workspace, as they do when a release bumps all together.
fn stays_a_sibling(context: Context, folder: &str, name: &str, old: &BTreeSet<&str>, new: &BTreeSet<&str>) -> bool {
    let packages = &context.analysis.index.layout.packages;
    let sibling = packages.at(folder).and_then(|importer| npm_named(packages, name, importer));
    let Some(sibling) = sibling.map(|id| packages.get(id)).filter(|it| it.is_member) else { return false };
    let path = paths::join(&sibling.dir, "package.json");
    let means_it = |ranges: &BTreeSet<&str>, text: Option<String>| {
        let manifest = text.and_then(|text| npm::json(&text).ok()).unwrap_or_default();
        let version = manifest["version"].as_str().unwrap_or_default();
        ranges.iter().all(|range| match range.strip_prefix("workspace:") {
            // A path or another name may lead to another package.
            Some(rest) => !rest.contains(['/', '@']),
            None => *range == version || ranges::allows(range, version) == Some(true),
        })
    };
    means_it(old, old_text(&path, context.all, context.read)) && means_it(new, (context.read)(&path))
}
