//! One copy of a source that holds many mutants, so that the runner transforms it only once.
//!
//! A mutant is put into the smallest slot around it. The slot then has the mutated text, behind a switch, and its own.

mod slots;

use std::collections::BTreeMap;
use std::fmt::Write;

use self::slots::{Kind, Slot};
use super::probes;
use super::syntax::with_program;
use crate::execution::insertions::Insertions;
use crate::execution::instrumentation::Switched;
use crate::scan::syntax::guarded;
use crate::scan::syntax::mutants::Mutant;

/// No mutant adds more than this to the copy, which so stays in proportion to their number.
const MAX_SLOT_BYTES: usize = 1000;
/// Jest lets a mock's factory use no outer variable, unless its name starts like this one.
const IS_ON: &str = "cov_gson";
/// A compiler rewrites a file that has one of these by the very shape of its code.
const REWRITTEN: [&str; 6] = ["vi.mock(", "vi.hoisted(", "jest.mock(", "/macro", ".macro", "import.meta.vitest"];

pub fn copy(path: &str, text: &str, mutants: &[(u32, &Mutant)]) -> Option<Switched> {
    if REWRITTEN.iter().any(|word| text.contains(word)) {
        return None;
    }
    let slots = guarded(text, || with_program(path, text, |program| slots::find(text, program))).ok()?;
    let held = distribute(&slots, mutants);

    let (mut insertions, mut numbers) = (Insertions::default(), Vec::new());
    // A test may take `process` away later.
    probes::add_call(&mut insertions, probes::start_of_file(text), &format!("{IS_ON}(-2)"));
    for (&place, mutants) in &held {
        let slot = &slots[place];
        let mut branches = String::new();
        for &(number, mutant) in mutants {
            numbers.push(number);
            branches += &branch(text, slot, number, mutant);
        }
        match slot.kind {
            Kind::Expression => insertions.wrap(slot.range.clone(), format!("({branches}"), ")".into()),
            Kind::Statement => insertions.wrap(slot.range.clone(), format!("{{{branches}"), "}".into()),
            Kind::Body | Kind::Closed => insertions.wrap(slot.range.clone(), branches, String::new()),
        }
    }
    let mut text = insertions.apply(text);
    // Both declarations are hoisted, so they work even where a cycle of imports calls into the file before it has run.
    _ = write!(
        text,
        "\n;var {IS_ON}_test;function {IS_ON}(mutant){{\
           if(!{IS_ON}_test){{\
             var host=globalThis.process;\
             if(!host||!host.gapscanSwitch)return false;\
             {IS_ON}_test=host.gapscanSwitch()\
           }}\
           return {IS_ON}_test(mutant)\
         }}\n"
    );
    Some(Switched { text, numbers })
}

/// The code that runs a mutant if it is on, and else goes on to what follows it.
fn branch(text: &str, slot: &Slot, number: u32, mutant: &Mutant) -> String {
    let before = &text[slot.range.start as usize..mutant.range.start as usize];
    let after = &text[mutant.range.end as usize..slot.range.end as usize];
    let mutated = [before, &mutant.after, after].concat();
    // The text of a function may be run where the switch is unknown.
    let is_on = format!("typeof {IS_ON}==\"function\"&&{IS_ON}({number})");
    match slot.kind {
        Kind::Expression => format!("{is_on}?({mutated}):"),
        Kind::Statement => format!("if({is_on}){{{mutated}}}else "),
        Kind::Body | Kind::Closed => format!("if({is_on}){{{mutated};return}}"),
    }
}

