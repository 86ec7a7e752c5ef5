//! Python's functions, and what makes each of them run.

use std::mem::{replace, take};

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::definitions::{has_call, is_docstring, is_registered};
use super::django::may_route;
use super::{Scope, Walker, last_name, span};
use crate::scan::facts::Sym;
use crate::scan::outline::{DefId, DefKind, Trigger};
use crate::scan::syntax::builder::{Body, is_protocol_method};

/// Methods that the standard library calls on files, enums and importers.
#[rustfmt::skip]
const HOOK_METHODS: &[&str] = &[
    "read1", "readinto", "writelines", "fileno", "isatty", "_missing_", "_generate_next_value_",
    "find_spec", "create_module", "exec_module",
];

fn is_called_implicitly(name: &str) -> bool {
    is_protocol_method(name) || HOOK_METHODS.contains(&name)
}

fn is_called_by_runner(name: &str) -> bool {
    ["test", "setup", "setUp", "teardown", "tearDown"].iter().any(|start| name.starts_with(start))
}

/// A pytest fixture that runs only when a test asks for it by its function's name.
pub fn is_fixture_on_demand(decorators: &[ast::Decorator]) -> bool {
    let [ast::Decorator { expression, .. }] = decorators else { return false };
    let has = |keyword| expression.as_call_expr().is_some_and(|call| call.arguments.find_keyword(keyword).is_some());
    last_name(expression) == "fixture" && !has("autouse") && !has("name")
}

fn is_stub(body: &[Stmt]) -> bool {
    body.iter().all(|stmt| match stmt {
        Stmt::Pass(_) => true,
        Stmt::Expr(statement) => matches!(*statement.value, Expr::StringLiteral(_) | Expr::EllipsisLiteral(_)),
        Stmt::Raise(raise) => raise.exc.as_deref().is_some_and(|error| last_name(error).starts_with("NotImplemented")),
        _ => false,
    })
}

/// Whether a decorator of this name may keep the function's result.
fn keeps_result(decorator: &str) -> bool {
    decorator.contains("memo")
        || (decorator.contains("cache") && !matches!(decorator, "cached_property" | "never_cache"))
}

pub fn body_of(function: &ast::StmtFunctionDef) -> Option<Body> {
    let opening = function.body.first()?;
    let runs_first = |stmt: &&Stmt| !is_docstring(stmt) && !matches!(stmt, Stmt::Global(_) | Stmt::Nonlocal(_));
    // A docstring can be read without a call, so a change to it is no change of the body.
    let start = if is_docstring(opening) { span(opening).end } else { span(opening).start };
    Some(Body {
        range: start..span(function).end,
        first_statement: span(function.body.iter().find(runs_first).unwrap_or(opening)).start,
        signature_end: function.returns.as_deref().map_or(span(&*function.parameters), span).end,
        is_stub: is_stub(&function.body),
    })
}

pub fn defaults(function: &ast::StmtFunctionDef) -> impl Iterator<Item = &Expr> {
    function.parameters.iter_non_variadic_params().filter_map(|parameter| parameter.default())
}

impl<'s> Walker<'s> {
    pub(super) fn function(&mut self, function: &'s ast::StmtFunctionDef) {
        let name = function.name.as_str();
        let decorators = &function.decorator_list;
        if decorators.iter().any(|decorator| last_name(&decorator.expression) == "overload") {
            return;
        }
        if self.out.role.is_test() && self.scope != Scope::Function && name.starts_with("test") {
            self.out.facts.cases.push(name.into());
            self.out.facts.has_test_functions |= self.scope == Scope::Module;
        }
        let registered = is_registered(decorators);
        let trigger = self.function_trigger(function, registered);

        // Decorators, and calls in default values, run with the `def` statement.
        for decorator in decorators {
            self.execute(&decorator.expression);
        }
        for default in defaults(function).filter(|default| has_call(default)) {
            self.execute(default);
        }

        let Some(body) = body_of(function) else { return };
        let definition = self.definition(&function.name, DefKind::Function, trigger, span(function).start);
        let (def, outer) = self.out.enter(&definition, Some(body));
        self.out.declare_def(name, def);
        if decorators.iter().any(|decorator| keeps_result(last_name(&decorator.expression))) {
            self.out.note_memoizing();
        }
        for default in defaults(function).filter(|default| !has_call(default)) {
            self.visit_expr(default);
        }
        if registered {
            // Frameworks build a handler's arguments from its annotations.
            let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
            for annotation in annotations.chain(function.returns.as_deref()) {
                self.visit_expr(annotation);
            }
        }
        let is_fixture = decorators.iter().any(|decorator| last_name(&decorator.expression) == "fixture");
        let asks_for_fixtures = name.starts_with("test") || is_fixture || (registered && self.out.role.is_test());
        self.function_body(function, def, asks_for_fixtures);
        self.out.leave(outer);
    }

    /// `registered` says that one of its decorators may hand it to something that calls it.
    fn function_trigger(&self, function: &ast::StmtFunctionDef, registered: bool) -> Trigger {
        if is_fixture_on_demand(&function.decorator_list) {
            return Trigger::Member;
        }
        if registered {
            if self.scope != Scope::Module || !self.is_view(function) {
                return Trigger::Parent;
            }
            return if function.decorator_list.iter().any(may_route) { Trigger::Request } else { Trigger::View };
        }
        let name = function.name.as_str();
        match self.scope {
            Scope::Class if name == "__init_subclass__" => Trigger::Subclassing,
            Scope::Class if is_called_implicitly(name) => Trigger::Parent,
            Scope::Class if self.out.role.is_test() && is_called_by_runner(name) => Trigger::Parent,
            Scope::Class => Trigger::Member,
            Scope::Module if name.starts_with("pytest_") => Trigger::Parent,
            Scope::Module if name.starts_with("__") && is_called_implicitly(name) => Trigger::Parent,
            Scope::Module | Scope::Function => Trigger::Reference,
        }
    }

    fn function_body(&mut self, function: &'s ast::StmtFunctionDef, def: DefId, asks_for_fixtures: bool) {
        if !self.out.open_scope() {
            return;
        }
        for parameter in function.parameters.iter() {
            self.out.scopes.declare(parameter.name(), None);
            if asks_for_fixtures {
                self.out.use_members(&[Sym::of(parameter.name())]);
            }
        }
        let outer_scope = replace(&mut self.scope, Scope::Function);
        let outer_executor = replace(&mut self.executor, def);
        let outer_not_local = take(&mut self.not_local);
        self.visit_body(&function.body);
        self.scope = outer_scope;
        self.executor = outer_executor;
        self.not_local = outer_not_local;
        self.out.scopes.close();
    }
}
