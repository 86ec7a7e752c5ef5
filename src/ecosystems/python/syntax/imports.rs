//! Every way in which Python code loads other code.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use ruff_python_ast::{self as ast, Expr};

use super::expressions::shape;
use super::{Indirect, Walker, last_name, span};
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::lines::Lines;
use crate::scan::syntax::builder::is_name_byte;
use crate::scan::syntax::patterns::regex;

/// Modules that are imported to start a process or a browser.
#[rustfmt::skip]
const PROCESS_MODULES: &[&str] = &[
    "subprocess", "pexpect", "sh", "plumbum", "selenium", "playwright", "splinter", "pytester", "testcontainers",
];

impl<'s> Walker<'s> {
    fn add_import(&mut self, module: &str, at: u32, names: Box<[Sym]>) -> u32 {
        let top = module.split('.').next().unwrap_or(module);
        self.out.facts.starts_process |= PROCESS_MODULES.contains(&top);
        self.imports_django |= top == "django";
        self.imports_alembic |= matches!(top, "alembic" | "flask_migrate");
        self.may_request |= module.contains("test");
        self.out.add_import(module, if self.type_checking { ImportKind::Type } else { ImportKind::Plain }, at, names)
    }

    pub(super) fn import(&mut self, statement: &ast::StmtImport) {
        for alias in &statement.names {
            let at = span(alias).start;
            let mut import = self.add_import(&alias.name, at, Box::default());
            let local = match (&alias.asname, alias.name.split_once('.')) {
                (Some(local), _) => local.as_str(),
                (None, None) => alias.name.as_str(),
                (None, Some((top, _))) => {
                    import = self.add_import(top, at, Box::default());
                    top
                }
            };
            let module = self.out.scopes.bind_import(import, &[]);
            self.out.scopes.declare(local, Some(module));
        }
    }

    pub(super) fn import_from(&mut self, statement: &ast::StmtImportFrom) {
        let module = ".".repeat(statement.level as usize) + statement.module.as_deref().unwrap_or_default();
        let names = statement.names.iter().map(|alias| Sym::of(&alias.name)).collect();
        let import = self.add_import(&module, span(statement).start, names);
        for alias in &statement.names {
            if &alias.name == "*" {
                self.out.scopes.export_star(import);
            } else {
                let name = self.out.scopes.bind_import(import, &[Sym::of(&alias.name)]);
                self.out.scopes.declare(alias.asname.as_ref().unwrap_or(&alias.name), Some(name));
            }
        }
    }

    /// A call that may load a module by its name, or start a process.
    pub(super) fn loading_call(&mut self, function: &str, call: &ast::ExprCall) {
        let at = span(call).start;
        match function {
            "import_module" | "__import__" | "importorskip" | "run_module" => {
                let Some(name) = call.arguments.find_argument_value("name", 0) else { return };
                if name.as_name_expr().is_some_and(|name| self.string_constants.contains_key(name.id.as_str())) {
                    return;
                }
                let mut module = shape(name);
                let package = call.arguments.find_argument_value("package", 1).filter(|_| module.starts_with('.'));
                if let Some(package) =
                    package.filter(|package| !matches!(last_name(package), "__package__" | "__name__"))
                {
                    module.insert_str(0, &shape(package));
                }
                let kind = if module.contains('*') { ImportKind::Computed } else { ImportKind::Plain };
                self.out.import_whole(&module, kind, at);
                if kind == ImportKind::Computed && self.imports_django && self.out.text.contains(".Command") {
                    self.load_indirectly(Indirect::Anywhere("management/commands/*.py"), at);
                }
            }
            "spec_from_file_location" | "run_path" | "SourceFileLoader" | "load_source" => {
                self.out.import_whole("*", ImportKind::Computed, at);
            }
            "system" | "popen" | "execv" | "execvp" | "spawnv" => {
                let on_os = call.func.as_attribute_expr().is_none_or(|method| last_name(&method.value) == "os");
                self.out.facts.starts_process |= on_os;
            }
            "create_subprocess_exec" | "create_subprocess_shell" | "runpytest_subprocess" => {
                self.out.facts.starts_process = true;
            }
            _ => self.discovering_call(function, call),
        }
    }

    /// `"app.backends.smtp"`, `"app.cli:main"` and `"app.plugins.*"` may name modules of the project.
    pub(super) fn module_in_string(&mut self, text: &str, at: u32) {
        if text.len() > 200 || !text.bytes().all(|byte| is_name_byte(byte) || matches!(byte, b'.' | b':' | b'*')) {
            return;
        }
        let Some((top, rest)) = text.split_once(['.', ':']) else { return };
        let is_name = |part: &str| part.starts_with(|c: char| c.is_alphabetic() || c == '_');
        if is_name(top)
            && !top.contains('*')
            && rest.split(['.', ':']).all(|part| is_name(part) || part.starts_with('*'))
        {
            self.out.import_whole(&text.replace(':', "."), ImportKind::Named, at);
        }
    }

    /// The value of `pytest_plugins`.
    pub(super) fn plugins(&mut self, value: &Expr) {
        for plugin in strings_in(value) {
            self.out.import_whole(plugin, ImportKind::Plain, span(value).start);
        }
    }

    /// `from package import *` loads the submodules that the package's `__all__` lists.
    pub(super) fn listed_names(&mut self, value: &Expr) {
        let names = strings_in(value).map(Sym::of).collect();
        self.out.add_import(".", ImportKind::Named, span(value).start, names);
    }
}

fn strings_in(value: &Expr) -> impl Iterator<Item = &str> {
    let items = match value {
        Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => elts,
        single => std::slice::from_ref(single),
    };
    items.iter().filter_map(|item| Some(item.as_string_literal_expr()?.value.to_str()))
}

/// The import statements of a file that does not parse.
pub fn rough_imports(text: &str) -> Vec<Import> {
    static STATEMENT: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m-u)^[ \t]*(?:from +([\w.]+) +import *(\([^()]*\)|[^\n#]*)|import +([\w., ]+))"));
    let lines = Lines::new(text);
    let mut imports = Vec::new();
    for found in STATEMENT.captures_iter(text) {
        let group = |index| found.get_group(index).map_or("", |span| &text[span.range()]);
        let items = |index| group(index).split([',', '(', ')']).filter_map(|item| item.split_whitespace().next());
        let line = lines.line_of(found.get_match().map_or(0, |whole| whole.start() as u32));
        for module in items(1).chain(items(3)) {
            let names = items(2).map(Sym::of).collect();
            imports.push(Import { specifier: module.into(), kind: ImportKind::Plain, line, names });
        }
    }
    imports
}
