//! The six tools taken over from ast-impact-mapper. They answer at the level of files, mostly with absolute paths.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::Paged;
use super::toolbox::folder;
use super::{Effect, Tool, Toolbox, Typed};
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::answers::changed::{By, ChangeSet};
use crate::answers::filter::Filter;
use crate::answers::{self, View, share};
use crate::evidence::model::Model;
use crate::frontends::report::diagram;
use crate::scan::index::{File, FileId};
use crate::workspace::error::Usage;
use crate::workspace::{git, paths, root};

const TOP: usize = 10;

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "get_affected_tests",
        description: "Lists the test files that depend on the changed files, however indirectly.",
        effect: Effect::Reads,
        handler: &Typed(affected_tests),
    },
    Tool {
        name: "get_dependency_graph",
        description: "Lists what a file imports directly, and what imports it.",
        effect: Effect::Reads,
        handler: &Typed(dependency_graph),
    },
    Tool {
        name: "explain_impact",
        description: "Shows the shortest chain of imports from a test file to a changed file.",
        effect: Effect::Reads,
        handler: &Typed(explain_impact),
    },
    Tool {
        name: "get_coverage_gaps",
        description: "Lists the source files that no test imports, however indirectly. For functions use list_gaps.",
        effect: Effect::Reads,
        handler: &Typed(coverage_gaps),
    },
    Tool {
        name: "get_test_summary",
        description: "Counts the sources that tests import, with the most imported files and the deepest chains.",
        effect: Effect::Reads,
        handler: &Typed(test_summary),
    },
    Tool {
        name: "refresh_project",
        description: "Drops what is cached of a project. It is never needed: every answer reflects the files as they are.",
        effect: Effect::Reads,
        handler: &Typed(refresh),
    },
];

#[derive(Deserialize, JsonSchema)]
struct Root {
    /// The project's folder
    project_root: String,
}

impl Root {
    fn folder(&self) -> Result<&Path> {
        folder("project_root", &self.project_root).map(Path::new)
    }
}

fn absolute(model: &Model, path: &str) -> String {
    model.index.root.join(path).display().to_string()
}

fn all_absolute(model: &Model, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    paths.into_iter().map(|path| absolute(model, path.as_ref())).collect()
}

#[derive(Deserialize, JsonSchema)]
struct AffectedTests {
    #[serde(flatten)]
    root: Root,
    /// The changed files
    changed_files: Option<Vec<PathBuf>>,
    /// The output of `git diff --name-only`, or a whole patch
    git_diff: Option<String>,
    #[serde(flatten)]
    _paged: Paged,
}

fn affected_tests(arguments: AffectedTests, toolbox: &Toolbox) -> Result<Value> {
    let (listed, diff) = (arguments.changed_files, arguments.git_diff.as_deref());
    if listed.is_none() && diff.is_none() {
        return Err(Usage("get_affected_tests needs `changed_files` or `git_diff`".into()).into());
    }
    let model = &toolbox.model(arguments.root.folder()?)?;
    let root = &model.index.root;
    // git gives paths from the top of the repository, which may lie above the project.
    let top = root::repository(root).unwrap_or(root);
    let from_diff = |path: String| if top.join(&path).starts_with(root) { top.join(path) } else { path.into() };
    let diffed = git::paths_of_diff(diff.unwrap_or_default())?.into_iter().map(from_diff);
    let files: Vec<_> = listed.into_iter().flatten().chain(diffed).collect();
    let changes = ChangeSet::of_paths(&model.index, &toolbox.project(model).locate_all(&files)?);
    let affected = answers::affected::select(model, changes, By::File, &Filter::default());
    Ok(json!({
        "changed_files": all_absolute(model, &affected.changed),
        "affected_tests": all_absolute(model, &affected.tests),
        "total_affected": affected.tests.len(),
        "reasons": affected.reasons,
    }))
}

#[derive(Deserialize, JsonSchema)]
struct DependencyGraph {
    #[serde(flatten)]
    root: Root,
    /// The file
    file_path: PathBuf,
    /// With `mermaid`, the result also has a diagram
    #[serde(default)]
    format: Format,
    #[serde(flatten)]
    _paged: Paged,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Json,
    Mermaid,
}

fn dependency_graph(arguments: DependencyGraph, toolbox: &Toolbox) -> Result<Value> {
    let model = &toolbox.model(arguments.root.folder()?)?;
    let path = toolbox.project(model).locate(&arguments.file_path)?;
    let graph = answers::graph::graph(&View { model, within: path.clone() });
    let row = graph.files.first().filter(|row| row.file == path);
    let row = row.with_context(|| format!("{path} is no file that gapscan lists; check `file_path`"))?;
    let mut result = json!({
        "file": absolute(model, &path),
        "imports": all_absolute(model, &row.imports),
        "imported_by": all_absolute(model, &row.imported_by),
    });
    if arguments.format == Format::Mermaid {
        result["mermaid"] = diagram::mermaid(&graph).into();
    }
    Ok(result)
}

