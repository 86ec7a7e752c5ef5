//! Which code may run which: a graph over definitions, scoped by imports.
//!
//! An edge may have a second condition. A method runs if its name is used *and* its class is reached, so there is
//! one edge for each method and one for each use of a name, and none for each pair of them.

mod build;
mod classes;
mod lookup;
mod members;
pub mod search;

use std::sync::OnceLock;

use super::edges::Edges;
use super::imports::ImportGraph;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::{Def, DefId, DefKind, MODULE, Trigger};

type Node = u32;

/// Counts the definitions of all files.
type Global = u32;

/// Holds from the start. It is the second condition of an edge that needs none.
const ALWAYS: Node = 0;
/// Holds when tests are selected, but not when gaps are sought: a doubt must add a test, and need not hide a gap.
const CAUTIOUS: Node = 1;
/// A test sends a request to the project's own site.
const REQUEST: Node = 2;
/// Django is in use.
const DJANGO: Node = 3;
/// Templates may be rendered.
const TEMPLATES: Node = 4;
const FIRST_DEF: Node = 5;

/// The definition runs, or for a class or an object, is in use.
fn live(def: Global) -> Node {
    FIRST_DEF + 2 * def
}

/// Any member of the definition may run.
fn all(def: Global) -> Node {
    live(def) + 1
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    to: Node,
    /// The second condition, and in the lowest bit [`Self::is_mirror`]. There are millions of edges.
    packed: u32,
}

impl Edge {
    fn new(to: Node, with: Node, is_mirror: bool) -> Self {
        Self { to, packed: with << 1 | u32::from(is_mirror) }
    }

    /// Must hold too. Such an edge is listed under both of its conditions.
    fn with(self) -> Node {
        self.packed >> 1
    }

    /// It is listed under its second condition, so [`Self::with`] is the user.
    fn is_mirror(self) -> bool {
        self.packed & 1 == 1
    }
}

/// Numbers the definitions of all files. A file that was not parsed has one, its module.
struct Defs {
    first: Vec<Global>,
}

impl Defs {
    fn new(index: &Index) -> Self {
        let mut first = vec![0];
        index
            .files
            .iter()
            .for_each(|file| first.push(first[first.len() - 1] + file.facts.outline.defs.len().max(1) as u32));
        Self { first }
    }

    fn count(&self) -> Global {
        self.first[self.first.len() - 1]
    }

    fn global(&self, file: FileId, def: DefId) -> Global {
        self.first[file as usize] + def
    }

    fn module(&self, file: FileId) -> Global {
        self.global(file, MODULE)
    }

    fn locate(&self, def: Global) -> (FileId, DefId) {
        let file = self.first.partition_point(|&first| first <= def) as FileId - 1;
        (file, def - self.module(file))
    }

    /// The definition that a node is about.
    fn of(&self, node: Node) -> Option<Global> {
        node.checked_sub(FIRST_DEF).map(|at| at / 2).filter(|&def| def < self.count())
    }
}

pub struct CallGraph {
    defs: Defs,
    edges: Edges<Edge>,
    /// The conditions of the edges that lead to a node.
    causes: OnceLock<Edges<Node>>,
    /// The nodes that stand for the names of members.
    names: std::ops::Range<Node>,
    /// JavaScript test helpers that nothing imports, and that a runner presumably loads somehow.
    loose_helpers: Vec<FileId>,
}

/// A function, or else the code of a file that lies outside functions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeUnit {
    pub file: FileId,
    pub function: Option<FunctionId>,
}

impl CallGraph {
    pub fn new(index: &Index, imports: &ImportGraph) -> Self {
        build::build(index, imports)
    }

    fn node_of(&self, index: &Index, function: FunctionId) -> Node {
        live(self.defs.global(index.file_of(function), index.function(function).1.def))
    }

    fn causes(&self, node: Node) -> &[Node] {
        let reversed = self.edges.all().map(|(from, edge)| (edge.to, from));
        self.causes.get_or_init(|| Edges::new(self.edges.nodes(), reversed)).of(node)
    }

    fn place(&self, index: &Index, node: Node) -> Option<CodeUnit> {
        let (file, def) = self.defs.locate(self.defs.of(node)?);
        let is_function = definition(index, file, def).is_some_and(|def| def.kind == DefKind::Function);
        Some(CodeUnit { file, function: is_function.then(|| index.function_defined_by(file, def)).flatten() })
    }

    /// The code that uses a function by its name. For a method, a use of a name that several classes have is left out.
    fn users(&self, index: &Index, function: FunctionId) -> impl Iterator<Item = Node> {
        let (own, def) = (self.node_of(index, function), index.function(function).1.def);
        let trigger = definition(index, index.file_of(function), def).map_or(Trigger::Parent, |def| def.trigger);
        let is_name = |node: &Node| self.names.contains(node);
        let slots = self.causes(own).iter().copied().filter(is_name);
        let is_unique = move |name: &Node| is_name(name) && self.edges.of(*name).len() == 1;
        let names = slots.flat_map(move |slot| self.causes(slot).iter().copied().filter(is_unique).chain([slot]));
        let holders = names.chain((trigger == Trigger::Reference).then_some(own));
        let is_running = move |&node: &Node| node != own && self.defs.of(node).is_some_and(|def| live(def) == node);
        holders.flat_map(|node| self.causes(node).iter().copied()).filter(is_running)
    }

    /// How many places use a function.
    pub fn caller_count(&self, index: &Index, function: FunctionId) -> usize {
        self.users(index, function).take(MAX_CALLERS).count()
    }

    pub fn callers(&self, index: &Index, function: FunctionId) -> Vec<CodeUnit> {
        let users = self.users(index, function).take(MAX_CALLERS);
        let mut places: Vec<_> = users.filter_map(|node| self.place(index, node)).collect();
        places.sort_unstable();
        places.dedup();
        places
    }
}

/// More are not counted, which keeps the cost linear when thousands of overrides share their callers.
pub const MAX_CALLERS: usize = 50;

fn definition(index: &Index, file: FileId, def: DefId) -> Option<&Def> {
    index.file(file).facts.outline.defs.get(def as usize)
}
