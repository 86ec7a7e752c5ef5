//! Why a test reaches a function or a file, or why none does.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::changed::{Request, Spot};
use super::functions::FunctionRow;
use super::survivors::{Survivor, survivors};
use crate::analysis::calls::CodeUnit;
use crate::analysis::calls::search::Reach;
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::evidence::lapse::is_current;
use crate::evidence::measured::Traced;
use crate::evidence::model::Model;
use crate::evidence::verdicts::{Evidence, is_opaque};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;

/// A name may be that of thousands of functions.
const MAX_FUNCTIONS: usize = 20;
const MAX_LISTED: usize = 5;

pub enum Subject {
    Spot(Spot),
    /// A function's plain or qualified name.
    Name(String),
}

impl Subject {
    pub fn parse(text: &str, index: &Index, locate: impl Fn(&Path) -> Result<String>) -> Result<Self> {
        let is_path = text.contains(['/', '\\', ':']) || Language::of(text).is_some();
        match Spot::parse(text, locate) {
            Ok(spot) if is_path || index.root.join(&spot.path).is_file() => Ok(Self::Spot(spot)),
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
    pub survivors: Vec<Survivor<'m>>,
    pub suggested_test_file: String,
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

pub fn explain<'m>(model: &'m Model, subject: &Subject, test: Option<&str>) -> Result<Explanation<'m>> {
    let index = &model.index;
    let find = |path: &str| {
        index.find(path).with_context(|| format!("{path} is no file that gapscan reads; see `gapscan doctor`"))
    };
    let test = test.map(find).transpose()?;
    let mut explanation = Explanation { diagnostics: model.diagnostics(), ..Explanation::default() };
    let ids: Vec<_> =
        match subject {
            Subject::Name(name) => {
                let is_named = |&id: &FunctionId| {
                    let rest = index.function(id).1.qualified_name.strip_suffix(name.as_str());
                    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
                };
                let ids: Vec<_> = index.function_ids().filter(is_named).collect();
                if ids.is_empty() {
                    bail!("no file or function is named `{name}`; `gapscan functions` lists the functions");
                }
                ids
            }
            Subject::Spot(Spot { path, line: Some(line) }) => {
                let function = index.function_at(find(path)?, *line);
                vec![function.with_context(|| {
                    format!("{path}:{line} is in no function; leave the line out to explain the file")
                })?]
            }
            Subject::Spot(Spot { path, line: None }) => {
                explanation.file = Some(of_file(model, path, test)?);
                return Ok(explanation);
            }
        };
    let own_reach = test.map(|test| model.calls().reach([test].into_iter(), true));
    let reach = own_reach.as_ref().unwrap_or_else(|| model.reach());
    explanation.total_functions = ids.len();
    explanation.functions = ids.into_iter().take(MAX_FUNCTIONS).map(|id| of_function(model, id, reach, test)).collect();
    Ok(explanation)
}

pub fn of_file<'m>(model: &'m Model, path: &str, test: Option<FileId>) -> Result<OfFile<'m>> {
    let selection = model.select(&Request::of_file(path).read(&model.index)?.changed);
    let test = test.or(selection.nearest_test());
    let chain = test.and_then(|test| selection.chain(test));
    Ok(OfFile {
        file: path.into(),
        test: test.map(|test| &*model.index.file(test).path),
        found: chain.is_some(),
        chain: chain.iter().flatten().map(|step| Hop { file: step.path.into(), why: step.why }).collect(),
        affected_tests: selection.tests.len(),
        reasons: selection.reasons.clone(),
    })
}

pub fn link(index: &Index, place: CodeUnit) -> Link<'_> {
    let function = place.function.map(|id| index.function(id).1);
    Link {
        file: &index.file(place.file).path,
        line: function.map(|it| it.line),
        name: function.map(|it| &*it.qualified_name),
    }
}

fn of_function<'m>(model: &'m Model, id: FunctionId, reach: &Reach, test: Option<FileId>) -> OfFunction<'m> {
    let (index, calls, function) = (&model.index, model.calls(), FunctionRow::of(model, id));
    let (chain, callers) = (calls.chain(index, reach, id), calls.callers(index, id));
    let namers = index.test_files().filter(|(_, test)| test.links.binary_search(&index.name_of(id)).is_ok());
    let (opaque, plain): (Vec<_>, Vec<_>) = namers.map(|(id, _)| id).partition(|&test| is_opaque(model, test));
    let importers = Trail::backward(model.imports(), [index.file_of(id)].into_iter(), Why::is_certain);
    let is_test = |node: &u32| index.files.get(*node as usize).is_some_and(|file| file.is_runnable());
    let importing: Vec<_> = importers.found.iter().copied().filter(is_test).collect();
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
    let has_run_it = |(path, test): &(&String, &Traced)| {
        test.functions.binary_search(&model.keys()[id as usize]).is_ok()
            && is_current(index, path, test.digest).is_some()
    };
    OfFunction {
        why,
        chain: chain.into_iter().map(|place| link(index, place)).collect(),
        callers: callers.into_iter().take(MAX_LISTED).map(|place| link(index, place)).collect(),
        named_by: opaque.iter().chain(&plain).take(MAX_LISTED).map(|&test| &*index.file(test).path).collect(),
        run_by: model
            .measured()
            .tests
            .iter()
            .filter(has_run_it)
            .map(|(path, _)| path.as_str())
            .take(MAX_LISTED)
            .collect(),
        survivors: survivors(model, id),
        suggested_test_file: fitting_test(model, index.file_of(id), &importing),
        function,
    }
}

/// A test that is named after the source, else one that imports it directly, else a new file where its neighbours
/// are. `importing` are the tests that import the source, nearest first.
fn fitting_test(model: &Model, source: FileId, importing: &[FileId]) -> String {
    let (index, file) = (&model.index, model.index.file(source));
    let (stem, extension) = paths::split_extension(paths::file_name(&file.path));
    let folder = paths::parent(&file.path);
    let subject =
        if matches!(stem, "index" | "__init__") && !folder.is_empty() { paths::file_name(folder) } else { stem };
    let subject = subject.trim_start_matches('_');
    let is_namesake = |&&test: &&FileId| {
        let name = paths::file_name(&index.file(test).path).split('.').next().unwrap_or_default();
        name.trim_start_matches("test_").trim_end_matches("_test") == subject
    };
    let is_direct =
        |&&test: &&FileId| model.imports().needs(test).iter().any(|it| it.node == source && it.why.is_written());
    if let Some(&test) = importing.iter().find(is_namesake).or(importing.iter().find(is_direct)) {
        return index.file(test).path.to_string();
    }
    let shared = |path: &str| path.bytes().zip(file.path.bytes()).take_while(|(a, b)| a == b).count();
    let peers = index.runnable().filter(|(_, test)| test.package == file.package && test.language == file.language);
    let nearest = peers.map(|(_, test)| &*test.path).min_by_key(|path| (std::cmp::Reverse(shared(path)), path.len()));
    let apart = nearest.filter(|path| crate::workspace::walk::in_test_folder(path, index.rules)).map(paths::parent);
    match file.language {
        Language::Python => {
            let usual = paths::join(&index.layout.packages.get(file.package).dir, "tests");
            paths::join(apart.unwrap_or(&usual), &format!("test_{subject}.py"))
        }
        _ => paths::join(apart.unwrap_or(folder), &format!("{subject}.test{extension}")),
    }
}
