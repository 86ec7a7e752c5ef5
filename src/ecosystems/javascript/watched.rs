//! The copy of a source that `gapscan run` loads. It has a probe for each line and function, and no line moves.
//!
//! A probe calls the file's *counter* with the number of its *slot*. The counter stands after the file's last line,
//! and hands `shims/recorder.cjs` a table of each slot's line and function.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::probes::{self, Insertions};
use super::syntax::statements::{self, Watch};
use crate::scan::facts::Function;
use crate::scan::syntax::guarded;
use crate::scan::syntax::mutants::Site;

/// The slots that say that the file's own code begins and ends.
const START_OF_FILE: usize = 0;
const END_OF_FILE: usize = 1;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// 0 if it stands for none.
    line: u32,
    /// The innermost function whose body holds it. A callback may run long after that function has returned, and
    /// whoever runs the callback relies on the function's text.
    function: Option<usize>,
}

struct Copy {
    counter: String,
    slots: Vec<Slot>,
    insertions: Insertions,
}

pub fn copy(path: &str, text: &str, file_number: usize, functions: &[Function]) -> Option<String> {
    let mut found = guarded(text, || statements::find(path, text)).ok()?;
    found.sort_by_key(|statement| statement.offset);
    let mut copy = Copy {
        // Jest lets a mock's factory use no outer variable, unless its name starts like this one.
        counter: format!("cov_gs{file_number}"),
        slots: vec![Slot::default(); END_OF_FILE + 1],
        insertions: Insertions::default(),
    };
    copy.insertions.add_call(probes::start_of_file(text), &format!("{}({START_OF_FILE})", copy.counter));

    let mut holders = Holders::new(functions);
    let mut watched = FxHashSet::default();
    for statement in found {
        let slot = Slot { line: statement.line, function: holders.at(statement.offset) };
        match statement.watch {
            Watch::At(site) => {
                watched.insert((slot.function, start_of(&site)));
                copy.add(site, slot);
            }
            Watch::AsField { value, name } => {
                let (call, key) = (copy.call(slot), serde_json::Value::from(name));
                copy.insertions.wrap(value, format!("({call},{{[{key}]:"), format!("}})[{key}]"));
            }
            Watch::Needless => {}
        }
    }
    for (place, function) in functions.iter().enumerate() {
        let site = probes::start_of_function(text, function);
        if !watched.contains(&(Some(place), start_of(&site))) {
            copy.add(site, Slot { line: 0, function: Some(place) });
        }
    }
    let counter = copy.counter_code(file_number);
    Some(copy.insertions.apply(text) + &counter)
}

fn start_of(site: &Site) -> u32 {
    match site {
        Site::Before(at) => *at,
        Site::Statement(range) | Site::Expression(range) => range.start,
    }
}

impl Copy {
    fn add(&mut self, site: Site, slot: Slot) {
        let call = self.call(slot);
        self.insertions.add_call(site, &call);
    }

    /// It does nothing in a browser, or wherever else a function's text is evaluated.
    fn call(&mut self, slot: Slot) -> String {
        self.slots.push(slot);
        format!("typeof {0}==\"function\"&&{0}({1})", self.counter, self.slots.len() - 1)
    }

    /// It is hoisted, since in a cycle of imports a file's functions may be called before its first line runs.
    fn counter_code(&self, file_number: usize) -> String {
        let mut table = String::new();
        for slot in &self.slots {
            _ = write!(table, "{},{},", slot.line, slot.function.map_or(-1, |place| place as i64));
        }
        table.pop();
        let counter = &self.counter;
        format!(
            "\n// @ts-ignore\n\
             ;var {counter}_source;function {counter}(slot){{\
               var source={counter}_source;\
               if(!source){{\
                 var host=globalThis.process;\
                 if(!host||!host.gapscanWatch)return;\
                 source={counter}_source=host.gapscanWatch({file_number},\"[{table}]\",globalThis)\
               }}\
               if(source.seen[slot]===0)source.hit(slot)\
             }}{counter}({END_OF_FILE});\n"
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
