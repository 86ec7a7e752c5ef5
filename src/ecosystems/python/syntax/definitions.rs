//! Python's functions, classes and variables, and what makes each of them run.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::{Place, Walker, last_name, span};
use crate::scan::facts::Sym;
use crate::scan::outline::{DefKind, Ref, Trigger, UseKind};
use crate::scan::syntax::builder::{Body, Definition, is_protocol_method};

/// Decorators that wrap or label what they get, and register it nowhere.
#[rustfmt::skip]
const PLAIN_DECORATORS: &[&str] = &[
    "property", "setter", "getter", "deleter", "staticmethod", "classmethod", "abstractmethod", "abstractproperty",
    "cached_property", "cache", "lru_cache", "wraps", "contextmanager", "asynccontextmanager", "total_ordering",
    "dataclass", "override", "final", "deprecated", "runtime_checkable", "no_type_check", "singledispatch", "unique",
    "login_required", "permission_required", "staff_member_required", "user_passes_test", "csrf_exempt", "csrf_protect",
    "require_GET", "require_POST", "require_safe", "require_http_methods", "never_cache", "atomic",
];

/// Base classes that call none of their subclasses' ordinary methods.
#[rustfmt::skip]
const PLAIN_BASES: &[&str] = &[
    "object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict", "Enum", "IntEnum", "StrEnum", "Flag",
    "BaseException", "Exception", "ValueError", "TypeError", "KeyError", "RuntimeError", "AttributeError", "OSError",
    "LookupError", "Warning", "UserWarning", "DeprecationWarning", "str", "int", "float", "bytes", "tuple", "type",
];

/// Methods that the standard library calls on files, enums and importers.
#[rustfmt::skip]
const HOOK_METHODS: &[&str] = &[
    "read1", "readinto", "writelines", "fileno", "isatty", "_missing_", "_generate_next_value_",
    "find_spec", "create_module", "exec_module",
];

fn is_called_implicitly(name: &str) -> bool {
    is_protocol_method(name) || HOOK_METHODS.contains(&name)
}

fn is_public(name: &str) -> bool {
    !name.starts_with('_') || (name.starts_with("__") && name.ends_with("__"))
}

fn is_called_by_runner(name: &str) -> bool {
    ["test", "setup", "setUp", "teardown", "tearDown"].iter().any(|start| name.starts_with(start))
}

fn is_registered(decorators: &[ast::Decorator]) -> bool {
    decorators.iter().any(|decorator| !PLAIN_DECORATORS.contains(&last_name(&decorator.expression)))
}

/// A pytest fixture that runs only when a test asks for it by its function's name.
fn is_fixture_on_demand(decorators: &[ast::Decorator]) -> bool {
    let [ast::Decorator { expression, .. }] = decorators else { return false };
    let has = |keyword| expression.as_call_expr().is_some_and(|call| call.arguments.find_keyword(keyword).is_some());
    last_name(expression) == "fixture" && !has("autouse") && !has("name")
}

pub fn is_docstring(stmt: &Stmt) -> bool {
    stmt.as_expr_stmt().is_some_and(|statement| statement.value.is_string_literal_expr())
}

fn is_stub(body: &[Stmt]) -> bool {
    body.iter().all(|stmt| match stmt {
        Stmt::Pass(_) => true,
        Stmt::Expr(statement) => matches!(*statement.value, Expr::StringLiteral(_) | Expr::EllipsisLiteral(_)),
        Stmt::Raise(raise) => raise.exc.as_deref().is_some_and(|error| last_name(error).starts_with("NotImplemented")),
        _ => false,
    })
}

fn has_call(expr: &Expr) -> bool {
    any_over_expr(expr, &Expr::is_call_expr)
}

