//! `gapscan explain`: why a test reaches a function or a file, or why none does.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::changed::{ChangeSet, Location};
use super::functions::FunctionRow;
use super::survivors::{Survivor, survivors};
use crate::analysis::calls::CodeUnit;
use crate::analysis::calls::search::Ways;
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::evidence::lapse::is_current;
use crate::evidence::measured::Traced;
use crate::evidence::model::Model;
use crate::evidence::verdicts::Evidence;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::lines::Lines;
use crate::workspace::error::Diagnostic;
use crate::workspace::{paths, read};

/// A name may be that of thousands of functions.
const MAX_FUNCTIONS: usize = 20;
const MAX_LISTED: usize = 5;
const MAX_CODE_LINES: usize = 20;
const MAX_CODE_BYTES: usize = 160;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// FILE:LINE, a function's name, or a file
    pub target: String,
    /// Start from this test file
    pub test: Option<PathBuf>,
}

enum Target {
    Location(Location),
    /// A function's plain or qualified name.
    Name(String),
}

impl Target {
    fn parse(project: &Project, text: &str) -> Result<Self> {
        let is_path = text.replace("::", ".").contains(['/', '\\', ':']) || Language::of(text).is_some();
        match Location::parse(project, text) {
            Ok(location) if is_path || project.model.index.root.join(&location.path).is_file() => {
                Ok(Self::Location(location))
            }
            Err(error) if is_path => Err(error),
            _ => Ok(Self::Name(text.into())),
        }
    }
}

#[derive(Default, Serialize)]
pub struct Explanation<'m> {
    /// For `FILE:LINE` and `NAME`.
    pub functions: Vec<OfFunction<'m>>,
    pub total_functions: usize,
    /// For `FILE`.
    pub file: Option<OfFile<'m>>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct OfFunction<'m> {
    #[serde(flatten)]
    pub function: FunctionRow<'m>,
    pub why: String,
    /// From a test to the function. Empty if there is no way.
    pub chain: Vec<Link<'m>>,
    pub callers: Vec<Link<'m>>,
    /// Some of the test files that have its name.
    pub named_by: Vec<&'m str>,
    /// Some of the test files under which it was measured to run.
    pub run_by: Vec<&'m str>,
    /// Some of the lines that never ran, if others did.
    pub missed_code: Vec<CodeLine>,
    pub survivors: Vec<Survivor<'m>>,
    pub suggested_test_file: String,
}

#[derive(Serialize)]
pub struct CodeLine {
    pub line: u32,
    pub text: String,
}

/// A function, or without a name the rest of a file.
#[derive(Serialize)]
pub struct Link<'m> {
    pub file: &'m str,
    pub line: Option<u32>,
    pub name: Option<&'m str>,
}

#[derive(Serialize)]
pub struct OfFile<'m> {
    pub file: String,
    /// The test that was asked about, or else the nearest.
    pub test: Option<&'m str>,
    pub found: bool,
    /// From the test on, each file with the way in which the one before depends on it.
    pub chain: Vec<Hop>,
    pub affected_tests: usize,
    pub reasons: Vec<String>,
}

#[derive(Serialize)]
pub struct Hop {
    pub file: String,
    pub why: Why,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Explanation<'m>> {
    let (model, index) = (project.model, &project.model.index);
    let target = Target::parse(project, &request.target)?;
    let test = match &request.test {
        Some(test) => Some(find_file(index, &project.locate(test)?)?),
        None => None,
    };
    let mut explanation = Explanation { diagnostics: model.diagnostics(), ..Explanation::default() };
    let ids = match target {
        Target::Name(name) => functions_named(index, &name)?,
        Target::Location(Location { path, line: Some(line) }) => vec![function_at(index, &path, line)?],
        Target::Location(Location { path, line: None }) => {
            explanation.file = Some(of_file(model, &path, test));
            return Ok(explanation);
        }
    };
    let own_ways = test.map(|test| model.calls().ways_of_test(test));
    let ways = own_ways.as_ref().unwrap_or_else(|| model.analysis.ways());
    explanation.total_functions = ids.len();
    explanation.functions = ids.into_iter().take(MAX_FUNCTIONS).map(|id| of_function(model, id, ways, test)).collect();
    Ok(explanation)
}

