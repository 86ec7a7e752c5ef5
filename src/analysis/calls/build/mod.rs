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
//! Most edges are *uses*: they lead from a definition's `in_use` to something that its code names, and have no
//! condition. They are kept apart from the rest, in the order in which they are made. That spares sorting them, and lets
//! [`patch`] replace those of an edited file.
//!
//! An edge whose condition is `CAUTIOUS` is only a suspicion. It counts when tests are selected, and not when gaps are
//! sought. The remaining nodes are in [`events`]. A language adds the calls that its frameworks make through the public
//! methods of [`Builder`].

mod builder;
mod events;
mod file;
mod patch;
mod project;
mod triggers;
mod uses;

use std::sync::OnceLock;

use rayon::prelude::*;

use super::classes::{Classes, Scope};
use super::definitions::Definitions;
use super::lookup::Lookup;
use super::members::Members;
use super::node::Edge;
use super::{CallGraph, CallNode};
use crate::analysis::edges::{Edges, Run};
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

/// The meaning of every node.
pub struct Numbering {
    pub(super) definitions: Definitions,
    pub(super) classes: Classes,
    pub(super) members: Members,
    events: Events,
    /// By file, whether something is known to load it.
    is_imported: Vec<bool>,
    nodes: usize,
}

/// The edges of some neighbouring files.
struct Batch {
    edges: EdgeList,
    /// By definition.
    uses: Run<CallNode>,
}

/// The lists from which the edges other than uses were put together, for [`patch`] to compare with.
pub struct Made {
    by_batch: Vec<EdgeList>,
    by_languages: EdgeList,
    /// Those of the languages' own nodes to which the edges of some file lead.
    language_nodes: Vec<CallNode>,
}

impl Numbering {
    fn new(index: &Index, imports: &ImportGraph, lookup: &Lookup) -> Self {
        let definitions = Definitions::new(index);
        let classes = Classes::new(Scope { index, definitions: &definitions, lookup });
        let mut counter = definitions.further_nodes();
        let members = Members::new(index, &definitions, &classes, &mut counter);
        let (events, is_imported) =
            rayon::join(|| Events::new(index, imports, &classes, &mut counter), || find_imported(imports));
        Self { definitions, classes, members, events, is_imported, nodes: counter.next.index() }
    }
}

pub(super) fn build(index: &Index, imports: &ImportGraph) -> CallGraph {
    // First every node gets its number, so that the files can then be worked on in parallel.
    let lookup = Lookup::new(index, imports);
    let numbering = tracing::info_span!("number").in_scope(|| Numbering::new(index, imports, &lookup));
    let new_builder = || Builder::new(index, imports, &lookup, &numbering);

    let numbers = (0..index.files.len().div_ceil(FILES_PER_BATCH)).into_par_iter().with_max_len(16);
    let batches = || numbers.map_init(new_builder, Builder::batch).map(|batch| (batch.edges, batch.uses)).unzip();
    let ((by_batch, uses), of_project): ((Vec<_>, Vec<_>), _) =
        rayon::join(batches, || new_builder().edges_of_project());
    let language_nodes = language_nodes_in_use(&by_batch);
    let (by_languages, uses) =
        rayon::join(|| new_builder().edges_of_languages(&language_nodes), || Edges::joined(&uses));

    let lists: Vec<_> = by_batch.iter().chain([&of_project, &by_languages]).collect();
    let (edges, unimported_helpers) = rayon::join(
        || Edges::new(numbering.nodes, &lists),
        || unimported_helpers(index, &lookup, &numbering.is_imported),
    );
    CallGraph {
        numbering,
        uses,
        edges,
        users: OnceLock::new(),
        causes: OnceLock::new(),
        unimported_helpers,
        made: Made { by_batch, by_languages, language_nodes },
    }
}

impl Builder<'_> {
    fn batch(&mut self, number: usize) -> Batch {
        self.edges.clear();
        self.uses.clear();
        let first = FileId::new(number * FILES_PER_BATCH);
        for file in Ids::new(first..first.plus(FILES_PER_BATCH).min(self.index.file_ids().end())) {
            self.add_file(file);
            self.add_uses(file);
        }
        // The copies have no spare capacity, and the builder's own lists serve the next batch.
        Batch { edges: self.edges.clone(), uses: self.uses.clone() }
    }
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
