//! The linker: one Aho-Corasick automaton over all function names tells which of them a test file has as words.
//!
//! An unanchored search would visit every byte of a table far larger than the processor's cache. So the SIMD kernel
//! finds the words, repeats are dropped, a sieve and a memo answer for most of the others, and the automaton is walked
//! from the start of each of the rest.

mod automaton;
pub mod filter;
mod hash;
pub mod names;
mod words;

use anyhow::Result;

use super::groups::{GROUP, positions_where};
use automaton::Automaton;
use filter::WordFilter;
use hash::hash_of_start;
pub use hash::word_hash;
use names::NameId;
pub use words::Kernel;

/// What counts as a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordRule {
    /// Letters of any script, and `$`.
    LettersAndDollar,
    /// Letters of any script.
    Letters,
    /// ASCII only; a name with `$` in it matches wherever the regular expression `\bNAME\b` would.
    AsciiBoundaries,
}

pub struct Linker {
    automaton: Automaton,
    /// Rules out nearly all the words that are no name.
    sieve: WordFilter,
    kernel: Kernel,
}

const SEEN_SLOTS: usize = 1 << 14;
const ANSWER_SLOTS: usize = 1 << 16;

/// What one thread remembers of the words that it has met. It belongs to one [`Linker`].
pub struct Memo {
    /// Counts the files.
    file: u64,
    /// The sums of a word's hash and the last file that had it. So nothing needs clearing for the next file.
    seen: Box<[u64; SEEN_SLOTS]>,
    /// The last file's words, of which few repeat.
    words: Vec<Word>,
    answers: Box<[Answer; ANSWER_SLOTS]>,
}

struct Word {
    hash: u64,
    start: u32,
    end: u32,
}

/// What the automaton said of a word.
#[derive(Clone, Copy, Default)]
struct Answer {
    hash: u64,
    name: Option<NameId>,
}

impl Default for Memo {
    fn default() -> Self {
        Self { file: 0, seen: empty_slots(), words: Vec::new(), answers: empty_slots() }
    }
}

fn empty_slots<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().ok().expect("the length matches")
}

impl Memo {
    /// The words of the file that was linked last.
    pub fn filter(&self) -> WordFilter {
        WordFilter::new(self.word_hashes())
    }

    /// The [`word_hash`] of each word of the file that was linked last.
    pub fn word_hashes(&self) -> impl ExactSizeIterator<Item = u64> {
        self.words.iter().map(|word| word.hash)
    }
}

