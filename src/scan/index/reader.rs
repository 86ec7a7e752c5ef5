//! Reads one file into its facts and links, with buffers that each thread keeps from file to file.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::{File, Stage, doctest_pages};
use crate::scan::facts::Facts;
use crate::scan::link::{Linker, Memo, WordRule};
use crate::scan::{lines, syntax};
use crate::workspace::progress::Progress;
use crate::workspace::read::read_bytes;
use crate::workspace::rules::{Extraction, Rules};

pub struct Readers<'r> {
    root: &'r Path,
    rules: Rules,
    keeps_words: bool,
    progress: &'r Progress,
}

#[derive(Default)]
struct Scratch {
    bytes: Vec<u8>,
    memo: Option<Memo>,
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

    fn read(&self, file: &mut File, linker: Option<&Linker>, Scratch { bytes, memo }: &mut Scratch) {
        let next = if file.role.is_test() && linker.is_none() { Stage::Parsed } else { Stage::Done };
        let stage = std::mem::replace(&mut file.stage, next);
        if let Err(error) = read_bytes(&self.root.join(&*file.path), bytes) {
            file.facts =
                Facts { problem: Some(format!("cannot be read and was skipped: {error}").into()), ..Facts::default() };
            file.stamp = None;
            return;
        }
        let text = self.rules.decode(bytes);
        if stage == Stage::Unread {
            self.progress.advance();
            file.facts = self.facts(file, &text);
        }
        let Some(linker) = linker else { return };
        let memo = memo.get_or_insert_default();
        let found = linker.link(&text, self.word_rule(file), memo);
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
