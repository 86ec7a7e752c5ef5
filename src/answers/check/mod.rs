//! `gapscan check`: holds a project or a change to some conditions.

pub mod baseline;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::coverage::{self, Coverage};
use super::gaps::{self, Gap};
use super::summary::{Summary, summary};
use super::survivors::{Survivor, outside_functions, survivors};
use super::{Project, View, percentage};
use crate::evidence::diff::Change;
use crate::evidence::model::Model;
use crate::scan::index::FunctionId;
use crate::workspace::config::Conditions;
use crate::workspace::error::{Diagnostic, Usage};
use crate::workspace::git::Git;
use baseline::Baseline;

/// A condition that is not given here is taken from `gapscan.toml`.
#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// Keep to this folder or file
    pub path: Option<PathBuf>,
    /// A git ref: take all that differs from its merge base with HEAD, committed or not
    pub since: Option<String>,
    /// Fail on inferred gaps in touched functions too
    #[serde(default)]
    pub strict: bool,
    /// The least percentage of tested functions
    pub min_tested: Option<f64>,
    /// The least percentage of the changed lines that tests ran; changed code that is unmeasured fails it
    pub min_diff_coverage: Option<f64>,
    /// The least score, as gapproof counts it
    pub min_score: Option<f64>,
    /// The most gaps
    pub max_gaps: Option<usize>,
    /// The most surviving mutants
    pub max_survivors: Option<usize>,
    /// A file of accepted gaps
    pub baseline: Option<PathBuf>,
    /// With no condition at all, check the uncommitted change rather than refuse.
    #[serde(skip)]
    pub or_uncommitted: bool,
}

impl Request {
    fn conditions(&self, project: &Project) -> Conditions {
        let given = Conditions {
            since: self.since.clone(),
            strict: self.strict,
            min_tested: self.min_tested,
            min_diff_coverage: self.min_diff_coverage,
            min_score: self.min_score,
            max_gaps: self.max_gaps,
            max_survivors: self.max_survivors,
            baseline: self.baseline.as_ref().map(|path| project.path_to_open(path)),
        };
        let index = &project.model.index;
        let mut conditions = given.or(&index.config.check, &index.root);
        if self.or_uncommitted && (conditions.is_empty() || conditions.min_diff_coverage.is_some()) {
            conditions.since.get_or_insert("HEAD".into());
        }
        conditions
    }
}

#[derive(Serialize)]
pub struct Checked<'m> {
    pub passed: bool,
    pub conditions: Vec<Condition>,
    /// The gaps that make it fail.
    pub failures: Vec<Gap<'m>>,
    /// The gaps in a change that do not.
    pub warnings: Vec<Gap<'m>>,
    /// The surviving mutants, if they make it fail.
    pub survivors: Vec<Survivor<'m>>,
    /// Which changed lines ran, if a condition asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_coverage: Option<Coverage<'m>>,
    /// The command that gives this result.
    pub reproduce: String,
    pub basis: String,
    pub notice: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Condition {
    pub name: &'static str,
    pub passed: bool,
    pub message: String,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Checked<'m>> {
    let view = &project.view(request.path.as_deref())?;
    let (model, index) = (view.model, &view.model.index);
    let wanted = request.conditions(project);
    validate(&wanted)?;
    let summary = summary(view);
    if summary.links.functions == 0 {
        let folder = index.root.join(&view.within);
        bail!("found no function in {}, so there is nothing to check; see `gapscan doctor`", folder.display());
    }
    if let Some(problem) = model.store_problem() {
        bail!("the evidence store {problem}");
    }

    let Found { gaps, mut warnings, mut survivors, diff_coverage, notice } = Found::in_view(view, &wanted)?;
    let of_gaps = gaps_condition(&wanted, gaps.len());
    let of_survivors = wanted.max_survivors.map(|most| survivors_condition(model, survivors.len(), most));
    let has_failed = |condition: &Option<Condition>| condition.as_ref().is_some_and(|condition| !condition.passed);
    let mut failures = Vec::new();
    if has_failed(&of_gaps) {
        failures = gaps;
    } else if wanted.since.is_some() {
        warnings.extend(gaps);
    }
    if !has_failed(&of_survivors) {
        survivors.clear();
    }
    let of_tested = wanted.min_tested.map(|least| tested_condition(&summary, least));
    let of_score = wanted.min_score.map(|least| score_condition(&summary, least));
    let of_lines = diff_coverage.as_ref().zip(wanted.min_diff_coverage).map(|(it, least)| lines_condition(it, least));
    let conditions: Vec<_> = [of_gaps, of_lines, of_tested, of_score, of_survivors].into_iter().flatten().collect();

    let churn = Git::churn(&index.root);
    Ok(Checked {
        passed: conditions.iter().all(|condition| condition.passed),
        conditions,
        failures: gaps::ranked(view, failures.into_iter(), &churn, None).gaps,
        warnings: gaps::ranked(view, warnings.into_iter(), &churn, None).gaps,
        survivors,
        diff_coverage,
        reproduce: command(view, &wanted),
        basis: summary.basis(),
        notice,
        diagnostics: summary.diagnostics,
    })
}

