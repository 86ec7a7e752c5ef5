//! Python's classes and variables, and what makes each of them run.

use std::mem::replace;

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::django::is_client;
use super::{Scope, Walker, last_name, span};
use crate::scan::outline::{DefKind, Ref, Trigger, UseKind};
use crate::scan::syntax::builder::Definition;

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
pub const PLAIN_BASES: &[&str] = &[
    "object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict", "Enum", "IntEnum", "StrEnum", "Flag",
    "BaseException", "Exception", "ValueError", "TypeError", "KeyError", "RuntimeError", "AttributeError", "OSError",
    "LookupError", "Warning", "UserWarning", "DeprecationWarning", "str", "int", "float", "bytes", "tuple", "type",
];

fn is_public(name: &str) -> bool {
    !name.starts_with('_') || (name.starts_with("__") && name.ends_with("__"))
}

pub(super) fn is_registered(decorators: &[ast::Decorator]) -> bool {
    decorators.iter().any(|decorator| !PLAIN_DECORATORS.contains(&last_name(&decorator.expression)))
}

pub fn is_docstring(stmt: &Stmt) -> bool {
    stmt.as_expr_stmt().is_some_and(|statement| statement.value.is_string_literal_expr())
}

pub(super) fn has_call(expr: &Expr) -> bool {
    any_over_expr(expr, &Expr::is_call_expr)
}

impl<'s> Walker<'s> {
    pub(super) fn class(&mut self, class: &'s ast::StmtClassDef) {
        for decorator in &class.decorator_list {
            self.execute(&decorator.expression);
        }
        let registered = is_registered(&class.decorator_list);
        let trigger = match self.scope {
            Scope::Module if self.is_admin_page(class) => Trigger::Request,
            scope if registered || scope == Scope::Class => Trigger::Parent,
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
        if self.may_request && class.bases().iter().any(|base| is_client(last_name(base))) {
            // A client of the project's own may change the addresses that it is given.
            self.out.add_use(UseKind::Request, 0);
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
            let is_app_config = class.bases().iter().any(|base| last_name(base) == "AppConfig");
            let outer_scope = replace(&mut self.scope, Scope::Class);
            let outer_class = self.class.replace(def);
            let outer_is_app_config = replace(&mut self.is_app_config, is_app_config);
            self.visit_body(&class.body);
            self.scope = outer_scope;
            self.class = outer_class;
            self.is_app_config = outer_is_app_config;
            self.out.scopes.close_class();
        }
        self.out.leave(outer);
    }

    pub(super) fn definition<'n>(
        &self,
        name: &'n ast::Identifier,
        kind: DefKind,
        trigger: Trigger,
        start: u32,
    ) -> Definition<'n> {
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
    pub(super) fn execute(&mut self, expr: &'s Expr) {
        let owner = replace(&mut self.out.owner, self.executor);
        self.visit_expr(expr);
        self.out.owner = owner;
    }

    pub(super) fn assign(&mut self, targets: &'s [Expr], annotation: Option<&'s Expr>, value: Option<&'s Expr>) {
        if let (Some(annotation), Scope::Class) = (annotation, self.scope) {
            // Data classes and models build their fields from these.
            self.visit_expr(annotation);
        }
        let Some(value) = value else { return };
        match (self.scope, targets) {
            (Scope::Module, [Expr::Name(name)]) => return self.variable(name, value),
            (Scope::Class, [Expr::Name(name)]) if self.is_app_config && name.id == "name" => {
                self.apps("name", value);
                self.visit_expr(value);
            }
            (Scope::Class, [target]) if has_call(value) => {
                self.setting(last_name(target), value);
                self.execute(value);
            }
            (_, [target]) => self.named_value(last_name(target), value),
            (Scope::Class, _) if has_call(value) => self.execute(value),
            _ => self.visit_expr(value),
        }
        for target in targets {
            self.visit_expr(target);
        }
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
            last_name(&compare.left) == "__name__" && *compare.ops == [ast::CmpOp::Eq] && self.scope == Scope::Module
        });
        if is_main {
            // It does not run on import, only when the file is started.
            let (def, outer) = self.out.enter(&self.value("__main__", span(branch).start), None);
            self.out.declare_def("__main__", def);
            self.out.leave(outer);
            let outer_owner = replace(&mut self.out.owner, def);
            let outer_executor = replace(&mut self.executor, def);
            self.visit_body(&branch.body);
            self.out.owner = outer_owner;
            self.executor = outer_executor;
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
