//! How Python's files load and call each other.

mod configs;
mod django;
mod files;
mod fixtures;
mod plugins;
mod project;
mod site;
mod templates;

use std::sync::Arc;

use rayon::prelude::*;

use super::Python;
use super::resolve::{Modules, Resolver};
use crate::analysis::linking::{Linked, Linking, MissingName, ModuleRules, UnresolvedAdvice, name_of_module};
use crate::analysis::resolve::Resolved;
use crate::analysis::resolve::tree::Tree;
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::{File, Index};
use crate::workspace::paths;
use project::PythonProject;

impl Linking for Python {
    fn link(&self, index: &Index, tree: &Arc<Tree>) -> Linked {
        let modules = Modules::new(index, tree);
        let imports = index.files.par_iter().with_min_len(64).map(|file| resolve_file(index, &modules, file)).collect();
        let project = PythonProject::new(index, modules);
        let suite_setup = index.layout.suites.par_iter().map(|suite| project.suite_setup(index, suite)).collect();
        Linked { imports, suite_setup, diagnostics: Vec::new(), project: Box::new(project) }
    }

    fn module_rules(&self) -> ModuleRules {
        ModuleRules {
            has_submodules: true,
            // A module may define a function, and then try to replace it with a compiled one.
            star_imports_override: true,
            missing_name: MissingName::SuppliedBy(Sym::of("__getattr__")),
            imports_are_exports: true,
            // The outline keeps the block under `if __name__ == "__main__"` by this name.
            main_export: Some(Sym::of("__main__")),
            ..ModuleRules::default()
        }
    }

    fn is_facade(&self, path: &str) -> bool {
        path.ends_with("__init__.py")
    }

    /// Annotations are code. What does not run is the docstrings.
    fn word_for_types(&self) -> &'static str {
        "docstrings"
    }

    fn depends_on_types(&self, _index: &Index, _file: &File, text: &dyn Fn() -> String) -> bool {
        Some(text())
            .is_some_and(|text| ["__doc__", "getdoc", "pydoc", "doctest"].iter().any(|word| text.contains(word)))
    }

    fn may_list_members(&self, text: &str) -> bool {
        ["dir(", "vars(", "getmembers", "__dict__"].iter().any(|word| text.contains(word))
    }

    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice {
        if let Some(advice) = UnresolvedAdvice::for_path(specifier) {
            return advice;
        }
        let start = specifier.split('.').next().unwrap_or(specifier);
        let cure =
            format!("If `{start}` is in this project, name its parent in gapscan.toml: python_roots = [\"FOLDER\"]");
        UnresolvedAdvice { start: start.into(), cure }
    }

    fn subject_name<'p>(&self, source_path: &'p str) -> Option<&'p str> {
        Some(subject_name(source_path))
    }

    fn new_test_path(&self, index: &Index, source: &File, test_folder: Option<&str>) -> String {
        let usual = paths::join(&index.layout.packages.get(source.package).dir, "tests");
        paths::join(test_folder.unwrap_or(&usual), &format!("test_{}.py", subject_name(&source.path)))
    }
}

fn subject_name(source_path: &str) -> &str {
    name_of_module(source_path, &["__init__", "index"])
}

fn resolve_file(index: &Index, modules: &Modules, file: &File) -> Box<[Resolved]> {
    if file.language != Language::Python || file.facts.imports.is_empty() {
        return Box::default();
    }
    let resolver = Resolver::new(index, modules, paths::parent(&file.path), file.package);
    file.facts.imports.iter().map(|import| resolver.resolve_in(file, import)).collect()
}