impl<'s> Walker<'s> {
    pub(super) fn function(&mut self, function: &'s ast::StmtFunctionDef) {
        let (name, decorators) = (function.name.as_str(), &function.decorator_list);
        if decorators.iter().any(|decorator| last_name(&decorator.expression) == "overload") {
            return;
        }
        if self.out.role.is_test() && self.place != Place::Function && name.starts_with("test") {
            self.out.facts.cases.push(name.into());
            self.out.facts.has_test_functions |= self.place == Place::Module;
        }
        let registered = is_registered(decorators);
        let trigger = match self.place {
            _ if is_fixture_on_demand(decorators) => Trigger::Member,
            Place::Module if registered && self.is_view(function) => Trigger::Request,
            _ if registered => Trigger::Parent,
            Place::Class if name == "__init_subclass__" => Trigger::Subclassing,
            Place::Class if is_called_implicitly(name) || (self.out.role.is_test() && is_called_by_runner(name)) => {
                Trigger::Parent
            }
            Place::Class => Trigger::Member,
            Place::Module if name.starts_with("pytest_") || is_called_implicitly(name) && name.starts_with("__") => {
                Trigger::Parent
            }
            Place::Module | Place::Function => Trigger::Reference,
        };
        let defaults = || function.parameters.iter_non_variadic_params().filter_map(|parameter| parameter.default());
        let at_definition = decorators.iter().map(|decorator| &decorator.expression);
        at_definition.chain(defaults().filter(|default| has_call(default))).for_each(|expr| self.execute(expr));

        let runs_first = |stmt: &&Stmt| !is_docstring(stmt) && !matches!(stmt, Stmt::Global(_) | Stmt::Nonlocal(_));
        let Some(opening) = function.body.first() else { return };
        let signature_end = function.returns.as_deref().map_or(span(&*function.parameters), span).end;
        // A docstring can be read without a call, so a change to it is no change of the body.
        let start = if is_docstring(opening) { span(opening).end } else { span(opening).start };
        let body = Body {
            range: start..span(function).end,
            first_statement: span(function.body.iter().find(runs_first).unwrap_or(opening)).start,
            signature_end,
            is_stub: is_stub(&function.body),
        };
        let definition = self.definition(&function.name, DefKind::Function, trigger, span(function).start);
        let (def, outer) = self.out.enter(&definition, Some(body));
        self.out.declare_def(name, def);
        let keeps_result = |name: &str| {
            name.contains("memo") || (name.contains("cache") && !matches!(name, "cached_property" | "never_cache"))
        };
        if decorators.iter().any(|decorator| keeps_result(last_name(&decorator.expression))) {
            self.out.note_memoizing();
        }
        defaults().filter(|default| !has_call(default)).for_each(|default| self.visit_expr(default));
        if registered {
            // Frameworks build a handler's arguments from its annotations.
            let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
            annotations.chain(function.returns.as_deref()).for_each(|annotation| self.visit_expr(annotation));
        }
        if self.out.open_scope() {
            let asks_for_fixtures = name.starts_with("test") || (registered && self.out.role.is_test());
            for parameter in function.parameters.iter() {
                self.out.scopes.declare(parameter.name(), None);
                if asks_for_fixtures {
                    self.out.use_members(&[Sym::of(parameter.name())]);
                }
            }
            let around = (self.place, self.executor, std::mem::take(&mut self.not_local));
            (self.place, self.executor) = (Place::Function, def);
            self.visit_body(&function.body);
            (self.place, self.executor, self.not_local) = around;
            self.out.scopes.close();
        }
        self.out.leave(outer);
    }

    pub(super) fn class(&mut self, class: &'s ast::StmtClassDef) {
        class.decorator_list.iter().for_each(|decorator| self.execute(&decorator.expression));
        let registered = is_registered(&class.decorator_list);
        let trigger = match self.place {
            Place::Module if self.is_admin_page(class) => Trigger::Request,
            place if registered || place == Place::Class => Trigger::Parent,
            _ => Trigger::Reference,
        };
        let definition = self.definition(&class.name, DefKind::Class, trigger, span(class).start);
        let (def, outer) = self.out.enter(&definition, None);
        self.out.declare_def(&class.name, def);
        for base in class.bases().iter().filter(|base| !PLAIN_BASES.contains(&last_name(base))) {
            let plain = base.as_subscript_expr().map_or(base, |generic| &generic.value);
            if !self.dotted_name(plain, UseKind::Base) {
                self.out.add_use(UseKind::LibraryBase, 0);
                self.execute(base);
            }
        }
        if self.out.role.is_test() && class.name.contains("Test") && !class.bases().is_empty() {
            // A runner collects the cases that it inherits, too.
            self.out.computed_string("test*");
        }
        for keyword in class.keywords() {
            let is_metaclass = keyword.arg.as_deref() == Some("metaclass");
            if !is_metaclass || !self.dotted_name(&keyword.value, UseKind::Metaclass) {
                self.execute(&keyword.value);
            }
        }
        if self.out.open_scope() {
            let around = (self.place, self.class, self.is_app_config);
            self.is_app_config = class.bases().iter().any(|base| last_name(base) == "AppConfig");
            (self.place, self.class) = (Place::Class, Some(def));
            self.visit_body(&class.body);
            (self.place, self.class, self.is_app_config) = around;
            self.out.scopes.close_class();
        }
        self.out.leave(outer);
    }