fn find_file(index: &Index, path: &str) -> Result<FileId> {
    index
        .find(path)
        .with_context(|| format!("{path} is no file that gapscan reads; see `gapscan doctor`{}", left_out(index)))
}

/// A further sentence for the end of an error, if some language was left out.
fn left_out(index: &Index) -> String {
    index.layout.languages.notice().map(|notice| format!(". {notice}")).unwrap_or_default()
}

fn function_at(index: &Index, path: &str, line: u32) -> Result<FunctionId> {
    let function = index.function_at(find_file(index, path)?, line);
    function.with_context(|| format!("{path}:{line} is in no function; leave the line out to explain the file"))
}

fn functions_named(index: &Index, name: &str) -> Result<Vec<FunctionId>> {
    let mut ids: Vec<_> = index.function_ids().filter(|&id| has_name(index, id, name)).collect();
    if ids.is_empty() {
        ids = functions_with_module(index, name);
    }
    if ids.is_empty() {
        bail!("no file or function is named `{name}`; `gapscan functions` lists the functions{}", left_out(index));
    }
    Ok(ids)
}

/// Whether `name` is a function's qualified name, or some of its last parts.
fn has_name(index: &Index, id: FunctionId, name: &str) -> bool {
    let rest = index.function(id).1.qualified_name.strip_suffix(name);
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.') || rest.ends_with("::"))
}

/// For a name as code or a stack trace has it, such as `shop::fee::total` or `fee.(*Cart).Total`. The word before the
/// function's own name must be that of its package, or of a file or folder on its path.
fn functions_with_module(index: &Index, name: &str) -> Vec<FunctionId> {
    let name = name.replace(['(', '*', ')'], "");
    let separator = if name.contains("::") { "::" } else { "." };
    let words: Vec<_> = name.split(separator).collect();
    for start in 0..words.len() {
        let own = words[start..].join(separator);
        let is_in_module = |&id: &FunctionId| {
            let (file, Some(&module)) = (index.function(id).0, words[..start].last()) else { return true };
            let manifest = index.layout.packages.get(file.package).manifest(file.language);
            let package = manifest.map_or("", |manifest| &manifest.name);
            let mut places = paths::split_extension(&file.path).0.split('/').chain(package.split('/'));
            places.any(|place| place.replace('-', "_") == module)
        };
        let ids: Vec<_> = index.function_ids().filter(|&id| has_name(index, id, &own)).filter(is_in_module).collect();
        if !ids.is_empty() {
            return ids;
        }
    }
    Vec::new()
}

pub fn of_file<'m>(model: &'m Model, path: &str, test: Option<FileId>) -> OfFile<'m> {
    let selection = model.select(&ChangeSet::of_paths(&model.index, &[path.into()]).changed);
    let test = test.or(selection.nearest_test());
    let chain = test.and_then(|test| selection.chain(test));
    OfFile {
        file: path.into(),
        test: test.map(|test| &*model.index.file(test).path),
        found: chain.is_some(),
        chain: chain.iter().flatten().map(|step| Hop { file: step.path.into(), why: step.why }).collect(),
        affected_tests: selection.tests.len(),
        reasons: selection.reasons.clone(),
    }
}

pub fn link(index: &Index, unit: CodeUnit) -> Link<'_> {
    let function = unit.function.map(|id| index.function(id).1);
    Link {
        file: &index.file(unit.file).path,
        line: function.map(|it| it.line),
        name: function.map(|it| &*it.qualified_name),
    }
}

