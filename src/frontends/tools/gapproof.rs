//! The twelve `orangepro_*` tools, taken over from gapproof.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::{Arguments, Kind, OFFSET, Parameter, optional, required};
use super::{Effect, Tool};
use crate::answers::session::Session;
use crate::answers::{self, View, ratio};
use crate::evidence::model::Model;
use crate::evidence::snapshot::{self, Proof, Run, Snapshot};
use crate::workspace::error::Usage;
use crate::workspace::walk::{self, Rules};

const ROOT: Parameter = required("root", Kind::Text, "The project's folder");
const COMPAT: Parameter = optional("compat", Kind::Flag, "Follow gapproof's rules, for exactly its numbers");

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
        parameters: &[ROOT, COMPAT],
        effect: Effect::Stores,
        run: start,
    },
    Tool {
        name: "orangepro_analyze_sources",
        description: "Lists each source file with the names of its functions.",
        parameters: &[ROOT, COMPAT, OFFSET],
        effect: Effect::Reads,
        run: analyze_sources,
    },
    Tool {
        name: "orangepro_find_test_gaps",
        description: by_name!("Lists the functions that no test file names, exported ones first."),
        parameters: &[ROOT, COMPAT, optional("limit", Kind::Number, "At most this many"), OFFSET],
        effect: Effect::Reads,
        run: |arguments, session| Ok(unlinked(&model(arguments, session)?, arguments.count("limit"))),
    },
    Tool {
        name: "orangepro_status",
        description: by_name!("The counts of the saved graph, or fresh ones if none is saved."),
        parameters: &[ROOT, COMPAT],
        effect: Effect::Reads,
        run: status,
    },
    Tool {
        name: "orangepro_doctor",
        description: "Checks that the root exists and has a manifest, sources and tests.",
        parameters: &[ROOT, COMPAT, OFFSET],
        effect: Effect::Reads,
        run: doctor,
    },
    Tool {
        name: "orangepro_graph_score",
        description: by_name!("gapproof's score: 60 x the share of linked functions + 40 x the share of proven ones."),
        parameters: &[ROOT, COMPAT],
        effect: Effect::Reads,
        run: graph_score,
    },
    Tool {
        name: "orangepro_stats",
        description: by_name!("Counts files, functions, test cases, links and recorded runs."),
        parameters: &[ROOT, COMPAT],
        effect: Effect::Reads,
        run: |arguments, session| Ok(Counts::fresh(&model(arguments, session)?)?.stats()),
    },
    Tool {
        name: "orangepro_rtm",
        description: by_name!("The requirements matrix: each id like ABC-12 in comments, with its files' functions."),
        parameters: &[ROOT, COMPAT, OFFSET],
        effect: Effect::Reads,
        run: |arguments, session| {
            Ok(json!(answers::requirements::requirements(View::whole(&model(arguments, session)?))))
        },
    },
    Tool {
        name: "orangepro_changed_impact",
        description: by_name!("The functions of changed files, and the test files that name them."),
        parameters: &[ROOT, COMPAT, required("files", Kind::Texts, "The changed files"), OFFSET],
        effect: Effect::Reads,
        run: changed_impact,
    },
    Tool {
        name: "orangepro_record_run",
        description: by_name!("Records a test's outcome in the saved graph. A pass proves what the test names."),
        parameters: &[
            ROOT,
            COMPAT,
            required("test", Kind::Text, "A test case's name, or part of a test file's path"),
            required("outcome", Kind::OneOf(&["pass", "fail"]), "How the test ended"),
            optional("functions", Kind::Texts, "More function names that it proves"),
        ],
        effect: Effect::Stores,
        run: record_run,
    },
    Tool {
        name: "orangepro_explain_test",
        description: by_name!("The functions that one test file names."),
        parameters: &[ROOT, COMPAT, required("test", Kind::Text, "Part of the test file's path"), OFFSET],
        effect: Effect::Reads,
        run: explain_test,
    },
    Tool {
        name: "orangepro_export_evidence_pack",
        description: by_name!("The score, counts, unlinked functions and recorded runs in one object. Writes nothing."),
        parameters: &[ROOT, COMPAT, OFFSET],
        effect: Effect::Reads,
        run: |arguments, session| evidence_pack(&model(arguments, session)?, arguments.folder("root")?),
    },
];

