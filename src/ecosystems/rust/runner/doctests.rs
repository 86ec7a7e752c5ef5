//! Doctests, which rustdoc compiles and runs in one go. All examples of one item are one case.

use std::process::Command;

use rustc_hash::FxHashMap;

use super::build::Program;
use super::cases::Case;
use super::slot::Slot;
use super::start::unmirrored;
use super::transcript::Transcript;
use super::trial::Outcome;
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
    command.args(slot.flags()).current_dir(&program.start.folder);
    command
}

/// From a name such as `src/span.rs - span::Span::width (line 12)`. An example in an included page belongs to the
/// crate's root.
pub fn case_of(test: &str, place: usize, program: &Program, shim: &Shim, slot: &Slot) -> Option<Case> {
    let (path, item) = test.rsplit_once("(line ")?.0.split_once(" - ")?;
    let file = paths::relative_to(&slot.mirrored(&shim.root), &program.start.folder.join(path));
    let file = file.filter(|file| file.ends_with(".rs")).unwrap_or(program.root.clone());
    // rustdoc splits its filters at spaces, so this may run some other examples too.
    let filter = item.split_whitespace().max_by_key(|word| word.len()).or(path.split_whitespace().next_back())?;
    Some(Case { file, name: format!("{item}{SUFFIX}"), program: place, filter: filter.into() })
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
        let Some(case) = case_of(test, 0, program, shim, slot) else { continue };
        let (outcome, numbers) = results.entry(case.id()).or_insert((Outcome::Skipped, Vec::new()));
        *outcome = match word.trim() {
            "ok" if *outcome != Outcome::Failed => Outcome::Passed,
            word if word.starts_with("ignored") => *outcome,
            _ => Outcome::Failed,
        };
        numbers.extend(transcript.numbers_within(end - line.len()..end));
    }
    results
}
