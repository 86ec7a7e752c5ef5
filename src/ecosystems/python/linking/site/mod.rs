//! Which views a test's requests reach: those of the routes whose patterns its addresses may fit.
//!
//! A request whose address cannot be told, or fits no route, reaches them all.

mod patterns;
mod requests;
mod tables;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::calls::{Builder, CallNode};
use crate::ecosystems::Language;
use crate::scan::index::FileId;
use crate::scan::outline::{DefId, DefKind, Trigger};
use crate::scan::site::{Address, Piece};
use patterns::Matcher;
use requests::{Names, Surroundings};
use tables::Served;

type View = (FileId, DefId);

/// A request that may reach more views than this counts as reaching all, which keeps the graph small.
const MAX_VIEWS: usize = 100;

pub fn add_calls(graph: &mut Builder) {
    let (index, imports) = (graph.index, graph.imports);
    let served = tables::served(index, imports);
    let names = Names::of(&served);
    add_views(graph, &served);
    let mut views_by_address = FxHashMap::<Address, Option<Vec<View>>>::default();
    for (id, file) in index.files_with_ids() {
        let Some(site) = file.facts.site.as_ref().filter(|site| !site.requests.is_empty()) else { continue };
        let surroundings = Surroundings::of(index, imports, &names, id);
        // By sender, the views that it reaches. `None` stands for all.
        let mut reached = Vec::new();
        for request in &site.requests {
            graph.add(graph.definition(id, request.sender).in_use(), CallNode::SERVING);
            for address in request.addresses.iter().flat_map(|address| surroundings.fill_in(address)) {
                match views_by_address.entry(address).or_insert_with_key(|address| views_at(address, &served)) {
                    Some(views) => reached.extend(views.iter().map(|&view| (request.sender, Some(view)))),
                    None => reached.push((request.sender, None)),
                }
            }
        }
        reached.sort_unstable();
        reached.dedup();
        for (sender, view) in reached {
            let sender = graph.definition(id, sender).in_use();
            match view {
                Some(view) => graph.add_if(sender, table_is_built(graph, view), runs(graph, view)),
                None => graph.add(sender, CallNode::REQUEST),
            }
        }
    }
}

/// `None` if the address may lead anywhere.
fn views_at(address: &[Piece], served: &[Served]) -> Option<Vec<View>> {
    let mut address = address.to_vec();
    address.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    let matcher = Matcher::new(&address)?;
    let fitting: Vec<_> = served.iter().filter(|route| matcher.fits(&route.pattern)).collect();
    // A route without a word of its own may fit by chance, while the one that is meant is served in an unknown way.
    let is_understood = !has_a_word(&address) || fitting.iter().any(|route| is_definite(&route.pattern));
    (is_understood && !fitting.is_empty() && fitting.len() <= MAX_VIEWS)
        .then(|| fitting.iter().filter_map(|route| route.view).collect())
}

fn has_a_word(address: &[Piece]) -> bool {
    address.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains(char::is_alphanumeric)))
}

fn is_definite(pattern: &[Piece]) -> bool {
    has_a_word(pattern) || !pattern.iter().any(|piece| matches!(piece, Piece::Anything | Piece::Setting))
}

fn table_is_built(graph: &Builder, (file, def): View) -> CallNode {
    graph.definition(file, graph.index.file(file).facts.outline.defs[def.index()].parent).in_use()
}

fn runs(graph: &Builder, (file, def): View) -> CallNode {
    graph.definition(file, def).any_member()
}

/// Adds what a request to any address reaches. A decorated view that neither a route nor a function beside it names
/// may have been given an address by its decorator, so every request reaches that.
fn add_views(graph: &mut Builder, served: &[Served]) {
    let mut named = FxHashSet::default();
    for view in served.iter().filter_map(|route| route.view) {
        graph.add_if(table_is_built(graph, view), CallNode::REQUEST, runs(graph, view));
        named.extend(graph.definitions_used_by(view.0, view.1));
    }
    let index = graph.index;
    for (id, file) in index.files_with_ids().filter(|(_, file)| file.language == Language::Python) {
        let functions = || file.facts.outline.defs_with_ids().filter(|(_, def)| def.kind == DefKind::Function);
        let decorated: Vec<_> = functions().filter(|(_, def)| def.trigger == Trigger::View).collect();
        if decorated.is_empty() {
            continue;
        }
        let called: FxHashSet<_> = functions().flat_map(|(def, _)| graph.definitions_used_by(id, def)).collect();
        for (def, _) in decorated {
            let view = graph.definition(id, def);
            let is_named = named.contains(&view) || called.contains(&view);
            let request = if is_named { CallNode::REQUEST } else { CallNode::SERVING };
            graph.add_if(graph.module(id).in_use(), request, view.in_use());
        }
    }
}
