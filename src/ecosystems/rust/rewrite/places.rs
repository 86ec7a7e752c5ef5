//! The function bodies and statements of a source, without its tests. Within macros, only bodies are found.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Block, Expr, Signature, Stmt};

use super::macros;
use super::tree::{Extent, attributes_of, bytes, is_for_tests, visit_functions, with_tree};
use crate::scan::syntax::ParseFailure;

#[derive(Default)]
pub struct Places {
    /// Those of `const fn`s are left out, since no probe may be called there.
    pub bodies: Vec<Body>,
    /// In the order of the text.
    pub statements: Vec<Statement>,
}

pub struct Body {
    /// Where a statement would run first.
    pub entry: u32,
    pub end: u32,
    pub is_in_macro: bool,
}

pub struct Statement {
    pub extent: Extent,
    /// It is the value of a match arm or a closure, and stands in no block.
    pub is_bare: bool,
    /// The compiler may run it.
    pub is_constant: bool,
    /// The statements and blocks within its text.
    pub inner: Vec<Range<u32>>,
}

pub fn find(text: &str) -> Result<Places, ParseFailure> {
    with_tree(text, |file, _| {
        let mut finder = Finder { places: Places::default(), around: None, context: Context::Declaration };
        if !is_for_tests(&file.attrs) {
            finder.visit_file(file);
        }
        finder.places
    })
}

/// Behind the block's inner attributes.
pub fn entry_of(block: &Block) -> u32 {
    match block.stmts.iter().find(|statement| !is_empty(statement)) {
        Some(first) => Extent::of(first).outer_start,
        None => bytes(block.brace_token.span.close()).start,
    }
}

/// A lone semicolon.
pub fn is_empty(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Expr(Expr::Verbatim(tokens), _) if tokens.is_empty())
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    /// Such as the value of a constant. Its statements are not counted.
    Declaration,
    ConstFunction,
    RunTime,
}

struct Finder {
    places: Places,
    /// The place of the innermost statement.
    around: Option<usize>,
    context: Context,
}

impl Finder {
    fn within(&mut self, context: Context, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context, context);
        visit(self);
        self.context = outer;
    }

    fn note_inner(&mut self, range: Range<u32>) {
        if let Some(around) = self.around {
            self.places.statements[around].inner.push(range);
        }
    }

    fn statement(&mut self, extent: Extent, is_bare: bool, visit: impl FnOnce(&mut Self)) {
        if self.context == Context::Declaration {
            return visit(self);
        }
        self.note_inner(extent.range.clone());
        let around = self.around.replace(self.places.statements.len());
        let is_constant = self.context == Context::ConstFunction;
        self.places.statements.push(Statement { extent, is_bare, is_constant, inner: Vec::new() });
        visit(self);
        self.around = around;
    }

    fn value(&mut self, value: &Expr) {
        match value {
            Expr::Block(_) => self.visit_expr(value),
            _ => self.statement(Extent::of(value), true, |finder| finder.visit_expr(value)),
        }
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        if signature.constness.is_some() {
            return self.within(Context::ConstFunction, |finder| finder.visit_block(body));
        }
        let end = bytes(body.brace_token.span.close()).end;
        self.places.bodies.push(Body { entry: entry_of(body), end, is_in_macro: false });
        self.within(Context::RunTime, |finder| finder.visit_block(body));
    }
}

impl Visit<'_> for Finder {
    fn visit_item(&mut self, item: &syn::Item) {
        if !is_for_tests(attributes_of(item)) {
            self.within(Context::Declaration, |finder| visit::visit_item(finder, item));
        }
    }

    visit_functions!();

    fn visit_block(&mut self, block: &Block) {
        self.note_inner(bytes(block.brace_token.span.join()));
        for statement in block.stmts.iter().filter(|statement| !is_empty(statement)) {
            match statement {
                Stmt::Item(item) => self.visit_item(item),
                _ => self.statement(Extent::of(statement), false, |finder| finder.visit_stmt(statement)),
            }
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        macros::find_bodies(call.tokens.clone(), &mut self.places.bodies);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if let Some((_, guard)) = &arm.guard {
            self.visit_expr(guard);
        }
        self.value(&arm.body);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.within(Context::RunTime, |finder| finder.value(&closure.body));
    }

    fn visit_expr_const(&mut self, constant: &syn::ExprConst) {
        self.within(Context::Declaration, |finder| finder.visit_block(&constant.block));
    }

    fn visit_expr_repeat(&mut self, repeat: &syn::ExprRepeat) {
        self.visit_expr(&repeat.expr);
    }

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}
