//! The nodes that a search will visit next. Taken in the order of their numbers, their edges are read from memory in
//! one sweep.

use super::CallNode;

const BITS: usize = u64::BITS as usize;

pub struct Level {
    /// One bit for each node.
    words: Vec<u64>,
    /// The positions of the words that are not zero, so that a level of few nodes costs little.
    used: Vec<u32>,
}

impl Level {
    pub fn new(nodes: usize) -> Self {
        Self { words: vec![0; nodes.div_ceil(BITS)], used: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, node: CallNode) {
        let position = node.index() / BITS;
        if self.words[position] == 0 {
            self.used.push(position as u32);
        }
        self.words[position] |= 1 << (node.index() % BITS);
    }

    /// Replaces what `nodes` holds, and is empty afterwards.
    pub fn take_sorted(&mut self, nodes: &mut Vec<CallNode>) {
        nodes.clear();
        self.used.sort_unstable();
        for position in self.used.drain(..).map(|position| position as usize) {
            let mut word = std::mem::take(&mut self.words[position]);
            while word != 0 {
                nodes.push(CallNode::new(position * BITS + word.trailing_zeros() as usize));
                word &= word - 1;
            }
        }
    }
}