#[derive(Deserialize, JsonSchema)]
struct ExplainImpact {
    #[serde(flatten)]
    root: Root,
    /// The changed file
    changed_file: PathBuf,
    /// The test file
    test_file: PathBuf,
    #[serde(flatten)]
    _paged: Paged,
}

fn explain_impact(arguments: ExplainImpact, toolbox: &Toolbox) -> Result<Value> {
    let model = &toolbox.model(arguments.root.folder()?)?;
    let project = toolbox.project(model);
    let changed = project.locate(&arguments.changed_file)?;
    let test = project.locate(&arguments.test_file)?;
    let id =
        model.index.find(&test).with_context(|| format!("{test} is no file that gapscan reads; check `test_file`"))?;
    let explained = answers::explain::of_file(model, &changed, Some(id));
    let chain = explained.found.then_some(&test).into_iter().chain(explained.chain.iter().map(|hop| &hop.file));
    Ok(json!({
        "changed_file": absolute(model, &changed),
        "test_file": absolute(model, &test),
        "found": explained.found,
        "import_chain": all_absolute(model, chain),
        "reasons": explained.reasons,
    }))
}

struct Source<'m> {
    id: FileId,
    path: &'m str,
    /// A test imports it, however indirectly.
    is_covered: bool,
}

/// The sources, but for the declaration files that ast-impact-mapper leaves out.
fn sources(model: &Model) -> Vec<Source<'_>> {
    let imported = Trail::forward(model.imports(), model.index.test_files().map(|(id, _)| id), Why::is_certain);
    let is_code = |(_, file): &(FileId, &File)| !file.language.ecosystem().is_declaration_file(&file.path);
    model
        .index
        .sources()
        .filter(is_code)
        .map(|(id, file)| Source { id, path: &file.path, is_covered: imported.has(id.into()) })
        .collect()
}

fn coverage_rate(covered: usize, all: usize) -> f64 {
    if all == 0 { 1.0 } else { share(covered, all, 10_000.0) }
}

#[derive(Deserialize, JsonSchema)]
struct CoverageGaps {
    #[serde(flatten)]
    root: Root,
    /// Keep to these folders
    #[serde(default)]
    source_dirs: Vec<PathBuf>,
    /// At most this many; 50 by default
    limit: Option<usize>,
    #[serde(flatten)]
    _paged: Paged,
}

fn coverage_gaps(arguments: CoverageGaps, toolbox: &Toolbox) -> Result<Value> {
    let model = &toolbox.model(arguments.root.folder()?)?;
    let folders = toolbox.project(model).locate_all(&arguments.source_dirs)?;
    let mut sources = sources(model);
    if !folders.is_empty() {
        sources.retain(|source| folders.iter().any(|folder| paths::within(folder, source.path).is_some()));
    }
    let uncovered: Vec<_> = sources.iter().filter(|source| !source.is_covered).map(|source| source.path).collect();
    Ok(json!({
        "uncovered_files": all_absolute(model, uncovered.iter().take(arguments.limit.unwrap_or(50))),
        "total_source_files": sources.len(),
        "total_uncovered": uncovered.len(),
        "coverage_rate": coverage_rate(sources.len() - uncovered.len(), sources.len()),
    }))
}

fn test_summary(arguments: Root, toolbox: &Toolbox) -> Result<Value> {
    let model = &toolbox.model(arguments.folder()?)?;
    let (index, graph, sources) = (&model.index, model.imports(), sources(model));
    let top = |mut counted: Vec<(Reverse<usize>, FileId)>, keys: [&str; 2]| -> Vec<Value> {
        counted.sort_unstable();
        let rows = counted.into_iter().filter(|(count, _)| count.0 > 0).take(TOP);
        rows.map(|(count, file)| json!({keys[0]: index.file(file).path, keys[1]: count.0})).collect()
    };
    let importers =
        sources.iter().map(|source| (Reverse(graph.importers(source.id.into()).len()), source.id)).collect();
    let tests: Vec<_> = index.test_files().map(|(id, _)| id).collect();
    let depths = tests.par_chunks(u128::BITS as usize).map_init(Vec::new, |seen, tests| {
        tests.iter().zip(graph.depths(tests, seen)).map(|(&test, depth)| (Reverse(depth), test)).collect::<Vec<_>>()
    });
    let covered = sources.iter().filter(|source| source.is_covered).count();
    Ok(json!({
        "total_source_files": sources.len(),
        "total_test_files": tests.len(),
        "covered_source_files": covered,
        "coverage_rate": coverage_rate(covered, sources.len()),
        "most_imported_files": top(importers, ["file", "imported_by_count"]),
        "deepest_import_chains": top(depths.flatten_iter().collect(), ["test", "depth"]),
    }))
}

fn refresh(arguments: Root, toolbox: &Toolbox) -> Result<Value> {
    let root = root::exact(arguments.folder()?)?;
    toolbox.session.forget(&root);
    Ok(json!({"project_root": root, "message": "Nothing is cached any more; the next call reads the project afresh."}))
}
