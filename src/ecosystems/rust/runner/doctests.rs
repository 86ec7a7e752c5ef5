//! Doctests, which rustdoc compiles and runs in one go. All examples of one item are one case.

use std::collections::BTreeMap;
use std::process::Command;

use rustc_hash::FxHashMap;

use super::build::Program;
use super::cases::Case;
use super::slot::Slot;
use super::start::unmirrored;
use super::transcript::Transcript;
use crate::execution::events::Outcome;
use crate::execution::own_shim::Shim;
use crate::workspace::paths;

/// A case's name ends in this. The line is left out, as it changes with every edit above.
pub const SUFFIX: &str = "(doctest)";

/// As cargo would start rustdoc, but with the probes, and without the program that takes notes.
pub fn command(program: &Program, slot: &Slot) -> Command {
    let mut command = program.start.command(std::env::var_os("RUSTDOC").unwrap_or("rustdoc".into()), slot);
    let mut words = program.start.words.iter();
    while let Some(word) = words.next() {
        match &**word {
            "--test-runtool" | "--runtool" | "--test-args" | "--error-format" => _ = words.next(),
            "--test-run-directory" => _ = command.arg(word).args(words.next().map(|it| unmirrored(it, slot))),
            _ if word.starts_with("--error-format=") || word.starts_with("--json=") => {}
            _ => _ = command.arg(word),
        }
    }
    // Output in the midst of a result's line would hide that.
    command.env_remove("RUST_TEST_NOCAPTURE");
    command.args(slot.flags()).current_dir(&program.start.folder);
    command
}

/// The file and the name of the case that has a test such as `src/span.rs - span::Span::width (line 12)`. An example in
/// an included page belongs to the crate's root.
fn place_of(test: &str, program: &Program, shim: &Shim, slot: &Slot) -> Option<(String, String)> {
    let (path, item) = test.rsplit_once("(line ")?.0.split_once(" - ")?;
    let file = paths::relative_to(&slot.mirrored(&shim.root), &program.start.folder.join(path));
    Some((file.filter(|file| file.ends_with(".rs")).unwrap_or(program.root.clone()), format!("{item}{SUFFIX}")))
}

/// `tests` are all that rustdoc lists for the program at `place` in the build.
pub fn cases(tests: &[&str], place: usize, program: &Program, shim: &Shim, slot: &Slot) -> Vec<Case> {
    let mut by_case = BTreeMap::<_, Vec<_>>::new();
    for &test in tests {
        if let Some(case) = place_of(test, program, shim, slot) {
            by_case.entry(case).or_default().push(test);
        }
    }
    let mut cases = Vec::new();
    for ((file, name), own) in by_case {
        // rustdoc splits its filters at spaces. The word that chooses the fewest others is the line, as `12)`.
        let lines = own.iter().filter_map(|test| test.rsplit_once("(line ")?.1.split_whitespace().next());
        let filters: Vec<_> = lines.map(String::from).collect();
        let others = tests.iter().filter(|test| filters.iter().any(|it| test.contains(it)) && !own.contains(test));
        let is_foreign = |word: &&str| !own.iter().any(|test| test.contains(word));
        let words = others.filter_map(|test| test.split_whitespace().find(is_foreign));
        let skips = words.map(|word| format!("--skip={word}")).collect();
        cases.push(Case { file, name, program: place, filters, skips });
    }
    cases
}

/// By the id of each case, its outcome and what it ran. The latter is right only if they ran one after the other.
pub fn results(
    transcript: &Transcript,
    program: &Program,
    shim: &Shim,
    slot: &Slot,
) -> FxHashMap<String, (Outcome, Vec<u64>)> {
    let (mut results, mut end) = (FxHashMap::default(), 0);
    for line in transcript.output.split_inclusive('\n') {
        end += line.len();
        let Some((test, word)) = line.strip_prefix("test ").and_then(|it| it.rsplit_once(" ... ")) else { continue };
        let Some((file, name)) = place_of(test, program, shim, slot) else { continue };
        let (outcome, numbers) = results.entry(format!("{file}::{name}")).or_insert((Outcome::Skipped, Vec::new()));
        *outcome = match word.trim() {
            "ok" if *outcome != Outcome::Failed => Outcome::Passed,
            word if word.starts_with("ignored") => *outcome,
            _ => Outcome::Failed,
        };
        numbers.extend(transcript.numbers_within(end - line.len()..end));
    }
    results
}
