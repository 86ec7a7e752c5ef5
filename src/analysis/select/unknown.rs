//! Changed code that no test seems to load or call. Either nothing tests it, or gapscan cannot see what does.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::starts::Starts;
use super::{Changed, Extent, Observations};
use crate::analysis::Analysis;
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::{EntryPoint, Target};
use crate::analysis::trail::Trail;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::Indirect;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::syntax::Role;
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::{paths, walk};

/// The answer for code whose tests are not known: the tests that may be its own, if any, and why.
pub struct Doubt {
    pub tests: Vec<FileId>,
    pub reason: String,
}

/// The code of one language in one package.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    package: PackageId,
    is_python: bool,
}

impl Scope {
    fn of(index: &Index, path: &str) -> Self {
        Self { package: index.layout.packages.holding(path), is_python: Language::of(path) == Some(Language::Python) }
    }

    fn files(self, index: &Index) -> impl Iterator<Item = FileId> {
        let holds = move |&id: &FileId| {
            let file = index.file(id);
            file.package == self.package && (file.language == Language::Python) == self.is_python
        };
        let folder = &index.layout.packages.get(self.package).dir;
        let first = index.files.partition_point(|file| *file.path < **folder);
        let count = index.files[first..].partition_point(|file| file.path.starts_with(folder));
        (first as FileId..(first + count) as FileId).filter(holds)
    }
}

pub fn doubts(
    analysis: &Analysis,
    observed: &dyn Observations,
    graph: &ImportGraph,
    changed: &Changed,
    starts: &Starts,
) -> Vec<Doubt> {
    let mut doubts = of_files(&analysis.index, graph, changed, starts);
    doubts.extend(of_functions(analysis, observed, graph, changed));
    doubts
}

fn of_files(index: &Index, graph: &ImportGraph, changed: &Changed, starts: &Starts) -> Vec<Doubt> {
    let tests = || index.runnable().map(|(id, _)| id);
    let (surely, maybe) = (OnceCell::new(), OnceCell::new());
    let mut unloaded = BTreeMap::<Scope, Vec<&str>>::new();
    for (path, extent) in changed {
        let is_source = match index.find(path).map(|id| index.file(id)) {
            Some(file) => matches!(file.role, Role::Source | Role::ImportOnly),
            None => Language::of(path).is_some() && !walk::is_test_path(path, index.rules),
        };
        let is_judged = kinds::settings_of(path).is_some() || matches!(extent, Extent::Bodies(_));
        let Some(node) = graph.tree.find(path).filter(|_| is_source && !is_judged) else { continue };
        let loaded = surely.get_or_init(|| Trail::forward(graph, tests(), Why::is_certain));
        if !loaded.has(node) && !starts.named.contains(&node) {
            unloaded.entry(Scope::of(index, path)).or_default().push(path);
        }
    }
    let mut doubts = Vec::new();
    for (scope, mut paths) in unloaded {
        let loader = blind_spot(index, graph, scope);
        let assumed = maybe.get_or_init(|| Trail::forward(graph, tests(), |_| true));
        if loader.as_ref().is_none_or(|it| it.is_in_graph) {
            // The tests that are assumed to load a file are selected already, each with its reason.
            paths.retain(|path| graph.tree.find(path).is_some_and(|node| !assumed.has(node)));
        }
        if loader.is_none() {
            paths.retain(|path| index.find(path).is_some());
        }
        let Some(subject) = listed(&paths) else { continue };
        doubts.push(match loader {
            Some(loader) => widened(index, graph, scope, &format!("No test seems to load {subject}"), &loader),
            None => Doubt { tests: Vec::new(), reason: format!("No test loads {subject}.") },
        });
    }
    doubts
}

