//! The edges of a graph in two flat arrays.

use std::marker::PhantomData;

use crate::workspace::ids::Id;

/// For each node `N`, a list of edges `E`.
pub struct Edges<N, E> {
    /// By node, and one more: where its edges start.
    starts: Vec<u32>,
    edges: Vec<E>,
    node: PhantomData<N>,
}

impl<N: Id, E: Copy + Default> Edges<N, E> {
    /// `lists` hold each edge with the node that it leaves. A node's edges keep their order.
    pub fn new(nodes: usize, lists: &[Vec<(N, E)>]) -> Self {
        let mut counts = Counts::new(nodes);
        for list in lists {
            for &(from, _) in list {
                counts.add(from.index());
            }
        }
        let mut all = Self::with_room_for(counts);
        for list in lists {
            for &(from, edge) in list {
                all.fill_in(from, edge);
            }
        }
        all
    }

    /// The graph with each edge turned round. `turn` gives the node that an edge leads to, and the edge back.
    pub fn reversed<R: Copy + Default>(&self, turn: impl Fn(N, E) -> (N, R)) -> Edges<N, R> {
        let nodes = || (0..self.nodes()).map(N::new);
        let mut counts = Counts::new(self.nodes());
        for from in nodes() {
            for &edge in self.of(from) {
                counts.add(turn(from, edge).0.index());
            }
        }
        let mut reversed = Edges::with_room_for(counts);
        for from in nodes() {
            for &edge in self.of(from) {
                let (to, back) = turn(from, edge);
                reversed.fill_in(to, back);
            }
        }
        reversed
    }

    /// Until all edges are filled in, `starts[node + 1]` is where the node's next edge goes. It ends up at the end
    /// of the node's edges, which is the start of the next node's.
    fn with_room_for(Counts(mut starts): Counts) -> Self {
        let mut total = 0;
        for start in &mut starts {
            let count = *start;
            *start = total;
            total += count;
        }
        Self { starts, edges: vec![E::default(); total as usize], node: PhantomData }
    }

    fn fill_in(&mut self, from: N, edge: E) {
        let next = &mut self.starts[from.index() + 1];
        self.edges[*next as usize] = edge;
        *next += 1;
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, node: N) -> &[E] {
        &self.edges[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }

    pub fn all(&self) -> &[E] {
        &self.edges
    }
}

/// How many edges leave each node, at the position after the node's own.
struct Counts(Vec<u32>);

impl Counts {
    fn new(nodes: usize) -> Self {
        Self(vec![0; nodes + 1])
    }

    fn add(&mut self, node: usize) {
        self.0[node + 1] += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::ids::id_type;

    id_type! {
        struct Node;
    }

    #[test]
    fn edges_keep_their_order_and_can_be_turned_round() {
        let [a, b, c] = [0, 1, 2].map(Node::new);
        let edges = Edges::new(3, &[vec![(c, b), (a, c)], vec![(c, a), (a, b)]]);
        assert_eq!([edges.of(a), edges.of(b), edges.of(c)], [&[c, b][..], &[], &[b, a]]);
        let back = edges.reversed(|from, to| (to, from));
        assert_eq!([back.of(a), back.of(b), back.of(c)], [&[c][..], &[a, c], &[a]]);
    }
}
