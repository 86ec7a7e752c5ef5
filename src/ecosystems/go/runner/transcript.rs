//! What a test program prints under `-test.v`, by top-level case.

use std::collections::{BTreeMap, BTreeSet};

use crate::execution::events::Outcome;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CaseResult {
    pub outcome: Outcome,
    pub seconds: f64,
}

#[derive(Default)]
pub struct Transcript {
    pub results: BTreeMap<String, CaseResult>,
    /// The last case that began or went on, if it has no result. If the program died, that is the likely cause.
    pub unfinished: Option<String>,
    /// All that was printed, but for what the cases printed that did not fail.
    pub complaints: String,
}

impl Transcript {
    /// Only `names` are believed, since a test may print the output of another test program.
    pub fn read(output: &str, names: &BTreeSet<&str>, has_succeeded: bool) -> Self {
        let (mut transcript, mut speaker, mut begun) = (Self::default(), None, Vec::new());
        let mut spoken = Vec::new();
        for line in output.lines() {
            let result = result_in(line).filter(|(name, _)| names.contains(name));
            if let Some(name) = turn_in(line).filter(|name| names.contains(name)) {
                speaker = Some(name);
                begun.push(name);
            } else if let Some((name, result)) = result {
                let has_failed = transcript.results.get(name).is_some_and(|it| it.outcome == Outcome::Failed);
                if has_succeeded || !has_failed {
                    transcript.results.insert(name.into(), result);
                }
                // What follows a result is about subtests, a panic or the whole program.
                spoken.push((Some(name), line));
                speaker = None;
                continue;
            }
            if speaker.is_some() || !(line.contains("--- PASS: ") || line.contains("--- SKIP: ")) {
                spoken.push((speaker, line));
            }
        }
        transcript.unfinished = begun.into_iter().rfind(|name| !transcript.results.contains_key(*name)).map(Into::into);
        for (speaker, line) in spoken {
            let result = speaker.and_then(|name| transcript.results.get(name));
            if result.is_none_or(|it| it.outcome == Outcome::Failed) && turn_in(line).is_none() {
                transcript.complaints.extend([line, "\n"]);
            }
        }
        transcript
    }

    pub fn has_failure(&self) -> bool {
        self.results.values().any(|result| result.outcome == Outcome::Failed)
    }
}

/// The top-level case of a line such as `=== RUN   TestSum/empty`. It may follow text that lacks its line break.
fn turn_in(line: &str) -> Option<&str> {
    let mut words = line.rsplit_once("=== ")?.1.split_whitespace();
    words.next().filter(|word| matches!(*word, "RUN" | "CONT" | "NAME" | "PAUSE"))?;
    words.next()?.split('/').next()
}

/// Reads a line such as `--- PASS: TestSum (0.01s)`.
fn result_in(line: &str) -> Option<(&str, CaseResult)> {
    let (word, rest) = line.rsplit_once("--- ")?.1.split_once(": ")?;
    let outcome = match word {
        "PASS" => Outcome::Passed,
        "FAIL" => Outcome::Failed,
        "SKIP" => Outcome::Skipped,
        _ => return None,
    };
    let (name, time) = rest.split_once(" (")?;
    Some((name, CaseResult { outcome, seconds: time.strip_suffix("s)")?.parse().ok()? }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_may_follow_other_text_and_a_subtests_is_none() {
        let output = "=== RUN   TestA\nquiet--- PASS: TestA (0.50s)\n=== RUN   TestB\n=== RUN   TestB/x\n\
                      loud\n    --- PASS: TestB/x (0.00s)\n";
        let transcript = Transcript::read(output, &BTreeSet::from(["TestA", "TestB"]), false);
        let passed = CaseResult { outcome: Outcome::Passed, seconds: 0.5 };
        assert_eq!(transcript.results, BTreeMap::from([("TestA".into(), passed)]));
        assert_eq!(transcript.unfinished.as_deref(), Some("TestB"));
        assert!(transcript.complaints.contains("loud") && !transcript.complaints.contains("quiet"));
    }

    #[test]
    fn a_failure_that_a_passing_test_quotes_is_none() {
        let output = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n--- PASS: TestA (0.00s)\nPASS\n";
        assert!(!Transcript::read(output, &BTreeSet::from(["TestA"]), true).has_failure());
        assert!(Transcript::read(output, &BTreeSet::from(["TestA"]), false).has_failure());
    }
}
