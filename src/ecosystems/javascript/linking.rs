//! How JavaScript's files load and call each other.

use std::sync::Arc;

use rayon::prelude::*;

use super::layout::npm::split_package;
use super::layout::{is_tsconfig, npm_of};
use super::resolve::file_names::{self, FindModule};
use super::resolve::{Memo, Resolver};
use super::{JavaScript, dependencies};
use crate::analysis::Analysis;
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::linking::{
    Linked, Linking, MissingName, ModuleRules, ProjectLinks, UnresolvedAdvice, name_of_module,
};
use crate::analysis::resolve::Resolved;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::select::Parts;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::Sym;
use crate::scan::index::{File, Index};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

impl Linking for JavaScript {
    fn link(&self, index: &Index, tree: &Arc<Tree>) -> Linked {
        let mut diagnostics = Vec::new();
        let resolver = Resolver::new(index, tree, &mut diagnostics);
        let files = index.files.par_iter().with_min_len(64);
        let imports = files.map_init(Memo::default, |memo, file| resolve_file(&resolver, file, memo)).collect();
        let suites = index.layout.suites.par_iter();
        let suite_setup = suites.map(|suite| suite_setup(index, tree, &resolver, suite)).collect();
        Linked { imports, suite_setup, diagnostics, project: Box::new(JavaScriptProject::default()) }
    }

    fn module_rules(&self) -> ModuleRules {
        ModuleRules {
            default_export: Some(Sym::of("default")),
            missing_name: MissingName::MemberOfWholeModule,
            runners_load_helpers: true,
            ..ModuleRules::default()
        }
    }

    fn is_extended_by_path(&self, config_path: &str) -> bool {
        is_tsconfig(paths::file_name(config_path))
    }

    fn fits_computed_name(&self, path: &str, end: &str) -> bool {
        file_names::may_end_with(path, end)
    }

    /// A script without imports can only get its subjects from the page or the harness that loads it.
    fn uses_globals(&self, test: &File) -> bool {
        test.facts.imports.is_empty()
    }

    fn depends_on_types(&self, index: &Index, file: &File, text: &dyn Fn() -> String) -> bool {
        let has_any = |words: &[&str]| Some(text()).is_some_and(|text| words.iter().any(|word| text.contains(word)));
        if file.path.ends_with(".vue") {
            // Vue's compiler makes code of the types that these macros are given.
            return has_any(&["defineProps<", "defineEmits<", "defineModel<"]);
        }
        let is_test_of_types = [".test-d.", ".spec-d."].iter().any(|mark| file.path.contains(mark));
        if is_test_of_types || !file.is_runnable() {
            return is_test_of_types;
        }
        let packages = &index.layout.packages;
        let depends_on = |name: &str| {
            packages.above(paths::parent(&file.path)).any(|id| packages.get(id).depends_on(Language::JavaScript, name))
        };
        let is_checked_by_its_runner = match index.runner_of(file) {
            Runner::Jest => ["ts-jest", "jest-preset-angular", "jest-runner-tsd"].into_iter().any(depends_on),
            Runner::Vitest => index.suite_of(file).is_some_and(|suite| suite.checks_types_of(&file.path)),
            _ => depends_on("ts-node"),
        };
        is_checked_by_its_runner
            || ["typescript", "ts-morph", "tsd", "typia"].iter().any(|module| file.facts.imports_module(module))
            || has_any(&["expectTypeOf", "assertType"])
    }

    fn may_list_members(&self, text: &str) -> bool {
        ["getOwnProperty", "ownKeys", "getPrototypeOf", ".prototype"].iter().any(|word| text.contains(word))
    }

    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice {
        if let Some(advice) = UnresolvedAdvice::for_path(specifier) {
            return advice;
        }
        let start = match specifier.find("://") {
            Some(scheme_end) => &specifier[..scheme_end + "://".len()],
            None if specifier.starts_with("@/") => "@",
            None => split_package(specifier).0,
        };
        let cure = format!("Say where they lead in gapscan.toml: aliases = {{ \"{start}\" = \"FOLDER\" }}");
        UnresolvedAdvice { start: start.into(), cure }
    }

    fn subject_name<'p>(&self, source_path: &'p str) -> Option<&'p str> {
        Some(subject_name(source_path))
    }

    fn new_test_path(&self, _: &Index, source: &File, test_folder: Option<&str>) -> String {
        let extension = paths::split_extension(&source.path).1;
        let name = format!("{}.test{extension}", subject_name(&source.path));
        paths::join(test_folder.unwrap_or(paths::parent(&source.path)), &name)
    }
}

fn subject_name(source_path: &str) -> &str {
    name_of_module(source_path, &["index"])
}

fn resolve_file<'i>(resolver: &Resolver<'i>, file: &'i File, memo: &mut Memo<'i>) -> Box<[Resolved]> {
    if file.language != Language::JavaScript || file.facts.imports.is_empty() {
        return Box::default();
    }
    file.facts.imports.iter().map(|import| resolver.resolve(file, import, memo)).collect()
}

/// The files that a suite's config names, the config itself, and the mocks that stand in for libraries.
fn suite_setup(index: &Index, tree: &Tree, resolver: &Resolver, suite: &Suite) -> Vec<ImportNode> {
    if suite.runner.language() != Language::JavaScript {
        return Vec::new();
    }
    let mut files: Vec<_> = suite.setup.iter().flat_map(|name| resolver.setup(suite, name)).collect();
    files.extend(suite.config.as_deref().and_then(|path| index.find(path)).map(ImportNode::from));
    files.extend(tree.starting_with(&paths::join(&suite.dir, "__mocks__/")));
    files
}

#[derive(Default)]
struct JavaScriptProject {
    locks: dependencies::Locks,
}

impl ProjectLinks for JavaScriptProject {
    fn programs(&self, index: &Index, tree: &Tree, package: PackageId) -> Vec<ImportNode> {
        let Some(npm) = npm_of(index.layout.packages.get(package)) else { return Vec::new() };
        npm.programs.iter().filter_map(|path| tree.module(path)).collect()
    }

    fn impact_of(&self, analysis: &Analysis, change: &FileChange, all: &[FileChange], read: ReadText) -> Option<Parts> {
        dependencies::impact_of(dependencies::Context { analysis, all, read, locks: &self.locks }, change)
    }
}
