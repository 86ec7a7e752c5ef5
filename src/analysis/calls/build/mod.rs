//! Turns each file's outline into the edges of the call graph.
//!
//! A node is a statement that may hold while tests run, and an edge `a → b` says that `b` holds if `a` does. Every
//! definition (a module, function, class or value) has two nodes:
//!
//! - `in_use`: the module is loaded, the function is called, the class or value is used.
//! - `any_member`: anything in it may run, because code that we cannot see has it in hand. A search starts from this
//!   node of each test file.
//!
//! A function that is called by its own name gets a plain edge. A method cannot, since the types of objects are not
//! known. It runs if its name is taken from some object *and* its class is in use, so its edge has a condition:
//!
//! ```text
//! # cart.py                      # test_cart.py
//! class Cart:                    from cart import Cart
//!     def total(self): tax()     Cart().total()
//! def tax(): ...
//!
//! any_member(test_cart) → in_use(test_cart)                     file.rs: what a file sets going
//! in_use(test_cart)     → in_use(cart)                          uses.rs: it imports the module,
//! in_use(test_cart)     → in_use(Cart)                                   refers to the class,
//! in_use(test_cart)     → name(total)                                    and takes a member by name
//! name(total)           → slot(Cart, total)                     project.rs: what belongs to no file
//! slot(Cart, total)     → in_use(Cart.total)  if in_use(Cart)   triggers.rs: what runs a definition
//! in_use(Cart.total)    → in_use(tax)                           uses.rs
//! ```
//!
//! So there is one edge for each method and one for each use of a name, and none for each pair of them. A *slot* is a
//! name within one *family*: the classes that are related by inheritance, and so share their `self`.
//!
//! An edge whose condition is `CAUTIOUS` is only a suspicion. It counts when tests are selected, and not when gaps are
//! sought. The remaining nodes are in [`events`]. A language adds the calls that its frameworks make through the public
//! methods of [`Builder`].

mod builder;
mod events;
mod file;
mod project;
mod triggers;
mod uses;

use std::sync::OnceLock;

use rayon::prelude::*;

use super::classes::Classes;
use super::definitions::Definitions;
use super::lookup::Lookup;
use super::members::Members;
use super::node::Edge;
use super::{CallGraph, CallNode};
use crate::analysis::edges::Edges;
use crate::analysis::imports::{ImportGraph, Why};
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::Role;
use crate::workspace::ids::Ids;
pub use builder::Builder;
use events::Events;
pub use events::PackageEvent;

/// A thread takes this many files at a time.
const FILES_PER_BATCH: usize = 64;

/// Edges, each with the node that it leaves.
type EdgeList = Vec<(CallNode, Edge)>;

pub(super) fn build(index: &Index, imports: &ImportGraph) -> CallGraph {
    // First every node gets its number, so that the files can then be worked on in parallel.
    let definitions = Definitions::new(index);
    let lookup = Lookup::new(index, imports);
    let classes = Classes::new(index, &definitions, &lookup);
    let mut counter = definitions.further_nodes();
    let members = Members::new(index, &definitions, &classes, &mut counter);
    let events = Events::new(index, imports, &classes, &mut counter);
    let is_imported = find_imported(imports);
    let new_builder = || Builder {
        index,
        imports,
        definitions: &definitions,
        lookup: &lookup,
        classes: &classes,
        members: &members,
        events: &events,
        is_imported: &is_imported,
        edges: EdgeList::new(),
    };

    let batch_starts = (0..index.files.len()).into_par_iter().step_by(FILES_PER_BATCH).map(FileId::new);
    let mut lists: Vec<EdgeList> = batch_starts.map_init(new_builder, edges_of_batch).collect();
    let mut of_project = new_builder();
    of_project.add_project(&language_nodes_in_use(&lists));
    lists.push(of_project.edges);

    CallGraph {
        edges: Edges::new(counter.next.index(), &lists),
        causes: OnceLock::new(),
        member_names: members.names_and_slots.clone(),
        unimported_helpers: unimported_helpers(index, &lookup, &is_imported),
        watched_classes: classes.watched(),
        definitions,
    }
}

fn edges_of_batch(builder: &mut Builder, first: FileId) -> EdgeList {
    builder.edges.clear();
    for file in Ids::new(first..first.plus(FILES_PER_BATCH).min(builder.index.file_ids().end())) {
        let start = builder.edges.len();
        builder.add_file(file);
        remove_repeats(&mut builder.edges, start);
    }
    // The copy has no spare capacity, and the builder's own list serves the next batch.
    builder.edges.clone()
}

/// Removes the repeated edges from `start` on, so that two calls in one function make one caller.
fn remove_repeats(edges: &mut EdgeList, start: usize) {
    edges[start..].sort_unstable_by_key(|(from, edge)| (from.index() as u64) << 32 | edge.to.index() as u64);
    let mut kept = start;
    for at in start..edges.len() {
        if kept == start || edges[kept - 1] != edges[at] {
            edges[kept] = edges[at];
            kept += 1;
        }
    }
    edges.truncate(kept);
}

/// By node of the import graph, whether something is known to load it at run time.
fn find_imported(imports: &ImportGraph) -> Vec<bool> {
    let mut is_imported = vec![false; imports.nodes()];
    for edge in imports.all_edges() {
        if edge.why.is_certain() && edge.why != Why::Type {
            is_imported[edge.node.index()] = true;
        }
    }
    is_imported
}

/// Those of the languages' own nodes to which some edge leads.
fn language_nodes_in_use(lists: &[EdgeList]) -> Vec<CallNode> {
    let mut used = Vec::new();
    for list in lists {
        for (_, edge) in list {
            if edge.to.is_of_a_language() && !used.contains(&edge.to) {
                used.push(edge.to);
            }
        }
    }
    used
}

fn unimported_helpers(index: &Index, lookup: &Lookup, is_imported: &[bool]) -> Vec<FileId> {
    let mut helpers = Vec::new();
    for (id, file) in index.files_where(|role| role == Role::Helper) {
        if !file.facts.imports.is_empty() && !is_imported[id.index()] && lookup.rules(id).runners_load_helpers {
            helpers.push(id);
        }
    }
    helpers
}
