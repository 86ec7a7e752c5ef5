//! Gaps, missed lines and surviving mutants in one shape, from which SARIF, annotations and Markdown are written.

use super::text::coverage::{self, range_of};
use super::text::mutants::{change, headline, short_diff, some_of};
use super::text::page::count;
use crate::answers::check::{Checked, DIFF_COVERAGE};
use crate::answers::coverage::Coverage;
use crate::answers::gaps::{Gap, Gaps};
use crate::answers::survivors::Survivor;
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::{Mutated, Row};

const UNNOTICED: &str = "no test notices this change";

pub struct Findings<'f> {
    pub title: String,
    pub remarks: Vec<Remark>,
    pub reproduce: Option<&'f str>,
    /// The gravest come first.
    pub items: Vec<Finding<'f>>,
}

/// A sentence about the whole.
pub struct Remark {
    pub text: String,
    pub is_failure: bool,
}

pub struct Finding<'f> {
    pub rule: Rule,
    /// As SARIF and GitHub both spell it.
    pub level: &'static str,
    pub file: &'f str,
    pub line: u32,
    /// Its last line, if it has several.
    pub end_line: Option<u32>,
    /// The function, or the change to the code.
    pub subject: String,
    pub message: String,
    /// What it is known by from one commit to the next. It has no line in it.
    pub identity: String,
    pub details: Details,
}

/// What helps a reader to act on a mutant.
#[derive(Default)]
pub struct Details {
    /// Lines that start with `-` or `+`.
    pub diff: Vec<String>,
    /// Each is a label and some text from the repository. The most useful comes last.
    pub notes: Vec<(&'static str, String)>,
}

impl Details {
    fn of_survivor(tests: &[impl AsRef<str>], diff: &str, reproduce: &str) -> Self {
        let mut notes = Vec::new();
        notes.extend((!tests.is_empty()).then(|| ("Not noticed by", some_of(tests))));
        notes.push(("To reproduce", reproduce.into()));
        Self { diff: short_diff(diff), notes }
    }
}

#[derive(Clone, Copy)]
pub enum Rule {
    Gap,
    Survivor,
    Uncovered,
    MissedLines,
    Unmeasured,
    Unjudged,
}

impl Rule {
    pub const ALL: [Self; 6] =
        [Self::Gap, Self::Survivor, Self::Uncovered, Self::MissedLines, Self::Unmeasured, Self::Unjudged];

    pub fn id(self) -> &'static str {
        match self {
            Self::Gap => "test-gap",
            Self::Survivor => "surviving-mutant",
            Self::Uncovered => "uncovered-mutant",
            Self::MissedLines => "missed-lines",
            Self::Unmeasured => "unmeasured-code",
            Self::Unjudged => "unjudged-mutant",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Gap => "Untested function",
            Self::Survivor => "Surviving mutant",
            Self::Uncovered => "Uncovered mutant",
            Self::MissedLines => "Missed lines",
            Self::Unmeasured => "Unmeasured code",
            Self::Unjudged => "Unjudged mutant",
        }
    }

    pub fn cure(self) -> &'static str {
        match self {
            Self::Gap => "Add a test, or accept the gap with a comment `gapscan: ignore`.",
            Self::Survivor => "Add an assertion that fails with this change.",
            Self::Uncovered => "Add a test that runs this line.",
            Self::MissedLines => "Add a test that takes this branch.",
            Self::Unmeasured => "Run the tests with gapscan, or ingest their coverage.",
            Self::Unjudged => "Repair the tests that run this line.",
        }
    }
}

impl<'f> Finding<'f> {
    /// All that it says, as lines of plain text.
    pub fn text(&self) -> String {
        let mut lines = vec![format!("{}: {}", self.subject, self.message)];
        lines.extend(self.details.diff.iter().cloned());
        lines.extend(self.details.notes.iter().map(|(label, text)| format!("{label}: {text}")));
        lines.join("\n")
    }

    fn of_gap(gap: &Gap<'f>, level: &'static str) -> Self {
        let (file, line, name) = (gap.function.file, gap.function.line, gap.function.qualified_name);
        Self {
            rule: Rule::Gap,
            level,
            file,
            line,
            end_line: None,
            subject: name.into(),
            message: gap.reason.clone(),
            identity: name.into(),
            details: Details::default(),
        }
    }

    fn of_survivor(survivor: &Survivor<'f>) -> Self {
        let subject = change(survivor.before, survivor.after);
        Self {
            rule: Rule::Survivor,
            level: "error",
            file: survivor.file,
            line: survivor.line,
            end_line: None,
            identity: format!("{} {subject}", survivor.function),
            subject,
            message: UNNOTICED.into(),
            details: Details::of_survivor(&survivor.tests, "", &survivor.reproduce),
        }
    }

