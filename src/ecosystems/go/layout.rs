//! Go's modules, from `go.mod` and `go.work`. What gapscan calls a package is a module here.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conventions::is_passed_over;
use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::details::Details;
use crate::workspace::layout::packages::{Manifest, PackageId, Packages};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Survey;
use crate::workspace::paths;

/// What a `go.mod` or a `go.work` says. Folders start from the project's root.
#[derive(Default)]
struct Directives {
    module: String,
    requires: Vec<String>,
    /// By a module's path, the folder that stands for it.
    replaced: FxHashMap<String, String>,
    used: Vec<String>,
}

struct Module {
    replaced: FxHashMap<String, String>,
    workspace: Option<Arc<Directives>>,
}

pub fn read(survey: &mut Survey) -> Vec<Suite> {
    let mut suites = Vec::new();
    let mut workspaces = FxHashMap::default();
    for folder in survey.folders.iter_mut().filter(|folder| !is_passed_over(folder.dir)) {
        let dir = folder.dir;
        if let Some(workspace) = folder.read("go.work", |text| Ok(Directives::parse(dir, text))).map(Arc::new) {
            workspaces.extend(workspace.used.iter().map(|member| (member.clone(), Arc::clone(&workspace))));
        }
    }
    for folder in survey.folders.iter_mut().filter(|it| it.names.contains(&"go.mod") && !is_passed_over(it.dir)) {
        let dir = folder.dir;
        let parse = |text: &str| {
            Some(Directives::parse(dir, text)).filter(|it| !it.module.is_empty()).ok_or("it names no module".into())
        };
        let Directives { module, requires, replaced, .. } = folder.read("go.mod", parse).unwrap_or_default();
        folder.package.manifests.push(Manifest {
            language: Language::Go,
            name: module,
            dependencies: requires.into_iter().collect(),
            details: Details::new(Module { replaced, workspace: workspaces.get(dir).cloned() }),
        });
        suites.push(Suite::new(Runner::Go, dir));
    }
    suites
}

impl Directives {
    fn parse(dir: &str, text: &str) -> Self {
        let mut directives = Self::default();
        let mut block = None;
        for line in text.lines() {
            let words = words_of(line);
            match (block, &words[..]) {
                (None, [verb, "("]) => block = Some(*verb),
                (Some(_), [")"]) => block = None,
                (Some(verb), arguments) => directives.add(dir, verb, arguments),
                (None, [verb, arguments @ ..]) => directives.add(dir, verb, arguments),
                (None, []) => {}
            }
        }
        directives
    }

    fn add(&mut self, dir: &str, verb: &str, arguments: &[&str]) {
        match (verb, arguments) {
            ("module", [path]) => self.module = (*path).into(),
            ("require", [path, ..]) => self.requires.push((*path).into()),
            ("use", [folder]) => self.used.extend(paths::follow(dir, folder)),
            ("replace", [path, .., "=>", folder]) if folder.starts_with('.') => {
                self.replaced.extend(paths::follow(dir, folder).map(|folder| ((*path).into(), folder)));
            }
            _ => {}
        }
    }
}

/// The words before any comment, without their quotes.
fn words_of(line: &str) -> Vec<&str> {
    let (mut rest, mut words) = (line.split("//").next().unwrap_or_default().trim(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '`' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            '(' => rest.split_at(1),
            _ => rest.split_at(rest.find([' ', '\t', '(']).unwrap_or(rest.len())),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn module(packages: &Packages, package: PackageId) -> Option<(&Manifest, &Module)> {
    let manifest = packages.get(package).manifest(Language::Go)?;
    Some((manifest, manifest.details.get()?))
}

/// The members of a workspace import each other without requiring it, and share the versions of their dependencies.
pub fn needs(packages: &Packages, package: PackageId) -> Vec<PackageId> {
    let Some((manifest, module)) = module(packages, package) else { return Vec::new() };
    let of_workspace = module.workspace.iter().flat_map(|it| it.used.iter().chain(it.replaced.values()));
    let by_folder = module.replaced.values().chain(of_workspace).filter_map(|folder| packages.at(folder));
    let by_name = manifest.dependencies.iter().filter_map(|name| packages.named(Language::Go, name));
    let mut needs: Vec<_> = by_folder.chain(by_name).filter(|&needed| needed != package).collect();
    needs.sort_unstable();
    needs.dedup();
    needs
}

/// The folder that an import path means in the module `from`, if it leads into one of the project's modules.
pub fn folder_of(packages: &Packages, from: PackageId, path: &str) -> Option<String> {
    let own = module(packages, from);
    for start in paths::ancestors(path).filter(|start| !start.is_empty()) {
        let in_own = own.and_then(|(manifest, module)| {
            let of_workspace = module.workspace.as_ref().and_then(|workspace| workspace.replaced.get(start));
            (manifest.name == start).then(|| &packages.get(from).dir).or(of_workspace).or(module.replaced.get(start))
        });
        if let Some(dir) = in_own.or_else(|| Some(&packages.get(packages.named(Language::Go, start)?).dir)) {
            return Some(paths::join(dir, paths::within(start, path)?));
        }
        // It comes from elsewhere, though its path may lie below that of a module here.
        if own.is_some_and(|(manifest, _)| manifest.dependencies.contains(start)) {
            return None;
        }
    }
    None
}

/// The standard library is a module too, whose packages are imported without its name.
pub fn standard_folder_of(packages: &Packages, path: &str) -> Option<String> {
    Some(paths::join(&packages.get(packages.named(Language::Go, "std")?).dir, path))
}

pub fn has_modules(packages: &Packages) -> bool {
    packages.all.iter().any(|package| package.manifest(Language::Go).is_some())
}
