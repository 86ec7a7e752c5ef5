//! Finds a Django project by its `manage.py`, and tells whether pytest or Django's own runner runs its tests.

use std::path::Path;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::{FILES, parse, plain_suite, pytest};
use crate::ecosystems::Runner;
use crate::scan::syntax::patterns::regex;
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Folder;
use crate::workspace::{paths, read};

pub const SCRIPT: &str = "manage.py";

/// The suite of a folder, given the one that its own pytest config makes.
pub fn suite(folder: &mut Folder, pytest: Option<Suite>) -> Option<Suite> {
    let script = folder.read(SCRIPT, |text| Ok(text.to_owned())).unwrap_or_default();
    // Flask projects have a script of this name too.
    if !script.contains("DJANGO_SETTINGS_MODULE") && !script.contains("execute_from_command_line") {
        return pytest;
    }
    let settings = settings_modules(&script);
    if let Some(mut suite) = pytest {
        if !suite.setup.iter().any(|module| module.contains("settings")) {
            suite.setup.extend(settings);
        }
        // pytest-django puts the folder of the script on the path.
        suite.import_roots.push(folder.dir.into());
        return Some(suite);
    }
    let mut suite = if uses_pytest(folder) {
        // It gives way to a pytest config further up.
        Suite { is_implied: true, ..plain_suite(Runner::Pytest, folder.dir) }
    } else {
        Suite { config: Some(folder.path(SCRIPT)), ..plain_suite(Runner::Django, folder.dir) }
    };
    // These have the name of a test and hold no case.
    suite.exclude.extend(folder.patterns.glob("**/settings/{test,testing}.py"));
    suite.setup = settings;
    suite.import_roots.push(folder.dir.into());
    Some(suite)
}

/// The modules that the script may choose as its settings.
fn settings_modules(script: &str) -> Vec<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        regex(r#"(?-u)DJANGO_SETTINGS_MODULE["']\]?\s*[,=]\s*["']([\w.]+)["']|["']([\w.]*settings[\w.]*)["']"#)
    });
    let spans = NAME.captures_iter(script).filter_map(|found| found.get_group(1).or(found.get_group(2)));
    spans.map(|span| script[span.range()].to_owned()).collect()
}

/// Whether pytest is set up for the folder: by a config, a `conftest.py`, or a dependency on pytest-django.
fn uses_pytest(folder: &Folder) -> bool {
    let own = folder.root.join(folder.dir);
    if read::entries(&own).any(|inner| read::is_file(&inner.join("conftest.py"))) {
        return true;
    }
    for dir in paths::ancestors(folder.dir) {
        let dir = folder.root.join(dir);
        if read::entries(&dir).chain(read::entries(&dir.join("requirements"))).any(|file| calls_for_pytest(&file)) {
            return true;
        }
    }
    false
}

fn calls_for_pytest(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let in_requirements = file.parent().is_some_and(|folder| folder.ends_with("requirements"));
    let is_list =
        (in_requirements || name.contains("requirements")) && (name.ends_with(".txt") || name.ends_with(".in"));
    let is_manifest = FILES.contains(&&*name);
    if !is_list && !is_manifest && name != "Pipfile" {
        return name == "conftest.py";
    }
    let text = read::read_text(file).unwrap_or_default();
    let mut lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    if lines.any(|line| line.contains("pytest-django") || line.contains("pytest_django")) {
        return true;
    }
    is_manifest && parse(&name, &text).is_ok_and(|parsed| pytest::settings_in(&name, &parsed).is_some())
}
