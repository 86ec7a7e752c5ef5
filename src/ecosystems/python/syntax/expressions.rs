//! What Python's expressions use: names, attributes, and strings that may stand for either.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr};
use smallvec::SmallVec;

use super::{ANY_FIXTURE, Scope, Walker, last_name, span};
use crate::scan::facts::Sym;
use crate::scan::outline::{MODULE, Ref, UseKind};
use crate::scan::syntax::scopes::Purpose;

/// Splits `head.a.b` into `head` and `[a, b]`.
fn split_attributes(mut expr: &Expr) -> (&Expr, SmallVec<[Sym; 6]>) {
    let mut path = SmallVec::new();
    while let Expr::Attribute(attribute) = expr {
        path.push(Sym::of(&attribute.attr));
        expr = &attribute.value;
    }
    path.reverse();
    (expr, path)
}

/// The text of a string expression, with `*` for each part that is computed.
pub fn shape(expr: &Expr) -> String {
    let mut text = String::new();
    write_shape(expr, 6, &mut text);
    text
}

fn write_shape(expr: &Expr, depth: u8, text: &mut String) {
    match expr {
        Expr::StringLiteral(literal) => text.push_str(literal.value.to_str()),
        Expr::FString(string) => {
            for part in string.value.elements() {
                text.push_str(part.as_literal().map_or("*", |part| &part.value));
            }
        }
        Expr::BinOp(ast::ExprBinOp { left, op: ast::Operator::Add, right, .. }) if depth > 0 => {
            write_shape(left, depth - 1, text);
            write_shape(right, depth - 1, text);
        }
        Expr::BinOp(ast::ExprBinOp { left, op: ast::Operator::Mod, .. }) => {
            write_template(left, '%', &['s', 'd'], text)
        }
        Expr::Call(call) => match call.func.as_attribute_expr().filter(|method| &method.attr == "format") {
            Some(method) => write_template(&method.value, '{', &['}'], text),
            None => text.push('*'),
        },
        _ => text.push('*'),
    }
}

/// A `%` or `format` template, whose fields run from `open` to one of `close`.
fn write_template(template: &Expr, open: char, close: &[char], text: &mut String) {
    let Expr::StringLiteral(template) = template else { return text.push('*') };
    let mut pieces = template.value.to_str().split(open);
    text.extend(pieces.next());
    for piece in pieces {
        let piece = piece.strip_prefix('(').and_then(|named| named.split_once(')')).map_or(piece, |named| named.1);
        text.extend(["*", piece.split_once(close).map_or(piece, |field| field.1)]);
    }
}

