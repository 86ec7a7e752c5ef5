//! How deep the imports of a file go.

use rustc_hash::FxHashMap;

use super::ImportGraph;
use crate::analysis::resolve::tree::ImportNode;
use crate::scan::index::FileId;

/// A set of the files that are searched together, with one bit for each.
type Searches = u128;

impl ImportGraph {
    /// For each of up to 128 files, the greatest shortest distance to a file that it imports, however indirectly.
    /// `seen` is scratch space, which is left as zeroes.
    pub fn depths(&self, files: &[FileId], seen: &mut Vec<Searches>) -> Vec<usize> {
        seen.resize(self.nodes(), 0);
        let mut depths = vec![0; files.len()];
        let mut visited = Vec::new();
        let mut level: FxHashMap<ImportNode, Searches> =
            files.iter().enumerate().map(|(bit, &file)| (file.into(), 1 << bit)).collect();
        let mut depth = 0;
        while !level.is_empty() {
            let mut still_going: Searches = 0;
            for (&node, &searches) in &level {
                still_going |= searches;
                seen[node.index()] |= searches;
                visited.push(node);
            }
            for (bit, deepest) in depths.iter_mut().enumerate() {
                if still_going >> bit & 1 == 1 {
                    *deepest = depth;
                }
            }
            level = self.next_level(&level, seen);
            depth += 1;
        }
        for node in visited {
            seen[node.index()] = 0;
        }
        depths
    }

    /// The files that `level` imports, each with the searches that come to it for the first time.
    fn next_level(
        &self,
        level: &FxHashMap<ImportNode, Searches>,
        seen: &[Searches],
    ) -> FxHashMap<ImportNode, Searches> {
        let mut next = FxHashMap::default();
        for (&node, &searches) in level {
            for edge in self.needs(node).iter().filter(|edge| edge.why.is_written() && self.is_file(edge.node)) {
                let arriving = searches & !seen[edge.node.index()];
                if arriving != 0 {
                    *next.entry(edge.node).or_default() |= arriving;
                }
            }
        }
        next
    }
}
