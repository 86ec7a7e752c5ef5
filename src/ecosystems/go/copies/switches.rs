//! A copy that holds many mutants, so that they are compiled once.
//!
//! No type is known here, so the least code that needs none is repeated for each mutant. That is a *unit*:
//!
//! ```go
//! if (on(1) && (a <= b) || !on(1) && (a < b)) { … }     // a condition
//! { if on(2) { x = a - b } else { x = a + b } }         // a statement
//! { if on(3) { y := a - b; … } else { y := a + b; … } } // the block around a declaration
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::Copy;
use super::hits::Kind;
use crate::ecosystems::go::bodies::tree::{Block, Node, Source, StatementKind};
use crate::ecosystems::go::bodies::with_source;
use crate::execution::instrumentation::Switched;
use crate::scan::lines::Lines;
use crate::scan::syntax::mutants::{EMPTY_BODY, Mutant};

/// The repeats of one unit take at most this much, so that a copy grows linearly. Further mutants are built alone.
const MAX_BYTES_OF_UNIT: usize = 256 << 10;

/// What belongs to one switch lies between these, and the copy is still whole without it. A number follows the first.
const OPENING: &str = "/*gapscan:switch ";
const CLOSING: &str = "/*gapscan:end*/";
/// Gives the code after it its line in the original, which loggers and stack traces show.
const LINE_DIRECTIVE: &str = "/*line :";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Block,
    Statement,
    Condition,
}

/// Each sorts before those within it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    start: u32,
    end: Reverse<u32>,
    shape: Shape,
}

impl Unit {
    fn new(range: &Range<u32>, shape: Shape) -> Self {
        Self { start: range.start, end: Reverse(range.end), shape }
    }
}

/// Some code, and the unit that is repeated for a mutant in it. `None` if it cannot be repeated.
struct Region {
    range: Range<u32>,
    unit: Option<Unit>,
}

pub fn with_switches(path: &str, text: &str, mutants: &[(u32, &Mutant)]) -> Option<Switched> {
    let switch = |source: &Source| {
        let (mut copy, lines) = (Copy::new(path, text, source.package_end), Lines::new(text));
        let (early_returns, others): (Vec<_>, Vec<_>) = mutants.iter().partition(|(_, it)| it.operator == EMPTY_BODY);
        let mut numbers = Vec::new();
        for (number, mutant) in early_returns {
            let Some(exit) = mutant.after.strip_suffix(mutant.before(text)).filter(|it| !it.contains('\n')) else {
                continue;
            };
            let is_on = copy.is_on(number);
            copy.insert(mutant.range.start, marked(number, &format!("if {is_on} {{ {exit} }}; ")));
            numbers.push(number);
        }
        for (unit, mutants) in by_unit(source, others) {
            copy.repeat(unit, &mutants, &lines);
            numbers.extend(mutants.iter().map(|(number, _)| number));
        }
        Switched { text: copy.finish(), numbers }
    };
    with_source(text, switch).ok().filter(|switched| !switched.numbers.is_empty())
}

fn marked(number: u32, code: &str) -> String {
    format!("{OPENING}{number}*/{code}{CLOSING}")
}

fn by_unit<'m>(source: &Source, mut mutants: Vec<(u32, &'m Mutant)>) -> BTreeMap<Unit, Vec<(u32, &'m Mutant)>> {
    let mut ahead = regions(source);
    ahead.sort_by_key(|region| (Reverse(region.range.start), region.range.end));
    mutants.sort_by_key(|(_, mutant)| mutant.range.start);
    let (mut units, mut open) = (BTreeMap::<_, Vec<_>>::new(), Vec::<Region>::new());
    for (number, mutant) in mutants {
        while let Some(region) = ahead.pop_if(|region| region.range.start <= mutant.range.start) {
            open.push(region);
        }
        while open.pop_if(|region| region.range.end <= mutant.range.start).is_some() {}
        let innermost = open.iter().rfind(|region| mutant.range.end <= region.range.end);
        let Some(unit) = innermost.and_then(|region| region.unit) else { continue };
        let repeats = units.entry(unit).or_default();
        if (repeats.len() + 1) * (unit.end.0 - unit.start) as usize <= MAX_BYTES_OF_UNIT {
            repeats.push((number, mutant));
        }
    }
    units.retain(|_, repeats| !repeats.is_empty());
    units
}

