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
