//! How Go's files load and call each other.

mod folders;
mod resolve;

use std::sync::Arc;

use rayon::prelude::*;

use super::conventions::is_passed_over;
use super::{Go, layout};
use crate::analysis::calls::{Builder, CallNode, PackageEvent};
use crate::analysis::imports::ImportGraph;
use crate::analysis::linking::{ForeignLibrary, Linked, Linking, ModuleRules, ProjectLinks, UnresolvedAdvice};
use crate::analysis::resolve::Namespace;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::scan::facts::{Facts, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{DefId, DefKind};
use crate::workspace::layout::packages::ROOT;
use crate::workspace::paths;
use folders::{Folders, Part};
use resolve::Resolver;

impl Linking for Go {
    fn link(&self, index: &Index, tree: &Arc<Tree>) -> Linked {
        let folders = Folders::new(index, tree);
        let resolver = Resolver { index, tree, folders: &folders };
        let resolve = |file: &File| {
            let imports = file.facts.imports.iter().filter(|_| file.language == Language::Go);
            imports.map(|import| resolver.resolve(file, import).into()).collect()
        };
        let imports = index.files.par_iter().map(resolve).collect();
        let suite_setup = vec![Vec::new(); index.layout.suites.len()];
        Linked { imports, suite_setup, diagnostics: Vec::new(), project: Box::new(folders) }
    }

    fn module_rules(&self) -> ModuleRules {
        ModuleRules { main_export: Some(Sym::of("main")), ..ModuleRules::default() }
    }

    fn may_list_members(&self, text: &str) -> bool {
        text.contains("reflect.")
    }

    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice {
        let cure = "If `go generate` makes that package, run it; else mend the imports, or exclude their files";
        UnresolvedAdvice { start: specifier.into(), cure: cure.into() }
    }

    fn new_test_path(&self, _index: &Index, source: &File, _test_folder: Option<&str>) -> String {
        format!("{}_test.go", paths::split_extension(&source.path).0)
    }
}

impl ProjectLinks for Folders {
    fn joint_modules(&self) -> &[Vec<ImportNode>] {
        &self.builds
    }

    fn joint_definitions(&self, module: Namespace, name: Sym, add: &mut dyn FnMut(FileId, DefId)) {
        for (file, def) in self.find(module, name) {
            add(file, def);
        }
    }

    fn holds_after_edit(&self, file: &File, before: &Facts) -> bool {
        before.outline.exports == file.facts.outline.exports
    }

    fn add_file_calls(&self, graph: &mut Builder, id: FileId) {
        let (file, module) = (graph.index.file(id), graph.module(id));
        let (folder, outline) = (paths::parent(&file.path), &file.facts.outline);
        // The methods of a type in another file hang on a stand-in, which is in use when the type is.
        let types = outline.defs_with_ids().filter(|(_, def)| def.kind == DefKind::Class);
        for (stand_in, def) in types.filter(|(_, def)| outline.exported(def.name).next().is_none()) {
            let stand_in = graph.definition(id, stand_in).in_use();
            let namesakes = self.namespace(folder, Part::of(file)).into_iter().flat_map(|own| self.find(own, def.name));
            let declared: Vec<_> = namesakes.map(|(home, def)| graph.definition(home, def)).collect();
            if declared.is_empty() {
                graph.add(module.in_use(), stand_in);
            }
            for declared in declared {
                graph.add_if(declared.in_use(), module.in_use(), stand_in);
            }
        }
        // Assembly is not read, and may call any function of its package.
        if Part::of(file) < Part::Tests && self.has_assembly(folder) {
            graph.add_if(module.in_use(), CallNode::CAUTIOUS, module.any_member());
        }
        if file.facts.starts_process {
            graph.add(module.in_use(), graph.in_package(file.package, PackageEvent::ProcessStarted));
        }
    }

    /// A shared library is built from a `package main` that uses cgo, and WebAssembly from one that talks to its host.
    fn foreign_libraries(&self, index: &Index) -> Vec<ForeignLibrary> {
        let mut libraries = Vec::new();
        let files = index.files_with_ids().filter(|(_, file)| file.language == Language::Go);
        for (root, file) in files.filter(|(_, file)| Part::of(file) == Part::Program) {
            for import in &file.facts.imports {
                match import.specifier.as_str() {
                    "C" => libraries.push(ForeignLibrary { root, user: None }),
                    "syscall/js" => libraries.push(ForeignLibrary { root, user: Some(Language::JavaScript) }),
                    _ => {}
                }
            }
        }
        libraries
    }

    /// gotestsum and go-junit-report call a package by its import path. A subtest's outcome counts for its parent.
    fn place_of_case(&self, index: &Index, group: &str, name: &str) -> Option<(FileId, String)> {
        let folder = layout::folder_of(&index.layout.packages, ROOT, group)?;
        let built = &self.builds[self.namespace(&folder, Part::Tests)?.number as usize];
        let parent = name.split('/').next()?;
        let has_case = |&file: &FileId| index.file(file).facts.cases.iter().any(|case| case == parent);
        Some((built.iter().filter_map(|node| node.as_code(index)).find(has_case)?, parent.into()))
    }

    fn why_any_test_may_read(&self, _index: &Index, _graph: &ImportGraph, path: &str) -> Option<&'static str> {
        let may_be_built = path.ends_with(".go") || paths::file_name(path) == "modules.txt";
        let is_data = paths::passes_through(path, &["testdata"]);
        (may_be_built && is_passed_over(path) && !is_data).then_some("is not read, though a build may use it")
    }
}
