//! Reads one file into its facts and links, with buffers that each thread keeps from file to file.

use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::{File, Stage, doctest_pages};
use crate::scan::facts::Facts;
use crate::scan::link::{Linker, Memo, WordRule};
use crate::scan::{lines, syntax};
use crate::workspace::open_folder::OpenFolder;
use crate::workspace::paths;
use crate::workspace::progress::Progress;
use crate::workspace::read::read_into;
use crate::workspace::rules::{Extraction, Rules};

pub struct Readers<'r> {
    root: &'r Path,
    rules: Rules,
    keeps_words: bool,
    progress: &'r Progress,
}

#[derive(Default)]
struct Scratch {
    buffer: Vec<u8>,
    folder: LastFolder,
    memo: Option<Memo>,
}

/// The folder of the last file, and its path. The next file is most often in it too.
#[derive(Default)]
struct LastFolder(Option<(String, OpenFolder)>);

impl LastFolder {
    fn open(&mut self, root: &Path, path: &str) -> io::Result<std::fs::File> {
        let (parent, name) = (paths::parent(path), paths::file_name(path));
        match &self.0 {
            Some((last, folder)) if last == parent => folder.file(name),
            _ => self.0.insert((parent.into(), OpenFolder::at(&root.join(parent))?)).1.file(name),
        }
    }
}

impl<'r> Readers<'r> {
    pub fn new(root: &'r Path, rules: Rules, keeps_words: bool, progress: &'r Progress) -> Self {
        Self { root, rules, keeps_words, progress }
    }

    /// A file that is done only gains the linker's names. Returns how many were wanted.
    pub fn read_all(
        &self,
        files: &mut [File],
        is_wanted: impl Fn(&File) -> bool + Sync,
        linker: Option<&Linker>,
    ) -> usize {
        // One for each thread of the pool, so that no lock is ever contended.
        let scratch: Vec<Mutex<Scratch>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let wanted =
            files.par_iter_mut().with_max_len(64).filter(|file| is_wanted(file) && !self.progress.is_cancelled());
        let read = |file| {
            let own = &scratch[rayon::current_thread_index().unwrap_or(0)];
            self.read(file, linker, &mut own.lock().unwrap_or_else(PoisonError::into_inner));
        };
        wanted.map(read).count()
    }

    fn read(&self, file: &mut File, linker: Option<&Linker>, Scratch { buffer, folder, memo }: &mut Scratch) {
        let stage = std::mem::replace(&mut file.stage, Stage::Done);
        let bytes = match folder.open(self.root, &file.path).and_then(|opened| read_into(opened, buffer)) {
            Ok(bytes) => bytes,
            Err(error) => {
                let problem = format!("cannot be read and was skipped: {error}");
                file.facts = Facts { problem: Some(problem.into()), ..Facts::default() };
                file.stamp = None;
                return;
            }
        };
        let text = self.rules.decode(bytes);
        if stage == Stage::Unread {
            self.progress.advance();
            file.facts = self.facts(file, &text);
        }
        let Some(linker) = linker else {
            if file.has_test_code() {
                file.stage = Stage::Unlinked;
            }
            return;
        };
        let memo = memo.get_or_insert_default();
        let found = linker.link(&file.test_code(&text), self.word_rule(file), memo);
        if stage == Stage::Done {
            file.links = [&file.links[..], &found].concat().into();
            file.links.sort_unstable();
            return;
        }
        file.links = found;
        if self.keeps_words {
            file.words = memo.filter();
        }
    }

    fn facts(&self, file: &File, text: &str) -> Facts {
        let ecosystem = file.language.ecosystem();
        if self.rules.policy().extraction == Extraction::LinePatterns {
            return ecosystem.rough_facts(text, file.role);
        }
        if doctest_pages::is_page(&file.path) {
            let code = ecosystem.examples_in(text).unwrap_or_default();
            return Facts {
                digest: lines::digest(text),
                ..syntax::extract(&file.path, &code, file.language, file.role)
            };
        }
        syntax::extract(&file.path, text, file.language, file.role)
    }

    fn word_rule(&self, file: &File) -> WordRule {
        match self.rules.policy().extraction {
            Extraction::Parsers => file.language.ecosystem().word_rule(),
            Extraction::LinePatterns => WordRule::AsciiBoundaries,
        }
    }
}
