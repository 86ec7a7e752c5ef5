//! How Rust's files load and call each other.
//!
//! A crate is built as a whole. So a test depends on the roots of its crates, a root on its modules, and on the roots
//! of the libraries that its package needs.

mod calls;
mod crates;
mod foreign;
mod resolve;
mod unseen;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Rust;
use super::layout::{TargetKind, cargo_package};
use super::names::Wanted;
use super::syntax::doctests;
use crate::analysis::calls::Builder;
use crate::analysis::imports::Why;
use crate::analysis::linking::{ForeignLibrary, Linked, Linking, ModuleRules, ProjectLinks, UnresolvedAdvice};
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Namespace, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::{Facts, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::{paths, read};
use crates::{Crate, Crates};
use resolve::{Externs, Resolver};
use unseen::UnseenCalls;

struct Links {
    crates: Crates,
    externs: Externs,
    unseen_calls: UnseenCalls,
    /// By file, the names in the examples of the pages that it includes as its docs.
    names_in_pages: FxHashMap<FileId, Vec<Sym>>,
}

impl Linking for Rust {
    fn link(&self, index: &Index, tree: &Arc<Tree>) -> Linked {
        let crates = Crates::find(index, tree);
        let externs = resolve::externs(index, &crates);
        let resolver = Resolver { index, crates: &crates, externs: &externs };
        let of_file = |(position, file): (usize, &File)| {
            let count = if file.language == Language::Rust { file.facts.imports.len() } else { 0 };
            (0..count).map(|import| Resolved::from(resolver.target(FileId::new(position), import))).collect()
        };
        let imports = index.files.par_iter().enumerate().map(of_file).collect();
        let names_in_pages = names_in_pages(index, tree, &crates);
        let suite_setup = vec![Vec::new(); index.layout.suites.len()];
        let project = Box::new(Links { crates, externs, unseen_calls: UnseenCalls::find(index), names_in_pages });
        Linked { imports, suite_setup, diagnostics: Vec::new(), project }
    }

    /// The crates that a package can name are taken for submodules of each of its files. A glob may bring in a function
    /// under the name of a module, so both are followed.
    fn module_rules(&self) -> ModuleRules {
        ModuleRules {
            has_submodules: true,
            submodules_are_global: true,
            exports_are_always_named: true,
            star_imports_override: true,
            ..ModuleRules::default()
        }
    }

    fn may_list_members(&self, _text: &str) -> bool {
        false
    }

    fn unresolved_advice(&self, _specifier: &str) -> UnresolvedAdvice {
        let cure = "If a build makes those files, nothing is wrong; else add them, or remove their `mod` lines";
        UnresolvedAdvice { start: "mod".into(), cure: cure.into() }
    }

    /// Only a test within the source can call its private functions.
    fn new_test_path(&self, _index: &Index, source: &File, _test_folder: Option<&str>) -> String {
        source.path.to_string()
    }
}

fn names_in_pages(index: &Index, tree: &Tree, crates: &Crates) -> FxHashMap<FileId, Vec<Sym>> {
    let mut by_file = FxHashMap::<_, Vec<_>>::default();
    for (id, file) in index.runnable().filter(|(_, file)| file.language == Language::Rust) {
        for (import, node) in file.facts.imports.iter().zip(&crates.module(id).files) {
            if let (Wanted::Page(_), Some(node)) = (Wanted::of(import), *node) {
                let page = read::read_text(&index.root.join(tree.path(node))).unwrap_or_default();
                by_file.entry(id).or_default().extend(doctests::names_in_page(&page));
            }
        }
    }
    by_file
}

impl Links {
    /// If a file starts a process and its package has no program, those of its workspace.
    fn other_programs<'l>(&'l self, index: &'l Index, id: FileId) -> impl Iterator<Item = &'l Crate> {
        let file = index.file(id);
        let workspace = |package| cargo_package(index.layout.packages.get(package)).map(|it| &it.workspace);
        let has_none = || self.crates.of_package(file.package, TargetKind::Program).next().is_none();
        let all = if file.facts.starts_process && has_none() { &self.crates.all[..] } else { &[] };
        all.iter()
            .filter(move |it| it.kind == Some(TargetKind::Program) && workspace(it.package) == workspace(file.package))
    }

    /// The libraries of the project that a package needs, either for its tests alone or for all its code.
    fn libraries<'l>(
        &'l self,
        index: &'l Index,
        package: PackageId,
        for_tests: bool,
    ) -> impl Iterator<Item = &'l Crate> {
        let packages = &index.layout.packages;
        let dependencies = cargo_package(packages.get(package)).into_iter().flat_map(|it| &it.dependencies);
        let needed = dependencies.filter(move |it| it.is_for_tests == for_tests);
        let needed = needed.filter_map(|dependency| packages.at(dependency.folder.as_deref()?));
        needed.flat_map(|package| self.crates.of_package(package, TargetKind::Library))
    }

    /// What Cargo builds before a crate.
    fn built_before(&self, index: &Index, own: &Crate) -> Vec<FileId> {
        use TargetKind::*;
        let (kinds, is_for_tests): (&[_], _) = match own.kind {
            Some(BuildScript) => (&[], false),
            Some(Library) => (&[BuildScript], false),
            Some(Program) => (&[BuildScript, Library], false),
            Some(Sample) => (&[BuildScript, Library], true),
            Some(Test) | None => (&[BuildScript, Library, Program], true),
        };
        let of_package = kinds.iter().flat_map(|&kind| self.crates.of_package(own.package, kind));
        let for_tests = self.libraries(index, own.package, true).filter(|_| is_for_tests);
        of_package.chain(self.libraries(index, own.package, false)).chain(for_tests).map(|it| it.root).collect()
    }
}

