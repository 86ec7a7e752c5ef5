//! Which groups of entry points a package may mean when it computes a group's name.
//!
//! Such a name is made of the package's own names and short strings. Without that bound, every package of a workspace
//! would depend on the plugins of all others.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::EntryPoint;
use crate::ecosystems::Language;
use crate::ecosystems::python::syntax::Indirect;
use crate::scan::facts::{Facts, Sym};
use crate::scan::index::{File, Index};
use crate::scan::outline::UseKind;
use crate::workspace::layout::packages::PackageId;

#[derive(Default)]
pub struct GroupWords {
    /// For each package that computes a group: the names of the groups that would fit, and their computed parts.
    wanted: FxHashMap<PackageId, FxHashSet<Sym>>,
    /// Those of them that the package's code has.
    found: FxHashSet<(PackageId, Sym)>,
}

impl GroupWords {
    pub fn find(index: &Index) -> Self {
        let mut words = Self::default();
        for (package, group) in computed_groups(index) {
            for entry in EntryPoint::all(index).filter(|entry| entry.is_in(group) && entry.package != package) {
                let own = entry.computed_part(group).into_iter().chain([entry.group]);
                words.wanted.entry(package).or_default().extend(own.map(Sym::of));
            }
        }
        if !words.wanted.is_empty() {
            let in_file = |file: &File| {
                let package = file.package;
                words.in_file(file, &file.facts).into_iter().map(move |word| (package, word))
            };
            words.found = index.files.par_iter().flat_map_iter(in_file).collect();
        }
        words
    }

    pub fn is_in(&self, package: PackageId, word: &str) -> bool {
        self.found.contains(&(package, Sym::of(word)))
    }

    /// The wanted words that one version of a file has.
    pub fn in_file(&self, file: &File, facts: &Facts) -> Vec<Sym> {
        let Some(wanted) = self.wanted.get(&file.package).filter(|_| file.language == Language::Python) else {
            return Vec::new();
        };
        let members = facts.outline.uses.iter().filter(|used| used.kind == UseKind::Member).map(|used| Sym(used.id));
        members.chain(facts.named_files.iter().copied()).filter(|word| wanted.contains(word)).collect()
    }
}

/// Each with the package that asks for it. A `*` stands for a computed part.
fn computed_groups(index: &Index) -> FxHashSet<(PackageId, &str)> {
    let mut groups = FxHashSet::default();
    if EntryPoint::all(index).next().is_none() {
        return groups;
    }
    for file in index.files.iter().filter(|file| file.language == Language::Python) {
        for import in &file.facts.imports {
            if let Some(Indirect::EntryPoints(group)) = Indirect::of(import)
                && group.contains('*')
            {
                groups.insert((file.package, group));
            }
        }
    }
    groups
}
