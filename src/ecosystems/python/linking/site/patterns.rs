//! Whether an address may fit the pattern of a route, when both have parts that are not known.

use crate::scan::site::Piece;

/// A set of places in an address, with one bit for each.
type Places = u128;

/// An address, prepared to be compared with many routes. Each byte and each unknown part has a place, and so has its end.
pub struct Matcher {
    by_byte: [Places; 256],
    bytes: Places,
    segments: Places,
    anything: Places,
    end: Places,
}

impl Matcher {
    /// `None` if the address does not say where it leads, as a relative one does not.
    pub fn new(address: &[Piece]) -> Option<Self> {
        let mut matcher = Self { by_byte: [0; 256], bytes: 0, segments: 0, anything: 0, end: 1 };
        for (position, piece) in address.iter().enumerate() {
            let Piece::Text(text) = piece else {
                let kind = if *piece == Piece::Segment { &mut matcher.segments } else { &mut matcher.anything };
                *kind |= matcher.end;
                matcher.end = matcher.end.checked_mul(2)?;
                continue;
            };
            let text = if position == 0 { without_host(text)? } else { text };
            let path = text.split(['?', '#']).next().unwrap_or_default();
            for byte in path.bytes() {
                matcher.by_byte[usize::from(byte)] |= matcher.end;
                matcher.bytes |= matcher.end;
                matcher.end = matcher.end.checked_mul(2)?;
            }
            if path.len() < text.len() {
                break;
            }
        }
        let has_start = (matcher.slashes() | matcher.anything) & 1 == 1;
        (has_start && matcher.bytes != 0).then_some(matcher)
    }

    pub fn fits(&self, pattern: &[Piece]) -> bool {
        let mut places = self.past_unknown_parts(1);
        for piece in pattern {
            places = match piece {
                Piece::Text(text) => text.bytes().fold(places, |places, byte| self.after_byte(places, byte)),
                Piece::Segment => self.after_segment(places),
                // Were it to end within an unknown part of the address, that part could be any route below it.
                Piece::Setting => places | (all_from_first(places) & (self.bytes | self.end)),
                _ => all_from_first(places),
            };
            if places == 0 {
                return false;
            }
        }
        self.past_unknown_parts(places) & self.end != 0
    }

    fn slashes(&self) -> Places {
        self.by_byte[usize::from(b'/')]
    }

    /// An unknown part may end at any time.
    fn past_unknown_parts(&self, places: Places) -> Places {
        skipping(places, self.segments | self.anything)
    }

    fn after_byte(&self, places: Places, byte: u8) -> Places {
        let unknown = if byte == b'/' { self.anything } else { self.anything | self.segments };
        self.past_unknown_parts((places & self.by_byte[usize::from(byte)]) << 1 | (places & unknown))
    }

    fn after_segment(&self, places: Places) -> Places {
        skipping(places, (self.bytes & !self.slashes()) | self.segments | self.anything)
    }
}

/// `places`, and those that are reached from them by stepping over any of `passable`.
fn skipping(mut places: Places, passable: Places) -> Places {
    loop {
        let more = places | (places & passable) << 1;
        if more == places {
            return places;
        }
        places = more;
    }
}

fn all_from_first(places: Places) -> Places {
    Places::MAX.checked_shl(places.trailing_zeros()).unwrap_or(0)
}

fn without_host(address: &str) -> Option<&str> {
    match ["http://", "https://", "//"].iter().find_map(|start| address.strip_prefix(start)) {
        Some(rest) => Some(&rest[rest.find('/')?..]),
        None => Some(address),
    }
}
