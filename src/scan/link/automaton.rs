//! The Aho-Corasick automaton over all function names. It is only ever walked from the start of a word, so the first
//! byte can choose among parts that are built apart: in parallel, and each within the processor's cache.

use aho_corasick::Anchored;
use aho_corasick::automaton::{Automaton as _, StateID};
use aho_corasick::nfa::noncontiguous::NFA;
use anyhow::{Context, Result};
use rayon::prelude::*;

use super::names::NameId;

/// Stands before and after each name. So no name is found inside another, which would also make the building quadratic.
const BOUNDARY: u8 = b' ';

pub struct Automaton {
    /// By the first byte of their names.
    parts: Vec<Option<Box<Part>>>,
}

struct Part {
    states: NFA,
    /// The state at the start of a word.
    start: StateID,
    /// By pattern id.
    ids: Vec<NameId>,
}

impl Automaton {
    pub fn new(names: &[(NameId, &str)]) -> Result<Self> {
        let mut by_first_byte = vec![Vec::new(); 256];
        for &(id, name) in names {
            if let Some(first) = name.bytes().next() {
                by_first_byte[usize::from(first)].push((id, name));
            }
        }
        let build = |names: Vec<_>| (!names.is_empty()).then(|| Part::new(names).map(Box::new)).transpose();
        Ok(Self { parts: by_first_byte.into_par_iter().with_max_len(1).map(build).collect::<Result<_>>()? })
    }

    /// The name that is all of `word`.
    pub fn find(&self, word: &[u8]) -> Option<NameId> {
        let part = self.part_for(word)?;
        part.name_ending_at(part.walk(word).nth(word.len() - 1)?)
    }

    /// The names that `text` starts with, each with its length.
    pub fn starts_of(&self, text: &[u8]) -> impl Iterator<Item = (usize, NameId)> {
        self.part_for(text).into_iter().flat_map(|part| {
            (1..).zip(part.walk(text)).filter_map(|(length, state)| Some((length, part.name_ending_at(state)?)))
        })
    }

    fn part_for(&self, word: &[u8]) -> Option<&Part> {
        self.parts[usize::from(*word.first()?)].as_deref()
    }
}

impl Part {
    fn new(mut names: Vec<(NameId, &str)>) -> Result<Self> {
        names.retain(|(_, name)| !name.contains(BOUNDARY as char));
        let patterns = names.iter().map(|(_, name)| [&[BOUNDARY], name.as_bytes(), &[BOUNDARY]].concat());
        let states = NFA::builder()
            .prefilter(false)
            .dense_depth(3)
            .build(patterns)
            .context("too many function names to link")?;
        let start = states.next_state(Anchored::Yes, states.start_state(Anchored::Yes)?, BOUNDARY);
        Ok(Self { states, start, ids: names.iter().map(|&(id, _)| id).collect() })
    }

    /// The state after each byte, for as long as some name starts so.
    fn walk(&self, word: &[u8]) -> impl Iterator<Item = StateID> {
        word.iter().scan(self.start, |state, &byte| {
            *state = self.states.next_state(Anchored::Yes, *state, byte);
            (!self.states.is_dead(*state)).then_some(*state)
        })
    }

    fn name_ending_at(&self, state: StateID) -> Option<NameId> {
        let end = self.states.next_state(Anchored::Yes, state, BOUNDARY);
        self.states.is_match(end).then(|| self.ids[self.states.match_pattern(end, 0).as_usize()])
    }
}
