//! Copies that report what runs. They keep the line numbers of the original.

use rustc_hash::FxHashMap;

use super::Copy;
use super::hits::Kind;
use crate::ecosystems::go::bodies::tree::{Node, Source};
use crate::ecosystems::go::bodies::with_source;
use crate::execution::events::Mark;
use crate::execution::instrumentation::{Probe, ProbePlace};
use crate::scan::facts::Function;
use crate::scan::index::FileId;
use crate::scan::lines::Lines;
use crate::scan::syntax::mutants::Site;

/// The site of code outside functions, which runs when its package is loaded.
pub const ON_LOAD: Site = Site::Before(0);

/// A copy that reports each function and each statement. One of a source that does not parse only says that its
/// functions may run unseen.
pub fn watched(path: &str, text: &str, file: FileId, functions: &[Function]) -> String {
    let mark = |position: u32| u64::from(Mark::new(file, position));
    let copy = with_source(text, |source| {
        let (mut copy, lines) = (Copy::new(path, text, source.package_end), Lines::new(text));
        copy.hit_on_load(Kind::Line, mark(0));
        let places: FxHashMap<u32, u32> = functions.iter().map(|function| function.end).zip(0..).collect();
        let mut probes = Vec::new();
        source.walk(&mut |node| match node {
            Node::Function(function) => {
                if let Some(&place) = places.get(&function.braces.end) {
                    probes.push((Site::Before(function.braces.start + 1), Kind::Call, mark(place)));
                }
            }
            Node::Statement { statement, .. } => {
                probes.push((statement.site(), Kind::Line, mark(lines.line_of(statement.range.start))));
            }
        });
        for (site, kind, number) in probes {
            copy.probe(&site, kind, number);
        }
        copy.finish()
    });
    copy.unwrap_or_else(|_| {
        // This does not compile, so the runner goes back to the original and reads here what it cannot see.
        let mut copy = Copy::new(path, "", 0);
        for place in 0..functions.len() as u32 {
            copy.hit_on_load(Kind::Call, mark(place));
        }
        copy.finish()
    })
}

pub fn with_probes(path: &str, text: &str, probes: &[(ProbePlace, Probe)]) -> Option<String> {
    let add_probes = |source: &Source| {
        let mut copy = Copy::new(path, text, source.package_end);
        for (place, probe) in probes {
            let site = if let ProbePlace::At(site) = place { site } else { &ON_LOAD };
            match *probe {
                Probe::Numbered(number) => copy.probe(site, Kind::Probe, number.into()),
                Probe::Canary(number) => copy.probe(site, Kind::Canary, number.into()),
            }
        }
        copy.finish()
    };
    with_source(text, add_probes).ok()
}

impl Copy<'_> {
    fn probe(&mut self, site: &Site, kind: Kind, number: u64) {
        match site {
            Site::Before(offset) if *site != ON_LOAD => {
                let hit = self.hit(kind, number);
                self.insert(*offset, format!(" {hit}; "));
            }
            // The `if` after an `else`.
            Site::Statement(range) => {
                let hit = self.hit(kind, number);
                self.insert(range.start, format!("{{ {hit}; "));
                self.insert(range.end, "}");
            }
            _ => self.hit_on_load(kind, number),
        }
    }
}
