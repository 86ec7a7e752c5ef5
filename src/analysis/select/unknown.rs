//! Changed code that no test seems to load or call. Either nothing tests it, or gapscan cannot see what does.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::blind_spots::{BlindSpot, Scope};
use super::starts::Starts;
use super::{Concerned, Inputs, all_tests, changed_functions};
use crate::analysis::calls::search::Reach;
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::scan::index::{FunctionId, Index};
use crate::scan::syntax::Role;

/// The answer for code whose tests are not known: the tests that may be its own, if any, and why.
pub struct Doubt {
    pub tests: Concerned,
    pub reason: String,
}

pub fn doubts(inputs: Inputs, starts: &Starts) -> Vec<Doubt> {
    let mut doubts = doubts_of_files(inputs, starts);
    for (scope, mut functions) in uncalled_functions(inputs) {
        doubts.extend(take_those_of_frameworks(inputs, scope, &mut functions));
        if !functions.is_empty() {
            doubts.push(doubt_of_functions(inputs, scope, &functions));
        }
    }
    doubts
}

/// Takes out the functions of which it is known what runs them: a command, or a request to some address.
fn take_those_of_frameworks(inputs: Inputs, scope: Scope, functions: &mut Vec<FunctionId>) -> Vec<Doubt> {
    let Inputs { analysis, index, observed, .. } = inputs;
    let (calls, mut doubts) = (analysis.calls(), Vec::new());
    let mut take = |reach: Reach| -> Vec<_> {
        functions.extract_if(.., |&mut function| calls.is_reached(index, &reach, function)).collect()
    };
    let of_views = take(calls.with_any_address(calls.reach(all_tests(index), true)));
    if !of_views.is_empty() {
        let finding = finding_of(index, &of_views);
        doubts.push(Doubt {
            tests: observed.narrow(&of_views, calls.tests_making_requests(index)),
            reason: format!("{finding}, but a request may, so the tests that make one are selected unless measured."),
        });
    }
    let commands = scope.commands(index, analysis.imports());
    if !commands.is_empty() {
        let of_commands = take(calls.reach(all_tests(index).chain(commands), true));
        if !of_commands.is_empty() {
            let reason = format!("{}; only a command that no test asks for does.", finding_of(index, &of_commands));
            doubts.push(Doubt { tests: Concerned::default(), reason });
        }
    }
    doubts
}

fn finding_of(index: &Index, functions: &[FunctionId]) -> String {
    let describe = |&function: &FunctionId| {
        let (file, function) = index.function(function);
        format!("`{}` in {}", function.qualified_name, file.path)
    };
    let names: Vec<_> = functions.iter().map(describe).collect();
    format!("No call from a test leads to {}", first_and_count(&names).unwrap_or_default())
}

fn doubts_of_files(inputs: Inputs, starts: &Starts) -> Vec<Doubt> {
    let Inputs { index, graph, .. } = inputs;
    let perhaps_loaded = LazyCell::new(|| Trail::forward(graph, all_tests(index), |_| true));
    let mut doubts = Vec::new();
    for (scope, mut paths) in unloaded_sources(inputs, starts) {
        let blind_spot = scope.blind_spot(index, graph);
        if blind_spot.as_ref().is_none_or(|spot| spot.is_in_graph) {
            // The tests that are assumed to load a file are selected already, each with its reason.
            paths.retain(|path| graph.tree.find(path).is_some_and(|node| !perhaps_loaded.has(node)));
        }
        if blind_spot.is_none() {
            // A file that is deleted or was not read has its reason from the starts.
            paths.retain(|path| index.find(path).is_some());
        }
        let Some(subject) = first_and_count(&paths) else { continue };
        doubts.push(match blind_spot {
            Some(spot) => tests_of_scope(inputs, scope, &format!("No test seems to load {subject}"), &spot),
            None => Doubt { tests: Concerned::default(), reason: format!("No test loads {subject}.") },
        });
    }
    doubts
}

