//! The addresses that tests request, followed through the variables of their file.
//!
//! The order of statements is not looked at: a variable may hold any value that it is ever given.

use std::ops::Range;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use rustc_hash::FxHashMap;

use super::{last_name, span};
use crate::scan::facts::Sym;
use crate::scan::site::{Address, Piece};

/// With more possible values than this, or more steps to find them, an address may be anything.
const MAX_VALUES: usize = 32;
const MAX_STEPS: u32 = 200;

#[derive(Clone, Copy)]
enum Value<'s> {
    Of(&'s Expr),
    /// Something is added to its end.
    Extended,
    Unknown,
}

struct Assignment<'s> {
    /// The function, class or module in which the variable is seen.
    scope: Range<u32>,
    value: Value<'s>,
}

/// All that one file gives to its variables and attributes.
pub struct Values<'s> {
    variables: FxHashMap<&'s str, Vec<Assignment<'s>>>,
    attributes: Vec<(&'s str, Value<'s>)>,
    scope: Range<u32>,
    in_class_body: bool,
    /// The method that the present statement is directly in.
    method: Option<&'s str>,
}

fn anything() -> Vec<Address> {
    vec![vec![Piece::Anything]]
}

impl<'s> Values<'s> {
    pub fn of(module: &'s [Stmt]) -> Self {
        let (variables, attributes) = Default::default();
        let mut values = Self { variables, attributes, scope: 0..u32::MAX, in_class_body: false, method: None };
        values.visit_body(module);
        values
    }

    /// All that an expression may be.
    pub fn addresses(&self, expr: &Expr) -> Vec<Address> {
        self.evaluate(expr, &mut 0)
    }

    pub fn attributes(&self) -> Vec<(Sym, Address)> {
        let mut all = Vec::new();
        for &(name, value) in &self.attributes {
            let addresses = if let Value::Of(expr) = value { self.addresses(expr) } else { anything() };
            all.extend(addresses.into_iter().map(|address| (Sym::of(name), address)));
        }
        all.sort_by_key(|(name, _)| *name);
        all.dedup();
        all
    }

    fn evaluate(&self, expr: &Expr, steps: &mut u32) -> Vec<Address> {
        *steps += 1;
        if *steps > MAX_STEPS {
            return anything();
        }
        let values = match expr {
            Expr::StringLiteral(text) => vec![of_text(text.value.to_str())],
            Expr::FString(string) => {
                let mut values = vec![Vec::new()];
                for part in &string.value {
                    values = joined(&values, &self.evaluate_part(part, steps));
                }
                values
            }
            Expr::BinOp(it) if it.op.is_add() => {
                joined(&self.evaluate(&it.left, steps), &self.evaluate(&it.right, steps))
            }
            Expr::BinOp(it) if it.op.is_mod() => self.evaluate(&it.left, steps),
            Expr::If(choice) => [self.evaluate(&choice.body, steps), self.evaluate(&choice.orelse, steps)].concat(),
            Expr::Name(name) => self.evaluate_variable(name, steps),
            Expr::Attribute(attribute) if is_own_object(&attribute.value) => {
                vec![vec![Piece::Attribute(Sym::of(&attribute.attr))]]
            }
            Expr::Call(call) => self.evaluate_call(call, steps),
            _ => anything(),
        };
        if values.is_empty() || values.len() > MAX_VALUES { anything() } else { values }
    }

    fn evaluate_part(&self, part: &ast::FStringPart, steps: &mut u32) -> Vec<Address> {
        let elements = match part {
            ast::FStringPart::Literal(text) => return vec![of_text(&text.value)],
            ast::FStringPart::FString(string) => &string.elements,
        };
        let mut values = vec![Vec::new()];
        for element in elements {
            let next = match element {
                ast::InterpolatedStringElement::Literal(text) => vec![of_text(&text.value)],
                ast::InterpolatedStringElement::Interpolation(field) => self.evaluate(&field.expression, steps),
            };
            values = joined(&values, &next);
        }
        values
    }

    fn evaluate_variable(&self, name: &ast::ExprName, steps: &mut u32) -> Vec<Address> {
        let (mut values, mut is_extended) = (Vec::new(), false);
        let assignments = self.variables.get(name.id.as_str()).into_iter().flatten();
        for assignment in assignments.filter(|it| it.scope.contains(&span(name).start)) {
            match assignment.value {
                Value::Of(expr) => values.extend(self.evaluate(expr, steps)),
                Value::Extended => is_extended = true,
                Value::Unknown => return anything(),
            }
        }
        if is_extended { joined(&values, &anything()) } else { values }
    }