fn model(arguments: &Arguments, session: &Session) -> Result<Model> {
    session
        .model(Path::new(arguments.folder("root")?), arguments.flag("compat").map_or(session.rules, Rules::compat_if))
}

#[derive(Serialize)]
struct Counts {
    sources: usize,
    functions: usize,
    tests: usize,
    test_files: usize,
    linked: usize,
    unlinked: usize,
    proven: usize,
    runs: usize,
}

impl Counts {
    fn fresh(model: &Model) -> Result<Self> {
        let answers::summary::Links { sources, functions, tests, test_files, linked, unlinked, proven, .. } =
            answers::summary::links(View::whole(model));
        Ok(Self { sources, functions, tests, test_files, linked, unlinked, proven, runs: model.runs()?.len() })
    }

    fn saved(saved: &Snapshot) -> Self {
        let proof = Proof::of(&saved.runs);
        let (mut linked, mut proven) = (FxHashSet::default(), proof.names().collect::<FxHashSet<_>>());
        for links in &saved.test_links {
            let names = links.functions.iter().map(|name| name.as_str());
            linked.extend(names.clone());
            proven.extend(names.take(if proof.covers(&links.file, &links.tests) { usize::MAX } else { 0 }));
        }
        let among =
            |names: FxHashSet<&str>| saved.functions.iter().filter(|it| names.contains(it.name.as_str())).count();
        let (functions, linked) = (saved.functions.len(), among(linked));
        Self {
            sources: saved.sources.len(),
            functions,
            tests: saved.tests,
            test_files: saved.test_files.len(),
            linked,
            unlinked: functions - linked,
            proven: among(proven),
            runs: saved.runs.len(),
        }
    }

    fn stats(&self) -> Value {
        let Self { sources, functions, tests, test_files, linked, unlinked, proven, runs } = self;
        json!({
            "files": sources + test_files, "functions": functions, "tests": tests, "test_files": test_files,
            "linked": linked, "unlinked": unlinked, "proven": proven, "runs": runs,
        })
    }
}

fn start(arguments: &Arguments, session: &Session) -> Result<Value> {
    let (root, model) = (arguments.folder("root")?, model(arguments, session)?);
    Snapshot::update(&model.index.root, |previous| Ok(Snapshot::of(&model.index, root, previous)))?;
    let Counts { sources, functions, tests, linked, unlinked, .. } = Counts::fresh(&model)?;
    Ok(
        json!({"root": root, "sources": sources, "functions": functions, "tests": tests, "linked": linked, "unlinked": unlinked}),
    )
}

fn analyze_sources(arguments: &Arguments, session: &Session) -> Result<Value> {
    let index = &model(arguments, session)?.index;
    Ok(
        json!({"root": arguments.folder("root")?, "sources": snapshot::sources(index), "functions": index.function_ids().len()}),
    )
}

fn unlinked(model: &Model, limit: Option<usize>) -> Value {
    let unlinked = model.index.function_ids().filter(|&id| !model.links().is_linked(model.index.name_of(id)));
    let mut found: Vec<_> = unlinked.map(|id| model.index.function(id)).collect();
    found.sort_by_key(|(_, function)| !function.exported);
    found.truncate(limit.unwrap_or(usize::MAX));
    found.iter().map(|(file, it)| json!({"function": it.name(), "file": file.path, "exported": it.exported})).collect()
}

fn status(arguments: &Arguments, session: &Session) -> Result<Value> {
    let root = arguments.folder("root")?;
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
    Ok(json!(Unsaved { exists: false, root, counts: Counts::fresh(&model(arguments, session)?)? }))
}

