//! `doctor` as text.

use super::page::{BOLD, DIM, GOOD, PLAIN, Page, count};
use crate::answers::doctor::Doctor;
use crate::answers::wideners::Widener;

pub fn doctor(page: &mut Page, doctor: &Doctor) {
    let mut row = |label: &str, text: String| {
        page.add(DIM, format!("{label:<10}")).line(PLAIN, text);
    };
    row("root", doctor.root.clone());
    row("gapscan", format!("{}, {} word split", doctor.version, doctor.simd));
    row("config", if doctor.has_config { crate::workspace::config::FILE } else { "none (none is needed)" }.into());
    let has_sources = doctor.sources.values().any(|&files| files > 0);
    let sources = doctor
        .sources
        .iter()
        .filter(|&(_, &files)| files > 0 || !has_sources)
        .map(|(language, files)| format!("{files} {}", language.ecosystem().title_with_dialects()));
    row("sources", sources.collect::<Vec<_>>().join(", "));
    let runners: String =
        doctor.runners.iter().map(|(runner, files)| format!("; {files} run by {}", runner.name())).collect();
    row("tests", count(doctor.test_files, "test file") + &runners);
    for collection in doctor.collections.iter().filter(|collection| collection.error.is_none()) {
        let agrees = collection.only_in_scan.is_empty() && collection.only_in_runner.is_empty();
        let (runner, files) = (collection.runner.name(), count(collection.test_files, "file"));
        let verdict = if agrees { "as the scan does" } else { "not quite as the scan does" };
        row("runner", format!("{runner} in {} collects {files}, {verdict}", collection.dir));
    }
    row("packages", doctor.packages.to_string());
    let imports = &doctor.resolution;
    row("imports", format!("{}% of {} resolve", imports.resolved, count(imports.internal_imports, "internal import")));
    if !doctor.diagnostics.is_empty() {
        page.end().line(BOLD, count(doctor.diagnostics.len(), "problem"));
    }
    for problem in &doctor.diagnostics {
        page.add(PLAIN, "  ").place(&problem.file, 0).line(PLAIN, format!(" {}", problem.message));
    }
    widening(page, &doctor.widening);
    page.end();
    for advice in &doctor.advice {
        page.line(PLAIN, advice);
    }
    if doctor.advice.is_empty() && doctor.diagnostics.is_empty() {
        page.line(GOOD, "Nothing to fix.");
    }
}

fn widening(page: &mut Page, wideners: &[Widener]) {
    if wideners.is_empty() {
        return;
    }
    page.end().line(BOLD, "What widens selections the most");
    for Widener { file, why, tests, setting, .. } in wideners {
        page.add(PLAIN, "  ").place(file, 0).line(PLAIN, format!(" {why}: up to {}", count(*tests, "test file")));
        if let Some(setting) = setting {
            page.line(DIM, format!("    {setting}"));
        }
    }
    if wideners.iter().any(|it| it.setting.is_some()) {
        page.line(PLAIN, "Put a line at the top of gapscan.toml, with the files that it loads, or the tests that read it, in its [].");
    }
}
