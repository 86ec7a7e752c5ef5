//! Django's URL tables: the pattern of each route, what it leads to, and the list that it stands in.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use rustc_hash::FxHashMap;

use super::expressions::shape;
use super::{Walker, last_name, span};
use crate::scan::facts::Sym;
use crate::scan::outline::Trigger;
use crate::scan::site::{Address, Piece, Route, RouteName, RouteTarget, Table};

const CONVERTERS_OF_ONE_SEGMENT: &[&str] = &["str", "int", "slug", "uuid"];

/// The routes of a file.
#[derive(Default)]
pub struct Routes {
    all: Vec<Route>,
    /// By the offset of its call, the index of each.
    indexes: FxHashMap<u32, usize>,
}

impl<'s> Walker<'s> {
    /// Visits `path(pattern, view, …)`. A table is built when Django starts, but its views wait for a request.
    pub(super) fn route(&mut self, call: &'s ast::ExprCall, pattern: &'s Expr, view: &'s Expr) {
        let target = if any_over_expr(view, &|expr: &Expr| matches!(last_name(expr), "include" | "urls")) {
            self.visit_expr(view);
            included(view).map_or(RouteTarget::Other, target_of_include)
        } else {
            if let Some(wrapper) = view.as_call_expr().filter(|_| last_name(view) != "as_view") {
                self.visit_expr(&wrapper.func);
            }
            self.on_request(view, Trigger::View).map_or(RouteTarget::Other, RouteTarget::View)
        };
        let mut pattern = match (last_name(&call.func), pattern) {
            ("path", _) => of_path(&shape(pattern)),
            (_, Expr::StringLiteral(regex)) => of_regex(regex.value.to_str()),
            _ => vec![Piece::Anything],
        };
        if target == RouteTarget::Other || (matches!(target, RouteTarget::View(_)) && may_be_table(view)) {
            pattern.push(Piece::Anything);
        }
        let name = match call.arguments.find_argument_value("name", 3) {
            Some(Expr::StringLiteral(name)) => RouteName::Literal(Sym::of(name.value.to_str())),
            Some(_) => RouteName::Computed,
            None => RouteName::None,
        };
        self.routes.indexes.insert(span(call).start, self.routes.all.len());
        self.routes.all.push(Route { pattern, name, table: Table::Unknown, target });
    }

    /// Notes the value of `ROOT_URLCONF`.
    pub(super) fn root_table(&mut self, module: &Expr) {
        if let Expr::StringLiteral(module) = module {
            let target = RouteTarget::Module(module.value.to_str().into());
            self.routes.all.push(Route { pattern: Vec::new(), name: RouteName::None, table: Table::Root, target });
        }
    }
}

/// Whether what stands in the place of a view may hold further routes.
fn may_be_table(view: &Expr) -> bool {
    let speaks_of_tables = |expr: &Expr| {
        let text = expr.as_string_literal_expr().map_or(last_name(expr), |text| text.value.to_str());
        ["include", "urls", "patterns"].iter().any(|word| text.contains(word))
    };
    view.is_tuple_expr() || view.is_list_expr() || any_over_expr(view, &speaks_of_tables)
}

/// The table in `include(table)` or `include((table, "app"))`.
fn included(view: &Expr) -> Option<&Expr> {
    let call = view.as_call_expr().filter(|call| last_name(&call.func) == "include")?;
    let table = call.arguments.args.first()?;
    Some(table.as_tuple_expr().and_then(|pair| pair.elts.first()).unwrap_or(table))
}

fn target_of_include(table: &Expr) -> RouteTarget {
    match table {
        Expr::StringLiteral(module) => RouteTarget::Module(module.value.to_str().into()),
        Expr::Name(list) => RouteTarget::List(Sym::of(&list.id)),
        Expr::List(_) => RouteTarget::Inline,
        _ => RouteTarget::Other,
    }
}

/// The pattern of `path`, in which a `*` is a computed part.
fn of_path(mut text: &str) -> Address {
    let mut pieces = Vec::new();
    while let Some(at) = text.find(['<', '*']) {
        pieces.push(Piece::Text(text[..at].into()));
        if let Some(rest) = text[at..].strip_prefix('*') {
            pieces.push(Piece::Setting);
            text = rest;
            continue;
        }
        let (parameter, rest) = text[at + 1..].split_once('>').unwrap_or(("path:", ""));
        let converter = parameter.split_once(':').map_or("str", |(converter, _)| converter);
        pieces.push(if CONVERTERS_OF_ONE_SEGMENT.contains(&converter) { Piece::Segment } else { Piece::Anything });
        text = rest;
    }
    pieces.push(Piece::Text(text.into()));
    pieces
}

