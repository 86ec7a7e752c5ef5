//! Two versions of a `pyproject.toml`, key by key.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::users::{self, Changes};
use super::{Context, locks, specifiers, tools};
use crate::analysis::dependencies::{Cause, Concern, changed_keys, entries, files_in, fits_any};
use crate::ecosystems::Language;
use crate::ecosystems::python::layout::project_name;
use crate::scan::facts::Sym;
use crate::workspace::paths;

/// The keys of `project` and `tool.poetry` that only describe the project.
const DESCRIBING: &str = "\
    version description readme license license-files authors maintainers keywords classifiers urls homepage \
    repository documentation";

/// Keys of `tool.uv` and `tool.poetry` whose whole effect shows in a lock file that was written with them.
const RESOLVING: &str = "\
    sources source index constraint-dependencies override-dependencies exclude-newer* resolution prerelease \
    fork-strategy index-strategy";

/// `None` if a key changed that may alter how code is built, installed or tested.
pub fn compare(context: Context, old: &str, new: &str, concern: &mut Concern) -> Option<()> {
    let (mut old, mut new): (Value, Value) = (toml::from_str(old).ok()?, toml::from_str(new).ok()?);
    let (old_needs, new_needs) = (take_requirements(&mut old), take_requirements(&mut new));
    let folder = paths::parent(concern.path);
    let lock = nearest_lock(context, folder);
    let is_locked_anew = lock.as_ref().is_some_and(|path| context.has_changed(path));

    let in_project = changed_keys(&old["project"], &new["project"]);
    let mut is_understood = changed_keys(&old, &new).iter().all(|key| matches!(*key, "project" | "tool"))
        && in_project.iter().all(|key| fits_any(DESCRIBING, key));
    let mut has_other_metadata = !in_project.is_empty() || old_needs != new_needs;
    let mut unseen_tools = BTreeMap::new();
    for tool in changed_keys(&old["tool"], &new["tool"]) {
        if matches!(tool, "poetry" | "uv") {
            has_other_metadata = true;
            is_understood &= changed_keys(&old["tool"][tool], &new["tool"][tool]).iter().all(|&key| {
                fits_any(DESCRIBING, key) || key == "required-version" || (is_locked_anew && fits_any(RESOLVING, key))
            });
        } else {
            is_understood &= tools::is_unseen(&project_name(tool)) && !is_run_by_pytest(context, folder, tool);
            unseen_tools.insert(project_name(tool), Cause::new("changes the settings of", tool));
        }
    }
    if !is_understood {
        return None;
    }

    let mut changes = Changes { home: folder.into(), changed: unseen_tools, ..Changes::default() };
    for name in old_needs.keys().chain(new_needs.keys()).filter(|&name| old_needs.get(name) != new_needs.get(name)) {
        let (before, after) = (old_needs.get(name), new_needs.get(name));
        if !lock.as_ref().is_some_and(|path| is_settled(context, path, folder, name, before, after)) {
            let verb = if before.is_none() {
                "adds"
            } else if after.is_none() {
                "removes"
            } else {
                "changes"
            };
            changes.changed.insert(name.clone(), Cause::new(verb, name));
        }
    }
    changes.direct = changes.changed.keys().cloned().collect();
    changes.present = new_needs.into_keys().collect();
    users::add(context, changes, concern);
    add_readers(has_other_metadata, concern);
    Some(())
}

/// All that a manifest asks of one distribution.
#[derive(Default, PartialEq)]
struct Requirement {
    specifiers: BTreeSet<String>,
    /// The lists that it is in, each with its extras, marker and source.
    conditions: BTreeSet<String>,
}