fn of_function<'m>(model: &'m Model, id: FunctionId, ways: &Ways, test: Option<FileId>) -> OfFunction<'m> {
    let index = &model.index;
    let function = FunctionRow::of(model, id);
    let chain = model.calls().chain(index, ways, id);
    let callers = model.calls().callers(index, id);
    let namers = index.test_files().filter(|(_, test)| test.links.binary_search(&index.name_of(id)).is_ok());
    let (opaque, plain): (Vec<_>, Vec<_>) = namers.map(|(id, _)| id).partition(|&test| model.analysis.is_opaque(test));
    let importing = importing_tests(model, index.file_of(id));
    let why = match test.map(|test| &index.file(test).path) {
        None if function.verdict.evidence == Evidence::NeverRan && !chain.is_empty() => {
            "Its body did not run, though imports and calls lead to it from a test.".into()
        }
        None if function.verdict.evidence > Evidence::NeverRan => {
            format!("As measured, {}.", function.verdict.evidence.meaning())
        }
        _ if !chain.is_empty() => "Imports and calls lead to it from a test.".into(),
        Some(test) => format!("No imports and calls lead to it from {test}."),
        None if !opaque.is_empty() => {
            "A test has its name, and may run it in a way that its imports do not show.".into()
        }
        None if importing.is_empty() => "No test imports its file, however indirectly.".into(),
        None if callers.is_empty() => "Tests import its file, but nothing that they reach uses it.".into(),
        None => "Tests import its file, but reach none of its callers in a way that could run it.".into(),
    };
    OfFunction {
        why,
        chain: chain.into_iter().map(|unit| link(index, unit)).collect(),
        callers: callers.into_iter().take(MAX_LISTED).map(|unit| link(index, unit)).collect(),
        named_by: opaque.iter().chain(&plain).take(MAX_LISTED).map(|&test| &*index.file(test).path).collect(),
        run_by: measured_tests(model, id).take(MAX_LISTED).collect(),
        missed_code: code_lines(index, function.file, function.missed_in_part()),
        survivors: survivors(model, id),
        suggested_test_file: fitting_test(model, index.file_of(id), &importing),
        function,
    }
}

fn code_lines(index: &Index, path: &str, lines: &[u32]) -> Vec<CodeLine> {
    if lines.is_empty() {
        return Vec::new();
    }
    let text = read::read_text(&index.root.join(path)).unwrap_or_default();
    let starts = Lines::new(&text);
    let code_line = |&line: &u32| {
        let code = text[starts.start_of(line)? as usize..].split(['\n', '\r']).next()?.trim();
        Some(CodeLine { line, text: code[..code.floor_char_boundary(MAX_CODE_BYTES)].into() })
    };
    lines.iter().take(MAX_CODE_LINES).filter_map(code_line).collect()
}

/// The tests that import a source, however indirectly. The nearest come first.
fn importing_tests(model: &Model, source: FileId) -> Vec<FileId> {
    let importers = Trail::backward(model.imports(), [source].into_iter(), Why::is_certain);
    importers.found.iter().filter_map(|node| node.as_test(&model.index)).collect()
}

/// The test files that were measured to run a function, and have not changed since.
fn measured_tests(model: &Model, id: FunctionId) -> impl Iterator<Item = &str> {
    let stored_id = model.measured().id_of(model.keys()[id.index()]);
    let has_run_it = move |(path, test): &(&String, &Traced)| {
        stored_id.is_some_and(|id| test.functions.contains(id)) && is_current(&model.index, path, test.digest).is_some()
    };
    model.measured().tests.iter().filter(has_run_it).map(|(path, _)| path.as_str())
}

/// A test that is named after the source, else one that imports it directly, else a new file where its neighbours
/// are. `importing` are the tests that import the source, nearest first.
fn fitting_test(model: &Model, source: FileId, importing: &[FileId]) -> String {
    let (index, file) = (&model.index, model.index.file(source));
    let ecosystem = file.language.ecosystem();
    let Some(subject) = ecosystem.subject_name(&file.path) else { return ecosystem.new_test_path(index, file, None) };
    let is_namesake = |&&test: &&FileId| ecosystem.subject_of_test(&index.file(test).path) == subject;
    let is_direct = |&&test: &&FileId| {
        model.imports().needs(test.into()).iter().any(|it| it.node == source.into() && it.why.is_written())
    };
    if let Some(&test) = importing.iter().find(is_namesake).or(importing.iter().find(is_direct)) {
        return index.file(test).path.to_string();
    }
    let shared = |path: &str| path.bytes().zip(file.path.bytes()).take_while(|(a, b)| a == b).count();
    let peers = index.runnable().filter(|(_, test)| test.package == file.package && test.language == file.language);
    let nearest = peers.map(|(_, test)| &*test.path).min_by_key(|path| (std::cmp::Reverse(shared(path)), path.len()));
    let apart = nearest.filter(|path| index.rules.in_test_folder(path)).map(paths::parent);
    ecosystem.new_test_path(index, file, apart)
}
