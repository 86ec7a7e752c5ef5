//! The edges of a graph in two flat arrays.

pub struct Edges<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Edges<T> {
    /// Each node's edges keep the order in which `pairs` gives them.
    pub fn new(nodes: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0u32; nodes + 2];
        pairs.clone().for_each(|(from, _)| starts[from as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = vec![T::default(); starts[nodes + 1] as usize];
        pairs.for_each(|(from, item)| {
            let next = &mut starts[from as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, node: u32) -> &[T] {
        &self.items[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = (u32, T)> + Clone {
        (0..self.nodes() as u32).flat_map(|from| self.of(from).iter().map(move |&item| (from, item)))
    }
}
