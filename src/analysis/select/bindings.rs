//! Libraries that are built for another language, such as extension modules. No import leads to their sources.

use super::widening::Widening;
use super::{Inputs, Parts};
use crate::analysis::imports::Why;
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::workspace::paths;

/// Code of another language that may load a changed library.
pub struct Binding {
    pub users: Widening,
    pub reason: String,
}

/// `starts` are the files that count as changed as a whole.
pub fn affected(Inputs { index, graph, changed, .. }: Inputs, starts: &[ImportNode]) -> Vec<Binding> {
    let of_language = |language: Language| graph.links(language).foreign_libraries(index);
    let libraries: Vec<_> = index.languages().iter().flat_map(of_language).collect();
    if libraries.is_empty() {
        return Vec::new();
    }
    let edited = changed.iter().filter(|(_, extent)| extent.parts().is_some_and(concerns_code));
    let edited = edited.filter_map(|(path, _)| graph.tree.find(path));
    let dependents = Trail::backward(graph, starts.iter().copied().chain(edited), Why::is_certain);

    let mut bindings = Vec::new();
    for library in libraries.into_iter().filter(|library| dependents.has(library.root.into())) {
        let (root, node) = (index.file(library.root), ImportNode::from(library.root));
        let cause = dependents.steps(node).last().map_or(node, |step| step.node);
        let may_load = |&user: &Language| user != root.language && library.user.is_none_or(|known| known == user);
        let has_tests = |&user: &Language| index.runnable().any(|(_, test)| test.language == user);
        for user in index.languages().iter().filter(may_load).filter(has_tests) {
            let package = index.layout.packages.holding_code(paths::parent(&root.path), Some(user));
            let users = Widening { package, language: Some(user), cause };
            let tests = users.tests_in_words(index);
            let reason = format!("{} is built for other languages to load, so {tests} are selected.", root.path);
            bindings.push(Binding { users, reason });
        }
    }
    bindings
}

fn concerns_code(parts: &Parts) -> bool {
    parts.is_beyond_functions || !parts.functions.is_empty() || !parts.modules.is_empty()
}
