//! Puts into words why a selection is wider than imports alone would make it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Changed, Extent};
use crate::analysis::imports::{Edge, ImportGraph, Why};
use crate::analysis::resolve::Target;
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::trail::Trail;
use crate::scan::index::Index;
use crate::workspace::config::{self, By};

const MAX_REASONS: usize = 20;

/// The assumptions without which some test would not be on the trail.
pub fn of_assumptions(index: &Index, graph: &ImportGraph, trail: &Trail) -> Vec<String> {
    let mut leads_to_test = FxHashSet::default();
    let mut assumed = Vec::new();
    for &node in trail.found.iter().rev() {
        let Some(step) = trail.step(node) else { continue };
        if node.as_test(index).is_some() || leads_to_test.contains(&node) {
            leads_to_test.insert(step.node);
            if step.why.is_assumed() {
                assumed.push(Edge { node, why: step.why });
            }
        }
    }
    assumed.sort_unstable();
    of_edges(index, graph, &assumed)
}

/// Explains assumed edges, each of which is given by the file that it leaves.
pub fn of_edges(index: &Index, graph: &ImportGraph, edges: &[Edge]) -> Vec<String> {
    let one_for_all = |why: Why, what: &str| {
        let mut files = edges.iter().filter(|edge| edge.why == why);
        let first = graph.tree.path(files.next()?.node);
        let cure = if why == Why::Spawns { cure_of_loads(first) } else { String::new() };
        Some(match files.count() {
            0 => format!("{first} {what}.{cure}"),
            more => format!("{first} {what}; so do {more} more test files.{cure}"),
        })
    };
    let mut reasons = Vec::new();
    reasons.extend(one_for_all(Why::Spawns, "starts a process or a browser, and so depends on its whole package"));
    reasons.extend(one_for_all(Why::Declared, "depends on the change by gapscan.toml"));
    reasons.extend(edges.iter().filter_map(|&edge| of_import(index, graph, edge)));
    reasons
}

/// The sentence with the line of gapscan.toml that would keep a file from depending on its whole package.
pub fn cure_of_loads(path: &str) -> String {
    format!(" List what it loads in gapscan.toml: {}", config::only_loads_line(path))
}

/// Names the import that causes an assumed edge, if one does.
fn of_import(index: &Index, graph: &ImportGraph, edge: Edge) -> Option<String> {
    for (import, resolved) in graph.imports_of(index, edge.node.as_code(index)?) {
        let what = match (edge.why, &resolved.target) {
            (Why::Unresolved, Target::Unresolved(_)) => format!("`{}`, which does not resolve", import.specifier),
            (Why::Computed, Target::Anything) => "a module by a computed name".into(),
            _ => continue,
        };
        let path = graph.tree.path(edge.node);
        return Some(format!(
            "{path}:{} imports {what}, so it depends on its whole package.{}",
            import.line,
            cure_of_loads(path)
        ));
    }
    None
}

/// Why a change selects no test. `given` are the reasons so far, which for code are those of the doubts.
pub fn of_nothing(index: &Index, changed: &Changed, given: &[String]) -> Vec<String> {
    let mut reasons = Vec::new();
    let mut unseen = Vec::new();
    for (path, extent) in changed {
        let is_code = index.find(path).is_some();
        match extent {
            Extent::Parts(parts) if parts.is_unseen => unseen.push(path),
            _ if !given.is_empty() => {}
            Extent::Whole if is_code => reasons.push(format!("No test loads {path}.")),
            Extent::Whole => unseen.push(path),
            Extent::Parts(parts) if parts.is_beyond_functions || !is_code => {
                reasons.push(format!("No test uses what changed in {path}."));
            }
            Extent::Parts(parts) if parts.functions.is_empty() => reasons.push(format!("No code differs in {path}.")),
            Extent::Parts(_) => reasons.push(format!("No test was measured to run the changed functions of {path}.")),
        }
    }
    if let [first, others @ ..] = &unseen[..] {
        let more = if others.is_empty() { String::new() } else { format!(" or {} more such files", others.len()) };
        reasons.push(format!("No test is known to read {first}{more}; if one does, say so in [[depends]]."));
    }
    reasons
}

