//! `gapscan ingest`: stores what was measured elsewhere, all of it or nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::cases::CaseResult;
use super::lines::{CountedLine, Lines, SourceLines};
use super::measured::{self, Contents, Coverage, Key, Measured, Version};
use super::merge::merge;
use super::model::Model;
use super::reports::paths::Matcher;
use super::reports::{Case, Covered, Report, reruns};
use super::tally::Tally;
use super::{changes, record};
use crate::evidence;
use crate::scan::facts::Facts;
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::{self, Role};
use crate::workspace::error::Diagnostic;
use crate::workspace::git::Git;
use crate::workspace::{paths, read, root};

pub struct Options {
    /// Only some of the tests ran, so what did not run says nothing.
    pub partial: bool,
    /// The commit that was measured.
    pub commit: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Ingested {
    pub files_matched: usize,
    pub files_unmatched: Vec<String>,
    pub tests: Tally,
    pub stores_merged: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// The files that were different when they were measured, with their text and facts then; `None` if they are new.
type Earlier = FxHashMap<FileId, Option<(String, Facts)>>;

pub fn ingest(model: &Model, reports: &[PathBuf], options: &Options) -> Result<Ingested> {
    let (index, matcher) = (&*model.index, Matcher::new(&model.index));
    let (mut ingested, mut unmatched) = (Ingested::default(), BTreeSet::new());
    let (mut coverage, mut stores, mut cases) = (BTreeMap::<_, Covered>::new(), Vec::new(), Vec::new());
    for path in reports {
        let report = Report::read(index, path)?;
        unmatched.extend(report.foreign_files);
        let within = root::locate(&index.root, &std::env::current_dir()?, path).ok();
        let home = within.as_deref().map(paths::parent);
        for (written, covered) in report.files {
            match matcher.find(&written, &report.source_roots, home) {
                Some(file) => coverage.entry(file).or_default().merge(covered),
                None => {
                    unmatched.insert(written);
                }
            }
        }
        let file_of = |case: &Case| case.hints.iter().find_map(|hint| matcher.test(hint, home));
        let locate = |case: Case| match place_among_modules(model, &case) {
            Some((file, name)) => (Some(file), Case { group: String::new(), name, ..case }),
            None => (file_of(&case), case),
        };
        let located = report.cases.into_iter().map(locate).collect();
        cases.extend(reruns::fold(index, located));
        stores.extend(report.store);
    }
    let earlier = options.commit.as_deref().map(|commit| earlier(index, commit)).transpose()?.unwrap_or_default();
    let mut incoming = Contents::default();
    incoming.measured.files = changes::code_versions(model);
    for (&file, then) in &earlier {
        let path = &*index.file(file).path;
        match then {
            Some((_, facts)) => incoming.measured.files.insert(path.into(), Version::of(path, facts)),
            None => incoming.measured.files.remove(path),
        };
    }
    let state = earlier.values().flatten().fold(measured::state(index), |state, (_, facts)| state ^ facts.digest);
    for (file, covered) in coverage {
        match add_coverage(&mut incoming, index, file, covered, &earlier) {
            Ok(()) => ingested.files_matched += 1,
            Err(why) => {
                let path = &*index.file(file).path;
                let message =
                    format!("was skipped, as {why}; measure again, or name the measured commit with --commit");
                ingested.diagnostics.push(Diagnostic::new(path, message));
                unmatched.insert(path.into());
            }
        }
    }
    for (_, case) in &cases {
        ingested.tests.count(case.outcome);
    }
    add_cases(&mut incoming, index, cases, state);
    ingested.stores_merged = stores.len();
    record::write(model, &[], |contents| {
        for other in stores {
            merge(contents, other, model);
        }
        record::catch_up(&mut incoming, model);
        overlay(&mut contents.measured, std::mem::take(&mut incoming.measured.functions), options.partial);
        contents.lines.overlay(std::mem::take(&mut incoming.lines), options.partial);
        merge(contents, incoming, model);
    })?;
    ingested.diagnostics.extend(model.diagnostics());
    Ok(Ingested { files_unmatched: unmatched.into_iter().collect(), ..ingested })
}

/// The usual languages name the file in a report, which spares building the import graph.
fn place_among_modules(model: &Model, case: &Case) -> Option<(FileId, String)> {
    let mut further = model.index.languages().iter().filter(|language| !language.is_usual());
    further.find_map(|language| model.imports().links(language).place_of_case(&model.index, &case.group, &case.name))
}

fn earlier(index: &Index, commit: &str) -> Result<Earlier> {
    let git = Git::open(&index.root)?;
    let commit = git.commit(commit)?;
    let changed = git.changed(&commit)?;
    let (files, paths): (Vec<_>, Vec<_>) =
        changed.iter().filter_map(|path| Some((index.find(path)?, path.as_str()))).unzip();
    let read = |(id, text): (FileId, Option<String>)| {
        let file = index.file(id);
        (
            id,
            text.map(|text| (syntax::extract(&file.path, &text, file.language, file.role), text))
                .map(|(facts, text)| (text, facts)),
        )
    };
    Ok(files.into_iter().zip(git.texts(&commit, &paths)?).map(read).collect())
}

/// Says why, if the report does not fit the file.
fn add_coverage(
    incoming: &mut Contents,
    index: &Index,
    id: FileId,
    mut covered: Covered,
    earlier: &Earlier,
) -> Result<(), String> {
    let (file, at) = (index.file(id), evidence::now());
    if file.role != Role::Source {
        return Ok(());
    }
    let (text, facts) = match earlier.get(&id) {
        Some(then) => then.as_ref().map(|(text, facts)| (text.clone(), facts)).ok_or("that commit has no such file")?,
        None => (read::read_text(&index.root.join(&*file.path)).map_err(|error| error.to_string())?, &file.facts),
    };
    covered.lay_out_blocks(&text, &facts.functions)?;
    if let Some(why) = covered.disagreement(&text, &facts.functions) {
        return Err(why);
    }
    let keyed = facts.functions.iter().zip(measured::keys(&file.path, &facts.functions));
    for ((function, key), ran) in keyed.zip(covered.ran(&text, &facts.functions)) {
        if let Some(ran) = ran {
            let coverage = incoming.measured.coverage_mut(key).describe(&file.path, function);
            (coverage.ran_untraced, coverage.never_ran, coverage.at) = (ran, !ran, at.as_str().into());
        }
    }
    if let Some(source) = SourceLines::of(&file.path, &text, file.language, facts).filter(|_| covered.has_lines()) {
        add_lines(&mut incoming.lines, &file.path, &source, &covered);
    }
    Ok(())
}

/// A statement that the report does not list is taken to be excluded there, and does not count.
fn add_lines(lines: &mut Lines, path: &str, source: &SourceLines, covered: &Covered) {
    let has_run = |line: &CountedLine| covered.statement_ran(line.line, &line.more_lines);
    let mut ran = source.units(|line| has_run(line) == Some(true));
    for (key, positions) in source.units(|line| has_run(line).is_some()) {
        let unit = lines.define(key, path, positions);
        unit.ran_untraced = ran.remove(&key).into_iter().flatten().collect();
        unit.file_digest = if key == source.top_level_key { source.digest } else { 0 };
        unit.is_settled = true;
    }
}

fn add_cases(incoming: &mut Contents, index: &Index, cases: Vec<(Option<FileId>, Case)>, state: u64) {
    // Where a report names no file, a title that only one file has tells it.
    let mut by_title = FxHashMap::default();
    for (id, test) in index.test_files() {
        for title in &test.facts.cases {
            by_title
                .entry(title.as_str())
                .and_modify(|file: &mut Option<_>| *file = file.filter(|&it| it == id))
                .or_insert(Some(id));
        }
    }
    let (mut by_file, at) = (BTreeMap::<_, Vec<_>>::new(), evidence::now());
    for (file, Case { group, name, outcome, seconds, is_flaky, .. }) in cases {
        // Runners put the titles of the groups around a case before its own.
        let mut titles = std::iter::successors(Some(name.trim()), |rest| Some(rest.split_once(' ')?.1)).take(40);
        let file = file.or_else(|| *titles.find_map(|title| by_title.get(title))?);
        let result = CaseResult { outcome, seconds, state, at: at.clone(), is_flaky };
        by_file
            .entry(file)
            .or_default()
            .push((if name.starts_with(&group) { name } else { format!("{group}::{name}") }, result));
    }
    for (file, cases) in by_file {
        let path = file.map_or("", |file| &index.file(file).path);
        let digest = incoming.measured.files.get(path).map_or(0, |version| version.digest);
        incoming.cases.add_results(path, digest, cases);
    }
}

/// A whole run replaces what was known of its functions; a partial one only adds what ran.
fn overlay(measured: &mut Measured, functions: BTreeMap<Key, Coverage>, partial: bool) {
    let is_missed = |key: Key| !partial && functions.get(&key).is_some_and(|coverage| !coverage.ran_untraced);
    let missed: RoaringBitmap = measured.ids_where(|key, _| is_missed(key));
    for test in measured.tests.values_mut().filter(|test| !test.functions.is_disjoint(&missed)) {
        test.functions -= &missed;
        test.outside_cases -= &missed;
        (test.is_exact, test.cases_hold) = (false, false);
    }
    measured.mutants.retain(|_, mutant| !is_missed(mutant.owner));
    for (key, new) in functions.into_iter().filter(|(_, coverage)| coverage.ran_untraced || !partial) {
        let old = measured.coverage_mut(key);
        *old = Coverage { id: old.id, shared: old.shared, ..new };
    }
}