fn doctor(arguments: &Arguments, session: &Session) -> Result<Value> {
    let root = Path::new(arguments.folder("root")?);
    let has_manifest = ["package.json", "pyproject.toml"].iter().any(|name| root.join(name).is_file());
    let (mut sources, mut tests, mut issues) = (0, 0, Vec::new());
    if root.is_dir() {
        let model = model(arguments, session)?;
        (sources, tests) = (model.index.sources().count(), model.index.test_files().count());
        let missing = [
            (!has_manifest, "package.json or pyproject.toml"),
            (sources == 0, "source files"),
            (tests == 0, "test files"),
        ];
        issues.extend(missing.iter().filter(|check| check.0).map(|check| format!("No {} found in the root.", check.1)));
        issues.extend(model.diagnostics().iter().map(|problem| format!("{}: {}", problem.file, problem.message)));
    } else {
        issues.push(format!("The root {} does not exist or is no folder.", root.display()));
    }
    Ok(json!({
        "root_exists": root.is_dir(), "has_manifest": has_manifest, "source_files": sources, "test_files": tests,
        "issues": issues,
    }))
}

fn graph_score(arguments: &Arguments, session: &Session) -> Result<Value> {
    let model = model(arguments, session)?;
    model.runs()?;
    let links = answers::summary::links(View::whole(&model));
    let share = |part| ratio(part, links.functions, 10_000.0);
    Ok(json!({
        "score": links.score, "linked_ratio": share(links.linked), "proven_ratio": share(links.proven),
        "functions": links.functions,
    }))
}

fn changed_impact(arguments: &Arguments, session: &Session) -> Result<Value> {
    let (root, model) = (arguments.folder("root")?, model(arguments, session)?);
    let index = &model.index;
    let locate = |file: &String| {
        let file = crate::workspace::paths::within(root, file).unwrap_or(file);
        crate::workspace::root::locate(&index.root, &index.root, Path::new(file)).ok()
    };
    let files: FxHashSet<String> = arguments.texts("files").unwrap_or_default().iter().filter_map(locate).collect();
    let mut changed = FxHashSet::default();
    let functions =
        index.sources().filter(|(_, file)| files.contains(&*file.path)).flat_map(|(id, _)| index.functions_of(id));
    let names: Vec<_> = functions.map(|id| index.name_of(id)).filter(|&name| changed.insert(name)).collect();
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

fn test_argument(arguments: &Arguments) -> Result<&str> {
    // An empty name is part of every path, so it would stand for every test.
    let test = arguments.text("test").filter(|test| !test.trim().is_empty());
    Ok(test.ok_or_else(|| Usage("`test` is empty; give a test's name or part of its path".into()))?)
}

fn record_run(arguments: &Arguments, session: &Session) -> Result<Value> {
    let root = arguments.folder("root")?;
    let run = Run::new(
        test_argument(arguments)?,
        arguments.text("outcome").unwrap_or_default(),
        arguments.texts("functions"),
    );
    let saved = Snapshot::update(&crate::workspace::root::exact(Path::new(root))?, |saved| {
        let mut snapshot = match saved {
            Some(saved) => saved,
            None => Snapshot::of(&model(arguments, session)?.index, root, None),
        };
        snapshot.root = root.into();
        snapshot.runs.push(run);
        Ok(snapshot)
    })?;
    Ok(json!({"recorded": true, "runs_total": saved.runs.len()}))
}

fn explain_test(arguments: &Arguments, session: &Session) -> Result<Value> {
    let (test, model) = (test_argument(arguments)?, model(arguments, session)?);
    let index = &model.index;
    model.runs()?;
    let found = index.test_files().find(|(_, file)| file.path.contains(test));
    let (_, file) = found.with_context(|| format!("no test file's path contains `{test}`; give part of one"))?;
    let mut bytes = Vec::new();
    walk::read_bytes(&index.root.join(&*file.path), &mut bytes)
        .with_context(|| format!("cannot read {}", file.path))?;
    let linked: Vec<_> = index.linked_names(file).collect();
    let is_proven = |name: &&&str| index.names.find(name).is_some_and(|name| model.links().is_proven(name));
    Ok(json!({
        "test": test, "file": file.path, "linked_functions": linked,
        "proven_functions": linked.iter().filter(is_proven).collect::<Vec<_>>(),
        "content_excerpt": index.rules.decode(&bytes).chars().take(400).collect::<String>(),
    }))
}

pub fn evidence_pack(model: &Model, root: &str) -> Result<Value> {
    Ok(json!({
        "generated_at": crate::evidence::now(), "root": root, "score": answers::summary::links(View::whole(model)).score,
        "stats": Counts::fresh(model)?.stats(), "gaps": unlinked(model, None), "runs": model.runs()?,
    }))
}