fn of_functions(
    analysis: &Analysis,
    observed: &dyn Observations,
    graph: &ImportGraph,
    changed: &Changed,
) -> Vec<Doubt> {
    let index = &analysis.index;
    let reach = OnceCell::new();
    let mut uncalled = BTreeMap::<Scope, Vec<FunctionId>>::new();
    for (path, extent) in changed {
        let Extent::Bodies(functions) = extent else { continue };
        for &function in functions {
            let reach = reach.get_or_init(|| analysis.calls().reach(index.runnable().map(|(id, _)| id), true));
            if !analysis.calls().is_reached(index, reach, function) {
                uncalled.entry(Scope::of(index, path)).or_default().push(function);
            }
        }
    }
    let mut doubts = Vec::new();
    for (scope, functions) in uncalled {
        let name = |&function: &FunctionId| {
            let (file, function) = index.function(function);
            format!("`{}` in {}", function.qualified_name, file.path)
        };
        let names: Vec<_> = functions.iter().map(name).collect();
        let finding = format!("No call from a test leads to {}", listed(&names).unwrap_or_default());
        let mut doubt = match blind_spot(index, graph, scope) {
            Some(loader) => widened(index, graph, scope, &finding, &loader),
            None => Doubt {
                tests: analysis.calls().tests_reaching_owners(index, &functions),
                reason: format!("{finding}, but a library may call a method, so the tests of its class are selected."),
            },
        };
        observed.drop_certain(&functions, &mut doubt.tests);
        if doubt.tests.is_empty() {
            doubt.reason = format!("{finding}.");
        }
        doubts.push(doubt);
    }
    doubts
}

/// A way in which a package loads code that gapscan does not follow to its end.
struct BlindSpot {
    /// A clause that starts with the file to blame.
    clause: String,
    /// The import graph has an assumed edge for it.
    is_in_graph: bool,
}

fn blind_spot(index: &Index, graph: &ImportGraph, scope: Scope) -> Option<BlindSpot> {
    let outside_graph = |clause| Some(BlindSpot { clause, is_in_graph: false });
    let package = index.layout.packages.get(scope.package);
    for suite in index.layout.suites.iter().filter(|suite| suite.runner.is_python() == scope.is_python) {
        let probe = || paths::join(&suite.dir, if scope.is_python { "a.py" } else { "a.js" });
        let is_around = paths::within(&suite.dir, &package.dir).is_some();
        let is_inside = suite.dir.starts_with(&package.dir) && index.layout.packages.holding(&probe()) == scope.package;
        if !is_around && !is_inside {
            continue;
        }
        let config = suite.config.as_deref().unwrap_or(paths::shown(&suite.dir));
        if let Some(how) = &suite.unmodelled {
            return outside_graph(format!("{config} {}", how.trim_end_matches('.')));
        }
        if suite.runner == Runner::Django {
            return outside_graph(format!("{config} starts Django, which loads code by convention"));
        }
    }
    if let Some(plugin) = EntryPoint::of(index, scope.package).find(|it| scope.is_python && !it.is_script()) {
        return outside_graph(format!("the manifest of {} has entry points for {}", package.name, plugin.group));
    }
    let mut computed = None;
    for id in scope.files(index) {
        let file = index.file(id);
        if file.facts.is_django_settings {
            return outside_graph(format!("{} sets up Django, which loads code by convention", file.path));
        }
        for (import, resolved) in graph.imports_of(index, id) {
            if matches!(Indirect::of(import), Some(Indirect::EntryPoints(_))) {
                return outside_graph(format!("{}:{} loads entry points", file.path, import.line));
            }
            if computed.is_none() && resolved.target == Target::Anything {
                computed = Some(format!("{}:{} imports a module by a computed name", file.path, import.line));
            }
        }
    }
    computed.map(|clause| BlindSpot { clause, is_in_graph: true })
}

/// Selects the tests that lie in a package, or that load any of its code.
fn widened(index: &Index, graph: &ImportGraph, scope: Scope, finding: &str, loader: &BlindSpot) -> Doubt {
    let users = Trail::backward(graph, scope.files(index), Why::is_certain);
    let tests: Vec<_> = index.runnable().map(|(id, _)| id).filter(|&test| users.has(test)).collect();
    let package = &index.layout.packages.get(scope.package).name;
    let reason = match tests.is_empty() {
        true => format!("{finding}, and {package} has no tests."),
        false => format!("{finding}, but {}, so the tests of {package} are selected.", loader.clause),
    };
    Doubt { tests, reason }
}

/// The first of some things, and how many more there are.
fn listed(things: &[impl AsRef<str>]) -> Option<String> {
    let first = things.first()?.as_ref();
    Some(if things.len() == 1 { first.into() } else { format!("{first} or {} more", things.len() - 1) })
}