    fn definition<'n>(&self, name: &'n ast::Identifier, kind: DefKind, trigger: Trigger, start: u32) -> Definition<'n> {
        Definition {
            name,
            kind,
            trigger,
            parent: self.out.owner,
            public: is_public(name),
            name_at: span(name).start,
            start,
        }
    }

    /// Visits an expression that is evaluated when the surrounding `def` or `class` statement runs.
    fn execute(&mut self, expr: &'s Expr) {
        let owner = std::mem::replace(&mut self.out.owner, self.executor);
        self.visit_expr(expr);
        self.out.owner = owner;
    }

    pub(super) fn assign(&mut self, targets: &'s [Expr], annotation: Option<&'s Expr>, value: Option<&'s Expr>) {
        if let (Some(annotation), Place::Class) = (annotation, self.place) {
            // Data classes and models build their fields from these.
            self.visit_expr(annotation);
        }
        let Some(value) = value else { return };
        match (self.place, targets) {
            (Place::Module, [Expr::Name(name)]) => return self.variable(name, value),
            (Place::Class, [Expr::Name(name)]) if self.is_app_config && name.id == "name" => {
                self.apps("name", value);
                self.visit_expr(value);
            }
            (Place::Class, [target]) if has_call(value) => {
                self.setting(last_name(target), value);
                self.execute(value);
            }
            (_, [target]) => self.named_value(last_name(target), value),
            (Place::Class, _) if has_call(value) => self.execute(value),
            _ => self.visit_expr(value),
        }
        targets.iter().for_each(|target| self.visit_expr(target));
    }

    /// A table of functions runs none of them until the table is used, unless a call builds it.
    fn variable(&mut self, name: &'s ast::ExprName, value: &'s Expr) {
        match name.id.as_str() {
            "pytest_plugins" => self.plugins(value),
            "__all__" => return self.listed_names(value),
            _ => {}
        }
        if let Expr::StringLiteral(text) = value {
            self.string_constants.insert(&name.id, text.value.to_str());
        }
        let (def, outer) = self.out.enter(&self.value(&name.id, span(name).start), None);
        self.out.declare_def(&name.id, def);
        self.named_value(&name.id, value);
        self.out.leave(outer);
        if has_call(value) {
            self.out.add_use(UseKind::Part, Ref::def(def).0);
        }
    }

    fn value<'n>(&self, name: &'n str, start: u32) -> Definition<'n> {
        let (kind, trigger) = (DefKind::Value, Trigger::Reference);
        Definition { name, kind, trigger, parent: self.out.owner, public: true, name_at: start, start }
    }

    pub(super) fn condition(&mut self, branch: &'s ast::StmtIf) {
        self.out.count_branch();
        let is_main = branch.test.as_compare_expr().is_some_and(|compare| {
            last_name(&compare.left) == "__name__" && *compare.ops == [ast::CmpOp::Eq] && self.place == Place::Module
        });
        if is_main {
            // It does not run on import, only when the file is started.
            let (def, outer) = self.out.enter(&self.value("__main__", span(branch).start), None);
            self.out.declare_def("__main__", def);
            self.out.leave(outer);
            let around = (self.out.owner, self.executor);
            (self.out.owner, self.executor) = (def, def);
            self.visit_body(&branch.body);
            (self.out.owner, self.executor) = around;
        } else {
            self.visit_expr(&branch.test);
            let around = self.type_checking;
            self.type_checking |= last_name(&branch.test) == "TYPE_CHECKING";
            self.visit_body(&branch.body);
            self.type_checking = around;
        }
        for clause in &branch.elif_else_clauses {
            if clause.test.is_some() {
                self.out.count_branch();
            }
            self.visit_elif_else_clause(clause);
        }
    }
}