impl ProjectLinks for Links {
    fn loaded_before(&self, index: &Index, id: FileId, _imports: &[Resolved], add: &mut dyn FnMut(ImportNode, Why)) {
        let mut needed = self.crates.module(id).strays.clone();
        for own in self.crates.of_file(id) {
            if own.root == id {
                needed.extend(self.built_before(index, own));
            }
            if index.file(id).is_runnable() {
                add(own.root.into(), Why::ParentPackage);
                needed.extend(self.libraries(index, own.package, true).map(|library| library.root));
            }
        }
        needed.extend(self.other_programs(index, id).map(|program| program.root));
        needed.into_iter().for_each(|file| add(file.into(), Why::Setup));
    }

    /// Globs are followed through the names that modules import.
    fn holds_after_edit(&self, file: &File, before: &Facts) -> bool {
        resolve::imported_names(before) == resolve::imported_names(&file.facts)
    }

    fn namespace_of(&self, file: FileId) -> Option<Namespace> {
        let package = self.crates.of_file(file).next()?.package;
        Some(Namespace { language: Language::Rust, number: package.index() as u32 })
    }

    fn submodule(&self, namespace: Namespace, name: Sym) -> Option<Target> {
        let root = self.externs.get(&(PackageId::new(namespace.number as usize), name))?;
        Some(root.map_or(Target::External, |root| Target::file(root.into())))
    }

    fn programs(&self, _index: &Index, _tree: &Tree, package: PackageId) -> Vec<ImportNode> {
        self.crates.of_package(package, TargetKind::Program).map(|program| program.root.into()).collect()
    }

    fn add_file_calls(&self, graph: &mut Builder, file: FileId) {
        calls::add(self, graph, file);
    }

    fn foreign_libraries(&self, index: &Index) -> Vec<ForeignLibrary> {
        foreign::libraries(index, &self.crates)
    }

    fn file_blind_spot(&self, file: &File) -> Option<String> {
        let built = unseen::built_code(file)?;
        Some(format!("{}:{} includes code that a build script writes", file.path, built.line))
    }

    /// nextest calls a crate `package`, `package::test` or `package::bin/name`.
    fn place_of_case(&self, index: &Index, group: &str, name: &str) -> Option<(FileId, String)> {
        let (package, target) = group.split_once("::").unwrap_or((group, ""));
        let kind = match target {
            "" => TargetKind::Library,
            _ if target.starts_with("bin/") => TargetKind::Program,
            _ => TargetKind::Test,
        };
        let mut crates = self.crates.of_package(index.layout.packages.named(Language::Rust, package)?, kind);
        let root = crates.find(|it| target.is_empty() || it.name == paths::file_name(target))?.root;
        let (file, own) = self.crates.follow(index, root, name);
        index.file(file).is_runnable().then(|| (file, own.into()))
    }
}
