//! Gaps, missed lines and surviving mutants in one shape, from which SARIF, annotations and Markdown are written.

use super::text::coverage::{self, range_of};
use super::text::mutants::{change, headline};
use super::text::page::count;
use crate::answers::check::{Checked, DIFF_COVERAGE};
use crate::answers::coverage::Coverage;
use crate::answers::gaps::{Gap, Gaps};
use crate::answers::survivors::Survivor;
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::Mutated;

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
}

#[derive(Clone, Copy)]
pub enum Rule {
    Gap,
    Survivor,
    Uncovered,
    MissedLines,
    Unmeasured,
}

impl Rule {
    pub const ALL: [Self; 5] = [Self::Gap, Self::Survivor, Self::Uncovered, Self::MissedLines, Self::Unmeasured];

    pub fn id(self) -> &'static str {
        match self {
            Self::Gap => "test-gap",
            Self::Survivor => "surviving-mutant",
            Self::Uncovered => "uncovered-mutant",
            Self::MissedLines => "missed-lines",
            Self::Unmeasured => "unmeasured-code",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Gap => "Untested function",
            Self::Survivor => "Surviving mutant",
            Self::Uncovered => "Uncovered mutant",
            Self::MissedLines => "Missed lines",
            Self::Unmeasured => "Unmeasured code",
        }
    }

    pub fn cure(self) -> &'static str {
        match self {
            Self::Gap => "Add a test, or accept the gap with a comment `gapscan: ignore`.",
            Self::Survivor => "Add an assertion that fails with this change.",
            Self::Uncovered => "Add a test that runs this line.",
            Self::MissedLines => "Add a test that takes this branch.",
            Self::Unmeasured => "Run the tests with gapscan, or ingest their coverage.",
        }
    }
}

impl<'f> Finding<'f> {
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
        }
    }

    fn of_mutant(rule: Rule, level: &'static str, mutant: &Survivor<'f>) -> Self {
        let Survivor { file, line, function, before, after, .. } = *mutant;
        let message =
            if let Rule::Survivor = rule { "no test notices this change" } else { "no test runs this code" }.into();
        let subject = change(before, after);
        Self { rule, level, file, line, end_line: None, identity: format!("{function} {subject}"), subject, message }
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
        let survivors = checked.survivors.iter().map(|mutant| Finding::of_mutant(Rule::Survivor, "error", mutant));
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
        let mut items = Vec::new();
        for (status, rule) in [(Status::Survived, Rule::Survivor), (Status::Uncovered, Rule::Uncovered)] {
            for row in mutated.mutants.iter().filter(|row| row.status == status) {
                let mutant = Survivor {
                    file: &row.file,
                    line: row.line,
                    function: row.function.as_deref().unwrap_or_default(),
                    operator: &row.operator,
                    before: &row.before,
                    after: &row.after,
                };
                items.push(Finding::of_mutant(rule, "warning", &mutant));
            }
        }
        Self { title: headline(&mutated.counts), remarks: Vec::new(), reproduce: None, items }
    }

    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.remarks.iter().filter(|remark| remark.is_failure).map(|remark| remark.text.as_str())
    }
}