/// What the conditions count: all that is in view, or with `since` only what the change touches.
struct Found<'m> {
    gaps: Vec<FunctionId>,
    /// The inferred gaps in functions that the change touched but did not add. They fail only a strict check.
    warnings: Vec<FunctionId>,
    survivors: Vec<Survivor<'m>>,
    diff_coverage: Option<Coverage<'m>>,
    notice: Option<String>,
}

impl<'m> Found<'m> {
    fn in_view(view: &View<'m>, wanted: &Conditions) -> Result<Self> {
        let (model, index) = (view.model, &view.model.index);
        let mut gaps: Vec<_> = view.functions().filter(|&id| model.verdicts().get(id).gap).collect();
        if let Some(path) = &wanted.baseline {
            gaps = Baseline::read(path)?.unaccepted(index, gaps);
        }
        let outside = view.sources().flat_map(|file| outside_functions(model, file));
        let Some(since) = &wanted.since else {
            let survivors = view.functions().flat_map(|id| survivors(model, id)).chain(outside).collect();
            return Ok(Self { gaps, warnings: Vec::new(), survivors, diff_coverage: None, notice: None });
        };

        let change = Change::read(index, Some(since))?;
        let edits = change.edits(index)?;
        let touched: BTreeSet<_> = edits.iter().flat_map(|edit| &edit.touched).collect();
        let added: BTreeSet<_> = edits.iter().flat_map(|edit| &edit.added).collect();
        let counts =
            |id: &FunctionId| wanted.strict || added.contains(id) || model.verdicts().get(*id).evidence.is_measured();
        let (gaps, warnings) = gaps.into_iter().filter(|id| touched.contains(id)).partition(counts);
        let is_on_edited_line = |survivor: &Survivor| {
            let edit = edits.iter().find(|edit| *index.file(edit.file).path == *survivor.file);
            edit.is_some_and(|edit| edit.lines.iter().any(|lines| lines.contains(&survivor.line)))
        };
        let inside = view.functions().filter(|id| touched.contains(id)).flat_map(|id| survivors(model, id));
        let survivors = inside.chain(outside.filter(is_on_edited_line)).collect();
        let of_lines = || Coverage { diagnostics: Vec::new(), ..coverage::of_edits(view, &edits) };
        let diff_coverage = wanted.min_diff_coverage.is_some().then(of_lines);
        Ok(Self { gaps, warnings, survivors, diff_coverage, notice: change.notice() })
    }
}

/// `since` and a baseline each allow no gap, unless `max_gaps` says otherwise.
fn gaps_condition(wanted: &Conditions, gaps: usize) -> Option<Condition> {
    let allows_none = wanted.since.is_some() || wanted.baseline.is_some();
    let most = wanted.max_gaps.or(allows_none.then_some(0))?;
    let in_change = if wanted.since.is_some() { " in the change" } else { "" };
    let outside_baseline = if wanted.baseline.is_some() { " outside the baseline" } else { "" };
    let message = format!("Gaps{in_change}{outside_baseline}: {gaps} (at most {most})");
    Some(Condition { name: "gaps", passed: gaps <= most, message })
}

/// The name of the condition on the changed lines.
pub const DIFF_COVERAGE: &str = "min_diff_coverage";

