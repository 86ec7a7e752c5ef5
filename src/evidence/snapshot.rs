//! `.gapproof/graph.json`: gapproof's snapshot and recorded runs, in its format.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::scan::index::Index;

pub const PATH: &str = ".gapproof/graph.json";

type Name = compact_str::CompactString;

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub root: String,
    pub generated_at: String,
    pub sources: Vec<Source>,
    pub functions: Vec<Function>,
    pub test_files: Vec<String>,
    pub tests: usize,
    pub test_links: Vec<TestLinks>,
    #[serde(default)]
    pub runs: Vec<Run>,
    /// Fields that another program added are kept.
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub functions: Vec<Name>,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: Name,
    pub file: String,
    pub exported: bool,
}

#[derive(Serialize, Deserialize)]
pub struct TestLinks {
    pub file: String,
    pub functions: Vec<Name>,
    pub tests: Vec<Name>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub test: String,
    pub outcome: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub functions: Option<Vec<String>>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

impl Run {
    pub fn new(test: &str, outcome: &str, functions: Option<Vec<String>>) -> Self {
        let other = Map::from_iter([("recorded_at".into(), super::now().into())]);
        Self { test: test.into(), outcome: outcome.into(), functions, other }
    }
}

/// What a list of runs proves.
pub struct Proof<'r> {
    passed: Vec<&'r Run>,
    tests: rustc_hash::FxHashSet<&'r str>,
    in_paths: Option<aho_corasick::AhoCorasick>,
}

impl<'r> Proof<'r> {
    pub fn of(runs: &'r [Run]) -> Self {
        let passed: Vec<_> = runs.iter().filter(|run| run.outcome == "pass").collect();
        let tests: rustc_hash::FxHashSet<_> = passed.iter().map(|run| run.test.as_str()).collect();
        let in_paths = (!tests.is_empty()).then(|| aho_corasick::AhoCorasick::new(&tests).ok()).flatten();
        Self { passed, tests, in_paths }
    }

    /// The functions that passing runs name themselves.
    pub fn names(&self) -> impl Iterator<Item = &'r str> {
        self.passed.iter().flat_map(|run| run.functions.iter().flatten()).map(String::as_str)
    }

    /// Whether a passing run speaks of this test file, by part of its path or by one of its cases.
    pub fn covers(&self, path: &str, cases: &[Name]) -> bool {
        (self.in_paths.as_ref())
            .is_some_and(|tests| tests.is_match(path) || cases.iter().any(|case| self.tests.contains(case.as_str())))
    }
}

impl Snapshot {
    /// A snapshot of `index` that keeps what `previous` recorded.
    pub fn of(index: &Index, root: &str, previous: Option<Self>) -> Self {
        let (runs, other) = previous.map(|previous| (previous.runs, previous.other)).unwrap_or_default();
        let function = |id| {
            let (file, function) = index.function(id);
            Function { name: function.name().into(), file: file.path.to_string(), exported: function.exported }
        };
        let links = |(_, file): (_, &crate::scan::index::File)| TestLinks {
            file: file.path.to_string(),
            functions: index.linked_names(file).map(Name::from).collect(),
            tests: file.facts.cases.clone(),
        };
        Self {
            root: root.into(),
            generated_at: super::now(),
            sources: sources(index),
            functions: index.function_ids().map(function).collect(),
            test_files: index.test_files().map(|(_, file)| file.path.to_string()).collect(),
            tests: index.test_files().map(|(_, file)| file.facts.cases.len()).sum(),
            test_links: index.test_files().map(links).collect(),
            runs,
            other,
        }
    }

    pub fn load(root: &Path) -> Result<Option<Self>> {
        read(root)
    }

    /// Replaces the saved snapshot with what `change` makes of it: atomically, and one writer at a time.
    pub fn update(root: &Path, change: impl FnOnce(Option<Self>) -> Result<Self>) -> Result<Self> {
        let path = root.join(PATH);
        let folder = path.parent().unwrap_or(root);
        let failed = || format!("cannot write {}", path.display());
        fs::create_dir_all(folder).with_context(failed)?;
        // The graph itself cannot carry the lock, since it is replaced.
        let lock = File::create(folder.join("graph.lock")).with_context(failed)?;
        lock.lock().with_context(failed)?;
        let snapshot = change(Self::load(root)?)?;
        let draft = folder.join("graph.json.new");
        let saved = snapshot.write(&draft).and_then(|()| fs::rename(&draft, &path));
        if saved.is_err() {
            _ = fs::remove_file(&draft);
        }
        saved.with_context(failed)?;
        Ok(snapshot)
    }

    fn write(&self, path: &Path) -> std::io::Result<()> {
        let mut out = BufWriter::new(File::create(path)?);
        serde_json::to_writer_pretty(&mut out, self)?;
        out.write_all(b"\n")?;
        out.into_inner()?.sync_all()
    }
}

pub fn sources(index: &Index) -> Vec<Source> {
    let names =
        |file: &crate::scan::index::File| file.facts.functions.iter().map(|function| function.name().into()).collect();
    index.sources().map(|(_, file)| Source { file: file.path.to_string(), functions: names(file) }).collect()
}

/// Only the recorded runs, which is far quicker than the whole snapshot.
pub fn runs(root: &Path) -> Result<Vec<Run>> {
    #[derive(Deserialize)]
    struct Runs {
        #[serde(default)]
        runs: Vec<Run>,
    }
    Ok(read::<Runs>(root)?.map(|saved| saved.runs).unwrap_or_default())
}

fn read<T: DeserializeOwned>(root: &Path) -> Result<Option<T>> {
    let parsed = match fs::read(root.join(PATH)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        bytes => bytes.and_then(|bytes| Ok(serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?)),
    };
    parsed.map(Some).with_context(|| format!("{PATH} cannot be read, and was left as it is; repair it or move it away"))
}
