//! The twelve `orangepro_*` tools, taken over from gapproof.

mod arguments;
mod counts;

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Effect, Tool, Toolbox, Typed};
use crate::answers::{self, View, ratio};
use crate::evidence::model::Model;
use crate::evidence::snapshot::{self, Run, Snapshot};
use crate::workspace::layout::packages::ROOT;
use crate::workspace::read;
use arguments::{ChangedImpact, ExplainTest, FindTestGaps, Listing, RecordRun, Root, test_name};
use counts::Counts;

/// Ends the description of each tool that goes by names alone.
macro_rules! by_name {
    ($text:literal) => {
        concat!(
            $text,
            " Name-based: it only asks whether a test file has a function's name. For real gaps use list_gaps."
        )
    };
}

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "orangepro_start",
        description: by_name!("Scans the project and saves .gapproof/graph.json, keeping its recorded runs."),
        effect: Effect::Stores,
        handler: &Typed(start),
    },
    Tool {
        name: "orangepro_analyze_sources",
        description: "Lists each source file with the names of its functions.",
        effect: Effect::Reads,
        handler: &Typed(analyze_sources),
    },
    Tool {
        name: "orangepro_find_test_gaps",
        description: by_name!("Lists the functions that no test file names, exported ones first."),
        effect: Effect::Reads,
        handler: &Typed(find_test_gaps),
    },
    Tool {
        name: "orangepro_status",
        description: by_name!("The counts of the saved graph, or fresh ones if none is saved."),
        effect: Effect::Reads,
        handler: &Typed(status),
    },
    Tool {
        name: "orangepro_doctor",
        description: "Checks that the root exists and has a manifest, sources and tests.",
        effect: Effect::Reads,
        handler: &Typed(doctor),
    },
    Tool {
        name: "orangepro_graph_score",
        description: by_name!("gapproof's score: 60 x the share of linked functions + 40 x the share of proven ones."),
        effect: Effect::Reads,
        handler: &Typed(graph_score),
    },
    Tool {
        name: "orangepro_stats",
        description: by_name!("Counts files, functions, test cases, links and recorded runs."),
        effect: Effect::Reads,
        handler: &Typed(stats),
    },
    Tool {
        name: "orangepro_rtm",
        description: by_name!("The requirements matrix: each id like ABC-12 in comments, with its files' functions."),
        effect: Effect::Reads,
        handler: &Typed(rtm),
    },
    Tool {
        name: "orangepro_changed_impact",
        description: by_name!("The functions of changed files, and the test files that name them."),
        effect: Effect::Reads,
        handler: &Typed(changed_impact),
    },
    Tool {
        name: "orangepro_record_run",
        description: by_name!("Records a test's outcome in the saved graph. A pass proves what the test names."),
        effect: Effect::Stores,
        handler: &Typed(record_run),
    },
    Tool {
        name: "orangepro_explain_test",
        description: by_name!("The functions that one test file names."),
        effect: Effect::Reads,
        handler: &Typed(explain_test),
    },
    Tool {
        name: "orangepro_export_evidence_pack",
        description: by_name!("The score, counts, unlinked functions and recorded runs in one object. Writes nothing."),
        effect: Effect::Reads,
        handler: &Typed(evidence_pack),
    },
];

fn start(project: Root, toolbox: &Toolbox) -> Result<Value> {
    let (root, model) = (project.folder()?, project.model(toolbox)?);
    Snapshot::update(&model.index.root, |previous| Ok(Snapshot::of(&model.index, root, previous)))?;
    let Counts { sources, functions, tests, linked, unlinked, .. } = Counts::fresh(&model)?;
    Ok(
        json!({"root": root, "sources": sources, "functions": functions, "tests": tests, "linked": linked, "unlinked": unlinked}),
    )
}

fn analyze_sources(Listing { project, .. }: Listing, toolbox: &Toolbox) -> Result<Value> {
    let index = &project.model(toolbox)?.index;
    Ok(json!({"root": project.folder()?, "sources": snapshot::sources(index), "functions": index.function_ids().len()}))
}

fn find_test_gaps(FindTestGaps { project, limit, .. }: FindTestGaps, toolbox: &Toolbox) -> Result<Value> {
    Ok(unlinked(&*project.model(toolbox)?, limit))
}

fn stats(project: Root, toolbox: &Toolbox) -> Result<Value> {
    Ok(Counts::fresh(&*project.model(toolbox)?)?.stats())
}

fn rtm(Listing { project, .. }: Listing, toolbox: &Toolbox) -> Result<Value> {
    Ok(json!(answers::requirements::by_names(&View::whole(&*project.model(toolbox)?))))
}

fn unlinked(model: &Model, limit: Option<usize>) -> Value {
    let unlinked = model.index.function_ids().filter(|&id| !model.links().is_linked(model.index.name_of(id)));
    let mut found: Vec<_> = unlinked.map(|id| model.index.function(id)).collect();
    found.sort_by_key(|(_, function)| !function.exported);
    found.truncate(limit.unwrap_or(usize::MAX));
    found.iter().map(|(file, it)| json!({"function": it.name(), "file": file.path, "exported": it.exported})).collect()
}

fn status(project: Root, toolbox: &Toolbox) -> Result<Value> {
    let root = project.folder()?;
    if let Some(saved) = Snapshot::load(Path::new(root))? {
        return Ok(json!({"exists": true, "generated_at": saved.generated_at, "counts": Counts::saved(&saved)}));
    }
    #[derive(Serialize)]
    struct Unsaved<'a> {
        exists: bool,
        root: &'a str,
        #[serde(flatten)]
        counts: Counts,
    }
    Ok(json!(Unsaved { exists: false, root, counts: Counts::fresh(&*project.model(toolbox)?)? }))
}

