//! Takes a name from a module: one of its exports, a name behind its star imports, or a submodule.

use rustc_hash::FxHashSet;

use super::{Lookup, Meaning, Meanings, Search};
use crate::analysis::linking::MissingName;
use crate::analysis::resolve::Namespace;
use crate::scan::facts::Sym;
use crate::scan::index::FileId;
use crate::scan::outline::WHOLE_MODULE;

/// A name that takes more steps than this to find stands for all of the module where the search stopped.
const MAX_STEPS: u32 = 400;

/// Every name behind a file's star imports, however deep, sorted.
pub struct StarredNames(Vec<Export>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Export {
    name: Sym,
    file: FileId,
}

impl StarredNames {
    fn files_exporting(&self, name: Sym) -> impl Iterator<Item = FileId> {
        let first = self.0.partition_point(|export| export.name < name);
        self.0[first..].iter().take_while(move |export| export.name == name).map(|export| export.file)
    }
}

impl Lookup<'_> {
    /// The files whose every name `file` imports.
    pub fn starred(&self, file: FileId) -> impl Iterator<Item = FileId> {
        let resolved = self.imports.resolved(file);
        let files = self.outline(file).stars.iter().flat_map(|&import| resolved[import as usize].target.files());
        files.filter_map(|node| node.as_code(self.index))
    }

    pub(super) fn add_module_attribute(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        let before = found.len();
        self.add_export(file, name, search, found);
        let rules = self.rules(file);
        if rules.has_submodules {
            self.add_submodule_of_file(file, name, search, found);
        }
        if found.len() > before {
            return;
        }
        match rules.missing_name {
            MissingName::Unknown => found.push(Meaning::Member(name)),
            MissingName::SuppliedBy(function) => {
                self.add_export(file, function, search, found);
                found.push(Meaning::Member(name));
            }
            MissingName::MemberOfWholeModule => self.add_from_whole_module(file, name, search, found),
        }
    }

    /// With `module.exports = value`, a name is a member of that value, and a default import gets the value itself.
    fn add_from_whole_module(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        let mut values = Meanings::new();
        self.add_export(file, WHOLE_MODULE, search, &mut values);
        let is_default = self.rules(file).default_export == Some(name);
        if values.is_empty() {
            found.push(if is_default { Meaning::Module(file) } else { Meaning::Member(name) });
        } else if is_default {
            found.extend(values);
        } else {
            search.open.push((file, WHOLE_MODULE));
            for value in values {
                self.add_attribute(value, name, search, found);
            }
            search.open.pop();
        }
    }

    fn add_submodule_of_file(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        if let Some(namespace) = self.imports.links(self.index.file(file).language).namespace_of(file) {
            self.add_submodule(namespace, name, search, found);
        }
    }

    pub(super) fn add_submodule(&self, namespace: Namespace, name: Sym, search: &mut Search, found: &mut Meanings) {
        let Some(target) = self.imports.links(namespace.language).submodule(namespace, name) else { return };
        found.extend(target.files().iter().filter_map(|node| node.as_code(self.index)).map(Meaning::Loads));
        self.add_target(&target, search, found);
    }

    fn add_export(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        search.steps += 1;
        if search.steps > MAX_STEPS {
            found.push(Meaning::AnyOf(file));
            if matches!(self.rules(file).missing_name, MissingName::Unknown) {
                found.push(Meaning::Member(name));
            }
            return;
        }
        if search.open.contains(&(file, name)) {
            return;
        }
        search.open.push((file, name));
        let before = found.len();
        for reference in self.outline(file).exported(name) {
            self.add_reference(file, reference, search, found);
        }
        let rules = self.rules(file);
        let is_missing = found.len() == before;
        let passes_through_stars = name != WHOLE_MODULE && rules.default_export != Some(name);
        if rules.star_imports_override || (is_missing && passes_through_stars) {
            self.add_starred(file, name, search, found);
        }
        search.open.pop();
    }

    /// Adds what the star imports of `file` supply under a name.
    pub(super) fn add_starred(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        if self.outline(file).stars.is_empty() {
            return;
        }
        if let Some(names) = self.starred_names.get(&file) {
            for source in names.get_or_init(|| self.list_starred_names(file)).files_exporting(name) {
                self.add_export(source, name, search, found);
            }
        } else {
            for source in self.starred(file) {
                self.add_export(source, name, search, found);
            }
        }
        // A star import may bring in submodules too.
        if self.rules(file).has_submodules && !self.rules(file).submodules_are_global {
            for source in self.starred(file).take(MAX_STEPS as usize) {
                self.add_submodule_of_file(source, name, search, found);
            }
        }
    }

    fn list_starred_names(&self, file: FileId) -> StarredNames {
        let mut seen = FxHashSet::from_iter([file]);
        let mut waiting = vec![file];
        let mut exports = Vec::new();
        while let Some(importer) = waiting.pop() {
            for source in self.starred(importer) {
                if seen.insert(source) {
                    exports.extend(self.outline(source).exports.iter().map(|&(name, _)| Export { name, file: source }));
                    waiting.push(source);
                }
            }
        }
        exports.sort_unstable();
        exports.dedup();
        StarredNames(exports)
    }
}
