//! `gapscan doctor`: what was detected and skipped, and what to do about it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::Project;
use super::collection::{self, Collection};
use super::graph::{self, Resolution, Unresolved};
use super::wideners::{self, Widener};
use crate::ecosystems::{Language, Runner};
use crate::scan::link::Kernel;
use crate::workspace::error::Diagnostic;

const MAX_ADVICE_ON_IMPORTS: usize = 5;

pub struct Request {
    pub path: Option<PathBuf>,
    /// Do not ask the installed runners which tests they collect, since that loads the project's code.
    pub scan_only: bool,
}

#[derive(Serialize)]
pub struct Doctor<'m> {
    pub root: String,
    pub version: &'static str,
    /// Which SIMD path splits words on this machine.
    pub simd: &'static str,
    pub has_config: bool,
    #[serde(flatten, serialize_with = "field_for_each_language")]
    pub sources: BTreeMap<Language, usize>,
    pub test_files: usize,
    pub packages: usize,
    /// How many test files each runner collects.
    pub runners: BTreeMap<Runner, usize>,
    /// What the installed runners say that they collect.
    pub collections: Vec<Collection>,
    #[serde(flatten)]
    pub resolution: Resolution<'m>,
    /// The files that widen selections the most.
    pub widening: Vec<Widener>,
    /// What to do, most pressing first.
    pub advice: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Names each count after its language, as in `python_sources`.
fn field_for_each_language<S: Serializer>(sources: &BTreeMap<Language, usize>, out: S) -> Result<S::Ok, S::Error> {
    let field = |language: &Language| format!("{}_sources", language.ecosystem().title().to_lowercase());
    out.collect_map(sources.iter().map(|(language, count)| (field(language), count)))
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Doctor<'m>> {
    let view = project.view(request.path.as_deref())?;
    let index = &view.model.index;
    let collections =
        if request.scan_only { Vec::new() } else { collection::compare(index, &view.within, project.progress) };
    let sources_in = |language| view.sources().filter(|&file| index.file(file).language == language).count();
    let mut runners = BTreeMap::new();
    for (_, test) in index.runnable() {
        *runners.entry(index.runner_of(test)).or_default() += 1;
    }
    let mut doctor = Doctor {
        root: index.root.display().to_string(),
        version: env!("CARGO_PKG_VERSION"),
        simd: Kernel::best().name(),
        has_config: index.root.join(crate::workspace::config::FILE).is_file(),
        sources: index.languages().iter().map(|language| (language, sources_in(language))).collect(),
        test_files: index.test_files().count(),
        packages: index.layout.packages.all.iter().filter(|package| package.is_declared()).count(),
        runners,
        collections,
        resolution: graph::resolution(&view),
        widening: wideners::find(&view),
        advice: Vec::new(),
        diagnostics: view.diagnostics(),
    };
    doctor.advice = advice(&doctor);
    doctor.advice.extend(index.layout.languages.notice());
    Ok(doctor)
}

fn advice(doctor: &Doctor) -> Vec<String> {
    let mut advice = Vec::new();
    if doctor.sources.values().all(|&count| count == 0) {
        advice.push("No source files were found. Check the root, .gitignore, and `exclude` in gapscan.toml.".into());
    }
    if doctor.runners.is_empty() {
        advice.push("No tests to run were found. Name yours in gapscan.toml: tests = [\"checks/**\"]".into());
    }
    advice.extend(doctor.collections.iter().flat_map(Collection::advice));
    advice.extend(advice_on(&doctor.resolution.unresolved));
    advice
}

/// One line for each of the commonest starts of the imports that do not resolve.
fn advice_on(unresolved: &[Unresolved]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for import in unresolved {
        groups.entry(import.language.ecosystem().unresolved_advice(import.specifier)).or_default().push(import);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, imports)| std::cmp::Reverse(imports.len()));
    let mut lines = Vec::new();
    for (advice, imports) in groups.into_iter().take(MAX_ADVICE_ON_IMPORTS) {
        let Unresolved { file, line, specifier, .. } = imports[0];
        lines.push(format!("Unresolved: {} like `{specifier}` ({file}:{line}). {}", imports.len(), advice.cure));
    }
    lines
}
