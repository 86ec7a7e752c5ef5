//! The addresses of a file's requests, with attributes and the names of routes filled in.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tables::Served;
use crate::analysis::imports::ImportGraph;
use crate::scan::facts::Sym;
use crate::scan::index::{FileId, Index};
use crate::scan::site::{Address, Piece, RouteName};

/// With more possible values than this, or attributes that lead further, an address may be anything.
const MAX_VALUES: usize = 64;
const MAX_DEPTH: u8 = 4;

/// By name, the patterns of the routes.
#[derive(Default)]
pub struct Names<'s> {
    literal: FxHashMap<Sym, Vec<&'s Address>>,
    computed: Vec<&'s Address>,
}

impl<'s> Names<'s> {
    pub fn of(served: &'s [Served]) -> Self {
        let mut names = Self::default();
        for route in served {
            match route.name {
                RouteName::Literal(name) => names.literal.entry(name).or_default().push(&route.pattern),
                RouteName::Computed => names.computed.push(&route.pattern),
                RouteName::None => {}
            }
        }
        names
    }
}

/// What the addresses of one file can refer to.
pub struct Surroundings<'s> {
    names: &'s Names<'s>,
    attributes: FxHashMap<Sym, Vec<&'s Address>>,
}

impl<'s> Surroundings<'s> {
    /// An attribute is set in the file itself or in a base class, which is in test code that it imports. If other files
    /// import this one, their subclasses may set it to anything.
    pub fn of(index: &'s Index, imports: &ImportGraph, names: &'s Names, file: FileId) -> Self {
        let mut attributes = FxHashMap::<_, Vec<_>>::default();
        let is_imported = imports.needed_by(file.into()).iter().any(|edge| edge.why.is_written());
        let mut waiting = if is_imported { Vec::new() } else { vec![file] };
        let mut seen = FxHashSet::from_iter([file]);
        while let Some(id) = waiting.pop() {
            for (name, value) in index.file(id).facts.site.iter().flat_map(|site| &site.attributes) {
                let values = attributes.entry(*name).or_default();
                if values.len() <= MAX_VALUES && !values.contains(&value) {
                    values.push(value);
                }
            }
            let imported = imports.needs(id.into()).iter().filter(|edge| edge.why.is_certain());
            for next in imported.filter_map(|edge| edge.node.as_code(index)) {
                let file = index.file(next);
                let has_attributes = file.facts.site.as_ref().is_some_and(|site| !site.attributes.is_empty());
                if (file.role.is_test() || has_attributes) && seen.insert(next) {
                    waiting.push(next);
                }
            }
        }
        Self { names, attributes }
    }

    /// All that an address may be.
    pub fn fill_in(&self, address: &[Piece]) -> Vec<Address> {
        self.fill_in_within(address, MAX_DEPTH)
    }

    fn fill_in_within(&self, address: &[Piece], depth: u8) -> Vec<Address> {
        let mut filled = vec![Vec::new()];
        for piece in address {
            let mut values = self.values_of(piece, depth);
            if values.is_empty() || values.len() * filled.len() > MAX_VALUES {
                values = vec![vec![Piece::Anything]];
            }
            filled = filled.iter().flat_map(|start| values.iter().map(move |end| [&start[..], end].concat())).collect();
        }
        filled
    }

    /// Empty if they are not known.
    fn values_of(&self, piece: &Piece, depth: u8) -> Vec<Address> {
        match piece {
            Piece::Attribute(_) if depth == 0 => Vec::new(),
            Piece::Attribute(name) => {
                let values = self.attributes.get(name).into_iter().flatten();
                values.flat_map(|value| self.fill_in_within(value, depth - 1)).take(MAX_VALUES + 1).collect()
            }
            Piece::Route(name) => match self.names.literal.get(name) {
                Some(patterns) => patterns.iter().chain(&self.names.computed).map(|&it| it.clone()).collect(),
                None => Vec::new(),
            },
            _ => vec![vec![piece.clone()]],
        }
    }
}