fn doctor(Listing { project, .. }: Listing, toolbox: &Toolbox) -> Result<Value> {
    let root = Path::new(project.folder()?);
    let mut has_manifest = ["package.json", "pyproject.toml"].iter().any(|name| root.join(name).is_file());
    let (mut sources, mut tests, mut issues) = (0, 0, Vec::new());
    if root.is_dir() {
        let model = project.model(toolbox)?;
        (sources, tests) = (model.index.sources().count(), model.index.test_files().count());
        has_manifest |= model.index.layout.packages.get(ROOT).manifests.iter().any(|it| !it.language.is_usual());
        let missing = [
            (!has_manifest, "package.json or pyproject.toml"),
            (sources == 0, "source files"),
            (tests == 0, "test files"),
        ];
        for (is_missing, what) in missing {
            if is_missing {
                issues.push(format!("No {what} found in the root."));
            }
        }
        issues.extend(model.diagnostics().iter().map(|problem| format!("{}: {}", problem.file, problem.message)));
    } else {
        issues.push(format!("The root {} does not exist or is no folder.", root.display()));
    }
    Ok(json!({
        "root_exists": root.is_dir(), "has_manifest": has_manifest, "source_files": sources, "test_files": tests,
        "issues": issues,
    }))
}

fn graph_score(project: Root, toolbox: &Toolbox) -> Result<Value> {
    let model = project.model(toolbox)?;
    model.runs()?;
    let links = answers::summary::links(&View::whole(&model));
    let share = |part| ratio(part, links.functions, 10_000.0);
    Ok(json!({
        "score": links.score, "linked_ratio": share(links.linked), "proven_ratio": share(links.proven),
        "functions": links.functions,
    }))
}

fn changed_impact(ChangedImpact { project, files, .. }: ChangedImpact, toolbox: &Toolbox) -> Result<Value> {
    let (root, model) = (project.folder()?, project.model(toolbox)?);
    let index = &model.index;
    let locate = |file: &String| {
        let file = crate::workspace::paths::within(root, file).unwrap_or(file);
        crate::workspace::root::locate(&index.root, &index.root, Path::new(file)).ok()
    };
    let files: FxHashSet<String> = files.iter().filter_map(locate).collect();
    let mut changed = FxHashSet::default();
    let functions =
        index.sources().filter(|(_, file)| files.contains(&*file.path)).flat_map(|(id, _)| index.functions_of(id));
    let mut names = Vec::new();
    for name in functions.map(|id| index.name_of(id)) {
        if changed.insert(name) {
            names.push(name);
        }
    }
    let tests = index.test_files().map(|(_, file)| file);
    let affected =
        tests.filter(|file| files.contains(&*file.path) || file.links.iter().any(|name| changed.contains(name)));
    let unlinked = names.iter().filter(|&&name| !model.links().is_linked(name));
    Ok(json!({
        "changed_functions": names.iter().map(|&name| index.names.text(name)).collect::<Vec<_>>(),
        "affected_tests": affected.map(|file| &file.path).collect::<Vec<_>>(),
        "unlinked_changed": unlinked.map(|&name| index.names.text(name)).collect::<Vec<_>>(),
    }))
}

fn record_run(RecordRun { project, test, outcome, functions }: RecordRun, toolbox: &Toolbox) -> Result<Value> {
    let root = project.folder()?;
    let run = Run::new(test_name(&test)?, outcome.name(), functions);
    let saved = Snapshot::update(&crate::workspace::root::exact(Path::new(root))?, |saved| {
        let mut snapshot = match saved {
            Some(saved) => saved,
            None => Snapshot::of(&project.model(toolbox)?.index, root, None),
        };
        snapshot.root = root.into();
        snapshot.runs.push(run);
        Ok(snapshot)
    })?;
    Ok(json!({"recorded": true, "runs_total": saved.runs.len()}))
}

fn explain_test(ExplainTest { project, test, .. }: ExplainTest, toolbox: &Toolbox) -> Result<Value> {
    let (test, model) = (test_name(&test)?, project.model(toolbox)?);
    let index = &model.index;
    model.runs()?;
    let found = index.test_files().find(|(_, file)| file.path.contains(test));
    let (_, file) = found.with_context(|| format!("no test file's path contains `{test}`; give part of one"))?;
    let mut bytes = Vec::new();
    read::read_bytes(&index.root.join(&*file.path), &mut bytes)
        .with_context(|| format!("cannot read {}", file.path))?;
    let linked: Vec<_> = index.linked_names(file).collect();
    let is_proven = |name: &&&str| index.names.find(name).is_some_and(|name| model.links().is_proven(name));
    Ok(json!({
        "test": test, "file": file.path, "linked_functions": linked,
        "proven_functions": linked.iter().filter(is_proven).collect::<Vec<_>>(),
        "content_excerpt": index.rules.decode(&bytes).chars().take(400).collect::<String>(),
    }))
}

fn evidence_pack(Listing { project, .. }: Listing, toolbox: &Toolbox) -> Result<Value> {
    let (root, model) = (project.folder()?, &*project.model(toolbox)?);
    Ok(json!({
        "generated_at": crate::evidence::now(), "root": root, "score": answers::summary::links(&View::whole(model)).score,
        "stats": Counts::fresh(model)?.stats(), "gaps": unlinked(model, None), "runs": model.runs()?,
    }))
}
