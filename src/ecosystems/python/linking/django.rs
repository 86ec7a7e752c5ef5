//! What Django, and the libraries for sites and templates, load and call though no code of the project shows it.

use super::templates;
use crate::analysis::calls::{Builder, CallNode};
use crate::analysis::resolve::{Resolved, Target};
use crate::ecosystems::python::syntax::is_django_settings;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::{ImportKind, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::MODULE;
use crate::scan::syntax::Role;
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

const DJANGO_IN_USE: CallNode = CallNode::of_language(Language::Python, 0);
const TEMPLATES_RENDERED: CallNode = CallNode::of_language(Language::Python, 1);

/// Methods that Django calls on classes which extend none of its own: converters, middleware, backends and routers.
#[rustfmt::skip]
const DJANGO_HOOKS: &[&str] = &[
    "to_python", "to_url", "process_request", "process_view", "process_exception", "process_response",
    "process_template_response", "authenticate", "get_user", "has_perm", "has_module_perms", "db_for_read",
    "db_for_write", "allow_relation", "allow_migrate", "validate", "get_help_text", "deconstruct",
    "contribute_to_class", "resolve_expression", "as_sql", "get_absolute_url",
];

/// The commands that Django runs around tests, and that an app may replace with its own.
const COMMANDS_OF_RUNNER: &[&str] =
    &["__init__", "test", "check", "migrate", "createcachetable", "flush", "loaddata", "makemigrations"];

/// Libraries that drive a site under names of their own.
const SITE_DRIVERS: &[&str] = &["selenium", "playwright", "splinter", "webtest", "django_webtest", "test_plus"];

/// Whether a library may make requests for its caller in a way that its caller's text does not show.
fn drives_site(module: &str) -> bool {
    let top = module.split('.').next().unwrap_or(module);
    let has_test_tools = module.split('.').skip(1).any(|part| part.starts_with("test"));
    SITE_DRIVERS.contains(&top) || (has_test_tools && top != "django" && top != "rest_framework")
}

fn is_in_django(module: &str) -> bool {
    module.split('.').next() == Some("django")
}

/// Whether a file imports Django as a library. `imports` are what its imports resolved to.
pub fn imports_django(file: &File, imports: &[Resolved]) -> bool {
    let mut imports = file.facts.imports.iter().zip(imports);
    imports.any(|(import, resolved)| resolved.target == Target::External && is_in_django(&import.specifier))
}

fn is_management_command(file: &File, imports: &[Resolved]) -> bool {
    file.role == Role::Source
        && paths::parent(&file.path).ends_with("management/commands")
        && imports_django(file, imports)
}

/// Whether it is a command that only runs when code asks for it by name.
pub fn waits_for_its_name(file: &File, imports: &[Resolved]) -> bool {
    let name = paths::split_extension(paths::file_name(&file.path)).0;
    is_management_command(file, imports) && !COMMANDS_OF_RUNNER.contains(&name)
}

/// The project's settings modules.
pub struct Settings {
    by_package: Vec<Vec<FileId>>,
}

impl Settings {
    pub fn find(index: &Index) -> Self {
        let mut by_package = vec![Vec::new(); index.layout.packages.all.len()];
        for (id, file) in index.files_with_ids() {
            if file.language == Language::Python && is_settings(file) {
                by_package[file.package.index()].push(id);
            }
        }
        Self { by_package }
    }

    /// Django's runner can be given any settings of its project, by a flag or by the environment.
    pub fn of_suite(&self, index: &Index, suite: &Suite) -> Vec<FileId> {
        if suite.runner != Runner::Django {
            return Vec::new();
        }
        let package = index.layout.packages.holding_code(&suite.dir, Some(Language::Python));
        let is_inside = |&file: &FileId| paths::within(&suite.dir, &index.file(file).path).is_some();
        self.by_package[package.index()].iter().copied().filter(is_inside).collect()
    }

    /// A test file whose suite names no settings may get any of its package, if it uses Django at all.
    pub fn of_test(&self, index: &Index, test: &File, imports: &[Resolved]) -> &[FileId] {
        let settings = &self.by_package[test.package.index()];
        if settings.is_empty() || !imports_django(test, imports) {
            return &[];
        }
        let names_settings = |suite: &Suite| {
            suite.runner == Runner::Django || suite.setup.iter().any(|module| module.contains("settings"))
        };
        let mut suites = index.layout.suites_above(paths::parent(&test.path), Language::Python);
        if suites.any(|(_, suite)| names_settings(suite)) { &[] } else { settings }
    }
}

/// It sets what every Django project sets, or takes that from other settings.
fn is_settings(file: &File) -> bool {
    let extends_others = !file.facts.outline.stars.is_empty() && file.path.contains("settings");
    (is_django_settings(&file.facts) && !file.is_runnable()) || extends_others
}

/// What a file sets going by the libraries that it imports.
pub fn add_library_calls(graph: &mut Builder, file: FileId) {
    let loaded = graph.module(file).in_use();
    for (import, resolved) in graph.imports.imports_of(graph.index, file) {
        if import.kind == ImportKind::Named || resolved.target != Target::External {
            continue;
        }
        let library = import.specifier.as_str();
        if is_in_django(library) {
            graph.add(loaded, DJANGO_IN_USE);
        } else if templates::ENGINES.contains(&library) {
            graph.add(loaded, TEMPLATES_RENDERED);
        } else if drives_site(library) {
            graph.add(loaded, CallNode::REQUEST);
        }
    }
}

/// Django reads all of its settings, and may call any method of a class that they name.
pub fn add_settings_calls(graph: &mut Builder, settings: FileId) {
    let module = graph.module(settings);
    graph.add(module.in_use(), DJANGO_IN_USE);
    if !graph.index.file(settings).is_runnable() {
        graph.add(module.in_use(), module.any_member());
    }
    for (import, resolved) in graph.imports.imports_of(graph.index, settings) {
        if import.kind == ImportKind::Named {
            for class in graph.classes_of(&resolved.target) {
                graph.add_if(module.in_use(), class.in_use(), class.any_member());
            }
        }
    }
}

/// Django makes objects of an app's models, configs and migrations, though no code names them.
pub fn add_app_calls(graph: &mut Builder, installer: CallNode, app: &Resolved) {
    let index = graph.index;
    for id in app.also.iter().filter_map(|node| node.as_code(index)) {
        let file = index.file(id);
        let is_admin = file.path.ends_with("/admin.py") || paths::parent(&file.path).ends_with("/admin");
        if is_admin {
            continue;
        }
        for (def, content) in file.facts.outline.defs_with_ids() {
            let class = graph.definition(id, def);
            if content.parent == MODULE && graph.has_unknown_base(class) {
                graph.add(installer, class.in_use());
            }
        }
    }
}

/// The members that Django and templates take by name. `used` are the nodes to which some file leads.
pub fn add_member_uses(graph: &mut Builder, used: &[CallNode]) {
    graph.add(DJANGO_IN_USE, TEMPLATES_RENDERED);
    for name in DJANGO_HOOKS {
        graph.add_member_use(DJANGO_IN_USE, Sym::of(name));
    }
    // The templates are only read if something may render them.
    if used.contains(&DJANGO_IN_USE) || used.contains(&TEMPLATES_RENDERED) {
        let (index, tree) = (graph.index, &graph.imports.tree);
        for &name in &tree.remember(|| templates::members(index, tree)).0 {
            graph.add_member_use(TEMPLATES_RENDERED, name);
        }
    }
}