/// Removes the requirements from a manifest, and returns them by name. What is no requirement stays.
fn take_requirements(manifest: &mut Value) -> BTreeMap<String, Requirement> {
    let mut lists = vec!["/project/dependencies".to_owned(), "/tool/uv/dev-dependencies".into()];
    lists.extend(["/tool/poetry/dependencies".into(), "/tool/poetry/dev-dependencies".into()]);
    for (table, end) in
        [("/project/optional-dependencies", ""), ("/dependency-groups", ""), ("/tool/poetry/group", "/dependencies")]
    {
        let groups = manifest.pointer(table).into_iter().flat_map(entries);
        lists.extend(groups.map(|(group, _)| format!("{table}/{group}{end}")));
    }
    let mut all = BTreeMap::<_, Requirement>::new();
    for list in lists {
        let mut add = |name: &str, specifier: &str, conditions: &str| {
            let requirement = all.entry(project_name(name)).or_default();
            requirement.specifiers.insert(specifier.replace([' ', '(', ')'], ""));
            requirement.conditions.insert(format!("{list} {}", conditions.replace(' ', "")));
        };
        match manifest.pointer_mut(&list) {
            Some(Value::Array(items)) => items.retain(|item| {
                let Some(text) = item.as_str().map(str::trim) else { return true };
                let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || "-_. ".contains(c));
                let (extras, rest) = rest.split_once(']').filter(|_| rest.starts_with('[')).unwrap_or(("", rest));
                let (specifier, marker) = rest.split_once(';').unwrap_or((rest, ""));
                add(text, specifier, &[extras, marker].concat());
                false
            }),
            Some(Value::Object(table)) => table.retain(|name, constraint| {
                if name != "python" {
                    let version = constraint.as_object_mut().and_then(|fields| fields.shift_remove("version"));
                    match constraint.as_str() {
                        Some(specifier) => add(name, specifier, ""),
                        None => {
                            add(name, version.as_ref().and_then(Value::as_str).unwrap_or("?"), &constraint.to_string())
                        }
                    }
                }
                name == "python"
            }),
            _ => {}
        }
        remove_if_empty(manifest, &list);
    }
    all
}

/// Also removes the tables around it that this leaves empty.
fn remove_if_empty(manifest: &mut Value, pointer: &str) {
    let Some((outer, key)) = pointer.rsplit_once('/') else { return };
    let Some(Value::Object(table)) = manifest.pointer_mut(outer) else { return };
    let is_empty = |value: &Value| {
        value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
    };
    if table.get(key).is_some_and(is_empty) {
        table.shift_remove(key);
        remove_if_empty(manifest, outer);
    }
}

fn nearest_lock(context: Context, folder: &str) -> Option<String> {
    let mut candidates = paths::ancestors(folder).flat_map(|folder| locks::FILES.map(|name| paths::join(folder, name)));
    candidates.find(|path| context.analysis.index.others.contains(path))
}

/// Whether the lock file at `path` is up to date with a requirement, and so tells whether anything changed.
fn is_settled(
    context: Context,
    path: &str,
    folder: &str,
    name: &str,
    old: Option<&Requirement>,
    new: Option<&Requirement>,
) -> bool {
    let lock = (context.read)(path).and_then(|text| context.locks.get(path, &text, || locks::parse(path, &text)));
    let (Some(lock), Some(own)) = (lock, paths::within(paths::parent(path), folder)) else { return false };
    if !own.is_empty() && !lock.projects.contains_key(own) {
        return false;
    }
    let has_changed = context.has_changed(path);
    let Some(new) = new else { return has_changed };
    let Some(locked) = lock.hoisted.get(name).map(|&place| &lock.packages[place]) else { return false };
    (has_changed || old.is_some_and(|old| old.conditions == new.conditions))
        && new.specifiers.iter().all(|it| specifiers::allows(it, &locked.version).unwrap_or(has_changed))
}

/// Plugins run linters and type checkers as tests, when a flag such as `--mypy` asks for that.
fn is_run_by_pytest(context: Context, folder: &str, tool: &str) -> bool {
    let suites = context.analysis.index.layout.suites_above(folder, Language::Python);
    let mut configs = suites.filter_map(|(_, suite)| (context.read)(suite.config.as_deref()?));
    configs.any(|text| text.contains(&format!("--{tool}")) || text.contains(&format!("pytest-{tool}")))
}

/// Adds the code that may open the manifest, or read what an installer copied from it.
fn add_readers(has_other_metadata: bool, concern: &mut Concern) {
    let name = Sym::of("pyproject.toml");
    let (mut namers, mut of_metadata) = (Vec::new(), Vec::new());
    for (id, file) in concern.analysis.index.files_with_ids() {
        if file.facts.named_files.contains(&name) {
            namers.push(id);
        }
    }
    for (id, file) in files_in(&concern.analysis.index, "", Language::Python).filter(|_| has_other_metadata) {
        let reads_metadata = file.facts.imports.iter().any(|import| {
            fits_any("importlib.metadata* importlib_metadata* pkg_resources*", &import.specifier)
                || (import.specifier == "importlib" && import.names.contains(&Sym::of("metadata")))
        });
        if reads_metadata {
            of_metadata.push(id);
        }
    }
    concern.add_users("changes in its text", "may read", &namers);
    concern.add_users("changes the project's metadata", "may read", &of_metadata);
}
