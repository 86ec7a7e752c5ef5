//! The numbers that gapproof's tools report, from a fresh scan or from the saved snapshot.

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

use crate::answers::View;
use crate::answers::summary::{self, Links};
use crate::evidence::model::Model;
use crate::evidence::snapshot::{Proof, Snapshot};

#[derive(Serialize)]
pub struct Counts {
    pub sources: usize,
    pub functions: usize,
    pub tests: usize,
    test_files: usize,
    pub linked: usize,
    pub unlinked: usize,
    proven: usize,
    runs: usize,
}

impl Counts {
    pub fn fresh(model: &Model) -> Result<Self> {
        let Links { sources, functions, tests, test_files, linked, unlinked, proven, .. } =
            summary::links(&View::whole(model));
        Ok(Self { sources, functions, tests, test_files, linked, unlinked, proven, runs: model.runs()?.len() })
    }

    pub fn saved(saved: &Snapshot) -> Self {
        let proof = Proof::of(&saved.runs);
        let (mut linked, mut proven) = (FxHashSet::default(), proof.names().collect::<FxHashSet<_>>());
        for links in &saved.test_links {
            let names = links.functions.iter().map(|name| name.as_str());
            linked.extend(names.clone());
            if proof.covers(&links.file, &links.tests) {
                proven.extend(names);
            }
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

    pub fn stats(&self) -> Value {
        let Self { sources, functions, tests, test_files, linked, unlinked, proven, runs } = self;
        json!({
            "files": sources + test_files, "functions": functions, "tests": tests, "test_files": test_files,
            "linked": linked, "unlinked": unlinked, "proven": proven, "runs": runs,
        })
    }
}