impl<'s> Walker<'s> {
    pub(super) fn expression(&mut self, expr: &'s Expr) {
        self.note_request(expr);
        self.note_string(expr);
        match expr {
            Expr::Name(name) if name.ctx.is_store() => {
                if self.scope == Scope::Function && !self.not_local.contains(&name.id.as_str()) {
                    self.out.scopes.declare(&name.id, None);
                }
            }
            Expr::Name(name) => self.out.scopes.refer(self.out.owner, &name.id, &[], Purpose::Use(UseKind::Whole)),
            Expr::Attribute(attribute) if &attribute.attr == "__subclasses__" => self.subclasses(&attribute.value),
            Expr::Attribute(_) => self.attributes(expr),
            Expr::Call(call) => self.call(call, expr),
            Expr::StringLiteral(literal) => {
                self.out.string(literal.value.to_str());
                self.module_in_string(literal.value.to_str(), span(literal).start);
            }
            Expr::FString(_) => {
                self.computed_string(expr);
                visitor::walk_expr(self, expr);
            }
            Expr::BinOp(operation) => {
                if operation.left.is_string_literal_expr() || operation.right.is_string_literal_expr() {
                    self.computed_string(expr);
                }
                visitor::walk_expr(self, expr);
            }
            Expr::Lambda(lambda) => {
                let defaults = lambda.parameters.iter().flat_map(|all| all.iter_non_variadic_params());
                for default in defaults.filter_map(|parameter| parameter.default()) {
                    self.visit_expr(default);
                }
                self.visit_expr(&lambda.body);
            }
            Expr::If(_) | Expr::BoolOp(_) => {
                self.out.count_branch();
                visitor::walk_expr(self, expr);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn is_self(&self, expr: &Expr) -> bool {
        self.class.is_some()
            && match expr {
                Expr::Name(name) => name.id == "self" || name.id == "cls",
                Expr::Call(call) => call.func.as_name_expr().is_some_and(|name| name.id == "super"),
                _ => false,
            }
    }

    fn attributes(&mut self, expr: &'s Expr) {
        let (head, path) = split_attributes(expr);
        match head {
            _ if self.is_self(head) => self.out.use_own_members(&path),
            Expr::Name(name) => self.out.scopes.refer(self.out.owner, &name.id, &path, Purpose::Use(UseKind::Whole)),
            _ => {
                self.out.use_members(&path);
                self.visit_expr(head);
            }
        }
    }

    /// Notes a use of `a.b.c`. Says whether the expression has that form.
    pub(super) fn dotted_name(&mut self, expr: &Expr, kind: UseKind) -> bool {
        let (Expr::Name(name), path) = split_attributes(expr) else { return false };
        self.out.scopes.refer(self.out.owner, &name.id, &path, Purpose::Use(kind));
        true
    }

    fn subclasses(&mut self, of: &'s Expr) {
        match self.class.filter(|_| self.is_self(of)) {
            Some(class) => self.out.add_use(UseKind::Subclasses, Ref::def(class).0),
            None if self.dotted_name(of, UseKind::Subclasses) => {}
            None => self.visit_expr(of),
        }
    }

    /// Comparing with a class makes no instance of it.
    pub(super) fn compared_class(&mut self, expr: &'s Expr) {
        match expr {
            Expr::Name(_) => {}
            Expr::Attribute(attribute) if self.is_self(&attribute.value) => self.visit_expr(expr),
            Expr::Attribute(attribute) if attribute.attr.starts_with(char::is_uppercase) => {}
            Expr::Tuple(classes) => {
                for class in classes {
                    self.compared_class(class);
                }
            }
            _ => self.visit_expr(expr),
        }
    }

    fn call(&mut self, call: &'s ast::ExprCall, expr: &'s Expr) {
        match (last_name(&call.func), &*call.arguments.args) {
            ("isinstance" | "issubclass", [value, class]) => {
                self.visit_expr(value);
                return self.compared_class(class);
            }
            ("cast", [_, value]) if !call.func.as_attribute_expr().is_some_and(|f| self.is_self(&f.value)) => {
                self.visit_expr(&call.func);
                return self.visit_expr(value);
            }
            ("getattr", [object, name, ..]) if call.func.is_name_expr() && !name.is_string_literal_expr() => {
                if !self.out.computed_string(&shape(name)) {
                    self.out.add_use(if self.is_self(object) { UseKind::AnyOwnMember } else { UseKind::AnyMember }, 0);
                }
            }
            (
                "getattr" | "setattr" | "hasattr" | "delattr" | "object",
                [object, Expr::StringLiteral(name), rest @ ..],
            ) => {
                // Only the named attribute is used, not all of the module or object.
                if let (head @ Expr::Name(variable), mut path) = split_attributes(object)
                    && !self.is_self(head)
                {
                    path.push(Sym::of(name.value.to_str()));
                    self.out.scopes.refer(self.out.owner, &variable.id, &path, Purpose::Use(UseKind::Whole));
                    self.visit_expr(&call.func);
                    let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
                    for argument in rest.iter().chain(keywords) {
                        self.visit_expr(argument);
                    }
                    return;
                }
            }
            ("getfixturevalue", [name]) if !name.is_string_literal_expr() => {
                self.out.use_members(&[Sym::of(ANY_FIXTURE)]);
            }
            ("globals", []) => self.out.add_use(UseKind::Whole, Ref::def(MODULE).0),
            ("format", _) => self.computed_string(expr),
            (name, _) if self.django_call(name, call) => return,
            (name, _) => self.loading_call(name, call),
        }
        visitor::walk_expr(self, expr);
    }

    fn computed_string(&mut self, expr: &Expr) {
        let shape = shape(expr);
        self.out.computed_string(&shape);
        self.module_in_string(&shape, span(expr).start);
    }
}
