//! How JavaScript's files load and call each other.

use std::sync::Arc;

use rayon::prelude::*;

use super::JavaScript;
use super::layout::npm::split_package;
use super::layout::{is_tsconfig, npm_of};
use super::resolve::file_names::{self, FindModule};
use super::resolve::{Memo, Resolver};
use crate::analysis::linking::{
    Linked, Linking, MissingName, ModuleRules, ProjectLinks, UnresolvedAdvice, name_of_module,
};
use crate::analysis::resolve::Resolved;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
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
        Linked { imports, suite_setup, diagnostics, project: Box::new(JavaScriptProject) }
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

    fn subject_name<'p>(&self, source_path: &'p str) -> &'p str {
        name_of_module(source_path, &["index"])
    }

    fn new_test_path(&self, _: &Index, source: &File, test_folder: Option<&str>) -> String {
        let extension = paths::split_extension(&source.path).1;
        let name = format!("{}.test{extension}", self.subject_name(&source.path));
        paths::join(test_folder.unwrap_or(paths::parent(&source.path)), &name)
    }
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

struct JavaScriptProject;

impl ProjectLinks for JavaScriptProject {
    fn programs(&self, index: &Index, tree: &Tree, package: PackageId) -> Vec<ImportNode> {
        let Some(npm) = npm_of(index.layout.packages.get(package)) else { return Vec::new() };
        npm.programs.iter().filter_map(|path| tree.module(path)).collect()
    }
}