/// The sources that changed beyond their functions, and that no test is known to load or name.
fn unloaded_sources<'i>(inputs: Inputs<'i>, starts: &Starts) -> BTreeMap<Scope, Vec<&'i str>> {
    let Inputs { index, graph, changed, .. } = inputs;
    let surely_loaded = LazyCell::new(|| Trail::forward(graph, all_tests(index), Why::is_certain));
    let mut unloaded = BTreeMap::<_, Vec<_>>::new();
    for (path, extent) in changed {
        // Settings select their whole package in any case.
        if extent.parts().is_some_and(|parts| !parts.is_beyond_functions)
            || !is_source(index, path)
            || index.languages().settings_of(path).is_some()
        {
            continue;
        }
        let (Some(scope), Some(node)) = (Scope::of(index, path), graph.tree.find(path)) else { continue };
        // What loads a command is known, though selection by file does not rely on that.
        let is_command = || index.find(path).is_some_and(|file| scope.commands(index, graph).contains(&file));
        let has_known_loader = surely_loaded.has(node) || (extent.parts().is_some() && is_command());
        if !has_known_loader && !starts.named.contains(&node) {
            unloaded.entry(scope).or_default().push(path.as_str());
        }
    }
    unloaded
}

fn is_source(index: &Index, path: &str) -> bool {
    match index.find(path) {
        Some(file) => matches!(index.file(file).role, Role::Source | Role::ImportOnly),
        None => !index.rules.is_test_path(path),
    }
}

/// The functions that may behave otherwise, and to which no call from a test leads.
fn uncalled_functions(Inputs { analysis, index, changed, .. }: Inputs) -> BTreeMap<Scope, Vec<FunctionId>> {
    let reach = LazyCell::new(|| analysis.calls().reach(all_tests(index), true));
    let mut uncalled = BTreeMap::<_, Vec<_>>::new();
    for function in changed_functions(changed) {
        if let Some(scope) = Scope::of(index, &index.function(function).0.path)
            && !analysis.calls().is_reached(index, &reach, function)
        {
            uncalled.entry(scope).or_default().push(function);
        }
    }
    uncalled
}

fn doubt_of_functions(inputs: Inputs, scope: Scope, functions: &[FunctionId]) -> Doubt {
    let Inputs { analysis, index, graph, observed, .. } = inputs;
    let finding = finding_of(index, functions);
    let mut doubt = match scope.blind_spot(index, graph) {
        Some(spot) => tests_of_scope(inputs, scope, &finding, &spot),
        None => Doubt {
            tests: Concerned::whole(analysis.calls().tests_reaching_owners(index, functions)),
            reason: format!("{finding}, but a library may call a method, so the tests of its class are selected."),
        },
    };
    doubt.tests = observed.narrow(functions, doubt.tests.whole);
    if doubt.tests.is_empty() {
        doubt.reason = format!("{finding}.");
    }
    doubt
}

/// Selects the tests that lie in a scope, or that load any of its code.
fn tests_of_scope(Inputs { index, graph, .. }: Inputs, scope: Scope, finding: &str, blind_spot: &BlindSpot) -> Doubt {
    let users = Trail::backward(graph, scope.files(index), Why::is_certain);
    let tests: Vec<_> = all_tests(index).filter(|&test| users.has(test.into())).collect();
    let package = &index.layout.packages.get(scope.package).name;
    let reason = if tests.is_empty() {
        format!("{finding}, and {package} has no tests.")
    } else {
        format!("{finding}, but {}, so the tests of {package} are selected.{}", blind_spot.clause, blind_spot.cure)
    };
    Doubt { tests: Concerned::whole(tests), reason }
}

/// The first of some things, and how many more there are.
fn first_and_count(things: &[impl AsRef<str>]) -> Option<String> {
    let first = things.first()?.as_ref();
    Some(if things.len() == 1 { first.into() } else { format!("{first} or {} more", things.len() - 1) })
}
