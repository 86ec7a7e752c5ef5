//! `run` and `ingest` as text.

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN, count};
use crate::answers::run::Ran;
use crate::answers::verify::Verification;
use crate::evidence::ingest::Ingested;
use crate::evidence::tally::Tally;
use crate::execution::measure::run::TestRun;

const MAX_LISTED: usize = 10;

fn tally(Tally { passed, failed, skipped }: Tally) -> String {
    format!("{passed} passed, {failed} failed, {skipped} skipped")
}

fn list(page: &mut Page, items: &[String]) {
    for item in items.iter().take(MAX_LISTED) {
        page.line(PLAIN, format!("  {item}"));
    }
    if items.len() > MAX_LISTED {
        page.line(DIM, format!("  and {} more; --format json lists them", items.len() - MAX_LISTED));
    }
}

pub fn flaky(page: &mut Page, tests: &[String]) {
    if !tests.is_empty() {
        page.line(
            WARN,
            format!("{}, which both passed and failed on the same code:", count(tests.len(), "flaky test")),
        );
        list(page, tests);
    }
}

/// How each job ended, and which tests failed or were left out.
pub fn results(page: &mut Page, run: &TestRun) {
    for job in &run.packages {
        let runner = match (job.runner, &job.command) {
            (Some(runner), _) => runner.name(),
            (None, Some(command)) => format!("{}, as `gapscan run` was given", command.join(" ")),
            (None, None) => "own command".into(),
        };
        match (&job.error, job.passed) {
            (Some(_), _) => page.add(BAD, "unknown "),
            (None, true) => page.add(GOOD, "passed  "),
            (None, false) => page.add(BAD, "failed  "),
        };
        page.add(PLAIN, format!("{} ({runner})", job.dir)).line(DIM, format!("  {:.1} s", job.seconds));
    }
    if run.tests.passed + run.tests.failed + run.tests.skipped > 0 {
        page.line(PLAIN, format!("Tests: {}", tally(run.tests)));
    }
    list(page, &run.failures);
    if !run.left_out.is_empty() {
        let cure = "name their folder to `gapscan run`, or their runner with --runner";
        let files = count(run.left_out.len(), "test file");
        page.line(WARN, format!("Not run: {files} outside the projects of the test script. To run them, {cure}."));
        list(page, &run.left_out);
    }
}

pub fn ran(page: &mut Page, ran: &Ran) {
    results(page, &ran.run);
    flaky(page, &ran.flaky);
    if let Some(verification) = &ran.verification {
        verified(page, verification);
    }
    // No function is tested and none is a gap only if there is none.
    if ran.tested == 0.0 && ran.gaps == 0 {
        page.line(PLAIN, "No functions to count. `gapscan doctor` shows what was looked at.");
        return;
    }
    page.add(BOLD, format!("{:.1}% tested", ran.tested))
        .line(PLAIN, format!(", {}. Next: `gapscan gaps`.", count(ran.gaps, "gap")));
}

fn verified(page: &mut Page, verification: &Verification) {
    let Verification { is_complete, missed, failed_before, selected, rest, seconds_saved } = verification;
    for (label, part) in [("Selected:", selected), ("The rest:", rest)] {
        let cases = if part.tests.total() > 0 { format!(", {}", tally(part.tests)) } else { String::new() };
        page.line(PLAIN, format!("{label} {}{cases}, in {:.1} s", count(part.test_files, "test file"), part.seconds));
    }
    if !failed_before.is_empty() {
        page.line(WARN, format!("Not selected, but failing before the change: {}", count(failed_before.len(), "test")));
        list(page, failed_before);
    }
    if !missed.is_empty() {
        page.line(BAD, format!("The selection missed {}:", count(missed.len(), "failure")));
        list(page, missed);
        page.line(PLAIN, "If the change causes that, add the dependency to [[depends]] in gapscan.toml.");
    } else if !is_complete {
        page.line(BAD, "Not every test ran to its end, so it is not known whether the selection missed a failure.");
    } else {
        page.line(GOOD, "The selection missed no new failure.");
    }
    if *is_complete {
        let total = selected.seconds + rest.seconds;
        page.line(PLAIN, format!("Running only the selection would have saved {seconds_saved:.1} s of {total:.1} s."));
    }
}

pub fn ingested(page: &mut Page, ingested: &Ingested) {
    let Ingested { files_matched, files_unmatched, tests, stores_merged, .. } = ingested;
    page.line(PLAIN, format!("Stored the coverage of {}. Tests: {}.", count(*files_matched, "file"), tally(*tests)));
    if *stores_merged > 0 {
        page.line(PLAIN, format!("Merged {}.", count(*stores_merged, "store")));
    }
    if !files_unmatched.is_empty() {
        page.line(
            WARN,
            format!("Skipped {} that fit no file of the project, or several:", count(files_unmatched.len(), "path")),
        );
        list(page, files_unmatched);
    }
}
