//! Calls that have a library find modules: by entry point, by their place, or by a customary name.

use ruff_python_ast::{self as ast, Expr};

use super::expressions::shape;
use super::{Indirect, Walker, last_name, span};
use crate::scan::facts::ImportKind;

impl Walker<'_> {
    pub(super) fn load_indirectly(&mut self, what: Indirect, at: u32) {
        self.out.import_whole(&what.specifier(), ImportKind::Named, at);
    }

    pub(super) fn discovering_call(&mut self, function: &str, call: &ast::ExprCall) {
        let at = span(call).start;
        let argument = |name, position| call.arguments.find_argument_value(name, position);
        match function {
            "entry_points" => self.entry_points(argument("group", 0), at),
            "iter_entry_points" | "load_setuptools_entrypoints" | "get_group_all" | "get_group_named" => {
                self.entry_points(argument("group", 0), at);
            }
            "load_entry_point" | "get_entry_map" | "get_entry_info" => self.entry_points(argument("group", 1), at),
            "DriverManager" | "ExtensionManager" | "NamedExtensionManager" | "EnabledExtensionManager" => {
                self.entry_points(argument("namespace", 0), at);
            }
            "iter_modules" | "walk_packages" => self.submodules(argument("path", 0), at),
            // Celery's, and Django's.
            "autodiscover_tasks" => {
                let name = argument("related_name", 1).map_or("tasks".into(), |name| self.text_of(name));
                self.modules_called(&name, at);
            }
            "autodiscover_modules" => {
                for name in &call.arguments.args {
                    self.modules_called(&self.text_of(name), at);
                }
            }
            "upgrade" | "downgrade" | "stamp" | "main" if self.imports_alembic => {
                self.load_indirectly(Indirect::InPackage("env.py"), at);
                self.load_indirectly(Indirect::InPackage("versions/**/*.py"), at);
            }
            _ => {}
        }
    }

    /// The text of a string or of a constant, with `*` for what is not known.
    fn text_of(&self, expr: &Expr) -> String {
        let constant = expr.as_name_expr().and_then(|name| self.string_constants.get(name.id.as_str()));
        constant.map_or_else(|| shape(expr), |text| text.to_string())
    }

    fn entry_points(&mut self, group: Option<&Expr>, at: u32) {
        let group = group.map_or("*".into(), |group| self.text_of(group));
        self.load_indirectly(Indirect::EntryPoints(&group), at);
    }

    fn modules_called(&mut self, name: &str, at: u32) {
        self.load_indirectly(Indirect::InPackage(&format!("{name}.py")), at);
        self.load_indirectly(Indirect::InPackage(&format!("{name}/__init__.py")), at);
    }

    /// The modules on a search path, which is mostly the `__path__` of a package.
    fn submodules(&mut self, path: Option<&Expr>, at: u32) {
        match path {
            Some(Expr::Name(name)) if name.id == "__path__" => self.out.import_whole(".*", ImportKind::Computed, at),
            Some(Expr::Attribute(path)) if &path.attr == "__path__" => {
                // The name may be a variable's, which fits no folder, so this only adds to the doubt below.
                self.load_indirectly(Indirect::InPackage(&format!("{}/**/*.py", last_name(&path.value))), at);
                self.out.import_whole("*", ImportKind::Computed, at);
            }
            _ => self.out.import_whole("*", ImportKind::Computed, at),
        }
    }
}
