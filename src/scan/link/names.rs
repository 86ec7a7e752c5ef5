//! The distinct function names of a project. Links go from test files to these, never to single functions.

use compact_str::CompactString;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::word_hash;
use crate::workspace::ids::id_type;

id_type! {
    /// An index into [`Names`].
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct NameId;
}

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
        &self.names[id.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (NameId, &str)> {
        NameId::enumerate(self.names.iter().map(CompactString::as_str))
    }

    pub fn find(&self, name: &str) -> Option<NameId> {
        self.ids.find(word_hash(name.as_bytes()), |&id| self.text(id) == name).copied()
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        let Self { names, ids } = self;
        let rehash = |&id: &NameId| word_hash(names[id.index()].as_bytes());
        let entry = ids.entry(word_hash(name.as_bytes()), |&id| names[id.index()] == name, rehash);
        let id = *entry.or_insert(NameId::new(names.len())).get();
        if id.index() == names.len() {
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
