//! What Python code says to Django: its settings, its URL tables, and the requests that its tests make.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr};

use super::expressions::shape;
use super::{Indirect, Scope, Walker, last_name, span};
use crate::scan::facts::ImportKind;
use crate::scan::outline::{DefKind, Trigger, UseKind};
use crate::scan::syntax::builder::{Definition, is_name_byte};

/// Settings that name code which only runs to serve a request.
const REQUEST_SETTINGS: &[&str] = &["MIDDLEWARE", "WSGI_APPLICATION", "ASGI_APPLICATION"];

/// Names, besides those of clients, through which a test gets at views without importing them.
#[rustfmt::skip]
const REQUEST_NAMES: &[&str] = &[
    "resolve", "get_resolver", "urlpatterns", "url_patterns", "live_server", "live_server_url", "django_app",
    "get_response", "load_middleware", "WSGIHandler", "ASGIHandler", "get_wsgi_application", "get_asgi_application",
    "application", "tp", "tp_api", "MIDDLEWARE", "_registry", "get_model_admin",
];

/// The members of a test client that send nothing.
const SILENT_MEMBERS: &[&str] =
    &["session", "cookies", "defaults", "login", "force_login", "logout", "force_authenticate", "credentials"];

/// Decorators that register a function which may take a request, and yet is no view.
const HOOK_DECORATORS: &[&str] =
    &["receiver", "register", "connect", "filter", "tag", "simple_tag", "inclusion_tag", "task", "shared_task"];

fn is_client(name: &str) -> bool {
    name.contains("lient") || name.contains("CLIENT") || name.ends_with("Communicator")
}

/// `INSTALLED_APPS`, or one of the lists that it is usually put together from.
fn lists_apps(name: &str) -> bool {
    name.ends_with("_APPS")
}

impl<'s> Walker<'s> {
    /// Visits the value of an assignment or a keyword, which may be a setting.
    pub(super) fn named_value(&mut self, name: &str, value: &'s Expr) {
        self.setting(name, value);
        if self.scope == Scope::Module && REQUEST_SETTINGS.contains(&name) {
            return self.on_request(value);
        }
        // Making a client sends nothing, and its later use is known by its name.
        let is_new_client = self.may_request && is_client(name) && is_client(last_name(value));
        if is_new_client {
            self.may_request = false;
        }
        self.visit_expr(value);
        self.may_request |= is_new_client;
    }

    /// Notes the modules that a setting names, even by a single word.
    pub(super) fn setting(&mut self, name: &str, value: &Expr) {
        if lists_apps(name) {
            self.out.facts.is_framework_settings |= name == "INSTALLED_APPS" && self.scope != Scope::Function;
            self.apps(name, value);
        } else if name == "ROOT_URLCONF" {
            self.out.facts.is_framework_settings |= self.scope != Scope::Function;
            self.module_named_by(value);
        }
    }

