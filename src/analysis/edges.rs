//! The edges of a graph in two flat arrays.

use std::marker::PhantomData;
use std::ops::Range;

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
    pub fn new(nodes: usize, lists: &[impl AsRef<[(N, E)]>]) -> Self {
        let mut counts = Counts::new(nodes);
        for list in lists {
            for &(from, _) in list.as_ref() {
                counts.add(from.index());
            }
        }
        let mut all = Self::with_room_for(counts);
        for list in lists {
            for &(from, edge) in list.as_ref() {
                all.fill_in(from, edge);
            }
        }
        all
    }

    /// The nodes of all `runs`, one after another.
    pub fn joined(runs: &[Run<E>]) -> Self {
        let mut starts = Vec::with_capacity(runs.iter().map(|run| run.ends.len()).sum::<usize>() + 1);
        let mut edges = Vec::with_capacity(runs.iter().map(|run| run.edges.len()).sum());
        starts.push(0);
        for run in runs {
            let offset = edges.len() as u32;
            starts.extend(run.ends.iter().map(|end| offset + end));
            edges.extend_from_slice(&run.edges);
        }
        Self { starts, edges, node: PhantomData }
    }

    /// Gives other edges to the nodes from `first` on, as many as `run` has.
    pub fn replace(&mut self, first: N, run: &Run<E>) {
        let (own_ends, later_ends) = self.starts[first.index()..].split_at_mut(run.ends.len() + 1);
        let (start, old_end) = (own_ends[0], own_ends[run.ends.len()]);
        let new_end = start + run.edges.len() as u32;
        self.edges.splice(start as usize..old_end as usize, run.edges.iter().copied());
        for (end, within_run) in own_ends[1..].iter_mut().zip(&run.ends) {
            *end = start + within_run;
        }
        for end in later_ends {
            *end = *end - old_end + new_end;
        }
    }

    /// The graph with each edge turned round. `turn` gives the node that an edge leads to, of which there are
    /// `targets`, and the edge back. The edges back are in the order of the nodes that they lead to.
    pub fn reversed<T: Id, R: Copy + Default>(&self, targets: usize, turn: impl Fn(N, E) -> (T, R)) -> Edges<T, R> {
        let nodes = || (0..self.nodes()).map(N::new);
        let mut counts = Counts::new(targets);
        for &edge in &self.edges {
            // Where an edge leads does not depend on the node that it leaves.
            counts.add(turn(N::new(0), edge).0.index());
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

    /// The node that the edge at this position of [`Self::all`] leaves.
    pub fn source_of(&self, position: usize) -> N {
        N::new(self.starts.partition_point(|&start| start as usize <= position) - 1)
    }

    pub fn all(&self) -> &[E] {
        &self.edges
    }
}

/// The edges of some nodes in a row, which are added in that order.
#[derive(Clone, Default)]
pub struct Run<E> {
    /// By node, where its edges end.
    ends: Vec<u32>,
    edges: Vec<E>,
}

impl<E: Copy> Run<E> {
    pub fn add(&mut self, edge: E) {
        self.edges.push(edge);
    }

    pub fn count(&self) -> u32 {
        self.edges.len() as u32
    }

    /// Adds some of the earlier edges once more.
    #[inline]
    pub fn repeat(&mut self, earlier: &Range<u32>) {
        for position in earlier.clone() {
            self.edges.push(self.edges[position as usize]);
        }
    }

    /// The edges from now on are those of the next node.
    pub fn end_node(&mut self) {
        self.ends.push(self.edges.len() as u32);
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.edges.clear();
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
        let back = edges.reversed(3, |from, to| (to, from));
        assert_eq!([back.of(a), back.of(b), back.of(c)], [&[c][..], &[a, c], &[a]]);
    }

    #[test]
    fn replacing_a_run_leaves_the_other_nodes_their_edges() {
        let run = |nodes: &[&[u8]]| {
            let mut run = Run::default();
            for &edges in nodes {
                run.edges.extend(edges);
                run.end_node();
            }
            run
        };
        let mut edges = Edges::<Node, u8>::joined(&[run(&[&[1]]), run(&[&[2, 3], &[]]), run(&[&[4]])]);
        for middle in [[&[][..], &[5, 6, 7]], [&[8], &[]]] {
            edges.replace(Node::new(1), &run(&middle));
            assert_eq!([0, 1, 2, 3].map(|node| edges.of(Node::new(node))), [&[1], middle[0], middle[1], &[4]]);
        }
    }
}
