//! Every way in which JavaScript loads other code.

use std::sync::LazyLock;

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use regex_automata::meta::Regex;

use super::expressions::{Path, dotted_text, shape, split_members};
use super::span;
use super::walker::Walker;
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::lines::Lines;
use crate::scan::outline::{Ref, UseKind};
use crate::scan::syntax::Role;
use crate::scan::syntax::patterns::regex;

/// Modules that are imported to start a process or a browser.
#[rustfmt::skip]
const PROCESS_MODULES: &[&str] = &[
    "child_process", "node:child_process", "execa", "tinyexec", "cross-spawn", "nano-spawn", "zx", "shelljs", "node-pty",
    "playwright", "playwright-core", "@playwright/test", "puppeteer", "puppeteer-core", "selenium-webdriver",
    "webdriverio", "testcontainers", "vitest/browser", "@vitest/browser/context",
];

fn kind_of(kind: ImportOrExportKind) -> ImportKind {
    if kind.is_type() { ImportKind::Type } else { ImportKind::Plain }
}

impl Walker<'_> {
    fn add_import(&mut self, specifier: &str, kind: ImportKind, at: u32) -> u32 {
        self.out.facts.starts_process |= kind == ImportKind::Plain && PROCESS_MODULES.contains(&specifier);
        // An import in a variable's initialiser is loaded whether or not the variable is used.
        let owner = std::mem::replace(&mut self.out.owner, self.context.executor);
        let import = self.out.add_import(specifier, kind, at, Box::default());
        self.out.owner = owner;
        import
    }

    pub fn static_import(&mut self, source: &StringLiteral, kind: ImportOrExportKind) -> u32 {
        self.add_import(&source.value, kind_of(kind), source.span.start)
    }

    pub fn import(&mut self, declaration: &ImportDeclaration) {
        let import = self.static_import(&declaration.source, declaration.import_kind);
        for specifier in declaration.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => Some(Sym::of(&named.imported.name())),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some(Sym::of("default")),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
            };
            let binding = self.out.scopes.bind_import(import, name.as_slice());
            self.out.scopes.declare(&specifier.local().name, Some(binding));
            if self.out.role == Role::ImportOnly {
                self.out.add_use(UseKind::Whole, binding.0);
            }
        }
    }

    pub fn import_equals(&mut self, declaration: &TSImportEqualsDeclaration) {
        match &declaration.module_reference {
            TSModuleReference::ExternalModuleReference(external) => {
                let import = self.static_import(&external.expression, declaration.import_kind);
                let binding = self.out.scopes.bind_import(import, &[]);
                self.out.scopes.declare(&declaration.id.name, Some(binding));
            }
            alias => {
                let around = std::mem::replace(&mut self.context.types_are_uses, true);
                self.visit_ts_module_reference(alias);
                self.context.types_are_uses = around;
            }
        }
    }

    pub fn import_type(&mut self, import: &TSImportType) {
        self.static_import(&import.source, ImportOrExportKind::Type);
    }

    /// The binding for `path` within `require("x")` or `await import("x")`, if `head` is one of those.
    pub fn required(&mut self, head: &Expression, path: &[Sym]) -> Option<Ref> {
        let source = match head.get_inner_expression() {
            Expression::CallExpression(call) if call.callee.is_specific_id("require") => {
                call.arguments.first()?.as_expression()?
            }
            Expression::AwaitExpression(awaited) => match awaited.argument.get_inner_expression() {
                Expression::ImportExpression(import) => &import.source,
                _ => return None,
            },
            _ => return None,
        };
        let import = self.load(source, ImportKind::Plain);
        Some(self.out.scopes.bind_import(import, path))
    }

    /// Declares the names of `const { a, b } = require("x").y` as imports. Says whether it had that form.
    pub fn bind_required(&mut self, pattern: &BindingPattern, value: &Expression) -> bool {
        let (head, path) = split_members(value);
        if !matches!(head, Expression::CallExpression(_) | Expression::AwaitExpression(_)) {
            return false;
        }
        let names: Option<Vec<(&str, Path)>> = match pattern {
            BindingPattern::BindingIdentifier(id) => Some(vec![(id.name.as_str(), Path::new())]),
            BindingPattern::ObjectPattern(object) if object.rest.is_none() => (object.properties.iter())
                .map(|property| match &property.value {
                    BindingPattern::BindingIdentifier(id) => {
                        Some((id.name.as_str(), Path::from_elem(Sym::of(&property.key.static_name()?), 1)))
                    }
                    _ => None,
                })
                .collect(),
            _ => None,
        };
        let Some(names) = names else { return false };
        let Some(module) = self.required(head, &path) else { return false };
        for (local, member) in names {
            let binding = self.out.scopes.bind_within(module, &member);
            self.out.scopes.declare(local, Some(binding));
        }
        true
    }

    fn load(&mut self, source: &Expression, kind: ImportKind) -> u32 {
        let specifier = shape(source);
        if !source.is_string_literal() {
            self.visit_expression(source);
        }
        let kind = if specifier.contains('*') && kind != ImportKind::Named { ImportKind::Computed } else { kind };
        self.add_import(&specifier, kind, span(source).start)
    }

    pub fn load_whole(&mut self, source: &Expression) {
        self.load_whole_as(source, ImportKind::Plain);
    }

    fn load_whole_as(&mut self, source: &Expression, kind: ImportKind) {
        let import = self.load(source, kind);
        let module = self.out.scopes.bind_import(import, &[]);
        self.out.add_use(UseKind::Whole, module.0);
    }

    /// Handles a call that loads code or starts a process. Says whether nothing of it is left to visit.
    pub fn loading_call(&mut self, call: &CallExpression) -> bool {
        if only_looks_at_url(call) {
            return true;
        }
        let is_candidate = match &call.callee {
            Expression::Identifier(id) => id.name == "require",
            Expression::StaticMemberExpression(member) => match member.object.get_inner_expression() {
                Expression::Identifier(id) => matches!(id.name.as_str(), "jest" | "vi" | "require" | "Bun" | "module"),
                object => matches!(object, Expression::ImportMeta(_)),
            },
            _ => false,
        };
        let first = call.arguments.first().and_then(Argument::as_expression);
        let Some(first) = first.filter(|_| is_candidate) else { return false };
        let callee = dotted_text(&call.callee).unwrap_or_default();
        match callee.strip_prefix("jest.").or(callee.strip_prefix("vi.")).unwrap_or(&callee) {
            "require" | "module.require" | "requireActual" | "importActual" => self.load_whole(first),
            "require.resolve" | "import.meta.resolve" => self.load_whole_as(first, ImportKind::Named),
            "requireMock" | "importMock" | "createMockFromModule" => self.load_whole_as(first, ImportKind::Mock),
            // With `{ virtual: true }`, the module need not exist.
            "mock" | "doMock" | "unstable_mockModule" if call.arguments.len() == 3 => {
                self.load(first, ImportKind::Named);
            }
            "mock" | "doMock" | "unstable_mockModule" => match first {
                Expression::ImportExpression(import) => {
                    self.load(&import.source, ImportKind::Mock);
                }
                _ => {
                    self.load(first, ImportKind::Mock);
                }
            },
            "import.meta.glob" | "import.meta.globEager" => self.glob(first),
            "require.context" => self.out.import_whole(&(shape(first) + "/*"), ImportKind::Computed, call.span.start),
            other => {
                self.out.facts.starts_process |= other.starts_with("Bun.spawn");
                return false;
            }
        }
        for argument in &call.arguments[1..] {
            self.visit_argument(argument);
        }
        true
    }

    fn glob(&mut self, patterns: &Expression) {
        match patterns {
            Expression::ArrayExpression(list) => {
                for pattern in list.elements.iter().filter_map(|element| element.as_expression()) {
                    self.glob(pattern);
                }
            }
            // Leaving out an exclusion only widens the answer.
            one if shape(one).starts_with('!') => {}
            one => self.out.import_whole(&shape(one), ImportKind::Glob, span(one).start),
        }
    }

    /// `new URL("./worker.js", import.meta.url)`.
    pub fn url(&mut self, new: &NewExpression) {
        if let [path, base] = &new.arguments[..]
            && new.callee.is_specific_id("URL")
            && base.as_expression().and_then(dotted_text).is_some_and(|base| base == "import.meta.url")
            && let Some(path) = path.as_expression().map(shape).filter(|path| !path.starts_with('*'))
        {
            let path = if path.starts_with(['.', '/']) { path } else { format!("./{path}") };
            self.out.import_whole(&path, ImportKind::Named, new.span.start);
        }
    }
}

/// `statSync(new URL(`../${name}`, import.meta.url))` asks whether something exists, and reads none of its text.
fn only_looks_at_url(call: &CallExpression) -> bool {
    let [Argument::NewExpression(url), ..] = &call.arguments[..] else { return false };
    let Some(Argument::TemplateLiteral(path)) = url.arguments.first() else { return false };
    let only_looks = matches!(
        call.callee_name(),
        Some("stat" | "statSync" | "lstat" | "lstatSync" | "existsSync" | "access" | "accessSync")
    );
    only_looks && path.expressions.iter().all(Expression::is_entity_name_expression)
}

/// The imports of a file that does not parse.
pub fn rough_imports(text: &str) -> Vec<Import> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        regex(r#"(?-u)\b(?:from|import|(?:import|require|requireActual|mock)\s*\()\s*["']([^"'\s]+)["']"#)
    });
    let lines = Lines::new(text);
    let specifiers = IMPORT.captures_iter(text).filter_map(|found| found.get_group(1));
    specifiers.map(|at| Import::plain(&text[at.range()], lines.line_of(at.start as u32))).collect()
}
