//! A change that affects a whole package also affects the packages within it, and those that need any of them.

use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::scan::index::{FileId, Index};
use crate::workspace::layout::packages::{PackageId, Packages, ROOT};
use crate::workspace::paths;

/// A package that is wholly affected.
#[derive(Clone, Copy)]
pub struct Widening {
    pub package: PackageId,
    /// `None` for its code in every language.
    pub language: Option<Language>,
    /// The changed file.
    pub cause: ImportNode,
}

impl Widening {
    /// The package to which the changed file `cause` applies.
    pub fn around(index: &Index, tree: &Tree, cause: ImportNode, language: Option<Language>) -> Self {
        let packages = &index.layout.packages;
        let path = tree.path(cause);
        let package = packages.holding_code(paths::parent(path), language.or(index.languages().of(path)));
        // Others extend a package that holds nothing but configs by its path, without declaring it.
        let has_code = || tree.starting_with(&format!("{}/", packages.get(package).dir)).any(|node| tree.is_code(node));
        let is_shared = language.is_some_and(|language| language.ecosystem().is_extended_by_path(path)) && !has_code();
        Self { package: if is_shared { ROOT } else { package }, language, cause }
    }

    pub fn tests_in_words(&self, index: &Index) -> String {
        let tests = self.language.map_or("tests".into(), |language| format!("{} tests", language.ecosystem().title()));
        match self.package {
            ROOT => format!("all {tests}"),
            package => format!("the {tests} of {} and of its dependents", index.layout.packages.get(package).name),
        }
    }
}

pub struct AffectedFile {
    pub file: FileId,
    pub cause: ImportNode,
}

/// All code of the widened packages, of those within them, and of those that need them.
pub fn affected_files(index: &Index, widenings: &[Widening]) -> Vec<AffectedFile> {
    let mut affected = Vec::new();
    if widenings.is_empty() {
        return affected;
    }
    let packages = &index.layout.packages;
    let (inner, dependents) = (inner_packages(packages), dependents(packages));
    for language in Language::ALL {
        let own = widenings.iter().copied().filter(|widening| widening.language.is_none_or(|it| it == language));
        let mut cause_by_package = vec![None; packages.all.len()];
        for widening in spread(spread(own.collect(), &inner), &dependents) {
            cause_by_package[widening.package.index()] = Some(widening.cause);
        }
        for (id, file) in index.files_with_ids().filter(|(_, file)| file.language == language) {
            // The nearest package may be one of another language.
            let of_nearest = || cause_by_package[packages.above(paths::parent(&file.path)).next()?.index()];
            if let Some(cause) = cause_by_package[file.package.index()].or_else(of_nearest) {
                affected.push(AffectedFile { file: id, cause });
            }
        }
    }
    affected
}

/// Passes each widening on to the packages that `next` lists for its own, and so on. Each package is returned once.
fn spread(mut waiting: Vec<Widening>, next: &[Vec<PackageId>]) -> Vec<Widening> {
    let mut is_found = vec![false; next.len()];
    let mut found = Vec::new();
    while let Some(widening) = waiting.pop() {
        let position = widening.package.index();
        if !is_found[position] {
            is_found[position] = true;
            found.push(widening);
            waiting.extend(next[position].iter().map(|&package| Widening { package, ..widening }));
        }
    }
    found
}

/// By package, those that lie directly within it.
fn inner_packages(packages: &Packages) -> Vec<Vec<PackageId>> {
    let mut inner = vec![Vec::new(); packages.all.len()];
    for (id, package) in packages.with_ids() {
        if let Some(outer) = packages.above(&package.dir).nth(1) {
            inner[outer.index()].push(id);
        }
    }
    inner
}

/// By package, those that need it directly.
fn dependents(packages: &Packages) -> Vec<Vec<PackageId>> {
    let mut dependents = vec![Vec::new(); packages.all.len()];
    for (id, package) in packages.with_ids() {
        for &needed in &package.needs {
            dependents[needed.index()].push(id);
        }
    }
    dependents
}
