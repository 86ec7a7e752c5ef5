//! What can only be settled once every folder is read: which config lists which as a project.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ConfigFolder, plain_suite, runner_config, suite};
use crate::ecosystems::Runner;
use crate::workspace::layout::globs::literal_start;
use crate::workspace::layout::suites::Suite;
use crate::workspace::walk::Listing;
use crate::workspace::{paths, read};

/// `suites` are in the order of their folders, so an outer config comes before its projects.
pub fn link(root: &mut ConfigFolder, listing: &Listing, suites: &mut Vec<Suite>) {
    drop_started_elsewhere(suites);
    let mut by_folder = FxHashMap::<String, Vec<usize>>::default();
    for (at, suite) in suites.iter().enumerate() {
        let folder = suite.config.as_deref().map_or(suite.dir.as_str(), paths::parent);
        by_folder.entry(folder.into()).or_default().push(at);
    }
    for outer in 0..suites.len() {
        // A project's own list of projects is ignored, as when it exports the outer config again.
        if suites[outer].project_globs.is_empty() || suites[outer].project_of.is_some() || suites[outer].is_bundler {
            continue;
        }
        let listed = listed_paths(root, listing, &suites[outer].project_globs);
        // A list that leads nowhere was misread, so the config goes on collecting.
        let has_inner = suites.get(outer + 1).is_some_and(|next| next.config == suites[outer].config);
        suites[outer].only_lists_projects &= has_inner || !listed.is_empty();
        for path in listed {
            adopt(root, suites, &by_folder, outer, &path);
        }
    }
    add_babel_configs(suites);
}

/// A config that a script names from a folder above was also read as if it were started in its own.
fn drop_started_elsewhere(suites: &mut Vec<Suite>) {
    let from_above = |suite: &Suite| {
        let config = suite.config.clone().filter(|_| suite.is_called)?;
        paths::within(&suite.start_dir, &config)?.contains('/').then_some(config)
    };
    let called: FxHashSet<String> = suites.iter().filter_map(from_above).collect();
    suites.retain(|suite| suite.is_called || !suite.config.as_ref().is_some_and(|config| called.contains(config)));
}

/// The folders and config files that fit the globs.
fn listed_paths(root: &ConfigFolder, listing: &Listing, globs: &[String]) -> BTreeSet<String> {
    let mut listed = BTreeSet::new();
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        let start = literal_start(glob);
        if start == glob {
            if read::exists(&root.root.join(glob)) {
                listed.insert(glob.clone());
            }
            continue;
        }
        let Some(pattern) = root.patterns.glob(glob) else { continue };
        let code = &listing.code[listing.code.partition_point(|entry| &*entry.path < start)..];
        let code = code.iter().map(|entry| &*entry.path).take_while(|path| path.starts_with(start));
        let others = listing.others.from(start).map(|at| listing.others.get(at));
        for path in code.chain(others.take_while(|path| path.starts_with(start))) {
            let Some(found) = pattern.find(&format!("/{path}")) else { continue };
            let found = path[..found.end() - 1].trim_end_matches('/');
            let is_stray = found == path && glob.ends_with('*') && !paths::file_name(path).contains(".config.");
            if !is_stray && !listed.contains(found) {
                listed.insert(found.to_owned());
            }
        }
    }
    for pattern in globs.iter().filter_map(|glob| root.patterns.glob(glob.strip_prefix('!')?)) {
        listed.retain(|path| !pattern.is_match(&format!("/{path}")));
    }
    listed
}

/// Makes the config at `path`, or that of the folder at `path`, a project of `outer`.
fn adopt(
    root: &mut ConfigFolder,
    suites: &mut Vec<Suite>,
    by_folder: &FxHashMap<String, Vec<usize>>,
    outer: usize,
    path: &str,
) {
    let runner = suites[outer].runner;
    let is_folder = read::is_folder(&root.root.join(path));
    let folder = if is_folder { path } else { paths::parent(path) };
    let is_meant = |suite: &Suite| match suite.config.as_deref() {
        Some(config) if is_folder => runner_config::is_default_name(paths::file_name(config)),
        Some(config) => config == path,
        // A Babel config is no project.
        None => is_folder && !suite.is_bundler,
    };
    let mut candidates = by_folder.get(folder).into_iter().flatten().copied();
    let known = candidates.find(|&at| suites[at].runner == runner && is_meant(&suites[at]));
    let at = known.unwrap_or(suites.len());
    if known.is_none() && is_folder {
        suites.push(plain_suite(runner, folder));
    } else if known.is_none() {
        let module = root.configs.import("", &format!("/{path}"));
        suite::add(root, &runner_config::config_of(runner, path.into(), folder, module));
        suites.append(&mut root.suites);
    }
    suites[at].only_lists_projects = false;
    if at == outer || suites[at].project_of.is_some() {
        return;
    }
    let manifest = paths::join(&suites[outer].start_dir, "package.json");
    suites[at].project_of = Some(suites[outer].config.clone().unwrap_or(manifest));
    suites[at].start_dir = suites[outer].start_dir.clone();
    suites[at].is_bundler = false;
    suites[at].is_implied = false;
}

/// Jest compiles with the Babel configs at and above its folder, so it loads what they do.
fn add_babel_configs(suites: &mut [Suite]) {
    let mut loaded = FxHashMap::<String, Vec<String>>::default();
    for babel in suites.iter().filter(|suite| suite.is_bundler && suite.runner == Runner::Jest) {
        loaded.entry(babel.dir.clone()).or_default().extend(babel.setup.iter().cloned());
    }
    for suite in suites.iter_mut().filter(|suite| !suite.is_bundler && suite.runner == Runner::Jest) {
        let names = paths::ancestors(&suite.dir).filter_map(|folder| loaded.get(folder)).flatten();
        suite.setup.extend(names.cloned());
    }
}
