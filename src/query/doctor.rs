//! What was detected and skipped, and what to do about it.

use serde::Serialize;

use super::View;
use crate::error::Diagnostic;
use crate::lang::Language;
use crate::link::Kernel;

#[derive(Serialize)]
pub struct Doctor {
    pub root: String,
    pub version: &'static str,
    /// Which SIMD path splits words on this machine.
    pub simd: &'static str,
    pub has_config: bool,
    pub python_sources: usize,
    pub javascript_sources: usize,
    pub test_files: usize,
    /// What to do, most pressing first.
    pub advice: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn doctor(view: View) -> Doctor {
    let index = &view.model.index;
    let sources_in = |language| view.sources().filter(|&file| index.file(file).language == language).count();
    let mut doctor = Doctor {
        root: index.root.display().to_string(),
        version: env!("CARGO_PKG_VERSION"),
        simd: Kernel::best().name(),
        has_config: index.root.join(crate::config::FILE).is_file(),
        python_sources: sources_in(Language::Python),
        javascript_sources: sources_in(Language::JavaScript),
        test_files: index.test_files().count(),
        advice: Vec::new(),
        diagnostics: view.diagnostics(),
    };
    if doctor.python_sources + doctor.javascript_sources == 0 {
        doctor
            .advice
            .push("No source files were found. Check the root, .gitignore, and `exclude` in gapscan.toml.".into());
    }
    if doctor.test_files == 0 {
        doctor.advice.push("No test files were found. Name yours in gapscan.toml: tests = [\"checks/**\"]".into());
    }
    doctor
}