    /// A mutant that was caught, or that only waits for its turn, is no finding.
    fn of_mutant(row: &'f Row) -> Option<Self> {
        let (rule, message, details) = match row.status {
            Status::Survived => {
                let [diff, reproduce] = [&row.diff, &row.reproduce].map(|it| it.as_deref().unwrap_or_default());
                (Rule::Survivor, UNNOTICED, Details::of_survivor(&row.tests, diff, reproduce))
            }
            Status::Uncovered => (Rule::Uncovered, "no test runs this code", Details::default()),
            _ => {
                let notes = vec![("Reason", row.reason.clone()?)];
                (Rule::Unjudged, "this change was not run", Details { diff: Vec::new(), notes })
            }
        };
        let subject = change(&row.before, &row.after);
        Some(Self {
            rule,
            level: "warning",
            file: &row.file,
            line: row.line,
            end_line: None,
            identity: format!("{} {subject}", row.function.as_deref().unwrap_or_default()),
            subject,
            message: message.into(),
            details,
        })
    }

    fn of_lines(coverage: &'f Coverage, level: &'static str) -> Vec<Self> {
        let finding = |rule, file, line, name: &str, message| Self {
            rule,
            level,
            file,
            line,
            end_line: None,
            subject: name.into(),
            message,
            identity: name.into(),
            details: Details::default(),
        };
        let mut findings = Vec::new();
        for file in &coverage.files {
            for run in file.missed_runs() {
                let message =
                    format!("no test ran {} {}", if run.len() == 1 { "line" } else { "lines" }, range_of(run));
                let end_line = run[1..].last().map(|line| line.number);
                findings.push(Self {
                    end_line,
                    ..finding(Rule::MissedLines, file.file, run[0].number, run[0].within, message)
                });
            }
        }
        for code in &coverage.unmeasured {
            let message = "it is not known which of its lines ran".into();
            findings.push(finding(Rule::Unmeasured, code.file, code.line, code.name, message));
        }
        findings
    }
}

impl<'f> Findings<'f> {
    pub fn of_gaps(gaps: &Gaps<'f>) -> Self {
        let items = gaps.gaps.iter().map(|gap| Finding::of_gap(gap, "warning")).collect();
        Self { title: count(gaps.total, "gap"), remarks: Vec::new(), reproduce: None, items }
    }

    pub fn of_coverage(lines: &'f Coverage) -> Self {
        let mut remarks = Vec::new();
        if !lines.unmeasured.is_empty() {
            let text =
                format!("The code in {} is unmeasured, and not counted.", count(lines.unmeasured.len(), "place"));
            remarks.push(Remark { text, is_failure: false });
        }
        Self { title: coverage::headline(lines), remarks, reproduce: None, items: Finding::of_lines(lines, "warning") }
    }

    pub fn of_check(checked: &'f Checked) -> Self {
        let failures = checked.failures.iter().map(|gap| Finding::of_gap(gap, "error"));
        let warnings = checked.warnings.iter().map(|gap| Finding::of_gap(gap, "warning"));
        let survivors = checked.survivors.iter().map(Finding::of_survivor);
        let lines_fail = checked.conditions.iter().any(|it| it.name == DIFF_COVERAGE && !it.passed);
        let level = if lines_fail { "error" } else { "warning" };
        let lines = checked.diff_coverage.iter().flat_map(|coverage| Finding::of_lines(coverage, level));
        let conditions =
            checked.conditions.iter().map(|it| Remark { text: it.message.clone(), is_failure: !it.passed });
        Self {
            title: if checked.passed { "the check passed" } else { "the check failed" }.into(),
            remarks: conditions.chain([Remark { text: checked.basis.clone(), is_failure: false }]).collect(),
            reproduce: (!checked.passed).then_some(&checked.reproduce),
            items: failures.chain(survivors).chain(lines).chain(warnings).collect(),
        }
    }

    pub fn of_mutants(mutated: &'f Mutated) -> Self {
        let mut items: Vec<_> = mutated.mutants.iter().filter_map(Finding::of_mutant).collect();
        items.sort_by_key(|finding| finding.rule as usize);
        Self { title: headline(mutated), remarks: Vec::new(), reproduce: None, items }
    }

    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.remarks.iter().filter(|remark| remark.is_failure).map(|remark| remark.text.as_str())
    }
}
