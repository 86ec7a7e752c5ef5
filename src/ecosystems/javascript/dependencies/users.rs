//! The code and the tests that changed packages concern.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::scripts::Words;
use super::tools::{self, Kind};
use super::{Context, peers};
use crate::analysis::dependencies::{self, Cause, Concern, files_in, fits_any};
use crate::analysis::imports::Why;
use crate::analysis::resolve::Target;
use crate::analysis::trail::Trail;
use crate::ecosystems::javascript::layout::dependencies::npm_named;
use crate::ecosystems::javascript::layout::npm::split_package;
use crate::ecosystems::javascript::layout::npm_of;
use crate::ecosystems::javascript::resolve::is_node_module;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::ImportKind;
use crate::scan::index::{File, FileId, Index};
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

/// A name as the package in a folder declares it. The folder is from the project's root.
type Declared = (String, String);

/// The packages whose resolved trees changed.
#[derive(Default)]
pub struct Changes {
    /// The folder whose code can load them.
    pub home: String,
    pub direct: BTreeMap<Declared, Change>,
    /// The direct dependencies that did not change. They hide a namesake further up.
    pub unchanged: BTreeSet<Declared>,
    /// By name, those that code may get without declaring them.
    pub anywhere: BTreeMap<String, Change>,
    /// The names that some package has as a peer, if the trees have peers in them.
    pub peers: Option<BTreeSet<String>>,
}

#[derive(Clone)]
pub struct Change {
    pub cause: Cause,
    /// No code differs in its tree.
    pub is_only_of_types: bool,
}

impl Changes {
    /// For dependencies of which only the names are known.
    pub fn unlocked(home: &str) -> Self {
        Self { home: home.into(), ..Self::default() }
    }

    pub fn add_direct(&mut self, folder: &str, name: &str, cause: Cause) {
        self.direct.entry((folder.into(), name.into())).or_insert(Change { cause, is_only_of_types: false });
    }

    /// The folder of the package whose declaration a file gets for a name, as Node searches upwards.
    pub fn declarer<'p>(&self, path: &'p str, name: &str) -> Option<&'p str> {
        paths::ancestors(paths::parent(path)).find(|&folder| {
            let declared = (folder.to_owned(), name.to_owned());
            self.direct.contains_key(&declared) || self.unchanged.contains(&declared)
        })
    }
}

/// The files that refer to one package.
#[derive(Default)]
struct References {
    importers: Vec<FileId>,
    importers_of_types: Vec<FileId>,
    /// They have its name in a string, and do not import it.
    namers: Vec<FileId>,
    /// Those of the importers whose import leads to nothing in the project.
    outward: Vec<FileId>,
}

struct Search<'s> {
    context: Context<'s>,
    index: &'s Index,
    changes: &'s Changes,
    references: FxHashMap<String, References>,
}

pub fn add(context: Context, mut changes: Changes, concern: &mut Concern) {
    if changes.direct.is_empty() && changes.anywhere.is_empty() {
        return;
    }
    if changes.peers.is_none() {
        peers::add_dependents(context, &mut changes);
    }
    let references = references(context, &changes);
    let search = Search { context, index: &context.analysis.index, changes: &changes, references };
    let mut scripts = FxHashMap::default();
    // Where several packages select the same tests, the reason goes to one that changed itself.
    let mut direct: Vec<_> = changes.direct.iter().collect();
    direct.sort_by_key(|((_, name), change)| change.cause.package != *name);
    for ((folder, name), change) in direct {
        let words = scripts.entry(folder).or_insert_with(|| Words::of(&context.manifest_in(folder)["scripts"]));
        search.add_direct(folder, name, change, words, concern);
    }
    for (name, change) in &changes.anywhere {
        search.add_undeclared(name, change, concern);
    }
}

