//! Python, through ruff's parser.

mod addresses;
mod definitions;
mod discovery;
mod django;
mod doctests;
mod equivalents;
mod expressions;
mod functions;
mod imports;
mod indirect;
pub mod mutants;
mod routes;
mod statements;
pub mod strings;
mod top_level;

use std::ops::Range;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, PySourceType, Stmt};
use ruff_python_parser::Parsed;
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;

use super::Python;
use crate::ecosystems::gapproof::patterns;
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::{Facts, Import};
use crate::scan::outline::{DefId, MODULE};
use crate::scan::syntax::builder::{Builder, Dialect};
use crate::scan::syntax::statements::Statement;
use crate::scan::syntax::top_level::TopLevel;
use crate::scan::syntax::{ParseFailure, Role, Syntax};
use crate::workspace::layout::packages::Package;
pub use indirect::Indirect;

/// Whether the file sets `INSTALLED_APPS` or `ROOT_URLCONF`.
pub fn is_django_settings(facts: &Facts) -> bool {
    facts.is_framework_settings
}

/// The name of a member that stands for every fixture.
pub const ANY_FIXTURE: &str = "any fixture";

const DIALECT: Dialect =
    Dialect { exports_top_level: true, stars_supply_names: true, has_empty_names: false, is_directive: |_| false };

impl Syntax for Python {
    fn parse(&self, _path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure> {
        extract(text, role)
    }

    fn statements(&self, _path: &str, text: &str) -> Result<Vec<Statement>, ParseFailure> {
        statements::find(text)
    }

    fn top_level(&self, path: &str, text: &str) -> Result<Option<TopLevel>, ParseFailure> {
        top_level::read(path, text).map(Some)
    }

    fn rough_facts(&self, text: &str, role: Role) -> Facts {
        patterns::python_facts(text, role)
    }

    fn rough_imports(&self, text: &str) -> Vec<Import> {
        imports::rough_imports(text)
    }

    fn has_inline_tests(&self, text: &str) -> bool {
        doctests::has_examples(text)
    }

    fn examples_in(&self, page: &str) -> Option<String> {
        doctests::has_examples(page).then(|| doctests::code_of(page))
    }

    /// pytest runs unittest's cases too, so unittest is chosen only where nothing speaks for pytest.
    fn runner_of(&self, facts: &Facts, configured: Option<Runner>, package: &Package) -> Runner {
        if let Some(runner) = configured {
            return runner;
        }
        let needs_pytest = facts.has_test_functions
            || facts.imports_module("pytest")
            || package.depends_on(Language::Python, "pytest");
        if !needs_pytest && facts.imports_module("unittest") { Runner::Unittest } else { Runner::Pytest }
    }
}

fn extract(text: &str, role: Role) -> Result<Facts, ParseFailure> {
    let parsed = parse(text)?;
    let comments = if role == Role::Source { comments(&parsed) } else { Vec::new() };
    let mut walker = Walker::new(text, role, &comments);
    walker.visit_body(parsed.suite());
    walker.out.facts.site = walker.site(parsed.suite());
    walker.out.finish()
}

fn parse(text: &str) -> Result<Parsed<ast::ModModule>, ParseFailure> {
    let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    match parsed.errors().first() {
        Some(error) => {
            Err(ParseFailure::Syntax { message: error.error.to_string(), offset: error.location.start().into() })
        }
        None => Ok(parsed),
    }
}

fn comments(parsed: &Parsed<ast::ModModule>) -> Vec<Range<u32>> {
    parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment).map(span).collect()
}

fn span(node: impl Ranged) -> Range<u32> {
    node.start().into()..node.end().into()
}

/// The last name in `a.b.c`, `a.b.c(…)` or `a.b.c[…]`.
fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        Expr::Call(call) => last_name(&call.func),
        Expr::Subscript(subscript) => last_name(&subscript.value),
        _ => "",
    }
}

/// The kind of body that a statement is directly in.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Module,
    Class,
    Function,
}

struct Walker<'s> {
    out: Builder<'s>,
    scope: Scope,
    /// The module or function that runs the current statement.
    executor: DefId,
    /// The innermost class.
    class: Option<DefId>,
    type_checking: bool,
    /// Names under `global` or `nonlocal`.
    not_local: Vec<&'s str>,
    /// Top-level names that hold a literal string, which is followed where it is written.
    string_constants: FxHashMap<&'s str, &'s str>,
    /// The innermost class configures a Django app.
    is_app_config: bool,
    imports_django: bool,
    imports_alembic: bool,
    /// It is a test or has test tools, so that a client in it may be a test client.
    may_request: bool,
    routes: routes::Routes,
    /// The addresses that are requested, each with the definition that does so.
    requests: Vec<(DefId, &'s Expr)>,
    /// Only gathered for [`strings::find`].
    strings: Option<Vec<strings::Written>>,
}

impl<'s> Walker<'s> {
    fn new(text: &'s str, role: Role, comments: &[Range<u32>]) -> Self {
        Self {
            out: Builder::new(text, &DIALECT, role, comments),
            scope: Scope::Module,
            executor: MODULE,
            class: None,
            type_checking: false,
            not_local: Vec::new(),
            string_constants: FxHashMap::default(),
            is_app_config: false,
            imports_django: false,
            imports_alembic: false,
            may_request: role.is_test(),
            routes: routes::Routes::default(),
            requests: Vec::new(),
            strings: None,
        }
    }
}

impl<'s> Visitor<'s> for Walker<'s> {
    fn visit_stmt(&mut self, stmt: &'s Stmt) {
        match stmt {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Assign(assign) => self.assign(&assign.targets, None, Some(&assign.value)),
            Stmt::AnnAssign(assign) => {
                self.assign(std::slice::from_ref(&assign.target), Some(&assign.annotation), assign.value.as_deref());
            }
            Stmt::AugAssign(assign) => {
                self.setting(last_name(&assign.target), &assign.value);
                visitor::walk_stmt(self, stmt);
            }
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                if stmt.is_global_stmt() {
                    self.out.note_memoizing();
                }
                self.not_local.extend(names.iter().map(|name| name.as_str()));
            }
            Stmt::If(branch) => self.condition(branch),
            // A docstring is no use of anything.
            Stmt::Expr(statement) if statement.value.is_string_literal_expr() => {}
            Stmt::For(_) | Stmt::While(_) => {
                self.out.count_branch();
                visitor::walk_stmt(self, stmt);
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'s Expr) {
        self.expression(expr);
    }

    /// The exception's class is only compared, so it is not used.
    fn visit_except_handler(&mut self, ast::ExceptHandler::ExceptHandler(handler): &'s ast::ExceptHandler) {
        self.out.count_branch();
        if let Some(caught) = &handler.type_ {
            self.compared_class(caught);
        }
        self.visit_body(&handler.body);
    }

    fn visit_match_case(&mut self, case: &'s ast::MatchCase) {
        self.out.count_branch();
        visitor::walk_match_case(self, case);
    }

    /// Its target is not declared: it would hide an outer name for the whole function.
    fn visit_comprehension(&mut self, comprehension: &'s ast::Comprehension) {
        self.out.count_branch();
        self.visit_expr(&comprehension.iter);
        for condition in &comprehension.ifs {
            self.visit_expr(condition);
        }
    }
}
