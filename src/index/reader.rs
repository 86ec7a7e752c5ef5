//! Reads one file into its facts and links, with buffers that each thread keeps from file to file.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::File;
use crate::lang::facts::Facts;
use crate::lang::{self, Language};
use crate::link::{Linker, Memo, WordRule};
use crate::progress::Progress;
use crate::walk::{self, Rules};

pub struct Readers<'r> {
    root: &'r Path,
    rules: Rules,
    progress: &'r Progress,
    /// One for each thread of the pool, so that no lock is ever contended.
    scratch: Vec<Mutex<Scratch>>,
}

#[derive(Default)]
struct Scratch {
    bytes: Vec<u8>,
    memo: Option<Memo>,
}

impl<'r> Readers<'r> {
    pub fn new(root: &'r Path, rules: Rules, progress: &'r Progress) -> Self {
        Self { root, rules, progress, scratch: (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect() }
    }

    pub fn read(&self, file: &mut File, linker: Option<&Linker>) {
        if self.progress.is_cancelled() {
            return;
        }
        self.progress.advance();
        let scratch = &self.scratch[rayon::current_thread_index().unwrap_or(0)];
        let Scratch { bytes, memo } = &mut *scratch.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(error) = walk::read_bytes(&self.root.join(&*file.path), bytes) {
            file.facts =
                Facts { problem: Some(format!("cannot be read and was skipped: {error}").into()), ..Facts::default() };
            return;
        }
        let text = self.rules.decode(bytes);
        let rule = match (self.rules, file.language) {
            (Rules::Compat, _) => WordRule::Compat,
            (Rules::Native, Language::Python) => WordRule::Python,
            (Rules::Native, _) => WordRule::JavaScript,
        };
        file.facts = match self.rules {
            Rules::Compat => lang::patterns::extract(&text, file.language, file.role),
            Rules::Native => lang::extract(&file.path, &text, file.language, file.role),
        };
        if let Some(linker) = linker {
            file.links = linker.link(&text, rule, memo.get_or_insert_default());
        }
    }
}
