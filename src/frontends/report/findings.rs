//! Gaps and surviving mutants in one shape, from which SARIF, annotations and Markdown are written.

use super::text::mutants::{change, headline};
use super::text::page::count;
use super::{github, markdown, sarif};
use crate::answers::check::Checked;
use crate::answers::gaps::{Gap, Gaps};
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::Mutated;

pub struct Findings<'f> {
    pub title: String,
    /// Sentences about the whole, each with whether it tells of a failure.
    pub remarks: Vec<(String, bool)>,
    pub reproduce: Option<&'f str>,
    /// The gravest come first.
    pub items: Vec<Finding<'f>>,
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

    /// Its id, its title and its cure.
    pub fn describe(self) -> [&'static str; 3] {
        match self {
            Self::Gap => {
                ["test-gap", "Untested function", "Add a test, or accept the gap with a comment `gapscan: ignore`."]
            }
            Self::Survivor => ["surviving-mutant", "Surviving mutant", "Add an assertion that fails with this change."],
            Self::Uncovered => ["uncovered-mutant", "Uncovered mutant", "Add a test that runs this line."],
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

    fn of_mutant(
        rule: Rule,
        level: &'static str,
        (file, line): (&'f str, u32),
        function: &str,
        [before, after]: [&str; 2],
    ) -> Self {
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
        let survivors = (checked.survivors.iter()).map(|it| {
            Finding::of_mutant(Rule::Survivor, "error", (it.file, it.line), it.function, [it.before, it.after])
        });
        let conditions = checked.conditions.iter().map(|condition| (condition.message.clone(), !condition.passed));
        Self {
            title: if checked.passed { "the check passed" } else { "the check failed" }.into(),
            remarks: conditions.chain([(checked.basis.clone(), false)]).collect(),
            reproduce: (!checked.passed).then_some(&checked.reproduce),
            items: failures.chain(survivors).chain(warnings).collect(),
        }
    }

    pub fn of_mutants(mutated: &'f Mutated) -> Self {
        let items = [(Status::Survived, Rule::Survivor), (Status::Uncovered, Rule::Uncovered)].into_iter().flat_map(
            |(status, rule)| {
                mutated.mutants.iter().filter(move |it| it.status == status).map(move |it| {
                    let function = it.function.as_deref().unwrap_or_default();
                    Finding::of_mutant(rule, "warning", (&it.file, it.line), function, [&it.before, &it.after])
                })
            },
        );
        Self { title: headline(&mutated.counts), remarks: Vec::new(), reproduce: None, items: items.collect() }
    }

    /// Says so if SARIF cannot hold them all.
    pub fn cut_from_sarif(&self) -> Option<String> {
        sarif::omission(self)
    }

    /// GitHub takes paths from the top of the repository. `prefix` is the way from there to the project's root.
    pub fn sarif(&self, prefix: &str) -> serde_json::Value {
        sarif::log(self, prefix)
    }

    pub fn github(&self, prefix: &str) -> String {
        github::annotations(self, prefix)
    }

    pub fn markdown(&self) -> String {
        markdown::comment(self)
    }
}
