//! The distinct function names of a project. Links go from test files to these, never to single functions.

use compact_str::CompactString;
use hashbrown::HashTable;

use super::word_hash;

pub type NameId = u32;

#[derive(Clone, Default)]
pub struct Names {
    names: Vec<CompactString>,
    ids: HashTable<NameId>,
}

impl Names {
    pub fn with_capacity(names: usize) -> Self {
        Self { names: Vec::with_capacity(names), ids: HashTable::with_capacity(names) }
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn text(&self, id: NameId) -> &str {
        &self.names[id as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (NameId, &str)> {
        (0..).zip(self.names.iter().map(CompactString::as_str))
    }

    pub fn find(&self, name: &str) -> Option<NameId> {
        self.ids.find(word_hash(name.as_bytes()), |&id| self.text(id) == name).copied()
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        let Self { names, ids } = self;
        let rehash = |&id: &NameId| word_hash(names[id as usize].as_bytes());
        let entry = ids.entry(word_hash(name.as_bytes()), |&id| names[id as usize] == name, rehash);
        let id = *entry.or_insert(names.len() as NameId).get();
        if id as usize == names.len() {
            names.push(name.into());
        }
        id
    }
}

impl<'n> FromIterator<&'n str> for Names {
    fn from_iter<I: IntoIterator<Item = &'n str>>(texts: I) -> Self {
        let texts = texts.into_iter();
        let mut names = Self::with_capacity(texts.size_hint().0);
        for text in texts {
            names.intern(text);
        }
        names
    }
}
