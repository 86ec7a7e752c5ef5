//! A file's declarations and functions, and which of them each place in its text belongs to.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ReadText;
use crate::ecosystems::Language;
use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FileId, Index};
use crate::scan::lines::{self, Lines};
use crate::scan::syntax::top_level::{self, Declaration, TopLevel};

pub struct Module {
    pub top_level: TopLevel,
    pub is_compiled: bool,
    pub lines: Lines,
    /// The text of the functions, cut at each function within another. Sorted by their starts.
    pieces: Vec<Piece>,
    /// By function, where its own text starts.
    starts: Vec<u32>,
}

/// It lasts until the next one starts.
struct Piece {
    start: u32,
    function: Option<usize>,
}

/// Each holds a place in its list.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Function(usize),
    Declaration(usize),
}

impl Module {
    pub fn read(path: &str, text: &str, language: Language, facts: &Facts) -> Option<Self> {
        let top_level = top_level::read(path, text, language)?;
        let heads: FxHashMap<_, _> = top_level.heads.iter().map(|head| (head.end, head.start)).collect();
        let start_of = |function: &Function| heads.get(&function.body_start).copied().unwrap_or(function.body_start);
        let starts: Vec<_> = facts.functions.iter().map(start_of).collect();
        let pieces = cut(starts.iter().zip(&facts.functions).map(|(&start, it)| start..it.end).zip(0..).collect());
        Some(Self {
            top_level,
            is_compiled: language.ecosystem().is_compiled(),
            lines: Lines::new(text),
            pieces,
            starts,
        })
    }

    pub fn declarations(&self) -> &[Declaration] {
        &self.top_level.declarations
    }

    /// The innermost function at an offset, or else the declaration.
    pub fn owner_of(&self, offset: u32) -> Option<Owner> {
        let piece = self.pieces[..self.pieces.partition_point(|piece| piece.start <= offset)].last();
        match piece.and_then(|piece| piece.function) {
            Some(function) => Some(Owner::Function(function)),
            None => self.declaration_at(offset).map(Owner::Declaration),
        }
    }

    /// All that own some of a range.
    pub fn owners_in(&self, range: Range<u32>) -> Vec<Owner> {
        let pieces = &self.pieces[self.pieces.partition_point(|piece| piece.start <= range.start)..];
        let declarations =
            &self.declarations()[self.declarations().partition_point(|it| it.range.start <= range.start)..];
        let piece_starts = pieces.iter().map(|piece| piece.start).take_while(|&start| start < range.end);
        let other_starts = declarations.iter().map(|it| it.range.start).take_while(|&start| start < range.end);
        [range.start].into_iter().chain(piece_starts).chain(other_starts).filter_map(|at| self.owner_of(at)).collect()
    }

    /// What the function at this place lies directly in.
    pub fn owner_around(&self, function: usize) -> Option<Owner> {
        let start = self.starts[function];
        let piece = self.pieces[..self.pieces.partition_point(|piece| piece.start < start)].last();
        match piece.and_then(|piece| piece.function) {
            Some(outer) => Some(Owner::Function(outer)),
            None => self.declaration_at(start).map(Owner::Declaration),
        }
    }

    fn declaration_at(&self, offset: u32) -> Option<usize> {
        let place = self.declarations().partition_point(|declaration| declaration.range.end <= offset);
        self.declarations().get(place)?.range.contains(&offset).then_some(place)
    }
}

/// Cuts ranges that lie within each other into pieces that belong to the innermost.
fn cut(mut functions: Vec<(Range<u32>, usize)>) -> Vec<Piece> {
    functions.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    let (mut pieces, mut open) = (Vec::new(), Vec::<(u32, usize)>::new());
    let close_until = |offset: u32, open: &mut Vec<(u32, usize)>, pieces: &mut Vec<Piece>| {
        while let Some((end, _)) = open.pop_if(|(end, _)| *end <= offset) {
            pieces.push(Piece { start: end, function: open.last().map(|&(_, place)| place) });
        }
    };
    for (range, place) in functions {
        close_until(range.start, &mut open, &mut pieces);
        pieces.push(Piece { start: range.start, function: Some(place) });
        open.push((range.end, place));
    }
    close_until(u32::MAX, &mut open, &mut pieces);
    pieces
}

/// The project's files, each read when it is first needed.
pub struct Modules<'m> {
    index: &'m Index,
    read: ReadText<'m>,
    /// `None` for one that cannot be read.
    by_file: FxHashMap<FileId, Option<Module>>,
}

impl<'m> Modules<'m> {
    /// Past this many files, the others count as unreadable, which widens the answer.
    const MAX_FILES: usize = 5000;

    pub fn new(index: &'m Index, read: ReadText<'m>) -> Self {
        Self { index, read, by_file: FxHashMap::default() }
    }

    pub fn insert(&mut self, file: FileId, module: Module) {
        self.by_file.insert(file, Some(module));
    }

    pub fn load(&mut self, files: &[FileId]) {
        let room = Self::MAX_FILES.saturating_sub(self.by_file.len());
        let missing: Vec<_> = files.iter().filter(|file| !self.by_file.contains_key(file)).take(room).collect();
        let read = |&id: &FileId| {
            let file = self.index.file(id);
            let text = (self.read)(&file.path).filter(|text| lines::digest(text) == file.facts.digest)?;
            Module::read(&file.path, &text, file.language, &file.facts).filter(|_| file.facts.problem.is_none())
        };
        let loaded: Vec<_> = missing.into_par_iter().map(|id| (*id, read(id))).collect();
        self.by_file.extend(loaded);
    }

    pub fn get(&self, file: FileId) -> Option<&Module> {
        self.by_file.get(&file)?.as_ref()
    }
}
