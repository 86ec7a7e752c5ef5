//! The linker: one Aho-Corasick automaton over all function names tells which of them a test file has as words.
//!
//! An unanchored search would visit every byte of a table far larger than the processor's cache. So the SIMD kernel
//! finds the words, a memo and a bit set answer for most of them, and the automaton is walked from the start of each
//! of the rest.

pub mod filter;
pub mod names;
mod words;

use aho_corasick::Anchored;
use aho_corasick::automaton::{Automaton, StateID};
use aho_corasick::nfa::noncontiguous::NFA;
use anyhow::{Context, Result};

use filter::WordFilter;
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
    automaton: NFA,
    /// The state at the start of a word.
    start: StateID,
    /// By the automaton's pattern id.
    ids: Vec<NameId>,
    /// One bit for each name's hash.
    sieve: Vec<u64>,
    kernel: Kernel,
}

const MEMO_SLOTS: usize = 1 << 15;
const NO_NAME: NameId = NameId::new(u32::MAX as usize);

/// What one thread remembers of the words that it has met. It belongs to one [`Linker`].
pub struct Memo {
    slots: Box<[Slot; MEMO_SLOTS]>,
    /// Counts the files, so that a slot tells whether this one already had its word.
    file: u32,
    /// The last file's words, of which few repeat: the first `count` of these.
    words: Vec<Word>,
    count: usize,
}

#[derive(Clone, Copy)]
struct Word {
    hash: u64,
    /// The function name that it spells, or `NO_NAME`.
    name: NameId,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u64,
    name: NameId,
    file: u32,
}

impl Default for Memo {
    fn default() -> Self {
        let slots = vec![Slot { name: NO_NAME, ..Slot::default() }; MEMO_SLOTS];
        Self { slots: slots.try_into().ok().expect("the length matches"), file: 0, words: Vec::new(), count: 0 }
    }
}

impl Memo {
    /// The words of the file that was linked last.
    pub fn filter(&self) -> WordFilter {
        WordFilter::new(self.words[..self.count].iter().map(|word| word.hash))
    }

    /// The [`word_hash`] of each word of the file that was linked last.
    pub fn word_hashes(&self) -> impl Iterator<Item = u64> {
        self.words[..self.count].iter().map(|word| word.hash)
    }

    /// Writes the word in any case, and keeps it if `is_new`: a branch here would be mispredicted all the time.
    #[inline(always)]
    fn note(&mut self, hash: u64, name: NameId, is_new: bool) {
        if self.count == self.words.len() {
            self.words.resize(2 * self.count + 1024, Word { hash: 0, name: NO_NAME });
        }
        self.words[self.count] = Word { hash, name };
        self.count += usize::from(is_new);
    }
}

/// Stands before and after each name in the automaton. So no name is found inside another, which would also make the
/// building of the automaton quadratic.
const BOUNDARY: u8 = b' ';
const SHORT_WORD: usize = 16;

pub fn word_hash(word: &[u8]) -> u64 {
    let mut padded = [0; SHORT_WORD];
    match padded.get_mut(..word.len()) {
        Some(start) => start.copy_from_slice(word),
        None => return xxhash_rust::xxh3::xxh3_64(word),
    }
    short_hash(u128::from_le_bytes(padded))
}

/// [`word_hash`] of the first `length` bytes, with no branch on the length of a short word.
#[inline(always)]
fn hash_of_start(text: &[u8], length: usize) -> u64 {
    match text.first_chunk::<SHORT_WORD>() {
        Some(bytes) if length <= SHORT_WORD => {
            short_hash(u128::from_le_bytes(*bytes) & u128::MAX >> (128 - 8 * length))
        }
        _ => word_hash(&text[..length]),
    }
}

#[inline(always)]
fn short_hash(bytes: u128) -> u64 {
    let product = u128::from(bytes as u64 ^ 0x9E37_79B9_7F4A_7C15) * ((bytes >> 64) ^ 0xBF58_476D_1CE4_E5B9);
    product as u64 ^ (product >> 64) as u64
}

