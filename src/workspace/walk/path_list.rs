//! Hundreds of thousands of paths in one allocation.

use std::ops::Range;

#[derive(Default)]
pub struct PathList {
    text: String,
    ends: Vec<u32>,
}

impl PathList {
    pub fn with_capacity(paths: usize, bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(paths) }
    }

    pub fn of<'p>(paths: impl Iterator<Item = &'p str> + Clone) -> Self {
        let mut list = Self::with_capacity(paths.size_hint().0, paths.clone().map(str::len).sum());
        for path in paths {
            list.push("", path);
        }
        list
    }

    pub fn push(&mut self, folder: &str, name: &str) {
        if !folder.is_empty() {
            self.text.push_str(folder);
            self.text.push('/');
        }
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
    }

    /// Drops the paths at these positions, which are sorted. It works in place, since the list may be very large.
    pub fn remove(&mut self, positions: &[u32]) {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        let mut unwanted = positions.iter().peekable();
        let (mut at, mut start, mut kept) = (0, 0, 0);
        self.ends.retain_mut(|end| {
            let path = start..*end as usize;
            let is_wanted = unwanted.next_if_eq(&&at).is_none();
            (at, start) = (at + 1, path.end);
            if is_wanted {
                bytes.copy_within(path.clone(), kept);
                kept += path.len();
                *end = kept as u32;
            }
            is_wanted
        });
        bytes.truncate(kept);
        self.text = String::from_utf8(bytes).expect("only whole paths were moved");
    }

    pub fn len(&self) -> u32 {
        self.ends.len() as u32
    }

    pub fn get(&self, at: u32) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[at as usize] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The positions from the first path that is not less than `path`, in a sorted list.
    pub fn from(&self, path: &str) -> Range<u32> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle) < path {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low..self.len()
    }

    pub fn contains(&self, path: &str) -> bool {
        self.from(path).next().is_some_and(|at| self.get(at) == path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_paths_can_be_removed() {
        let mut list = PathList::of(["a", "bé", "c/d", "e", "fg"].into_iter());
        list.remove(&[0, 2, 4]);
        assert_eq!(list.iter().collect::<Vec<_>>(), ["bé", "e"]);
    }
}
