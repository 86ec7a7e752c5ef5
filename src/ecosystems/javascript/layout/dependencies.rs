//! Which package of the project an npm name stands for.

use super::npm_of;
use crate::ecosystems::Language;
use crate::workspace::layout::packages::{PackageId, Packages, ROOT};

/// The package that `importer` gets under an npm name.
pub fn npm_named(packages: &Packages, name: &str, importer: PackageId) -> Option<PackageId> {
    let own = npm_of(packages.get(importer));
    if let Some(linked) = own.and_then(|npm| packages.at(npm.local.get(name)?.as_ref()?)) {
        return Some(linked);
    }
    // What the root installs is seen from every package.
    for npm in own.into_iter().chain(npm_of(packages.get(ROOT))) {
        if let Some(renamed) = npm.renamed.get(name).and_then(|real| packages.named(Language::JavaScript, real)) {
            return Some(renamed);
        }
    }
    if packages.get(importer).manifest(Language::JavaScript).is_some_and(|manifest| manifest.name == name) {
        return Some(importer);
    }
    packages.named(Language::JavaScript, name)
}

/// Whether a package is really installed under its name, and is not just a namesake of one from a registry.
pub fn is_linked(packages: &Packages, package: PackageId, importer: PackageId) -> bool {
    let wanted = packages.get(package);
    package == importer
        || wanted.is_member
        || npm_of(packages.get(importer)).is_some_and(|npm| npm.local.contains_key(&wanted.name))
}

/// The packages of the project that a `package.json` depends on.
pub fn needs(packages: &Packages, id: PackageId) -> Vec<PackageId> {
    let package = packages.get(id);
    let (Some(manifest), Some(npm)) = (package.manifest(Language::JavaScript), npm_of(package)) else {
        return Vec::new();
    };
    let mut needs: Vec<_> = manifest.dependencies.iter().filter_map(|name| npm_named(packages, name, id)).collect();
    // A local dependency that is not found may be any package whose manifest cannot be read.
    if npm.local.keys().any(|name| npm_named(packages, name, id).is_none()) {
        needs.extend(packages.broken());
    }
    needs
}
