//! Cargo's packages and workspaces. Each workspace is one suite.

mod manifest;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use toml::Table;

use super::Rust;
use super::conventions::{MANIFEST, VENDOR_MARKER};
use crate::ecosystems::{Language, Runner};
use crate::workspace::conventions::Conventions;
use crate::workspace::layout::details::Details;
use crate::workspace::layout::globs::{Compiler, literal_start};
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::{Manifest, Package};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::{Folder, Survey};
use crate::workspace::{paths, test_names};
use manifest::Located;
pub use manifest::{CargoPackage, TargetKind};

pub fn cargo_package(package: &Package) -> Option<&CargoPackage> {
    package.manifest(Language::Rust)?.details.get()
}

pub fn read(survey: &mut Survey) -> Vec<Suite> {
    let listing = survey.listing;
    let is_foreign = |dir: &str| {
        let has_file = |path: &str| listing.others.contains(path);
        let mut folders = paths::ancestors(dir).filter(|folder| !folder.is_empty());
        folders.any(|it| has_file(&paths::join(it, VENDOR_MARKER)) || Rust.is_build_folder(it, &has_file))
    };
    let tables: Vec<_> = survey.folders.par_iter_mut().map(|folder| read_table(folder, &is_foreign)).collect();
    let located = survey.folders.iter().zip(&tables).filter_map(|(it, table)| Some((it.dir, table.as_ref()?)));
    let manifests: FxHashMap<_, _> = located.map(|(dir, table)| (dir, Located { dir, table })).collect();
    let code: Vec<_> = listing.code.iter().map(|entry| &*entry.path).collect();

    let mut suites: Vec<Suite> = Vec::new();
    let mut own_harnesses = FxHashMap::<_, Vec<_>>::default();
    for folder in &mut survey.folders {
        let Some(&manifest) = manifests.get(folder.dir) else { continue };
        let workspace = workspace_of(manifest, &manifests, folder.patterns);
        let package = CargoPackage {
            targets: manifest::targets(manifest, &code),
            dependencies: manifest::dependencies(manifest, workspace),
            workspace: workspace.dir.into(),
            is_for_other_languages: manifest
                .strings("lib", "crate-type")
                .any(|it| matches!(it, "cdylib" | "staticlib")),
        };
        let tests = package.targets.iter().filter(|target| target.kind == TargetKind::Test && !target.has_harness);
        let patterns = tests.filter_map(|target| folder.patterns.file_glob(&target.path));
        own_harnesses.entry(workspace.dir).or_default().extend(patterns);
        if workspace.dir == folder.dir {
            suites.push(suite(folder));
        }
        folder
            .package
            .workspace
            .extend(manifest.strings("workspace", "members").filter_map(|it| folder.patterns.file_glob(it)));
        folder.package.manifests.push(Manifest {
            language: Language::Rust,
            name: manifest.name().into(),
            dependencies: package.dependencies.iter().map(|dependency| dependency.name.clone()).collect(),
            details: Details::new(package),
        });
    }
    for suite in suites.iter_mut().filter(|suite| !suite.inline.is_empty()) {
        suite.include_paths = own_harnesses.remove(suite.dir.as_str()).unwrap_or_default();
    }
    suites
}

/// A manifest that cannot be read still makes a package, with the usual targets.
fn read_table(folder: &mut Folder, is_foreign: &(impl Fn(&str) -> bool + Sync)) -> Option<Table> {
    if !folder.names.contains(&MANIFEST) || is_foreign(folder.dir) {
        return None;
    }
    Some(folder.read(MANIFEST, |text| text.parse::<Table>().map_err(|it| it.message().to_owned())).unwrap_or_default())
}

fn is_among_tests(dir: &str) -> bool {
    test_names::is_test_folder(dir) || kinds::in_data_folder(&paths::join(dir, MANIFEST))
}

/// The nearest workspace that does not exclude a package. Among tests, a package is data unless it is listed.
fn workspace_of<'m>(manifest: Located<'m>, all: &FxHashMap<&str, Located<'m>>, patterns: &Compiler) -> Located<'m> {
    let named = manifest.get("package", "workspace").and_then(|it| paths::follow(manifest.dir, it.as_str()?));
    if let Some(&workspace) = named.and_then(|dir| all.get(dir.as_str())) {
        return workspace;
    }
    let holds_it = |outer: &&Located| {
        let own = paths::within(outer.dir, manifest.dir).unwrap_or_default();
        let is_listed = || {
            let may_fit =
                |member: &&str| own.starts_with(literal_start(member).trim_start_matches("./").trim_matches('/'));
            let members = outer.strings("workspace", "members").filter(may_fit);
            members.filter_map(|member| patterns.file_glob(member)).any(|member| member.is_match(&format!("/{own}")))
        };
        let mut excluded = outer.strings("workspace", "exclude").filter_map(|path| paths::follow("", path));
        let is_left_out = is_among_tests(own) || excluded.any(|path| paths::within(&path, own).is_some());
        outer.table.contains_key("workspace") && (own.is_empty() || !is_left_out || is_listed())
    };
    *paths::ancestors(manifest.dir).filter_map(|dir| all.get(dir)).find(holds_it).unwrap_or(&manifest)
}

/// That of a package which is a test's data runs nothing.
fn suite(folder: &Folder) -> Suite {
    let mut suite = Suite::new(Runner::Cargo, folder.dir);
    suite.config = Some(folder.path(MANIFEST));
    suite.owns_folder = true;
    if !is_among_tests(folder.dir) {
        suite.inline.extend(folder.patterns.regex(r"\.rs$"));
    }
    suite
}
