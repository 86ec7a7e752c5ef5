//! The copy of a source that `gapscan run` loads. It has a probe for each line and function, and no line moves.
//!
//! A probe calls the file's *counter* with the number of its *slot*. The counter stands after the file's last line,
//! and hands `shims/recorder.cjs` a table of what each slot means.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::probes;
use super::syntax::caches::{self, Cache, Region};
use super::syntax::statements::{self, Found, Watch};
use super::syntax::with_program;
use crate::execution::insertions::Insertions;
use crate::scan::facts::Function;
use crate::scan::lines::Lines;
use crate::scan::syntax::guarded;
use crate::scan::syntax::mutants::Site;

/// The recorder has the same numbers.
#[derive(Clone, Copy)]
enum Kind {
    Code = 0,
    StartOfFile = 1,
    StartOfCache = 2,
    /// The slot before it is the start.
    EndOfCache = 3,
    /// Any case may rely on what runs from here on.
    StartOfShared = 4,
    /// It ends the file too.
    EndOfShared = 5,
}

struct Slot {
    kind: Kind,
    /// 0 if it stands for none.
    line: u32,
    /// The innermost function whose body holds it. A callback may run long after that function has returned, and
    /// whoever runs the callback relies on the function's text.
    function: Option<usize>,
}

struct Writer<'t> {
    text: &'t str,
    functions: &'t [Function],
    counter: String,
    slots: Vec<Slot>,
    insertions: Insertions,
}

pub fn copy(path: &str, text: &str, file_number: usize, functions: &[Function]) -> Option<String> {
    let lines = Lines::new(text);
    let read = || with_program(path, text, |program| (statements::find(program, &lines), caches::find(program)));
    let (statements, caches) = guarded(text, read).ok()?;
    let mut writer = Writer {
        text,
        functions,
        // Jest lets a mock's factory use no outer variable, unless its name starts like this one.
        counter: format!("cov_gs{file_number}"),
        slots: Vec::new(),
        insertions: Insertions::default(),
    };
    let start = writer.probe(Kind::StartOfFile, 0, None);
    probes::add_call(&mut writer.insertions, probes::start_of_file(text), &start);
    writer.watch_caches(caches);
    writer.watch_code(statements);
    let end = writer.probe(Kind::EndOfShared, 0, None);
    let counter = writer.counter_code(file_number);
    Some(format!("{}\n// @ts-ignore\n;{counter}{end};\n", writer.insertions.apply(text)))
}

impl Writer<'_> {
    /// It does nothing in a browser, or wherever else a function's text is evaluated.
    fn probe(&mut self, kind: Kind, line: u32, function: Option<usize>) -> String {
        self.slots.push(Slot { kind, line, function });
        format!("typeof {0}==\"function\"&&{0}({1})", self.counter, self.slots.len() - 1)
    }

    fn watch_code(&mut self, mut statements: Vec<Found>) {
        statements.sort_by_key(|statement| statement.offset);
        let mut holders = Holders::new(self.functions);
        let mut watched = FxHashSet::default();
        for statement in statements {
            let function = holders.at(statement.offset);
            match statement.watch {
                Watch::At(site) => {
                    watched.insert((function, site.clone()));
                    let probe = self.probe(Kind::Code, statement.line, function);
                    probes::add_call(&mut self.insertions, site, &probe);
                }
                Watch::AsField { value, name } => {
                    let (probe, key) =
                        (self.probe(Kind::Code, statement.line, function), serde_json::Value::from(name));
                    self.insertions.wrap(value, format!("({probe},{{[{key}]:"), format!("}})[{key}]"));
                }
                Watch::Needless => {}
            }
        }
        // Most functions start with a statement, whose probe does for both.
        for (place, function) in self.functions.iter().enumerate() {
            let site = probes::start_of_body(self.text, function.body_start..function.end);
            if !watched.contains(&(Some(place), site.clone())) {
                let probe = self.probe(Kind::Code, 0, Some(place));
                probes::add_call(&mut self.insertions, site, &probe);
            }
        }
    }

    fn watch_caches(&mut self, caches: Vec<Cache>) {
        let mut holders = Holders::new(self.functions);
        for Cache { region, has_unseen_users } in caches {
            let function = holders.at(region.range().start);
            let (start, end) = match has_unseen_users {
                true => (self.probe(Kind::StartOfShared, 0, function), self.probe(Kind::EndOfShared, 0, None)),
                false => (self.probe(Kind::StartOfCache, 0, function), self.probe(Kind::EndOfCache, 0, None)),
            };
            let finally = format!("}}finally{{{end}}}");
            match region {
                Region::Statement(range) => self.insertions.wrap(range, format!("{{{start};try{{"), finally + "}"),
                Region::Value(range) => {
                    self.insertions.wrap(range, format!("{{{start};try{{return("), format!("){finally}}}"));
                }
                Region::Body { range, fits_in_try } => match probes::start_of_body(self.text, range.clone()) {
                    Site::Before(first) if fits_in_try && first < range.end - 1 => {
                        self.insertions.wrap(first..range.end - 1, format!(";{start};try{{"), finally);
                    }
                    // Without an end, it lasts for the rest of the test case.
                    site => probes::add_call(&mut self.insertions, site, &start),
                },
            }
        }
    }

    /// It is hoisted, since in a cycle of imports a file's functions may be called before its first line runs.
    fn counter_code(&self, file_number: usize) -> String {
        let mut table = String::new();
        for Slot { kind, line, function } in &self.slots {
            _ = write!(table, "{},{line},{},", *kind as u8, function.map_or(-1, |place| place as i64));
        }
        table.pop();
        let counter = &self.counter;
        format!(
            "var {counter}_source;function {counter}(slot){{\
               var source={counter}_source;\
               if(!source){{\
                 var host=globalThis.process;\
                 if(!host||!host.gapscanWatch)return;\
                 source={counter}_source=host.gapscanWatch({file_number},\"[{table}]\",globalThis)\
               }}\
               if(source.stamps[slot]!==source.present.stamp)source.hit(slot)\
             }}"
        )
    }
}

/// Finds the innermost function whose body holds each of a rising row of offsets.
struct Holders<'f> {
    functions: &'f [Function],
    /// The places of those whose bodies have not begun, the next one last.
    waiting: Vec<usize>,
    open: Vec<usize>,
}

impl<'f> Holders<'f> {
    fn new(functions: &'f [Function]) -> Self {
        let mut waiting: Vec<usize> = (0..functions.len()).collect();
        waiting.sort_by_key(|&place| std::cmp::Reverse(functions[place].body_start));
        Self { functions, waiting, open: Vec::new() }
    }

    fn at(&mut self, offset: u32) -> Option<usize> {
        while let Some(begun) = self.waiting.pop_if(|place| self.functions[*place].body_start <= offset) {
            self.open.push(begun);
        }
        while self.open.last().is_some_and(|&place| self.functions[place].end <= offset) {
            self.open.pop();
        }
        self.open.last().copied()
    }
}