impl Linker {
    pub fn new<'n>(names: impl Iterator<Item = (NameId, &'n str)>) -> Result<Self> {
        let (ids, names): (Vec<_>, Vec<_>) =
            names.filter(|(_, name)| !name.is_empty() && !name.contains(BOUNDARY as char)).unzip();
        let mut sieve = vec![0; (names.len() / 4 + 1).next_power_of_two()];
        for name in &names {
            let (word, bit) = sieve_position(word_hash(name.as_bytes()), sieve.len());
            sieve[word] |= bit;
        }
        let patterns = names.iter().map(|name| [&[BOUNDARY], name.as_bytes(), &[BOUNDARY]].concat());
        let automaton = NFA::builder()
            .prefilter(false)
            .dense_depth(4)
            .build(patterns)
            .context("too many function names to link")?;
        let start = automaton.next_state(Anchored::Yes, automaton.start_state(Anchored::Yes)?, BOUNDARY);
        Ok(Self { automaton, start, ids, sieve, kernel: Kernel::best() })
    }

    /// The names that `text` has, sorted.
    pub fn link(&self, text: &str, rule: WordRule, memo: &mut Memo) -> Box<[NameId]> {
        memo.file += 1;
        memo.count = 0;
        let bytes = text.as_bytes();
        self.kernel.for_each_word(bytes, |start, end| {
            let hash = hash_of_start(&bytes[start..], end - start);
            let slot = &mut memo.slots[hash as usize % MEMO_SLOTS];
            if slot.hash != hash {
                let word = &bytes[start..end];
                if word.iter().fold(false, |unusual, &byte| unusual | (byte == b'$') | !byte.is_ascii()) {
                    // How it splits depends on the rule, so it is not remembered.
                    return self.link_unusual(&text[start..end], rule, memo);
                }
                *slot = Slot { hash, name: self.find(word, hash), file: 0 };
            }
            let name = slot.name;
            let is_new = slot.file != memo.file;
            slot.file = memo.file;
            memo.note(hash, name, is_new);
        });
        let mut found: Vec<_> =
            memo.words[..memo.count].iter().map(|word| word.name).filter(|&name| name != NO_NAME).collect();
        found.sort_unstable();
        found.dedup();
        found.as_slice().into()
    }

    #[inline(never)]
    fn link_unusual(&self, run: &str, rule: WordRule, memo: &mut Memo) {
        let is_in_word = |c: char| match rule {
            WordRule::LettersAndDollar => c == '$' || unicode_ident::is_xid_continue(c),
            WordRule::Letters => unicode_ident::is_xid_continue(c),
            WordRule::AsciiBoundaries => c.is_ascii(),
        };
        for word in run.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).map(str::as_bytes) {
            if rule == WordRule::AsciiBoundaries {
                self.link_between_dollars(word, memo);
            } else {
                let hash = word_hash(word);
                memo.note(hash, self.find(word, hash), true);
            }
        }
    }

    /// Finds the names that start and end where `\b` matches, in a run of word bytes and dollars.
    fn link_between_dollars(&self, run: &[u8], memo: &mut Memo) {
        let is_word = |at: Option<usize>| at.and_then(|at| run.get(at)).is_some_and(|&byte| byte != b'$');
        let is_boundary = |at: usize| is_word(at.checked_sub(1)) != is_word(Some(at));
        for start in (0..run.len()).filter(|&start| is_boundary(start)) {
            for (_, state) in (start + 1..).zip(self.states(&run[start..])).filter(|&(end, _)| is_boundary(end)) {
                let name = self.name_ending_at(state);
                memo.note(0, name, name != NO_NAME);
            }
        }
    }

    fn find(&self, word: &[u8], hash: u64) -> NameId {
        let (index, bit) = sieve_position(hash, self.sieve.len());
        if self.sieve[index] & bit == 0 {
            return NO_NAME;
        }
        self.states(word).nth(word.len() - 1).map_or(NO_NAME, |state| self.name_ending_at(state))
    }

    /// The state after each byte, for as long as some name starts so.
    fn states(&self, word: &[u8]) -> impl Iterator<Item = StateID> {
        word.iter().scan(self.start, |state, &byte| {
            *state = self.automaton.next_state(Anchored::Yes, *state, byte);
            (!self.automaton.is_dead(*state)).then_some(*state)
        })
    }

    fn name_ending_at(&self, state: StateID) -> NameId {
        let end = self.automaton.next_state(Anchored::Yes, state, BOUNDARY);
        if self.automaton.is_match(end) { self.ids[self.automaton.match_pattern(end, 0).as_usize()] } else { NO_NAME }
    }
}

fn sieve_position(hash: u64, words: usize) -> (usize, u64) {
    ((hash >> 32) as usize & (words - 1), 1 << (hash >> 26 & 63))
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