fn lines_condition(Coverage { total, ran, unmeasured, .. }: &Coverage, least: f64) -> Condition {
    let mut message = match total {
        0 if unmeasured.is_empty() => "Diff coverage: no changed line holds a statement".into(),
        0 => format!("Diff coverage: unknown (at least {least}%)"),
        _ => format!("Diff coverage: {}% (at least {least}%), {ran} of {total} lines", percentage(*ran, *total)),
    };
    if !unmeasured.is_empty() {
        let places = if unmeasured.len() == 1 { "1 place".into() } else { format!("{} places", unmeasured.len()) };
        message += &format!("; changed code in {places} is unmeasured: run or ingest its tests first");
    }
    let passed = unmeasured.is_empty() && (*total == 0 || is_at_least(100 * ran, *total, least));
    Condition { name: DIFF_COVERAGE, passed, message }
}

fn tested_condition(summary: &Summary, least: f64) -> Condition {
    let (tested, all) = (summary.counted - summary.gaps, summary.counted);
    let message = match all {
        0 => format!("Tested: no functions to count (at least {least}%)"),
        _ => format!("Tested: {}% (at least {least}%), {tested} of {all} functions", summary.tested),
    };
    Condition { name: "min_tested", passed: is_at_least(100 * tested, all, least), message }
}

fn score_condition(summary: &Summary, least: f64) -> Condition {
    let links = &summary.links;
    let passed = is_at_least(60 * links.linked + 40 * links.proven, links.functions, least);
    Condition { name: "min_score", passed, message: format!("Score: {} (at least {least})", links.score) }
}

fn survivors_condition(model: &Model, survivors: usize, most: usize) -> Condition {
    let untried = match model.fresh().lapsed_survivors {
        _ if model.measured().mutants.is_empty() => "; none has been tried, see `gapscan mutate`".into(),
        0 => String::new(),
        lapsed => format!("; {lapsed} more survived before their tests changed, and `gapscan mutate` tries them again"),
    };
    let message = format!("Surviving mutants: {survivors} (at most {most}){untried}");
    Condition { name: "max_survivors", passed: survivors <= most, message }
}

/// Whether `points / count` is at least `least`, without rounding. The margin is for `least` itself, which as a
/// binary fraction may lie just above what the user wrote.
fn is_at_least(points: usize, count: usize, least: f64) -> bool {
    points as f64 + 1e-6 >= least * count.max(1) as f64
}

fn validate(wanted: &Conditions) -> Result<(), Usage> {
    if wanted.is_empty() {
        let flags = "--since REF, --min-tested N, --min-score N, --max-gaps N, --max-survivors N or --baseline FILE";
        return Err(Usage(format!(
            "there is nothing to check; give {flags}, or put them under [check] in gapscan.toml"
        )));
    }
    if wanted.min_diff_coverage.is_some() && wanted.since.is_none() {
        return Err(Usage("--min-diff-coverage needs a change to look at; give --since REF too".into()));
    }
    let percentages = [wanted.min_tested, wanted.min_score, wanted.min_diff_coverage];
    match percentages.into_iter().flatten().find(|least| !(0.0..=100.0).contains(least)) {
        Some(least) => Err(Usage(format!(
            "{least} is no percentage; --min-tested, --min-score and --min-diff-coverage go from 0 to 100"
        ))),
        None => Ok(()),
    }
}

/// The command that repeats a check in the project's root.
fn command(view: &View, wanted: &Conditions) -> String {
    let (index, root) = (&view.model.index, &view.model.index.root);
    let baseline = wanted.baseline.as_ref().and_then(|path| std::path::absolute(path).ok());
    let valued = [
        ("--since", wanted.since.clone()),
        ("--min-tested", wanted.min_tested.map(|it| it.to_string())),
        ("--min-diff-coverage", wanted.min_diff_coverage.map(|it| it.to_string())),
        ("--min-score", wanted.min_score.map(|it| it.to_string())),
        ("--max-gaps", wanted.max_gaps.map(|it| it.to_string())),
        ("--max-survivors", wanted.max_survivors.map(|it| it.to_string())),
        ("--baseline", baseline.map(|path| path.strip_prefix(root).unwrap_or(&path).display().to_string())),
    ];
    let mut words = vec!["gapscan".to_owned(), "check".into()];
    words.extend((!view.within.is_empty()).then(|| format!("./{}", view.within)));
    words.extend(valued.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    words.extend(wanted.strict.then(|| "--strict".into()));
    words.extend(index.layout.languages.option(index.config.languages));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
