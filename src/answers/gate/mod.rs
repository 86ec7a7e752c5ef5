//! `gapscan check`: holds a project or a change to some conditions.

pub mod baseline;

use anyhow::{Result, bail};
use serde::Serialize;

use super::View;
use super::gaps::Gap;
use super::survivors::{Survivor, outside_functions, survivors};
use crate::answers;
use crate::evidence::diff::Change;
use crate::scan::index::FunctionId;
use crate::workspace::config::Conditions;
use crate::workspace::error::{Diagnostic, Usage};
use crate::workspace::git::Git;
use baseline::Baseline;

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

pub fn check<'m>(view: View<'m>, flags: Conditions) -> Result<Checked<'m>> {
    let (model, index) = (view.model, &*view.model.index);
    let wanted = flags.or(&index.config.check, &index.root);
    validate(&wanted)?;
    let summary = answers::summary::summary(view);
    if summary.links.functions == 0 {
        bail!(
            "found no function in {}, so there is nothing to check; see `gapscan doctor`",
            index.root.join(view.within).display()
        );
    }
    if let Some(problem) = model.store_problem() {
        bail!("the evidence store {problem}");
    }
    let is_gap = |id: &FunctionId| model.verdicts().get(*id).gap;
    let mut gaps: Vec<_> = view.functions().filter(is_gap).collect();
    if let Some(path) = &wanted.baseline {
        gaps = Baseline::read(path)?.others(index, gaps);
    }
    let (mut scope, mut warnings, mut notice) = (view.functions().collect::<Vec<_>>(), Vec::new(), None);
    let mut outside: Vec<_> = view.sources().flat_map(|file| outside_functions(model, file)).collect();
    if let Some(since) = &wanted.since {
        let change = Change::read(index, Some(since))?;
        let edits = change.edits(index)?;
        let sorted = |ids: Vec<&FunctionId>| std::collections::BTreeSet::from_iter(ids.into_iter().copied());
        let touched = sorted(edits.iter().flat_map(|edit| &edit.touched).collect());
        let added = sorted(edits.iter().flat_map(|edit| &edit.added).collect());
        let fails =
            |id: &FunctionId| wanted.strict || added.contains(id) || model.verdicts().get(*id).evidence.is_measured();
        (gaps, warnings) = gaps.into_iter().filter(|id| touched.contains(id)).partition(fails);
        scope.retain(|id| touched.contains(id));
        outside.retain(|survivor| {
            let edit = edits.iter().find(|edit| *index.file(edit.file).path == *survivor.file);
            edit.is_some_and(|edit| edit.lines.iter().any(|lines| lines.contains(&survivor.line)))
        });
        notice = change.notice();
    }

    let mut conditions = Vec::new();
    let mut hold = |name, passed, message| {
        conditions.push(Condition { name, passed, message });
        passed
    };
    let max_gaps = wanted.max_gaps.or((wanted.since.is_some() || wanted.baseline.is_some()).then_some(0));
    let which = [(wanted.since.is_some(), " in the change"), (wanted.baseline.is_some(), " outside the baseline")];
    let which: String = which.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
    match max_gaps.map(|most| hold("gaps", gaps.len() <= most, format!("Gaps{which}: {} (at most {most})", gaps.len())))
    {
        Some(false) => {}
        Some(true) if wanted.since.is_some() => warnings.append(&mut gaps),
        _ => gaps.clear(),
    }
    if let Some(least) = wanted.min_tested {
        let (tested, all) = (summary.counted - summary.gaps, summary.counted);
        let message = format!("Tested: {}% (at least {least}%), {tested} of {all} functions", summary.tested);
        hold("min_tested", is_at_least(100 * tested, all, least), message);
    }
    if let Some(least) = wanted.min_score {
        let links = &summary.links;
        let passes = is_at_least(60 * links.linked + 40 * links.proven, links.functions, least);
        hold("min_score", passes, format!("Score: {} (at least {least})", summary.links.score));
    }
    let mut survivors: Vec<_> = scope.into_iter().flat_map(|id| survivors(model, id)).chain(outside).collect();
    let untried = match model.fresh().lapsed_survivors {
        _ if model.measured().mutants.is_empty() => "; none has been tried, see `gapscan mutate`".into(),
        0 => String::new(),
        lapsed => format!("; {lapsed} more survived before their tests changed, and `gapscan mutate` tries them again"),
    };
    let describe = |most| format!("Surviving mutants: {} (at most {most}){untried}", survivors.len());
    if wanted.max_survivors.is_none_or(|most| hold("max_survivors", survivors.len() <= most, describe(most))) {
        survivors.clear();
    }

    let churn = Git::churn(&index.root);
    let [failures, warnings] =
        [gaps, warnings].map(|ids| answers::gaps::gaps(view, ids.into_iter(), &churn, None).gaps);
    let (passed, reproduce) = (conditions.iter().all(|condition| condition.passed), command(view, &wanted));
    Ok(Checked {
        passed,
        conditions,
        failures,
        warnings,
        survivors,
        reproduce,
        basis: summary.basis(),
        notice,
        diagnostics: summary.diagnostics,
    })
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
    match [wanted.min_tested, wanted.min_score].into_iter().flatten().find(|least| !(0.0..=100.0).contains(least)) {
        Some(least) => Err(Usage(format!("{least} is no percentage; --min-tested and --min-score go from 0 to 100"))),
        None => Ok(()),
    }
}

/// To be run in the project's root.
fn command(view: View, wanted: &Conditions) -> String {
    let root = &view.model.index.root;
    let baseline = wanted.baseline.as_ref().and_then(|path| std::path::absolute(path).ok());
    let valued = [
        ("--since", wanted.since.clone()),
        ("--min-tested", wanted.min_tested.map(|it| it.to_string())),
        ("--min-score", wanted.min_score.map(|it| it.to_string())),
        ("--max-gaps", wanted.max_gaps.map(|it| it.to_string())),
        ("--max-survivors", wanted.max_survivors.map(|it| it.to_string())),
        ("--baseline", baseline.map(|path| path.strip_prefix(root).unwrap_or(&path).display().to_string())),
    ];
    let mut words = vec!["gapscan".to_owned(), "check".into()];
    words.extend((!view.within.is_empty()).then(|| format!("./{}", view.within)));
    words.extend(valued.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    words.extend(wanted.strict.then(|| "--strict".into()));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