    fn evaluate_call(&self, call: &ast::ExprCall, steps: &mut u32) -> Vec<Address> {
        match (&*call.func, call.arguments.find_argument_value("viewname", 0)) {
            (Expr::Attribute(method), _) if is_own_object(&method.value) => self.evaluate(&call.func, steps),
            (Expr::Attribute(method), _) if &method.attr == "format" => self.evaluate(&method.value, steps),
            (function, Some(Expr::StringLiteral(name)))
                if matches!(last_name(function), "reverse" | "reverse_lazy") =>
            {
                // Namespaces are not told apart.
                let name = name.value.to_str().rsplit(':').next().unwrap_or_default();
                vec![vec![Piece::Route(Sym::of(name))]]
            }
            _ => anything(),
        }
    }

    fn give_to_variable(&mut self, name: &'s str, value: Value<'s>) {
        self.variables.entry(name).or_default().push(Assignment { scope: self.scope.clone(), value });
        if self.in_class_body {
            self.attributes.push((name, value));
        }
    }

    fn give(&mut self, target: &'s Expr, value: Value<'s>) {
        match target {
            Expr::Name(name) => self.give_to_variable(&name.id, value),
            Expr::Attribute(attribute) => self.attributes.push((&attribute.attr, value)),
            _ => self.visit_expr(target),
        }
    }

    fn visit_scope(&mut self, stmt: &'s Stmt, method: Option<&'s str>) {
        let outer = (self.scope.clone(), self.in_class_body, self.method);
        (self.scope, self.in_class_body, self.method) = (span(stmt), stmt.is_class_def_stmt(), method);
        visitor::walk_stmt(self, stmt);
        (self.scope, self.in_class_body, self.method) = outer;
    }
}

impl<'s> Visitor<'s> for Values<'s> {
    fn visit_stmt(&mut self, stmt: &'s Stmt) {
        match stmt {
            Stmt::FunctionDef(it) => self.visit_scope(stmt, self.in_class_body.then_some(it.name.as_str())),
            Stmt::ClassDef(_) => self.visit_scope(stmt, None),
            Stmt::Assign(it) => {
                for target in &it.targets {
                    self.give(target, Value::Of(&it.value));
                }
                self.visit_expr(&it.value);
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                self.give(target, Value::Of(value));
                self.visit_expr(value);
            }
            Stmt::AugAssign(it) => self.give(&it.target, Value::Extended),
            Stmt::For(it) => {
                let (Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. })) = &*it.iter
                else {
                    return visitor::walk_stmt(self, stmt);
                };
                for item in elts {
                    self.give(&it.target, Value::Of(item));
                }
                self.visit_body(&it.body);
                self.visit_body(&it.orelse);
            }
            Stmt::Return(ast::StmtReturn { value: Some(value), .. }) => {
                self.attributes.extend(self.method.map(|method| (method, Value::Of(value))));
                self.visit_expr(value);
            }
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                for name in names {
                    let assignment = Assignment { scope: 0..u32::MAX, value: Value::Unknown };
                    self.variables.entry(name).or_default().push(assignment);
                }
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    /// What is assigned in any other way may be anything.
    fn visit_expr(&mut self, expr: &'s Expr) {
        match expr {
            Expr::Name(ast::ExprName { ctx, .. }) | Expr::Attribute(ast::ExprAttribute { ctx, .. })
                if ctx.is_store() =>
            {
                self.give(expr, Value::Unknown);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn visit_parameter(&mut self, parameter: &'s ast::Parameter) {
        self.give_to_variable(&parameter.name, Value::Unknown);
    }

    fn visit_alias(&mut self, alias: &'s ast::Alias) {
        self.give_to_variable(alias.asname.as_ref().unwrap_or(&alias.name), Value::Unknown);
    }
}

fn is_own_object(expr: &Expr) -> bool {
    expr.as_name_expr().is_some_and(|name| name.id == "self" || name.id == "cls")
}

/// Each of `starts` followed by each of `ends`.
fn joined(starts: &[Address], ends: &[Address]) -> Vec<Address> {
    if starts.len() * ends.len() > MAX_VALUES {
        return anything();
    }
    starts.iter().flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat())).collect()
}

/// Any string may be filled in later by `%` or `format`, and an escape such as `%20` stands for other text too.
fn of_text(mut text: &str) -> Address {
    // Long strings are a test's data, which there is no need to keep.
    if text.len() > 200 {
        return vec![Piece::Anything];
    }
    let mut pieces = Vec::new();
    while let Some(at) = text.find(['%', '{']) {
        pieces.extend([Piece::Text(text[..at].into()), Piece::Anything]);
        let field = &text[at + 1..];
        text = if text[at..].starts_with('{') {
            field.split_once('}').map_or(field, |(_, rest)| rest)
        } else {
            let named = field.split_once(')').filter(|_| field.starts_with('('));
            named.map_or(field, |(_, rest)| rest).trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '.')
        };
    }
    pieces.push(Piece::Text(text.into()));
    pieces
}
