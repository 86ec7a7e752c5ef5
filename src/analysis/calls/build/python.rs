//! The calls that Python's frameworks make, which no code of the project shows.

use super::{OfPackage, Out, Rules};
use crate::analysis::calls::lookup::Meaning;
use crate::analysis::calls::{CAUTIOUS, DJANGO, Node, REQUEST, TEMPLATES, all, definition, live};
use crate::analysis::resolve::{EntryPoint, Resolved, Target};
use crate::analysis::templates;
use crate::scan::facts::{Import, ImportKind, Indirect, Sym};
use crate::scan::index::FileId;
use crate::scan::outline::{DefKind, MODULE};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

/// Methods that Django calls on classes which extend none of its own: converters, middleware, backends and routers.
#[rustfmt::skip]
const DJANGO_HOOKS: &[&str] = &[
    "to_python", "to_url", "process_request", "process_view", "process_exception", "process_response",
    "process_template_response", "authenticate", "get_user", "has_perm", "has_module_perms", "db_for_read",
    "db_for_write", "allow_relation", "allow_migrate", "validate", "get_help_text", "deconstruct",
    "contribute_to_class", "resolve_expression", "as_sql", "get_absolute_url",
];

/// Libraries that drive a site under names of their own.
const SITE_DRIVERS: &[&str] = &["selenium", "playwright", "splinter", "webtest", "django_webtest", "test_plus"];

/// Whether a library may make requests for its caller in a way that its caller's text does not show.
fn drives_site(module: &str) -> bool {
    let top = module.split('.').next().unwrap_or(module);
    let has_test_tools = module.split('.').skip(1).any(|part| part.starts_with("test"));
    SITE_DRIVERS.contains(&top) || (has_test_tools && top != "django" && top != "rest_framework")
}

impl Rules<'_> {
    /// What a Python file sets going by the libraries that it imports, or by being Django's settings.
    pub(super) fn python_file(&self, id: FileId, out: &mut Out) {
        let (file, module) = (self.index.file(id), self.defs.module(id));
        if file.is_runnable() {
            out.add(live(module), self.of_package(file.package, OfPackage::Plugins));
        }
        if self.imports.modules.holds_django() {
            // The project's own code then calls the views, with or without a test client.
            return out.add(live(module), REQUEST);
        }
        for (import, resolved) in self.imports.imports_of(self.index, id) {
            let name = import.specifier.as_str();
            if import.kind == ImportKind::Named {
                if file.facts.is_django_settings {
                    self.hand_over_class(live(module), &resolved.target, out);
                }
            } else if resolved.target != Target::External {
                continue;
            } else if name.split('.').next() == Some("django") {
                out.add(live(module), DJANGO);
            } else if templates::ENGINES.contains(&name) {
                out.add(live(module), TEMPLATES);
            } else if drives_site(name) {
                out.add(live(module), REQUEST);
            }
        }
        if file.facts.is_django_settings {
            out.add(live(module), DJANGO);
            if !file.is_runnable() {
                out.add(live(module), all(module));
            }
        }
    }

    /// A framework may call any method of a class that it is given by name.
    fn hand_over_class(&self, from: Node, target: &Target, out: &mut Out) {
        for meaning in self.lookup.target(target) {
            if let Meaning::Def(file, def) = meaning
                && definition(self.index, file, def).is_some_and(|def| def.kind == DefKind::Class)
            {
                let class = self.defs.global(file, def);
                out.add_if(from, live(class), all(class));
            }
        }
    }

    /// Django makes objects of an app's models, configs and migrations, though no code names them.
    pub(super) fn install_app(&self, from: Node, app: &Resolved, out: &mut Out) {
        let is_admin = |path: &str| path.ends_with("/admin.py") || paths::parent(path).ends_with("/admin");
        for file in app.also.iter().copied().filter(|&file| !is_admin(&self.index.file(file).path)) {
            for (id, def) in (0..).zip(&self.index.file(file).facts.outline.defs) {
                let global = self.defs.global(file, id);
                let class = self.classes.id(global).filter(|_| def.parent == MODULE);
                if class.is_some_and(|class| self.classes.get(class).is_driven) {
                    out.add(from, live(global));
                }
            }
        }
    }

    pub(super) fn entry_points(&self, package: PackageId, out: &mut Out) {
        for entry in EntryPoint::of(self.index, package) {
            let target = entry.target(self.index, &self.imports.modules);
            // Plugins are loaded by name within the tests' own process too.
            for role in [OfPackage::Programs, OfPackage::LoosePython] {
                self.load_plugin(self.of_package(package, role), &target, out);
            }
        }
        let (plugins, used) = (OfPackage::Plugins, OfPackage::PluginsInUse);
        out.add_if(self.of_package(package, plugins), CAUTIOUS, self.of_package(package, used));
        for target in &self.imports.python_setup.plugins[package as usize] {
            self.load_plugin(self.of_package(package, used), target, out);
        }
    }

    fn load_plugin(&self, from: Node, target: &Target, out: &mut Out) {
        for to in target.files().iter().filter_map(|&file| self.loaded(file)) {
            out.add(from, to);
        }
        for meaning in self.lookup.target(target) {
            self.reach(from, meaning, true, out);
        }
    }

    /// The members that Django and templates take by name.
    pub(super) fn framework_members(&self, has_templates: bool, out: &mut Out) {
        out.add(DJANGO, TEMPLATES);
        for name in DJANGO_HOOKS.iter().filter_map(|name| self.members.name(Sym::of(name))) {
            out.add(DJANGO, name);
        }
        if has_templates {
            for name in templates::members(self.index).into_iter().filter_map(|name| self.members.name(name)) {
                out.add(TEMPLATES, name);
            }
        }
    }
}

pub(super) fn is_app(import: &Import) -> bool {
    matches!(Indirect::of(import), Some(Indirect::App(_)))
}
