//! What Python code says to Django: its settings, its commands, and the requests that its tests make.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::addresses::Values;
use super::expressions::shape;
use super::{Indirect, Scope, Walker, last_name, span};
use crate::scan::facts::ImportKind;
use crate::scan::outline::{DefId, DefKind, Trigger, UseKind};
use crate::scan::site::{Request, Site};
use crate::scan::syntax::Role;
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

const HTTP_METHODS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options", "trace"];

fn is_false(expr: &Expr) -> bool {
    expr.as_boolean_literal_expr().is_some_and(|literal| !literal.value)
}

/// Whether a file may take the view from what `resolve` returns: as `.func`, or by unpacking it.
fn takes_views(text: &str) -> bool {
    let ends_name = |rest: &str| !rest.starts_with(char::is_alphanumeric);
    text.split(".func").skip(1).any(ends_name) || text.contains("kwargs = resolve(") || text.contains("_ = resolve(")
}

/// Whether a decorator may give its function an address of its own, as `@api.get("/items")` does.
pub fn may_route(decorator: &ast::Decorator) -> bool {
    let Expr::Call(call) = &decorator.expression else { return false };
    let has_address = call.arguments.args.first().is_some_and(|first| shape(first).contains(['/', '^']));
    has_address || call.func.is_attribute_expr() || ["route", "url"].iter().any(|it| last_name(&call.func).contains(it))
}

pub fn is_client(name: &str) -> bool {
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
            self.on_request(value, Trigger::Request);
            return;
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
            self.root_table(value);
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
            ("execute_from_command_line" | "load_command_class", _) if self.out.role.is_test() => {
                self.load_indirectly(Indirect::Anywhere("management/commands/*.py"), span(call).start);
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
                self.route(call, route, view);
                for other in rest.iter().chain([route]).chain(arguments.keywords.iter().map(|it| &it.value)) {
                    self.visit_expr(other);
                }
                return true;
            }
            ("assertRedirects", _) => self.expected_redirect(call),
            // Code that looks a view up in order to call it makes a request of its own.
            ("resolve", [_, ..]) if self.imports_django && call.func.is_name_expr() && takes_views(self.out.text) => {
                self.out.add_use(UseKind::Request, 0);
            }
            (method, _) if self.may_request && HTTP_METHODS.contains(&method) => return self.client_call(call),
            _ => {}
        }
        false
    }

    /// Visits `client.get(address)` if its address is all that it can reach. Says whether it did.
    fn client_call(&mut self, call: &'s ast::ExprCall) -> bool {
        let arguments = &call.arguments;
        let is_on_client = call.func.as_attribute_expr().is_some_and(|method| is_client(last_name(&method.value)));
        let may_follow = |keyword: &ast::Keyword| keyword.arg.as_deref() == Some("follow") && !is_false(&keyword.value);
        // `follow` may also be given by its position, or among `**options`.
        let may_hide_follow = arguments.args.iter().skip(2).any(|it| it.is_boolean_literal_expr())
            || arguments.args.iter().any(Expr::is_starred_expr)
            || (arguments.keywords.iter().any(|it| it.arg.is_none()) && self.out.text.contains("follow"));
        let Some(address) = arguments.find_argument_value("path", 0) else { return false };
        if !is_on_client || may_hide_follow || arguments.keywords.iter().any(may_follow) {
            return false;
        }
        self.requests.push((self.out.owner, address));
        self.may_request = false;
        self.visit_expr(&call.func);
        self.may_request = true;
        self.visit_arguments(arguments);
        true
    }

    /// `assertRedirects` fetches the address that it expects, or else fails.
    fn expected_redirect(&mut self, call: &'s ast::ExprCall) {
        if call.arguments.find_argument_value("fetch_redirect_response", 5).is_some_and(is_false) {
            return;
        }
        match call.arguments.find_argument_value("expected_url", 1) {
            Some(address) => self.requests.push((self.out.owner, address)),
            None => self.out.add_use(UseKind::Request, 0),
        }
    }

    /// Visits an expression whose uses only count for tests that make a request. Returns the definition that holds it.
    pub(super) fn on_request(&mut self, expr: &'s Expr, trigger: Trigger) -> Option<DefId> {
        if self.out.is_collapsed() {
            self.visit_expr(expr);
            return None;
        }
        let (kind, start) = (DefKind::Value, span(expr).start);
        let definition =
            Definition { name: "", kind, trigger, parent: self.out.owner, public: false, name_at: start, start };
        let (def, outer) = self.out.enter(&definition, None);
        self.visit_expr(expr);
        self.out.leave(outer);
        Some(def)
    }

    /// What the file says of the project's site, if anything.
    pub(super) fn site(&mut self, module: &'s [Stmt]) -> Option<Box<Site>> {
        let mut site = Site { routes: std::mem::take(&mut self.routes).finish(module), ..Site::default() };
        let may_be_base_of_tests = self.may_request && (self.imports_django || self.out.role == Role::Helper);
        if !self.requests.is_empty() || may_be_base_of_tests {
            let values = Values::of(module);
            site.attributes = values.attributes();
            for &(sender, address) in &self.requests {
                let request = Request { sender, addresses: values.addresses(address) };
                if site.requests.last() != Some(&request) {
                    site.requests.push(request);
                }
            }
        }
        (site != Site::default()).then(|| Box::new(site))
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