/// The mutants that can be held, by the place of their slot in `slots`.
fn distribute<'m>(slots: &[Slot], mutants: &[(u32, &'m Mutant)]) -> BTreeMap<usize, Vec<(u32, &'m Mutant)>> {
    let mut mutants = mutants.to_vec();
    mutants.sort_by_key(|(_, mutant)| mutant.range.start);
    let mut held = BTreeMap::<_, Vec<_>>::new();
    let mut upcoming = slots.iter().enumerate().peekable();
    let mut around: Vec<(usize, &Slot)> = Vec::new();
    for (number, mutant) in mutants {
        while let Some(next) = upcoming.next_if(|(_, slot)| slot.range.start <= mutant.range.start) {
            while around.pop_if(|(_, slot)| slot.range.end <= next.1.range.start).is_some() {}
            around.push(next);
        }
        let Some(&(place, slot)) = around.iter().rev().find(|(_, slot)| slot.range.end >= mutant.range.end) else {
            continue;
        };
        let fits = match slot.kind {
            Kind::Expression | Kind::Statement => slot.range.len() <= MAX_SLOT_BYTES,
            Kind::Body => slot.range == mutant.range && mutant.after.len() <= MAX_SLOT_BYTES,
            Kind::Closed => false,
        };
        if fits {
            held.entry(place).or_default().push((number, mutant));
        }
    }
    held
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use serde_json::json;

    use super::super::syntax::mutants;
    use super::*;

    const SOURCE: &str = r#""use strict"
const out = []
const named = () => 1
const box = { n: 2, get(a = 3) { return this?.n * a }, inner: { f() { return this === undefined } } }
class Base { constructor(a) { this.a = a } }
class Derived extends Base { field = 4 + 1; constructor() { super(1 - 2); out.push(this.field) } }
function hoists() { out.push(later(), arguments.length - 1); function later() { return "late" } }
function* counts(n) { outer: for (let i = 0; i < n && i < 9; i++) { if (i === 1) continue outer; else yield i * 2 } }
function mixed(a, b, c) { if (a) if (b) out.push("ab"); else out.push("a"); return a && b && c || !a && (b ?? c) }
out.push(named.name, box.get(), box.inner?.f(), box.none?.a.b, delete box.none?.a, typeof unknown === "undefined")
hoists(1, 2)
out.push(new Derived().a, ...counts(3), `${box.n + 1}`, (() => ({ n: box.n++ }))(), box.n)
for (const bits of [0, 1, 2, 3, 4, 5, 6, 7]) out.push(mixed(bits & 1, bits & 2, bits & 4))
return out"#;

    /// Prints the numbers of the mutants that do something else behind their switch than in a text of their own.
    const COMPARE: &str = r#"
const { copy, own } = JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"))
const result = (text) => {
  try { return JSON.stringify(require("vm").runInThisContext(`(function(){${text}\n})()`, { timeout: 500 })) }
  catch (error) { return error.code ?? error.name }
}
for (const [on, text] of own) {
  process.gapscanSwitch = () => (mutant) => mutant === on
  if (result(copy) !== result(text)) console.log(on)
}
console.log(new Set(own.map(([, text]) => result(text))).size > own.length / 2 ? "varied" : "all alike")"#;

    #[test]
    fn a_mutant_does_behind_its_switch_what_it_does_in_a_text_of_its_own() {
        let found = mutants::find("a.js", SOURCE).ok().unwrap();
        let numbered: Vec<_> = (0..).zip(&found).collect();
        let switched = copy("a.js", SOURCE, &numbered).unwrap();
        assert!(switched.numbers.len() * 10 > found.len() * 9);
        let mut own: Vec<_> = switched.numbers.iter().map(|&n| json!([n, found[n as usize].apply(SOURCE)])).collect();
        own.push(json!([-1, SOURCE]));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, json!({"copy": switched.text, "own": own}).to_string()).unwrap();
        let output = Command::new("node").args(["-e", COMPARE]).arg(file.path()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "varied\n", "{}", switched.text);
    }

    #[test]
    fn code_that_tools_read_without_running_it_holds_no_mutant() {
        let text = "const a = new URL('./a.png', import.meta.url), b = import.meta.glob('./*.js', { eager: true })";
        let found = mutants::find("a.js", text).ok().unwrap();
        assert!(!found.is_empty());
        assert!(copy("a.js", text, &(0..).zip(&found).collect::<Vec<_>>()).unwrap().numbers.is_empty());
    }
}