fn references(context: Context, changes: &Changes) -> FxHashMap<String, References> {
    let (index, graph) = (&*context.analysis.index, context.analysis.imports());
    let mut by_name = FxHashMap::<String, References>::default();
    for (id, _) in files_in(index, &changes.home, Language::JavaScript) {
        for (import, resolved) in graph.imports_of(index, id) {
            let specifier = import.specifier.rsplit("node_modules/").next().unwrap_or_default();
            let name = split_package(specifier.split('?').next().unwrap_or_default()).0;
            let references = by_name.entry(name.into()).or_default();
            if import.kind == ImportKind::Type {
                references.importers_of_types.push(id);
                continue;
            }
            references.importers.push(id);
            if resolved.target.files().is_empty() && !matches!(resolved.target, Target::Pattern(_)) {
                references.outward.push(id);
            }
        }
    }
    let wanted: BTreeSet<_> = changes.direct.keys().map(|(_, name)| name.as_str()).collect();
    let name_in = |text: &str| {
        let name = split_package(text.rsplit("node_modules/").next()?.trim_start_matches(".bin/")).0;
        let is_wanted =
            wanted.contains(name) || (changes.anywhere.contains_key(name) && tools::kind_of(name) == Kind::Environment);
        is_wanted.then(|| name.to_owned())
    };
    for naming in dependencies::namings(index, &changes.home, Language::JavaScript, context.read, name_in) {
        let references = by_name.entry(naming.name).or_default();
        let imports_it = |files: &[FileId]| files.binary_search(&naming.file).is_ok();
        if !imports_it(&references.importers) && !imports_it(&references.importers_of_types) {
            references.namers.push(naming.file);
        }
    }
    by_name
}

