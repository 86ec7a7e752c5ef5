//! One copy of a source that holds many mutants, so that it is compiled only once.
//!
//! `a < b` becomes `(if on(7) { a <= b } else { a < b })`. Only the compiler can tell which of these are well typed, so
//! the shim is given the parts, and puts them together again without those that the compiler refuses.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::RUNTIME;
use super::mutants::{REMOVE_CALL, REMOVE_THROW};
use super::probes::WHOLE_FILE;
use crate::execution::insertions::Insertions;
use crate::scan::syntax::mutants::{EMPTY_BODY, Mutant, Watch};

/// No mutant adds more than this to the copy, which so stays in proportion to their number.
const MAX_BRANCH_BYTES: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Switchboard {
    text: String,
    pub switches: Vec<Switch>,
}

#[derive(Serialize, Deserialize)]
pub struct Switch {
    pub number: u32,
    range: Range<u32>,
    after: String,
    shape: Shape,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    Expression,
    Statement,
    Body,
}

/// Where a switch lies in the copy.
pub struct Placed {
    pub number: u32,
    /// The mutated code.
    pub branch: Range<usize>,
    /// That, and the original code beside it.
    pub whole: Range<usize>,
}

impl Switchboard {
    pub fn new(text: &str, mutants: &[(u32, &Mutant)]) -> Self {
        let mut switches = Vec::new();
        for &(number, mutant) in mutants {
            let shape = match &*mutant.operator {
                EMPTY_BODY => Shape::Body,
                REMOVE_CALL | REMOVE_THROW => Shape::Statement,
                _ => Shape::Expression,
            };
            if mutant.watch != Watch::Probe(WHOLE_FILE) && mutant.after.len() <= MAX_BRANCH_BYTES {
                switches.push(Switch { number, range: mutant.range.clone(), after: mutant.after.clone(), shape });
            }
        }
        // An emptied body is tried before anything that starts where it does.
        switches.sort_by_key(|switch| !matches!(switch.shape, Shape::Body));
        Self { text: text.into(), switches }
    }

    pub fn copy(&self) -> (String, Vec<Placed>) {
        let mut insertions = Insertions::default();
        for Switch { number, range, after, shape } in &self.switches {
            let is_on = format!("{RUNTIME}::on({number})");
            let (opening, closing) = match shape {
                Shape::Expression => (format!("(if {is_on} {{ {after} }} else {{ "), " })"),
                Shape::Statement => (format!("if !{is_on} {{ "), " }"),
                Shape::Body => (format!("if {is_on} {{ return {after}; }} "), ""),
            };
            insertions.wrap(range.clone(), opening, closing.into());
        }
        let (copy, pieces) = insertions.apply_and_locate(&self.text);
        let mut placed = Vec::new();
        for (switch, pieces) in self.switches.iter().zip(pieces.chunks(2)) {
            let end = if matches!(switch.shape, Shape::Body) { pieces[0].end } else { pieces[1].end };
            placed.push(Placed { number: switch.number, branch: pieces[0].clone(), whole: pieces[0].start..end });
        }
        (copy, placed)
    }
}
