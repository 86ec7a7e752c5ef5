//! Finds the names of members that have a given start and end.

use super::node::CallNode;

#[derive(Clone, Copy)]
pub struct Name<'i> {
    pub text: &'i str,
    pub node: CallNode,
}

/// The names in two orders, so that those with a given start, or a given end, lie together.
pub struct SortedNames<'i> {
    by_start: Vec<Name<'i>>,
    by_end: Vec<Name<'i>>,
}

fn backwards(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().rev()
}

/// Sorts by the bytes that `bytes` gives. Their first sixteen make a number, which settles most comparisons at once.
fn sorted<'i, B: Iterator<Item = u8>>(names: &[Name<'i>], bytes: impl Fn(&'i str) -> B) -> Vec<Name<'i>> {
    let number_of = |text| {
        let mut first = [0; 16];
        for (place, byte) in first.iter_mut().zip(bytes(text)) {
            *place = byte;
        }
        u128::from_be_bytes(first)
    };
    let mut numbered: Vec<_> = names.iter().map(|name| (number_of(name.text), name)).collect();
    numbered.sort_unstable_by_key(|&(number, _)| number);
    for tied in numbered.chunk_by_mut(|a, b| a.0 == b.0) {
        tied.sort_unstable_by(|a, b| bytes(a.1.text).cmp(bytes(b.1.text)));
    }
    numbered.into_iter().map(|(_, &name)| name).collect()
}

impl<'i> SortedNames<'i> {
    pub fn new(names: Vec<Name<'i>>) -> Self {
        let (by_start, by_end) = rayon::join(|| sorted(&names, str::bytes), || sorted(&names, backwards));
        Self { by_start, by_end }
    }

    pub fn fitting(&self, start: &str, end: &str) -> impl Iterator<Item = CallNode> {
        let from_start = &self.by_start[self.by_start.partition_point(|name| name.text < start)..];
        let with_start = &from_start[..from_start.partition_point(|name| name.text.starts_with(start))];
        let from_end = &self.by_end[self.by_end.partition_point(|name| backwards(name.text).lt(backwards(end)))..];
        let with_end = &from_end[..from_end.partition_point(|name| name.text.ends_with(end))];
        let fewer = if with_start.len() < with_end.len() { with_start } else { with_end };
        fewer.iter().filter(move |name| name.text.starts_with(start) && name.text.ends_with(end)).map(|name| name.node)
    }
}
