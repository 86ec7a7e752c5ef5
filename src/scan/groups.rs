//! Filters items a group at a time, for the loops that a scan spends most of its time in.

/// How many items [`positions_where`] takes.
pub const GROUP: usize = u64::BITS as usize;

/// Tests all the items before it yields any position, since a branch on each test would often be mispredicted.
#[inline(always)]
pub fn positions_where<T>(group: &[T], mut test: impl FnMut(&T) -> bool) -> Positions {
    let mut passed = 0u64;
    for (at, item) in group.iter().enumerate() {
        passed |= u64::from(test(item)) << at;
    }
    Positions(passed)
}

/// One bit for each position that is still to come.
pub struct Positions(u64);

impl Iterator for Positions {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let first = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        first
    }
}