/// A pattern that fits all that the regular expression of `re_path` fits.
fn of_regex(regex: &str) -> Address {
    let mut pieces = if regex.starts_with('^') { Vec::new() } else { vec![Piece::Anything] };
    let mut rest = regex.trim_start_matches('^');
    while !matches!(rest, "$" | r"\Z") {
        if rest.is_empty() {
            pieces.push(Piece::Anything);
            break;
        }
        let (atom, after) = rest.split_at(atom_length(rest));
        if atom == "|" || atom.starts_with("(?i") || atom.starts_with("(?x") {
            return vec![Piece::Anything];
        }
        rest = after.trim_start_matches(['?', '*', '+']);
        if let Some((_, after_count)) = rest.split_once('}').filter(|_| rest.starts_with('{')) {
            rest = after_count.trim_start_matches(['?', '+']);
        }
        pieces.push(match literal_of(atom) {
            Some(text) if rest.len() == after.len() => Piece::Text(text.into()),
            _ if may_fit_a_slash(atom) => Piece::Anything,
            _ => Piece::Segment,
        });
    }
    pieces
}

/// The length of the character, escape, class or group that a regular expression starts with.
fn atom_length(regex: &str) -> usize {
    let (mut depth, mut in_class, mut is_escaped) = (0, false, false);
    for (at, character) in regex.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '[' => in_class = true,
            ']' => in_class = false,
            '(' if !in_class => depth += 1,
            ')' if !in_class => depth -= 1,
            _ => {}
        }
        if depth <= 0 && !in_class && !is_escaped {
            return at + character.len_utf8();
        }
    }
    regex.len()
}

fn literal_of(atom: &str) -> Option<&str> {
    match atom.strip_prefix('\\') {
        Some(escaped) => (!escaped.starts_with(char::is_alphanumeric)).then_some(escaped),
        None => (!atom.starts_with(['(', '[', '.', '$', '^'])).then_some(atom),
    }
}

fn may_fit_a_slash(atom: &str) -> bool {
    let atom = atom.replace("[^/]", "").replace(r"\.", "");
    ["/", ".", "[^", r"\S", r"\W", r"\D", r"\x", "-~"].iter().any(|part| atom.contains(part))
}

impl Routes {
    /// Works out where each route is listed. One that is made or used in any other way stays in an unknown table.
    pub fn finish(mut self, module: &[Stmt]) -> Vec<Route> {
        if self.indexes.is_empty() {
            return self.all;
        }
        self.read_block(module);
        let mut other_uses = Reads::default();
        other_uses.visit_body(module);
        for route in &self.all {
            if let RouteTarget::List(list) = route.target {
                *other_uses.counts.entry(list).or_default() -= 1;
            }
        }
        for route in &mut self.all {
            let Table::List(list) = route.table else { continue };
            if other_uses.counts.get(&list).is_some_and(|&count| count > 0) {
                route.table = Table::Unknown;
            } else if list == Sym::of("urlpatterns") {
                route.table = if other_uses.counts.contains_key(&list) { Table::Unknown } else { Table::OfModule };
            }
        }
        self.all
    }

    fn read_block(&mut self, block: &[Stmt]) {
        for stmt in block {
            let (targets, value) = match stmt {
                Stmt::Assign(it) => (&it.targets[..], Some(&*it.value)),
                Stmt::AugAssign(it) => (std::slice::from_ref(&*it.target), Some(&*it.value)),
                Stmt::AnnAssign(it) => (std::slice::from_ref(&*it.target), it.value.as_deref()),
                Stmt::If(branch) => {
                    self.read_block(&branch.body);
                    for clause in &branch.elif_else_clauses {
                        self.read_block(&clause.body);
                    }
                    continue;
                }
                _ => continue,
            };
            if let ([Expr::Name(list)], Some(value)) = (targets, value) {
                self.read_list(value, Table::List(Sym::of(&list.id)));
            }
        }
    }

    fn read_list(&mut self, list: &Expr, table: Table) {
        if let Expr::BinOp(sum) = list {
            self.read_list(&sum.left, table);
            self.read_list(&sum.right, table);
        }
        let Expr::List(list) = list else { return };
        for call in list.elts.iter().filter_map(Expr::as_call_expr) {
            let Some(&index) = self.indexes.get(&span(call).start) else { continue };
            if call.arguments.args.len() < 2 || !matches!(last_name(&call.func), "path" | "re_path" | "url") {
                continue;
            }
            self.all[index].table = table;
            if let Some(inner) = included(&call.arguments.args[1]).filter(|inner| inner.is_list_expr()) {
                self.read_list(inner, Table::Within(index as u32));
            }
        }
    }
}

/// Counts how often each variable is read.
#[derive(Default)]
struct Reads {
    counts: FxHashMap<Sym, i32>,
}

impl<'a> Visitor<'a> for Reads {
    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Some(name) = expr.as_name_expr().filter(|name| name.ctx.is_load()) {
            *self.counts.entry(Sym::of(&name.id)).or_default() += 1;
        }
        visitor::walk_expr(self, expr);
    }
}