fn regions(source: &Source) -> Vec<Region> {
    // A label can stand only once in a function.
    let unit = |range: &Range<u32>, shape| (!source.has_label_in(range)).then(|| Unit::new(range, shape));
    let mut regions = Vec::new();
    source.walk(&mut |node| {
        let Node::Statement { statement, block } = node else { return };
        let repeated = match statement.kind {
            StatementKind::Declaration if can_be_nested(block) => unit(&block.range, Shape::Block),
            StatementKind::Declaration => None,
            _ => unit(&(statement.probe_at..statement.range.end), Shape::Statement),
        };
        regions.push(Region { range: statement.range.clone(), unit: repeated });
        for condition in &statement.conditions {
            regions.push(Region { range: condition.range.clone(), unit: unit(&condition.range, Shape::Condition) });
        }
    });
    regions
}

/// Whether a block's statements mean the same inside an `if`.
fn can_be_nested(block: &Block) -> bool {
    !block.redeclares && block.statements.last().is_none_or(|last| last.kind != StatementKind::Fallthrough)
}

impl Copy<'_> {
    /// It is an untyped boolean, and so fits any condition. Taking the switch reports it.
    fn is_on(&mut self, number: u32) -> String {
        format!("{} == {number} && {} == 0", self.switch(), self.hit(Kind::Canary, number.into()))
    }

    fn repeat(&mut self, unit: Unit, mutants: &[(u32, &Mutant)], lines: &Lines) {
        let line = format!("{LINE_DIRECTIVE}{}:1*/", lines.line_of(unit.start));
        let (mut repeats, mut none_is_on) = (String::new(), String::new());
        for &(number, mutant) in mutants {
            let before = &self.text[unit.start as usize..mutant.range.start as usize];
            let after = &self.text[mutant.range.end as usize..unit.end.0 as usize];
            let (is_on, code) = (self.is_on(number), format!("{line}{before}{}{after}", mutant.after));
            if unit.shape == Shape::Condition {
                repeats += &marked(number, &format!("{is_on} && ({code}) || "));
                none_is_on += &marked(number, &format!("{} != {number} && ", self.switch()));
            } else {
                repeats += &marked(number, &format!("if {is_on} {{ {code} }} else "));
            }
        }
        let (open, close) = if unit.shape == Shape::Condition { ("(", ")") } else { ("{", "}") };
        self.insert(unit.start, format!("{open}{repeats}{none_is_on}{open}{line}"));
        self.insert(unit.end.0, close.repeat(2));
    }
}

/// The parts of a switched copy that belong to a switch, in order, each with its number.
pub fn parts(copy: &str) -> impl Iterator<Item = (u32, Range<usize>)> {
    copy.match_indices(OPENING).filter_map(|(start, _)| {
        let rest = &copy[start + OPENING.len()..];
        let end = start + OPENING.len() + rest.find(CLOSING)? + CLOSING.len();
        Some((rest.split_once('*')?.0.parse().ok()?, start..end))
    })
}

pub fn without(copy: &str, is_dropped: impl Fn(u32) -> bool) -> String {
    let (mut rest, mut copied) = (String::new(), 0);
    for (number, part) in parts(copy) {
        if is_dropped(number) && copied <= part.start {
            rest += &copy[copied..part.start];
            copied = part.end;
        }
    }
    rest + &copy[copied..]
}

/// The same copy for finding errors in: the compiler gives the lines of this very text, and each part has its own.
pub fn with_true_lines(copy: &str) -> String {
    let apart = copy.replace(OPENING, &format!("\n{OPENING}")).replace(CLOSING, &format!("{CLOSING}\n"));
    apart.replace(LINE_DIRECTIVE, "/* line :")
}
