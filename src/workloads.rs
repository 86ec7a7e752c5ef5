//! The stages of a scan, one at a time, for this project's own benchmarks. Not part of the public interface.

use std::path::Path;

use crate::lang::{self, Language, Role};
use crate::link::{Kernel, Linker, Memo, WordRule};
use crate::query::{self, View};
use crate::session::Session;
use crate::walk::Rules;

/// The number of words, by the best kernel or by the scalar one.
pub fn split_words(text: &str, scalar: bool) -> usize {
    let mut words = 0;
    if scalar { Kernel::Scalar } else { Kernel::best() }.for_each_word(text.as_bytes(), |_, _| words += 1);
    words
}

/// The names of a source's functions.
pub fn extract(path: &str, text: &str) -> Vec<String> {
    let facts = lang::extract(path, text, Language::of(path).unwrap_or(Language::JavaScript), Role::Source);
    facts.functions.iter().map(|function| function.name().to_owned()).collect()
}

pub struct Automaton(Linker);

impl Automaton {
    pub fn build(names: &[String]) -> anyhow::Result<Self> {
        Linker::new((0..).zip(names.iter().map(String::as_str))).map(Self)
    }

    /// The number of links.
    pub fn link<'t>(&self, tests: impl Iterator<Item = &'t str>) -> usize {
        let mut memo = Memo::default();
        tests.map(|text| self.0.link(text, WordRule::JavaScript, &mut memo).len()).sum()
    }
}

/// The number of gaps.
pub fn scan(root: &Path, compat: bool) -> anyhow::Result<usize> {
    let model = Session::default().model(root, Rules::compat_if(compat))?;
    Ok(query::summary::summary(View::whole(&model)).gaps)
}
