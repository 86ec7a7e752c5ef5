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

    /// The names that have this [`word_hash`].
    pub fn with_hash(&self, hash: u64) -> impl Iterator<Item = NameId> {
        self.ids.iter_hash(hash).copied().filter(move |&id| word_hash(self.text(id).as_bytes()) == hash)
    }

    /// Gives each name the id that `new_ids` has for it, or drops it. The new ids count from zero, without a gap.
    pub fn renumber(&mut self, new_ids: &[Option<NameId>]) {
        self.ids.retain(|id| new_ids[id.index()].map(|new| *id = new).is_some());
        let mut names = vec![CompactString::default(); self.ids.len()];
        for (name, new) in self.names.drain(..).zip(new_ids) {
            if let Some(new) = new {
                names[new.index()] = name;
            }
        }
        self.names = names;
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
