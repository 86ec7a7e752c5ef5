//! The six tools taken over from ast-impact-mapper. They answer at the level of files, mostly with absolute paths.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::arguments::{Arguments, Kind, OFFSET, Parameter, optional, required};
use super::commands::locate;
use super::{Effect, Tool};
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::answers::affected::Filter;
use crate::answers::changed::{Request, Spot};
use crate::answers::session::Session;
use crate::answers::{self, View, share};
use crate::evidence::model::Model;
use crate::frontends::report::diagram;
use crate::scan::index::{File, FileId};
use crate::workspace::error::Usage;
use crate::workspace::walk::Rules;
use crate::workspace::{git, paths, root};

const ROOT: Parameter = required("project_root", Kind::Text, "The project's folder");
const TOP: usize = 10;

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "get_affected_tests",
        description: "Lists the test files that depend on the changed files, however indirectly.",
        parameters: &[
            ROOT,
            optional("changed_files", Kind::Texts, "The changed files"),
            optional("git_diff", Kind::Text, "The output of `git diff --name-only`, or a whole patch"),
            OFFSET,
        ],
        effect: Effect::Reads,
        run: affected_tests,
    },
    Tool {
        name: "get_dependency_graph",
        description: "Lists what a file imports directly, and what imports it.",
        parameters: &[
            ROOT,
            required("file_path", Kind::Text, "The file"),
            optional("format", Kind::OneOf(&["json", "mermaid"]), "With `mermaid`, the result also has a diagram"),
            OFFSET,
        ],
        effect: Effect::Reads,
        run: dependency_graph,
    },
    Tool {
        name: "explain_impact",
        description: "Shows the shortest chain of imports from a test file to a changed file.",
        parameters: &[
            ROOT,
            required("changed_file", Kind::Text, "The changed file"),
            required("test_file", Kind::Text, "The test file"),
            OFFSET,
        ],
        effect: Effect::Reads,
        run: explain_impact,
    },
    Tool {
        name: "get_coverage_gaps",
        description: "Lists the source files that no test imports, however indirectly. For functions use list_gaps.",
        parameters: &[
            ROOT,
            optional("source_dirs", Kind::Texts, "Keep to these folders"),
            optional("limit", Kind::Number, "At most this many; 50 by default"),
            OFFSET,
        ],
        effect: Effect::Reads,
        run: coverage_gaps,
    },
    Tool {
        name: "get_test_summary",
        description: "Counts the sources that tests import, with the most imported files and the deepest chains.",
        parameters: &[ROOT],
        effect: Effect::Reads,
        run: test_summary,
    },
    Tool {
        name: "refresh_project",
        description: "Drops what is cached of a project. It is never needed: every answer reflects the files as they are.",
        parameters: &[ROOT],
        effect: Effect::Reads,
        run: refresh,
    },
];

fn model(arguments: &Arguments, session: &Session) -> Result<Model> {
    session.model(Path::new(arguments.folder("project_root")?), Rules::Native)
}

fn absolute(model: &Model, path: &str) -> String {
    model.index.root.join(path).display().to_string()
}

fn all_absolute(model: &Model, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    paths.into_iter().map(|path| absolute(model, path.as_ref())).collect()
}

fn affected_tests(arguments: &Arguments, session: &Session) -> Result<Value> {
    let (listed, diff) = (arguments.texts("changed_files"), arguments.text("git_diff"));
    if listed.is_none() && diff.is_none() {
        return Err(Usage("get_affected_tests needs `changed_files` or `git_diff`".into()).into());
    }
    let model = &model(arguments, session)?;
    let root = &model.index.root;
    // git gives paths from the top of the repository, which may lie above the project.
    let top = root::repository(root).unwrap_or(root);
    let from_diff = |path: String| if top.join(&path).starts_with(root) { top.join(path) } else { path.into() };
    let diffed = git::paths_of_diff(diff.unwrap_or_default())?.into_iter().map(from_diff);
    let files = listed.into_iter().flatten().map(Into::into).chain(diffed);
    let spots = files.map(|path| Ok(Spot { path: locate(model, path)?, line: None })).collect::<Result<_>>()?;
    let asked = Request { spots, ..Request::default() }.read(&model.index)?;
    let affected = answers::affected::affected(model, asked, &Filter::default());
    Ok(json!({
        "changed_files": all_absolute(model, &affected.changed),
        "affected_tests": all_absolute(model, &affected.tests),
        "total_affected": affected.tests.len(),
        "reasons": affected.reasons,
    }))
}

