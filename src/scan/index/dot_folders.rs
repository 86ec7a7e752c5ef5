//! Runners differ in whether they look for tests in folders whose names start with a dot.

use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::Layout;
use crate::workspace::layout::suites::Collected;
use crate::workspace::{paths, walk};

/// Whether a file in a dot-folder is run, given what its name alone says.
pub fn collected(layout: &Layout, path: &str, language: Language, by_name: Collected) -> Collected {
    let Collected::By(id) = by_name else {
        let may_be_run = language != Language::Python && by_name != Collected::No;
        return if may_be_run { Collected::IfItHasCases } else { Collected::No };
    };
    let suite = &layout.suites[id as usize];
    let skips_them = suite.runner.is_python() || matches!(suite.runner, Runner::Node | Runner::Mocha);
    let own = paths::within(&suite.dir, path).unwrap_or(path);
    if !skips_them || !walk::in_dot_folder(own) {
        return by_name;
    }
    // Even these runners enter a dot-folder that their patterns name. If so, a folder of another name does not match.
    let renamed = format!("/{}", paths::parent(own)).replace("/.", "/_");
    let elsewhere = paths::join(&suite.dir, &paths::join(&renamed[1..], paths::file_name(own)));
    if suite.collects(&elsewhere) { Collected::No } else { by_name }
}
