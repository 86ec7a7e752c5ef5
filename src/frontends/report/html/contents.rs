//! Chooses what goes into the page. Nothing is left out while there is room, and then what ranks lowest is.

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::table::{Names, Room, Table, embedded};
use super::trace::trace;
use crate::answers::gaps::Gap;
use crate::answers::report::{Report, Unnoticed};
use crate::answers::requirements::Requirement;
use crate::answers::survivors::Survivor;
use crate::evidence::model::Model;
use crate::evidence::verdicts::Evidence;
use crate::frontends::report::text::mutants::{change, some_of};
use crate::scan::index::{FileId, FunctionId};
use crate::workspace::read;

/// What each table may take before the sources have had their turn. It gets more if room is left after them.
const FUNCTIONS_FIRST_SHARE: usize = 10_000_000;
const MUTANTS_FIRST_SHARE: usize = 4_000_000;
const LIST_FIRST_SHARE: usize = 500_000;
/// A larger source waits until the others have had their turn, since it would take the place of hundreds.
const LARGE_SOURCE_BYTES: u64 = 500_000;
/// With less room than this the page is full, and no more sources are read or traces worked out.
const FULL_BYTES: usize = 200;
/// For the names of the tables, and the punctuation between them.
const FRAME_BYTES: usize = 200;

/// A level is a function's [`Evidence`] by its position, or this one for a mention that is no gap.
const ASSUMED: usize = Evidence::ALL.len();

/// The page's data, as a JSON object of at most `bytes`.
pub fn within(bytes: usize, report: &Report, project: &str) -> Result<String> {
    let model = report.view.model;
    let mut functions: Vec<_> = report.gaps.iter().map(|gap| (gap.function.id, Some(gap))).collect();
    functions.extend(report.others.iter().map(|&id| (id, None)));
    let files = ranked_files(report, &functions);
    let overview = embedded(&overview(report, project, files.len()));

    let room = Room::new(bytes.saturating_sub(overview.len() + FRAME_BYTES));
    let mut contents = Contents { model, room, tables: Tables::default(), numbers: FxHashMap::default() };
    contents.add_files(&files);
    functions.retain(|&(id, _)| contents.numbers.contains_key(&model.index.file_of(id)));
    let mutants: Vec<_> = report.mutants.iter().filter(|mutant| contents.numbers.contains_key(&mutant.file)).collect();

    contents.add_mutants(&mutants, MUTANTS_FIRST_SHARE);
    contents.add_lists(report, LIST_FIRST_SHARE);
    contents.add_functions(&functions, FUNCTIONS_FIRST_SHARE);
    let listed_first = contents.tables.functions.len();
    let large = contents.add_details(&files, &functions[..listed_first])?;

    contents.add_mutants(&mutants, usize::MAX);
    contents.add_lists(report, usize::MAX);
    contents.add_functions(&functions, usize::MAX);
    for (number, &(id, _)) in functions.iter().enumerate().take(contents.tables.functions.len()).skip(listed_first) {
        contents.add_trace(number, id);
    }
    for file in large {
        contents.add_source(file)?;
    }
    Ok(contents.finish(&overview))
}

/// A function, with its rank among the gaps if it is one.
type Ranked<'r> = (FunctionId, Option<&'r Gap<'r>>);

/// The files that have something to show: first those with mutants, then by their first function, and last those that
/// only have missed lines.
fn ranked_files(report: &Report, functions: &[Ranked]) -> Vec<FileId> {
    let model = report.view.model;
    let with_mutants = report.mutants.iter().map(|mutant| mutant.file);
    let with_functions = functions.iter().map(|&(id, _)| model.index.file_of(id));
    let without_functions = report.view.sources().filter(|&file| model.index.functions_of(file).is_empty());
    let with_missed_lines = without_functions.filter(|&file| !model.lines().of_file(model, file).missed.is_empty());
    let mut seen = FxHashSet::default();
    with_mutants.chain(with_functions).chain(with_missed_lines).filter(|&file| seen.insert(file)).collect()
}

#[derive(Default)]
struct Tables {
    files: Table,
    functions: Table,
    mutants: Table,
    sources: Table,
    traces: Table,
    requirements: Table,
    problems: Table,
}

struct Contents<'m> {
    model: &'m Model,
    room: Room,
    tables: Tables,
    /// The position of each file in its table.
    numbers: FxHashMap<FileId, usize>,
}