fn dependency_graph(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let path = locate(model, arguments.text("file_path").unwrap_or_default())?;
    let graph = answers::graph::graph(View { model, within: &path });
    let row = graph.files.first().filter(|row| row.file == path);
    let row = row.with_context(|| format!("{path} is no file that gapscan lists; check `file_path`"))?;
    let mut result = json!({
        "file": absolute(model, &path),
        "imports": all_absolute(model, &row.imports),
        "imported_by": all_absolute(model, &row.imported_by),
    });
    if arguments.text("format") == Some("mermaid") {
        result["mermaid"] = diagram::mermaid(&graph).into();
    }
    Ok(result)
}

fn explain_impact(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let [changed, test] =
        ["changed_file", "test_file"].map(|name| locate(model, arguments.text(name).unwrap_or_default()));
    let (changed, test) = (changed?, test?);
    let id =
        model.index.find(&test).with_context(|| format!("{test} is no file that gapscan reads; check `test_file`"))?;
    let explained = answers::explain::of_file(model, &changed, Some(id))?;
    let chain = explained.found.then_some(&test).into_iter().chain(explained.chain.iter().map(|hop| &hop.file));
    Ok(json!({
        "changed_file": absolute(model, &changed),
        "test_file": absolute(model, &test),
        "found": explained.found,
        "import_chain": all_absolute(model, chain),
        "reasons": explained.reasons,
    }))
}

/// The sources but for declaration files, each with whether a test imports it.
fn sources(model: &Model) -> Vec<(FileId, &File, bool)> {
    let imported = Trail::forward(model.imports(), model.index.test_files().map(|(id, _)| id), Why::is_certain);
    let is_code = |(_, file): &(FileId, &File)| !paths::split_extension(&file.path).0.ends_with(".d");
    model.index.sources().filter(is_code).map(|(id, file)| (id, file, imported.has(id))).collect()
}

fn coverage_rate(covered: usize, all: usize) -> f64 {
    if all == 0 { 1.0 } else { share(covered, all, 10_000.0) }
}

fn coverage_gaps(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let folders = arguments.texts("source_dirs").unwrap_or_default();
    let folders: Vec<_> = folders.iter().map(|folder| locate(model, folder)).collect::<Result<_>>()?;
    let mut sources = sources(model);
    sources
        .retain(|(_, file, _)| folders.is_empty() || folders.iter().any(|it| paths::within(it, &file.path).is_some()));
    let uncovered: Vec<_> =
        sources.iter().filter(|(.., is_covered)| !is_covered).map(|(_, file, _)| &file.path).collect();
    Ok(json!({
        "uncovered_files": all_absolute(model, uncovered.iter().take(arguments.count("limit").unwrap_or(50))),
        "total_source_files": sources.len(),
        "total_uncovered": uncovered.len(),
        "coverage_rate": coverage_rate(sources.len() - uncovered.len(), sources.len()),
    }))
}

fn test_summary(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = &model(arguments, session)?;
    let (index, graph, sources) = (&model.index, model.imports(), sources(model));
    let top = |mut counted: Vec<(Reverse<usize>, FileId)>, keys: [&str; 2]| -> Vec<Value> {
        counted.sort_unstable();
        let rows = counted.into_iter().filter(|(count, _)| count.0 > 0).take(TOP);
        rows.map(|(count, file)| json!({keys[0]: index.file(file).path, keys[1]: count.0})).collect()
    };
    let importers = sources.iter().map(|&(id, ..)| (Reverse(graph.importers(id).len()), id)).collect();
    let tests: Vec<_> = index.test_files().map(|(id, _)| id).collect();
    let depths = tests.par_chunks(u128::BITS as usize).map_init(Vec::new, |seen, tests| {
        tests.iter().zip(graph.depths(tests, seen)).map(|(&test, depth)| (Reverse(depth), test)).collect::<Vec<_>>()
    });
    let covered = sources.iter().filter(|(.., is_covered)| *is_covered).count();
    Ok(json!({
        "total_source_files": sources.len(),
        "total_test_files": tests.len(),
        "covered_source_files": covered,
        "coverage_rate": coverage_rate(covered, sources.len()),
        "most_imported_files": top(importers, ["file", "imported_by_count"]),
        "deepest_import_chains": top(depths.flatten_iter().collect(), ["test", "depth"]),
    }))
}

fn refresh(arguments: &Arguments, session: &Session) -> Result<Value> {
    let root = root::exact(Path::new(arguments.folder("project_root")?))?;
    session.forget(&root);
    Ok(json!({"project_root": root, "message": "Nothing is cached any more; the next call reads the project afresh."}))
}
