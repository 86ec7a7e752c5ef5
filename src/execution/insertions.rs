//! Text that is put into a source, before and around its parts.

use std::cmp::Reverse;
use std::ops::Range;

/// They sort in the order in which they must stand: at one offset, inner ones close first, and then outer ones open
/// first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    offset: u32,
    opens: bool,
    other_end: Reverse<u32>,
    /// Of two around the same text, the one that was added first is the outer.
    rank: isize,
    text: String,
}

#[derive(Default)]
pub struct Insertions(Vec<Insertion>);

impl Insertions {
    /// Goes before anything that is wrapped from the same offset on.
    pub fn insert(&mut self, offset: u32, text: String) {
        self.open(offset..u32::MAX, text);
    }

    pub fn wrap(&mut self, range: Range<u32>, opening: String, closing: String) {
        self.open(range.clone(), opening);
        let (rank, other_end) = (-(self.0.len() as isize), Reverse(range.start));
        self.0.push(Insertion { offset: range.end, opens: false, other_end, rank, text: closing });
    }

    fn open(&mut self, range: Range<u32>, text: String) {
        let rank = self.0.len() as isize;
        self.0.push(Insertion { offset: range.start, opens: true, other_end: Reverse(range.end), rank, text });
    }

    pub fn apply(self, text: &str) -> String {
        self.apply_and_locate(text).0
    }

    /// Also says where in the copy each piece has landed, in the order in which they were given.
    pub fn apply_and_locate(self, text: &str) -> (String, Vec<Range<usize>>) {
        let mut places = vec![0..0; self.0.len()];
        let mut pieces: Vec<_> = self.0.into_iter().zip(0..).collect();
        pieces.sort();
        let (mut copy, mut copied) = (String::new(), 0);
        for (piece, number) in pieces {
            copy += &text[copied..piece.offset as usize];
            places[number] = copy.len()..copy.len() + piece.text.len();
            copy += &piece.text;
            copied = piece.offset as usize;
        }
        (copy + &text[copied..], places)
    }
}