impl Contents<'_> {
    fn add_files(&mut self, files: &[FileId]) {
        let (model, index) = (self.model, &self.model.index);
        let row =
            |&file: &FileId, _: &mut Names| json!([index.file(file).path, counts(model, index.functions_of(file))]);
        self.room.extend(&mut self.tables.files, files, usize::MAX, row);
        self.numbers = files.iter().copied().zip(0..self.tables.files.len()).collect();
    }

    fn add_mutants(&mut self, mutants: &[&Unnoticed], share: usize) {
        self.room.extend(&mut self.tables.mutants, mutants, share, |Unnoticed { file, has_survived, mutant }, _| {
            let change = change(mutant.before, mutant.after);
            let Survivor { line, operator, function, tests, reproduce, .. } = mutant;
            let reproduce = if *has_survived { reproduce.as_str() } else { "" };
            json!([self.numbers[file], line, has_survived, operator, change, function, some_of(tests), reproduce])
        });
    }

    fn add_lists(&mut self, report: &Report, share: usize) {
        let requirement = |Requirement { id, covered, files, .. }: &Requirement, _: &mut Names| {
            let files: Vec<_> = files.iter().filter_map(|file| self.numbers.get(file)).collect();
            json!([id, covered, files])
        };
        self.room.extend(&mut self.tables.requirements, &report.requirements.requirements, share, requirement);
        let problems = &report.summary.diagnostics;
        self.room.extend(&mut self.tables.problems, problems, share, |it, _| json!([it.file, it.message]));
    }

    fn add_functions(&mut self, functions: &[Ranked], share: usize) {
        let (model, index) = (self.model, &self.model.index);
        self.room.extend(&mut self.tables.functions, functions, share, |&(id, gap), names| {
            let (file, function) = (self.numbers[&index.file_of(id)], index.function(id).1);
            let (name, line, end_line) = (&function.qualified_name, function.line, function.end_line);
            let level = level(model, id).map_or_else(|| json!(function.excluded), Value::from);
            match gap {
                Some(gap) => json!([file, name, line, end_line, level, gap.risk, names.number(&gap.factors.words())]),
                None => json!([file, name, line, end_line, level]),
            }
        });
    }

    /// Adds each function's trace, and its file's source, in order of rank. Returns the large sources, which wait.
    fn add_details(&mut self, files: &[FileId], functions: &[Ranked]) -> Result<Vec<FileId>> {
        let index = &self.model.index;
        let mut large = Vec::new();
        let mut offered = 0;
        let mut offer_sources_up_to = |contents: &mut Self, end: usize| -> Result<()> {
            for &file in files.get(offered..end).unwrap_or_default() {
                if contents.size_of(file) > LARGE_SOURCE_BYTES {
                    large.push(file);
                } else {
                    contents.add_source(file)?;
                }
            }
            offered = offered.max(end);
            Ok(())
        };
        for (number, &(id, _)) in functions.iter().enumerate() {
            offer_sources_up_to(self, self.numbers[&index.file_of(id)] + 1)?;
            self.add_trace(number, id);
        }
        offer_sources_up_to(self, self.numbers.len())?;
        Ok(large)
    }

    fn add_trace(&mut self, number: usize, id: FunctionId) {
        if self.room.left() >= FULL_BYTES {
            self.room.add(&mut self.tables.traces, |names| json!([number, trace(self.model, id, names)]));
        }
    }

    fn size_of(&self, file: FileId) -> u64 {
        let index = &self.model.index;
        // A file that is gone fails when it is read.
        std::fs::metadata(index.root.join(&*index.file(file).path)).map_or(0, |metadata| metadata.len())
    }

    fn add_source(&mut self, file: FileId) -> Result<()> {
        if self.room.left() < FULL_BYTES || self.size_of(file) > self.room.left() as u64 {
            return Ok(());
        }
        let (index, number) = (&self.model.index, self.numbers[&file]);
        let path = &*index.file(file).path;
        let text = read::read_text(&index.root.join(path)).with_context(|| format!("cannot read {path}"))?;
        let lines = self.model.lines().of_file(self.model, file);
        self.room.add(&mut self.tables.sources, |_| json!([number, text, lines.ran, lines.missed, lines.unknown]));
        Ok(())
    }

    fn finish(self, overview: &str) -> String {
        let Tables { files, functions, mutants, sources, traces, requirements, problems } = self.tables;
        let mut data = format!("{{\"overview\":{overview}");
        for (name, table) in [
            ("files", files),
            ("functions", functions),
            ("mutants", mutants),
            ("sources", sources),
            ("traces", traces),
            ("names", self.room.into_names()),
            ("requirements", requirements),
            ("problems", problems),
        ] {
            data += &format!(",\"{name}\":{}", table.finish());
        }
        data + "}"
    }
}

/// The figures. They count everything, whatever the tables have room for.
fn overview(Report { view, summary, requirements, mutants, .. }: &Report, project: &str, files: usize) -> Value {
    let survivors = mutants.iter().filter(|mutant| mutant.has_survived).count();
    json!({
        "project": project,
        "within": view.within,
        "tested": summary.tested,
        "gaps": summary.gaps,
        "counted": summary.counted,
        "testFiles": summary.links.test_files,
        "basis": summary.basis(),
        "nothingToCount": summary.nothing_to_count(),
        "warning": summary.warning,
        "storeProblem": view.model.store_problem(),
        "levels": Evidence::ALL.map(|it| [it.name(), it.meaning()]),
        "counts": counts(view.model, view.functions()),
        "excluded": summary.excluded,
        "requirementRule": requirements.rule,
        "survivors": survivors,
        "uncovered": mutants.len() - survivors,
        "lapsedSurvivors": view.model.fresh().lapsed_survivors,
        "totals": {
            "files": files,
            "functions": summary.links.functions,
            "mutants": mutants.len(),
            "requirements": requirements.requirements.len(),
            "problems": summary.diagnostics.len(),
        },
    })
}

/// By level.
fn counts(model: &Model, functions: impl Iterator<Item = FunctionId>) -> [usize; ASSUMED + 1] {
    let mut counts = [0; ASSUMED + 1];
    for level in functions.filter_map(|id| level(model, id)) {
        counts[level] += 1;
    }
    counts
}

/// `None` if the function is excluded.
fn level(model: &Model, id: FunctionId) -> Option<usize> {
    if model.index.function(id).1.excluded.is_some() {
        return None;
    }
    let verdict = model.verdicts().get(id);
    let is_assumed = verdict.evidence == Evidence::Mentioned && !verdict.gap;
    Some(if is_assumed { ASSUMED } else { verdict.evidence as usize })
}
