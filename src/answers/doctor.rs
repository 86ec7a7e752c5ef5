//! What was detected and skipped, and what to do about it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::View;
use super::collection::Collection;
use super::graph::{self, Resolution, Unresolved};
use crate::ecosystems::{Language, Runner};
use crate::scan::link::Kernel;
use crate::workspace::error::Diagnostic;

const MAX_ADVICE_ON_IMPORTS: usize = 5;

#[derive(Serialize)]
pub struct Doctor<'m> {
    pub root: String,
    pub version: &'static str,
    /// Which SIMD path splits words on this machine.
    pub simd: &'static str,
    pub has_config: bool,
    pub python_sources: usize,
    pub javascript_sources: usize,
    pub test_files: usize,
    pub packages: usize,
    /// How many test files each runner collects.
    pub runners: BTreeMap<Runner, usize>,
    /// What the installed runners say that they collect.
    pub collections: Vec<Collection>,
    #[serde(flatten)]
    pub resolution: Resolution<'m>,
    /// What to do, most pressing first.
    pub advice: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn doctor(view: View<'_>, collections: Vec<Collection>) -> Doctor<'_> {
    let index = &view.model.index;
    let sources_in = |language| view.sources().filter(|&file| index.file(file).language == language).count();
    let mut doctor = Doctor {
        root: index.root.display().to_string(),
        version: env!("CARGO_PKG_VERSION"),
        simd: Kernel::best().name(),
        has_config: index.root.join(crate::workspace::config::FILE).is_file(),
        python_sources: sources_in(Language::Python),
        javascript_sources: sources_in(Language::JavaScript),
        test_files: index.test_files().count(),
        packages: index.layout.packages.all.iter().filter(|package| package.is_declared()).count(),
        runners: BTreeMap::new(),
        collections,
        resolution: graph::resolution(view),
        advice: Vec::new(),
        diagnostics: view.diagnostics(),
    };
    index.runnable().for_each(|(_, test)| *doctor.runners.entry(index.runner_of(test)).or_default() += 1);
    if doctor.python_sources + doctor.javascript_sources == 0 {
        doctor
            .advice
            .push("No source files were found. Check the root, .gitignore, and `exclude` in gapscan.toml.".into());
    }
    if doctor.runners.is_empty() {
        doctor.advice.push("No tests to run were found. Name yours in gapscan.toml: tests = [\"checks/**\"]".into());
    }
    doctor.advice.extend(doctor.collections.iter().flat_map(Collection::advice));
    doctor.advice.extend(advice_on(&doctor.resolution.unresolved));
    doctor
}

/// One line for each of the commonest starts of the imports that do not resolve.
fn advice_on(unresolved: &[Unresolved]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for import in unresolved {
        let (specifier, is_python) = (import.specifier, Language::of(import.file) == Some(Language::Python));
        let start = match specifier.find("://") {
            _ if specifier.starts_with(['.', '/']) => ".",
            Some(at) => &specifier[..at + 3],
            None if is_python => specifier.split('.').next().unwrap_or(specifier),
            None if specifier.starts_with("@/") => "@",
            None => crate::analysis::resolve::split_package(specifier).0,
        };
        groups.entry((start, is_python && start != ".")).or_default().push(import);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, imports)| std::cmp::Reverse(imports.len()));
    let advise = |((start, is_python), imports): ((&str, bool), Vec<&Unresolved>)| {
        let cure = match start {
            "." => {
                "If a build makes those files, nothing is wrong; else mend the imports, or exclude their files".into()
            }
            _ if is_python => {
                format!("If `{start}` is in this project, name its parent in gapscan.toml: python_roots = [\"FOLDER\"]")
            }
            _ => format!("Say where they lead in gapscan.toml: aliases = {{ \"{start}\" = \"FOLDER\" }}"),
        };
        let Unresolved { file, line, specifier } = imports[0];
        format!("Unresolved: {} like `{specifier}` ({file}:{line}). {cure}", imports.len())
    };
    groups.into_iter().take(MAX_ADVICE_ON_IMPORTS).map(advise).collect()
}
