//! The nodes and edges of the call graph.
//!
//! Nodes are numbered in this order: the constants below, those that languages have for themselves, two for each
//! definition, and then all that a [`NodeCounter`] hands out.

use crate::ecosystems::Language;
use crate::workspace::ids::id_type;

id_type! {
    /// A statement that may hold in a run of tests.
    pub struct CallNode;
}

const FIRST_OF_LANGUAGES: usize = 4;
const NODES_PER_LANGUAGE: usize = 4;
pub(super) const FIRST_OF_DEFINITIONS: usize = FIRST_OF_LANGUAGES + NODES_PER_LANGUAGE * Language::ALL.len();

impl CallNode {
    /// Holds from the start. It is the condition of an edge that needs none.
    pub const ALWAYS: Self = Self(0);
    /// Holds when tests are selected, but not when gaps are sought. It is the condition of a call that is possible
    /// but unlikely: such a doubt must add a test, and need not hide a gap.
    pub const CAUTIOUS: Self = Self(1);
    /// A test sends a request to the project's own site, and it may go to any address.
    pub const REQUEST: Self = Self(2);
    /// The project's own site serves a request, whose address may be known.
    pub const SERVING: Self = Self(3);

    /// A node to which a language gives a meaning of its own, such as "this framework is in use".
    pub const fn of_language(language: Language, number: usize) -> Self {
        assert!(number < NODES_PER_LANGUAGE, "raise NODES_PER_LANGUAGE");
        Self::new(FIRST_OF_LANGUAGES + NODES_PER_LANGUAGE * language as usize + number)
    }

    pub(super) fn is_of_a_language(self) -> bool {
        (FIRST_OF_LANGUAGES..FIRST_OF_DEFINITIONS).contains(&self.index())
    }
}

/// Hands out nodes that have no meaning yet.
pub struct NodeCounter {
    pub next: CallNode,
}

impl NodeCounter {
    pub fn take_one(&mut self) -> CallNode {
        self.take_block(1)
    }

    /// Returns the first of `count` nodes in a row.
    pub fn take_block(&mut self, count: usize) -> CallNode {
        let first = self.next;
        self.next = first.plus(count);
        first
    }
}

/// "If the node that I leave holds, and my condition too, then `to` holds."
///
/// A search may come to those two nodes in either order. So an edge with a condition is stored a second time, as a
/// mirror that leaves the condition and has the first node as its own.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Edge {
    pub to: CallNode,
    /// The condition, and in the lowest bit [`Self::is_mirror`]. They share a word as there are millions of edges.
    packed: u32,
}

impl Edge {
    pub fn new(to: CallNode, condition: CallNode) -> Self {
        Self { to, packed: condition.0 << 1 }
    }

    pub fn mirror(to: CallNode, user: CallNode) -> Self {
        Self { to, packed: user.0 << 1 | 1 }
    }

    pub fn condition(self) -> CallNode {
        CallNode(self.packed >> 1)
    }

    /// If so, [`Self::condition`] is the code that makes the call.
    pub fn is_mirror(self) -> bool {
        self.packed & 1 == 1
    }
}