impl Linker {
    pub fn new<'n>(names: impl Iterator<Item = (NameId, &'n str)>) -> Result<Self> {
        let names: Vec<_> = names.collect();
        let (automaton, sieve) = rayon::join(
            || Automaton::new(&names),
            || WordFilter::new(names.iter().map(|(_, name)| word_hash(name.as_bytes()))),
        );
        Ok(Self { automaton: automaton?, sieve, kernel: Kernel::best() })
    }

    /// The names that `text` has, sorted.
    pub fn link(&self, text: &str, rule: WordRule, memo: &mut Memo) -> Box<[NameId]> {
        let mut found = Vec::with_capacity(256);
        memo.file += 1;
        memo.words.clear();
        self.kernel.for_each_batch(text.as_bytes(), |spans| {
            for group in spans.chunks(GROUP) {
                self.note_new_words(text, group, rule, memo, &mut found);
            }
        });
        for group in memo.words.chunks(GROUP) {
            for at in positions_where(group, |word| self.sieve.may_have(word.hash)) {
                let Word { hash, start, end } = group[at];
                let answer = &mut memo.answers[hash as usize % ANSWER_SLOTS];
                if answer.hash != hash {
                    *answer =
                        Answer { hash, name: self.automaton.find(&text.as_bytes()[start as usize..end as usize]) };
                }
                found.extend(answer.name);
            }
        }
        found.sort_unstable();
        found.dedup();
        found.as_slice().into()
    }

    /// Adds to the memo's words those of a group that this file has not had yet.
    #[inline(always)]
    fn note_new_words(&self, text: &str, group: &[[u32; 2]], rule: WordRule, memo: &mut Memo, found: &mut Vec<NameId>) {
        let bytes = text.as_bytes();
        let mut hashes = [0; GROUP];
        for (hash, &[start, end]) in hashes.iter_mut().zip(group) {
            *hash = hash_of_start(&bytes[start as usize..], (end - start) as usize);
        }
        let (file, seen) = (memo.file, &mut *memo.seen);
        let is_new = |&hash: &u64| {
            let mark = hash.wrapping_add(file);
            std::mem::replace(&mut seen[hash as usize % SEEN_SLOTS], mark) != mark
        };
        for at in positions_where(&hashes[..group.len()], is_new) {
            let [start, end] = group[at];
            if words::starts_plainly(&bytes[start as usize..], (end - start) as usize) {
                memo.words.push(Word { hash: hashes[at], start, end });
            } else if rule == WordRule::AsciiBoundaries {
                self.link_between_dollars(&bytes[start as usize..end as usize], found);
            } else {
                split_unusual(&text[start as usize..end as usize], start, rule, &mut memo.words);
            }
        }
    }

    /// Finds the names that start and end where `\b` matches, in a run with dollars or bytes outside ASCII.
    #[inline(never)]
    fn link_between_dollars(&self, run: &[u8], found: &mut Vec<NameId>) {
        for run in run.split(|byte| !byte.is_ascii()) {
            let is_word = |at: Option<usize>| at.and_then(|at| run.get(at)).is_some_and(|&byte| byte != b'$');
            let is_boundary = |at: usize| is_word(at.checked_sub(1)) != is_word(Some(at));
            for start in (0..run.len()).filter(|&start| is_boundary(start)) {
                let names = self.automaton.starts_of(&run[start..]);
                found.extend(names.filter(|&(length, _)| is_boundary(start + length)).map(|(_, name)| name));
            }
        }
    }
}

/// Adds the words of a run with dollars or characters outside ASCII, which is at `offset` in its text.
#[inline(never)]
fn split_unusual(run: &str, offset: u32, rule: WordRule, words: &mut Vec<Word>) {
    let is_in_word = |c: char| unicode_ident::is_xid_continue(c) || (c == '$' && rule == WordRule::LettersAndDollar);
    let mut start = 0;
    for (end, separator) in run.match_indices(|c| !is_in_word(c)).chain([(run.len(), "")]) {
        if start < end {
            let hash = word_hash(&run.as_bytes()[start..end]);
            words.push(Word { hash, start: offset + start as u32, end: offset + end as u32 });
        }
        start = end + separator.len();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn linked<'n>(names: &[&'n str], text: &str, rule: WordRule) -> Vec<&'n str> {
        let linker = Linker::new(NameId::enumerate(names.iter().copied())).unwrap();
        let mut memo = Memo::default();
        let first = linker.link(text, rule, &mut memo);
        assert_eq!(first, linker.link(text, rule, &mut memo), "the memo changes no answer");
        first.iter().map(|&id| names[id.index()]).collect()
    }

    #[test]
    fn a_name_inside_a_longer_word_is_not_linked() {
        let names = ["get", "getUser", "User", "$", "el", "größe", "gr"];
        let text = "$('p'); $el; größe(); “getUser”";
        assert_eq!(linked(&names, text, WordRule::LettersAndDollar), ["getUser", "$", "größe"]);
        assert_eq!(linked(&names, text, WordRule::Letters), ["getUser", "el", "größe"]);
        assert_eq!(linked(&names, text, WordRule::AsciiBoundaries), ["getUser", "el", "gr"]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn compat_links_what_word_boundaries_match(
            names in prop::collection::btree_set("[ab$]{1,3}", 0..8),
            text in "[ab$é .]{0,40}",
        ) {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            let matches = |name: &&str| {
                crate::scan::syntax::patterns::regex(&format!(r"(?-u)\b{}\b", name.replace('$', r"\$"))).is_match(&text)
            };
            let expected: Vec<_> = names.iter().copied().filter(matches).collect();
            prop_assert_eq!(linked(&names, &text, WordRule::AsciiBoundaries), expected);
        }
    }
}
