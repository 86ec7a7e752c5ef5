//! The fixtures that pytest runs though no test has their names as parameters or in strings.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::calls::{Builder, CallNode, PackageEvent};
use crate::ecosystems::python::syntax::ANY_FIXTURE;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId};
use crate::scan::outline::{DefId, MODULE, Trigger, UseKind};
use crate::workspace::read;

/// Code asks for a fixture by a computed name.
const ANY_FIXTURE_ASKED_FOR: CallNode = CallNode::of_language(Language::Python, 2);

/// Fixtures that common plugins ask for themselves, and that projects override.
#[rustfmt::skip]
const OF_PLUGINS: &[&str] = &[
    "django_db_setup", "django_db_modify_db_settings", "event_loop", "event_loop_policy", "anyio_backend", "base_url",
    "browser_context_args", "celery_config", "celery_app", "vcr_config", "docker_compose_file", "doctest_namespace",
];

/// All of these calls are only suspected, so they select tests and hide no gap.
pub fn add_calls(graph: &mut Builder) {
    let index = graph.index;
    let python: Vec<_> = index.files_with_ids().filter(|(_, file)| file.language == Language::Python).collect();
    let mut fixtures = Vec::new();
    for &(id, file) in &python {
        // No other function at the top level is taken by its name.
        let on_demand = file.facts.outline.defs_with_ids().filter(|(_, it)| it.trigger == Trigger::Member);
        fixtures.extend(on_demand.filter(|(_, it)| it.parent == MODULE).map(|(def, it)| (id, def, it.name)));
    }
    if fixtures.is_empty() {
        return;
    }

    let any = Sym::of(ANY_FIXTURE);
    let mut unnamed: FxHashSet<_> = fixtures.iter().map(|it| it.2).chain([any]).collect();
    let requests: Vec<_> = python.par_iter().flat_map_iter(|&(id, file)| requests_in(id, file, &unnamed)).collect();
    for Request { file, by, name } in requests {
        if name == any {
            graph.add_if(graph.definition(file, by).in_use(), CallNode::CAUTIOUS, ANY_FIXTURE_ASKED_FOR);
        }
        unnamed.remove(&name);
    }
    // A fixture that no code names is there for a plugin, if for anything.
    unnamed.extend(OF_PLUGINS.iter().map(|name| Sym::of(name)));
    for (file, def, name) in fixtures {
        let asked = if unnamed.contains(&name) { CallNode::CAUTIOUS } else { ANY_FIXTURE_ASKED_FOR };
        graph.add_if(graph.module(file).in_use(), asked, graph.definition(file, def).in_use());
    }
    add_those_of_configs(graph);
}

/// The code of a definition has a name that may be a fixture's.
struct Request {
    file: FileId,
    by: DefId,
    name: Sym,
}

fn requests_in(id: FileId, file: &File, names: &FxHashSet<Sym>) -> Vec<Request> {
    let outline = &file.facts.outline;
    let mut requests = Vec::new();
    for (by, def) in outline.defs_with_ids() {
        for name in outline.uses_of(by).iter().filter(|it| it.kind == UseKind::Member).map(|it| Sym(it.id)) {
            // A fixture that overrides another names that one, not itself.
            if names.contains(&name) && name != def.name {
                requests.push(Request { file: id, by, name });
            }
        }
    }
    requests
}

/// `usefixtures` in a config applies to every test. Any word after it in its section is taken for a fixture's name.
fn add_those_of_configs(graph: &mut Builder) {
    let index = graph.index;
    for config in
        index.layout.suites.iter().filter(|it| it.runner == Runner::Pytest).filter_map(|it| it.config.as_ref())
    {
        let text = read::read_text(&index.root.join(&**config)).unwrap_or_default();
        let Some((_, setting)) = text.split_once("usefixtures") else { continue };
        let setting = setting.split("\n[").next().unwrap_or(setting);
        for package in index.layout.packages.ids() {
            let test_runs = graph.in_package(package, PackageEvent::PluginsLoaded);
            for word in setting.split(|it: char| !it.is_alphanumeric() && it != '_') {
                graph.add_member_use(test_runs, Sym::of(word));
            }
        }
    }
}