impl Search<'_> {
    /// Those of the files that refer to `name` which lie in a folder.
    fn within(&self, folder: &str, name: &str, files: fn(&References) -> &Vec<FileId>) -> Vec<FileId> {
        let files = self.references.get(name).into_iter().flat_map(files).copied();
        files.filter(|&file| paths::within(folder, &self.index.file(file).path).is_some()).collect()
    }

    /// The same, without those that get the name from another declaration than the folder's.
    fn served_by(&self, folder: &str, name: &str, files: fn(&References) -> &Vec<FileId>) -> Vec<FileId> {
        let mut files = self.within(folder, name, files);
        files.retain(|&file| self.changes.declarer(&self.index.file(file).path, name) == Some(folder));
        files
    }

    fn add_direct(&self, folder: &str, name: &str, change: &Change, scripts: &Words, concern: &mut Concern) {
        let packages = &self.index.layout.packages;
        let real_name = packages.at(folder).and_then(|id| npm_of(packages.get(id))?.renamed.get(name));
        let kind = match tools::kind_of(name) {
            Kind::Library => real_name.map_or(Kind::Library, |real| tools::kind_of(real)),
            kind => kind,
        };
        let clause = change.cause.clause_for(name);
        if kind == Kind::Types {
            return self.add_declared_types(folder, name, &clause, concern);
        }
        let importers = self.served_by(folder, name, |it| &it.importers);
        let typed = self.served_by(folder, name, |it| &it.importers_of_types);
        concern.add_types(&clause, importers.iter().chain(&typed).copied());
        if change.is_only_of_types {
            return;
        }
        self.add_files(&clause, "imports", &importers, concern);
        self.add_namers(folder, name, &clause, concern);
        if kind == Kind::Unseen {
            return;
        }
        self.add_indirect_importers(folder, name, &clause, concern);
        let is_configured = self.add_configured_tests(name, &clause, concern);
        match kind {
            Kind::Compiler => concern.add_folder(&format!("{clause}, which compiles or runs code"), folder),
            Kind::PartOf(_) if change.cause.package != name && self.is_idle(folder, name, scripts) => {}
            Kind::PartOf(runner) => self.add_tests_of(runner, folder, &clause, concern),
            _ if is_called(&scripts.testing, name) || self.is_run_before_tests(folder, &importers, scripts) => {
                concern.add_tests(&format!("{clause}, which a script for tests uses"), folder, |_| true);
            }
            _ if self.changes.peers.is_none() && peers::is_framework(name) => {
                concern.add_folder(&format!("{clause}, which other packages may have as a peer"), folder);
            }
            _ if is_configured || self.has_known_use(folder, name) => {}
            _ if is_called(&scripts.all, name) && !is_called(&scripts.preparing, name) => {
                let may_call = |test: &File| test.facts.starts_process || self.index.runner_of(test).starts_browser();
                concern.add_tests(&format!("{clause}, a command that a test may start"), folder, may_call);
            }
            _ => concern.add_folder(&format!("{clause}, which no code imports and anything may load"), folder),
        }
    }

    /// With hoisting, code can import what only another package depends on.
    fn add_undeclared(&self, name: &str, change: &Change, concern: &mut Concern) {
        let (home, clause, kind) = (&self.changes.home, change.cause.clause_for(name), tools::kind_of(name));
        let is_undeclared = |file: &FileId| self.changes.declarer(&self.index.file(*file).path, name).is_none();
        let mut importers = self.within(home, name, |it| &it.outward);
        // The runner looks for an environment from its own folder, whatever the test's package declares.
        importers.retain(|file| !is_node_module(name) && (kind == Kind::Environment || is_undeclared(file)));
        let typed = self.within(home, &typed_package(name), |it| &it.importers_of_types);
        let typed = typed.into_iter().chain(self.within(home, &typed_package(name), |it| &it.outward));
        concern.add_types(&clause, typed.filter(is_undeclared));
        if change.is_only_of_types {
            return;
        }
        self.add_files(&clause, "imports", &importers, concern);
        if kind == Kind::Environment {
            self.add_configured_tests(name, &clause, concern);
            let mut namers = self.within(home, name, |it| &it.namers);
            namers.retain(|&file| !self.is_config_that_loads(file, name) && !self.index.file(file).is_runnable());
            self.add_files(&clause, "names", &namers, concern);
        }
        if let Kind::PartOf(runner) = kind
            && name == runner.name()
        {
            let is_served =
                |test: &File| self.index.runner_of(test) == runner && self.changes.declarer(&test.path, name).is_none();
            concern.add_tests(&clause, home, is_served);
        }
    }

    fn add_files(&self, clause: &str, verb: &str, files: &[FileId], concern: &mut Concern) {
        concern.add_users(clause, verb, files);
        for path in files.iter().map(|&file| &self.index.file(file).path) {
            if fits_any(tools::FOUND_CONFIGS, paths::file_name(path)) {
                concern.add_folder(&format!("{clause}, which {path} {verb}"), paths::parent(path));
            }
        }
    }

    /// A string may have a library load the package, or start it as a command.
    fn add_namers(&self, folder: &str, name: &str, clause: &str, concern: &mut Concern) {
        // A name such as `next` is also a plain word, and most likely just that if the package is imported as usual.
        let is_plain_word = name.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_imported =
            self.within(&self.changes.home, name, |it| &it.importers).iter().any(|&file| concern.is_tested(file));
        let mut namers = self.served_by(folder, name, |it| &it.namers);
        namers.retain(|&id| {
            let file = self.index.file(id);
            let may_load = file.facts.starts_process || paths::file_name(&file.path).contains(".config.");
            (may_load || !is_plain_word || !is_imported) && !self.is_config_that_loads(id, name)
        });
        self.add_files(clause, "names", &namers, concern);
    }

    /// Whether a file is a runner's config, of whose suites it is known which load the package.
    fn is_config_that_loads(&self, file: FileId, name: &str) -> bool {
        let path = &*self.index.file(file).path;
        self.index.layout.suites.iter().any(|suite| suite.config.as_deref() == Some(path) && loads(suite, name))
    }

    /// Adds the code into which a compiler or a library puts an import of the package.
    fn add_indirect_importers(&self, folder: &str, name: &str, clause: &str, concern: &mut Concern) {
        let extensions = tools::compiled_into(name);
        if !extensions.is_empty() {
            let is_compiled = |file: &File| {
                paths::has_extension(&file.path, extensions) && self.changes.declarer(&file.path, name) == Some(folder)
            };
            let files = files_in(self.index, folder, Language::JavaScript).filter(|(_, file)| is_compiled(file));
            concern.add_users(clause, "imports once it is compiled", &files.map(|(id, _)| id).collect::<Vec<_>>());
        }
        if fits_any(tools::DATABASE_DRIVERS, name) {
            for library in tools::DATABASE_LIBRARIES.split_whitespace() {
                concern.add_users(
                    clause,
                    &format!("may load through {library}"),
                    &self.within(folder, library, |it| &it.importers),
                );
            }
        }
    }

    /// Adds the tests of the suites whose settings name the package, and tells whether there are any.
    fn add_configured_tests(&self, name: &str, clause: &str, concern: &mut Concern) -> bool {
        if !self.index.layout.suites.iter().any(|suite| loads(suite, name)) {
            return false;
        }
        let is_served = |test: &File| {
            let mut suites = self.index.layout.suites_above(paths::parent(&test.path), Language::JavaScript);
            suites.any(|(_, suite)| loads(suite, name) && suite.may_run(&test.path, self.index.runner_of(test)))
        };
        concern.add_tests(&format!("{clause}, which a runner's config names"), &self.changes.home, is_served)
    }

    /// A runner may be started from the folder that declares it, even for a package that has one of its own.
    fn add_tests_of(&self, runner: Runner, folder: &str, clause: &str, concern: &mut Concern) {
        let is_served = |test: &File| {
            let own = self.index.runner_of(test);
            let is_started_here = self.index.suite_of(test).is_some_and(|suite| suite.start_dir == folder);
            // A browser is shown what a bundler made.
            let fits = own == runner || own == Runner::Unknown || (own.starts_browser() && runner == Runner::Vitest);
            fits && (is_started_here || paths::within(folder, &test.path).is_some())
        };
        concern.add_tests(&format!("{clause}, a part of the test runner"), &self.changes.home, is_served);
    }

    /// Whether the package measures coverage, and neither a script nor a config turns that on.
    fn is_idle(&self, folder: &str, name: &str, scripts: &Words) -> bool {
        let suites = self.index.layout.suites.iter().filter(|suite| paths::within(folder, &suite.dir).is_some());
        let mut configs = suites.filter_map(|suite| (self.context.read)(suite.config.as_deref()?));
        fits_any(tools::COVERAGE_PROVIDERS, name)
            && !scripts.testing.iter().any(|word| word.starts_with("--coverage"))
            && !configs.any(|text| text.contains("coverage") && text.contains("enabled"))
    }

    /// Whether a script for tests runs a file that loads one of `importers`.
    fn is_run_before_tests(&self, folder: &str, importers: &[FileId], scripts: &Words) -> bool {
        let files = scripts.testing.iter().filter_map(|word| self.index.find(&paths::follow(folder, word)?));
        let programs: Vec<_> = files.filter(|&file| !self.index.file(file).is_runnable()).collect();
        if programs.is_empty() {
            return false;
        }
        let loaded = Trail::forward(self.context.analysis.imports(), programs.into_iter(), |why| why == Why::Import);
        importers.iter().any(|&file| loaded.has(file.into()))
    }

    /// Whether it is known what the package is there for, and so who uses it.
    fn has_known_use(&self, folder: &str, name: &str) -> bool {
        let packages = &self.index.layout.packages;
        // What one package of a workspace imports is a plain library for the others too, unless it is a driver.
        let scope = if fits_any(tools::DATABASE_DRIVERS, name) { folder } else { &self.changes.home };
        let sibling = packages.at(folder).and_then(|importer| npm_named(packages, name, importer));
        sibling.is_some_and(|id| packages.get(id).is_member)
            || self.changes.peers.as_ref().is_some_and(|peers| peers.contains(name))
            || !self.within(scope, name, |it| &it.importers).is_empty()
            || !self.within(scope, name, |it| &it.importers_of_types).is_empty()
    }

    /// Types that no import asks for are global.
    fn add_declared_types(&self, folder: &str, name: &str, clause: &str, concern: &mut Concern) {
        let package = typed_package(name);
        let mut files = self.within(folder, &package, |it| &it.importers);
        files.extend(self.within(folder, &package, |it| &it.importers_of_types));
        if files.is_empty() || fits_any("node jest mocha jasmine react bun deno", &package) {
            files = files_in(self.index, folder, Language::JavaScript).map(|(id, _)| id).collect();
        }
        concern.add_types(clause, files.into_iter());
    }
}

/// `@babel/core` for `@types/babel__core`. Any other package has its own types.
fn typed_package(name: &str) -> String {
    let Some(rest) = name.strip_prefix("@types/") else { return name.into() };
    rest.split_once("__").map_or(rest.into(), |(scope, name)| format!("@{scope}/{name}"))
}

/// Whether a suite's settings name a package.
fn loads(suite: &Suite, name: &str) -> bool {
    let name = if name == "@edge-runtime/vm" { "edge-runtime" } else { name };
    suite
        .setup
        .iter()
        .any(|setting| split_package(setting.rsplit("node_modules/").next().unwrap_or_default()).0 == name)
}

fn is_called(words: &BTreeSet<String>, name: &str) -> bool {
    words.iter().any(|word| split_package(word).0 == name || paths::file_name(word) == tools::command_of(name))
}