    pub(super) fn apps(&mut self, setting: &str, value: &Expr) {
        let at = span(value).start;
        match value {
            Expr::StringLiteral(name) => self.load_indirectly(Indirect::App(name.value.to_str()), at),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                for item in elts {
                    self.apps(setting, item);
                }
            }
            Expr::BinOp(sum) => {
                self.apps(setting, &sum.left);
                self.apps(setting, &sum.right);
            }
            Expr::Starred(spread) => self.apps(setting, &spread.value),
            _ if lists_apps(last_name(value)) => {}
            _ if setting == "INSTALLED_APPS" || self.out.facts.is_framework_settings || self.imports_django => {
                self.load_indirectly(Indirect::App("*"), at);
            }
            _ => {}
        }
    }

    fn module_named_by(&mut self, value: &Expr) {
        let name = value.as_tuple_expr().and_then(|pair| pair.elts.first()).unwrap_or(value);
        match name {
            Expr::StringLiteral(name) if name.value.to_str().bytes().all(is_name_byte) => {
                self.out.import_whole(name.value.to_str(), ImportKind::Named, span(name).start);
            }
            Expr::FString(_) if shape(name).starts_with('*') => {
                self.load_indirectly(Indirect::InPackage("urls.py"), span(name).start);
            }
            _ => {}
        }
    }

    /// Notes what a call asks of Django. Says whether that visited all of the call.
    pub(super) fn django_call(&mut self, function: &str, call: &'s ast::ExprCall) -> bool {
        let arguments = &call.arguments;
        match (function, &*arguments.args) {
            ("call_command", [name, ..]) => {
                let name = name.as_string_literal_expr().map_or("*", |name| name.value.to_str());
                let glob = format!("management/commands/{name}.py");
                self.load_indirectly(Indirect::Anywhere(&glob), span(call).start);
            }
            ("append" | "extend" | "insert", [.., added]) => {
                if let Some(method) = call.func.as_attribute_expr() {
                    self.setting(last_name(&method.value), added);
                }
            }
            ("configure" | "override_settings" | "settings", _) => {
                for keyword in &arguments.keywords {
                    self.setting(keyword.arg.as_deref().unwrap_or_default(), &keyword.value);
                }
            }
            ("include", [module, ..]) if self.imports_django => self.module_named_by(module),
            ("path" | "re_path" | "url", [route, view, rest @ ..]) if self.imports_django => {
                self.visit_expr(&call.func);
                self.view(view);
                for other in rest.iter().chain([route]).chain(arguments.keywords.iter().map(|it| &it.value)) {
                    self.visit_expr(other);
                }
                return true;
            }
            _ => {}
        }
        false
    }

    /// A URL table is built when Django starts, but its views wait for a request.
    fn view(&mut self, view: &'s Expr) {
        let includes = |expr: &Expr| matches!(last_name(expr), "include" | "urls");
        match view {
            _ if any_over_expr(view, &includes) => self.visit_expr(view),
            Expr::Call(wrapper) if last_name(view) != "as_view" => {
                self.visit_expr(&wrapper.func);
                self.on_request(view);
            }
            _ => self.on_request(view),
        }
    }

    /// Visits an expression whose uses only count for tests that make a request.
    fn on_request(&mut self, expr: &'s Expr) {
        if self.out.is_collapsed() {
            return self.visit_expr(expr);
        }
        let start = span(expr).start;
        let (kind, trigger) = (DefKind::Value, Trigger::Request);
        let definition =
            Definition { name: "", kind, trigger, parent: self.out.owner, public: false, name_at: start, start };
        let (_, outer) = self.out.enter(&definition, None);
        self.visit_expr(expr);
        self.out.leave(outer);
    }

    /// Whether a decorated function is a view, so that its decorators keep it for a request.
    pub(super) fn is_view(&self, function: &ast::StmtFunctionDef) -> bool {
        let takes_request = function.parameters.iter().next().is_some_and(|first| first.name() == "request");
        let is_hook = |decorator: &ast::Decorator| HOOK_DECORATORS.contains(&last_name(&decorator.expression));
        self.imports_django && !self.out.role.is_test() && takes_request && !function.decorator_list.iter().any(is_hook)
    }

    /// Whether a class is only registered with the admin site, whose views use it.
    pub(super) fn is_admin_page(&self, class: &ast::StmtClassDef) -> bool {
        let [ast::Decorator { expression: Expr::Call(call), .. }] = &*class.decorator_list else { return false };
        let method = call.func.as_attribute_expr();
        self.imports_django && method.is_some_and(|it| &it.attr == "register" && last_name(&it.value) == "admin")
    }

    /// Notes a request if `a.b.c` goes through a test client.
    pub(super) fn note_request(&mut self, mut expr: &Expr) {
        let mut member = "";
        while self.may_request {
            let (name, is_read) = match expr {
                Expr::Name(name) => (name.id.as_str(), name.ctx.is_load()),
                Expr::Attribute(attribute) => (attribute.attr.as_str(), attribute.ctx.is_load()),
                _ => return,
            };
            if is_read && (is_client(name) || REQUEST_NAMES.contains(&name)) && !SILENT_MEMBERS.contains(&member) {
                return self.out.add_use(UseKind::Request, 0);
            }
            let Expr::Attribute(attribute) = expr else { return };
            (member, expr) = (name, &attribute.value);
        }
    }
}
