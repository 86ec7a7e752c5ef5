//! Keeps the numbers of functions and names, and the links to them, as a fresh index would have them.

use anyhow::Result;
use rayon::prelude::*;

use super::Update;
use crate::scan::index::{File, FileId, FunctionId, Index, NumberedFunction, known};
use crate::scan::link::names::NameId;
use crate::scan::link::{Linker, Memo};
use crate::workspace::read::read_bytes;

impl Index {
    /// A linker for only those names that `tests` have as words. It is built in no time, unlike that of all names.
    pub(super) fn linker_for(&self, tests: &[File]) -> Result<Linker> {
        let splitter = Linker::new(std::iter::empty())?;
        let names_in = |memo: &mut Memo, file: &File| {
            self.link_text(file, &splitter, memo);
            Vec::from_iter(memo.word_hashes().flat_map(|hash| self.names.with_hash(hash)))
        };
        let tests = tests.par_iter().with_min_len(16).filter(|file| file.has_test_code());
        let mut names: Vec<_> = tests.map_init(Memo::default, names_in).flatten_iter().collect();
        names.sort_unstable();
        names.dedup();
        Linker::new(names.into_iter().map(|name| (name, self.names.text(name))))
    }

    /// A file that cannot be read has changed, so the next update sees to it.
    fn link_text(&self, file: &File, linker: &Linker, memo: &mut Memo) -> Box<[NameId]> {
        let mut bytes = Vec::new();
        _ = read_bytes(&self.root.join(&*file.path), &mut bytes);
        linker.link(&file.test_code(&self.rules.decode(&bytes)), file.language.ecosystem().word_rule(), memo)
    }

    /// Searches the test files for names that no source had before.
    pub(super) fn link_new_names(&mut self, new: &[NameId]) -> Result<()> {
        let linker = Linker::new(new.iter().map(|&name| (name, self.names.text(name))))?;
        let may_have_one = known::may_have_any(&self.names, new);
        let is_wanted = |&at: &usize| self.files[at].has_test_code() && may_have_one(&self.files[at]);
        let wanted: Vec<_> = (0..self.files.len()).into_par_iter().filter(is_wanted).collect();
        let link = |memo: &mut Memo, at: usize| (at, self.link_text(&self.files[at], &linker, memo));
        let found: Vec<_> = wanted.into_par_iter().with_min_len(16).map_init(Memo::default, link).collect();
        for (at, names) in found {
            let mut links = [&self.files[at].links[..], &names].concat();
            links.sort_unstable();
            links.dedup();
            self.files[at].links = links.into();
        }
        Ok(())
    }

    /// Numbers the functions once the files are in their places. Only the names of those that were read are looked up.
    pub(super) fn renumber_functions(&mut self, update: &Update) {
        let mut functions = Vec::with_capacity(self.functions.len() + 1024);
        let mut first_function = Vec::with_capacity(self.files.len() + 1);
        let mut added = update.added.iter().copied().peekable();
        let mut edited = update.edited.iter().map(|edited| edited.file).peekable();
        let mut removed = update.removed.iter().map(|removed| removed.file).peekable();
        let mut survivors = FileId::all(self.first_function.len() - 1).filter(|old| removed.next_if_eq(old).is_none());
        for file in self.file_ids() {
            first_function.push(FunctionId::new(functions.len()));
            let old = if added.next_if_eq(&file).is_some() { None } else { survivors.next() };
            if let Some(old) = old.filter(|_| edited.next_if_eq(&file).is_none()) {
                functions.extend(self.functions_of(old).map(|id| NumberedFunction { file, name: self.name_of(id) }));
                continue;
            }
            for function in &self.files[file.index()].facts.functions {
                functions.push(NumberedFunction { file, name: self.names.intern(function.name()) });
            }
        }
        first_function.push(FunctionId::new(functions.len()));
        (self.functions, self.first_function) = (functions, first_function);
    }

    /// Puts the names in the order in which the sources first define them, and drops those that none does.
    pub(super) fn renumber_names(&mut self) {
        let mut new_ids = vec![None; self.names.len()];
        let mut count = 0;
        for function in &mut self.functions {
            function.name = *new_ids[function.name.index()].get_or_insert_with(|| {
                count += 1;
                NameId::new(count - 1)
            });
        }
        if NameId::enumerate(&new_ids).all(|(old, &new)| new == Some(old)) {
            return;
        }
        let renumber_links = |file: &mut File| {
            let mut links = std::mem::take(&mut file.links).into_vec();
            links.retain_mut(|link| new_ids[link.index()].map(|new| *link = new).is_some());
            links.sort_unstable();
            file.links = links.into();
        };
        rayon::join(|| self.names.renumber(&new_ids), || self.files.par_iter_mut().for_each(renumber_links));
    }
}
