//! Gaps and surviving mutants in one shape, from which SARIF, annotations and Markdown are written.

use super::text::mutants::{change, headline};
use super::text::page::count;
use crate::answers::check::Checked;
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
}

impl Rule {
    pub const ALL: [Self; 3] = [Self::Gap, Self::Survivor, Self::Uncovered];

    pub fn id(self) -> &'static str {
        match self {
            Self::Gap => "test-gap",
            Self::Survivor => "surviving-mutant",
            Self::Uncovered => "uncovered-mutant",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Gap => "Untested function",
            Self::Survivor => "Surviving mutant",
            Self::Uncovered => "Uncovered mutant",
        }
    }

    pub fn cure(self) -> &'static str {
        match self {
            Self::Gap => "Add a test, or accept the gap with a comment `gapscan: ignore`.",
            Self::Survivor => "Add an assertion that fails with this change.",
            Self::Uncovered => "Add a test that runs this line.",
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
        Self { rule, level, file, line, identity: format!("{function} {subject}"), subject, message }
    }
}

impl<'f> Findings<'f> {
    pub fn of_gaps(gaps: &Gaps<'f>) -> Self {
        let items = gaps.gaps.iter().map(|gap| Finding::of_gap(gap, "warning")).collect();
        Self { title: count(gaps.total, "gap"), remarks: Vec::new(), reproduce: None, items }
    }

    pub fn of_check(checked: &'f Checked) -> Self {
        let failures = checked.failures.iter().map(|gap| Finding::of_gap(gap, "error"));
        let warnings = checked.warnings.iter().map(|gap| Finding::of_gap(gap, "warning"));
        let survivors = checked.survivors.iter().map(|mutant| Finding::of_mutant(Rule::Survivor, "error", mutant));
        let conditions =
            checked.conditions.iter().map(|it| Remark { text: it.message.clone(), is_failure: !it.passed });
        Self {
            title: if checked.passed { "the check passed" } else { "the check failed" }.into(),
            remarks: conditions.chain([Remark { text: checked.basis.clone(), is_failure: false }]).collect(),
            reproduce: (!checked.passed).then_some(&checked.reproduce),
            items: failures.chain(survivors).chain(warnings).collect(),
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