/// Why every test is selected: names the file through which the most of them depend on the change.
pub fn of_everything(index: &Index, graph: &ImportGraph, changed: &Changed, trail: &Trail) -> String {
    // For a change within functions, the imports of their files still show what the tests have in common.
    let of_files;
    let trail = if index.runnable().all(|(test, _)| trail.has(test.into())) {
        trail
    } else {
        let files = changed.keys().filter_map(|path| graph.tree.find(path));
        let of_data = changed.iter().filter(|(path, _)| index.find(path).is_none());
        let readers = of_data.filter_map(|(_, extent)| extent.parts()).flat_map(|parts| &parts.modules);
        of_files = Trail::backward(graph, files.chain(readers.map(|&file| file.into())), |_| true);
        &of_files
    };
    let Some(bottleneck) = bottleneck(index, graph, trail) else {
        let first = changed.keys().next().map_or("", String::as_str);
        return format!("Every test is itself changed, or names a changed file such as {first}.");
    };
    let through = graph.tree.path(bottleneck.file);
    let start = trail.steps(bottleneck.file).last().map_or(through, |step| graph.tree.path(step.node));
    let is_compiled =
        bottleneck.file.as_code(index).is_some_and(|it| index.file(it).language.ecosystem().is_compiled());
    let cause = if is_compiled && changed.len() > 1 {
        format!("they are built with {start} or with another changed file")
    } else if is_compiled {
        format!("they are built with {start}")
    } else if bottleneck.is_setup && through == start {
        format!("the runner loads {start} before its tests")
    } else if bottleneck.is_setup {
        format!("the runner loads {through} before its tests, and that depends on {start}")
    } else if through != start {
        format!("they depend on {start}, mostly through {through}")
    } else if changed.len() > 1 {
        format!("they depend on {start} or on another changed file")
    } else {
        format!("they depend on {start}")
    };
    let is_by_file = index.config.by == By::File && changed.values().all(|extent| extent.parts().is_none());
    let may_be_unused = is_by_file && through != start && index.find(start).is_some();
    let cure = if may_be_unused { " Follow what they use, in gapscan.toml: by = \"function\"" } else { "" };
    format!("Every test file is selected: {cause}.{cure}")
}

/// A file through which tests depend on a change.
#[derive(Clone, Copy)]
struct Bottleneck {
    file: ImportNode,
    /// A runner loads it before its tests.
    is_setup: bool,
    tests_behind: usize,
}

/// The set-up file with the most tests behind it on the trail. Without any, the file that has the most.
fn bottleneck(index: &Index, graph: &ImportGraph, trail: &Trail) -> Option<Bottleneck> {
    let weight = |it: Bottleneck| (it.is_setup, it.tests_behind);
    let mut counts = FxHashMap::<ImportNode, usize>::default();
    let mut setup_files = FxHashSet::default();
    let mut best = None;
    // The farthest nodes come first, so that of equals the one nearest to the tests is blamed.
    for &node in trail.found.iter().rev() {
        let tests_behind = counts.get(&node).copied().unwrap_or_default();
        let candidate = Bottleneck { file: node, is_setup: setup_files.contains(&node), tests_behind };
        if graph.is_file(node) && best.is_none_or(|best| weight(candidate) > weight(best)) {
            best = Some(candidate);
        }
        if let Some(step) = trail.step(node) {
            *counts.entry(step.node).or_default() += tests_behind + usize::from(node.as_test(index).is_some());
            if step.why == Why::Setup {
                setup_files.insert(step.node);
            }
        }
    }
    best.filter(|best| best.tests_behind > 0)
}

/// Leaves out repeats, and all that come after the first few.
pub fn capped(reasons: Vec<String>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let mut kept = Vec::new();
    for reason in &reasons {
        if seen.insert(reason) && kept.len() < MAX_REASONS {
            kept.push(reason.clone());
        }
    }
    let more = seen.len() - kept.len();
    if more > 0 {
        kept.push(format!("There are {more} more reasons; `gapscan explain FILE --test TEST` gives one test's."));
    }
    kept
}
