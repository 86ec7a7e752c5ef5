//! Which of Python's mutants cannot change behaviour.
//!
//! Any object may define its own operators and methods, so these rules hold only for literals and statements.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt, UnaryOp};

use super::{last_name, span};
use crate::scan::syntax::equivalents::Equivalents;
use crate::scan::syntax::mutants::{EMPTY_BODY, EMPTY_STRING, NEXT_NUMBER};

pub fn find(module: &[Stmt]) -> Equivalents {
    let mut finder = Finder(Equivalents::default());
    finder.visit_body(module);
    finder.0
}

struct Finder(Equivalents);

fn integer(expr: &Expr) -> Option<u64> {
    expr.as_number_literal_expr()?.value.as_int()?.as_u64()
}

fn does_nothing(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Pass(_) | Stmt::Global(_) => true,
        Stmt::Expr(alone) => alone.value.is_literal_expr(),
        Stmt::Return(exit) => exit.value.as_deref().is_none_or(Expr::is_none_literal_expr),
        _ => false,
    }
}

fn is_not_type_checking(test: &Expr) -> bool {
    test.as_unary_op_expr().is_some_and(|it| it.op == UnaryOp::Not && last_name(&it.operand) == "TYPE_CHECKING")
}

impl Finder {
    /// All that counts of `expr` is whether it is true.
    fn condition(&mut self, expr: &Expr) {
        if integer(expr).is_some_and(|value| value > 0) {
            self.0.add(span(expr), NEXT_NUMBER);
        }
    }
}

impl<'a> Visitor<'a> for Finder {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(function) if function.body.iter().all(does_nothing) => {
                let has_docstring = function.body.first().is_some_and(super::definitions::is_docstring);
                let body = &function.body[usize::from(has_docstring)..];
                if let (Some(first), Some(last)) = (body.first(), body.last()) {
                    self.0.add(span(first).start..span(last).end, EMPTY_BODY);
                }
            }
            Stmt::If(branch) if is_not_type_checking(&branch.test) => {
                self.visit_body(&branch.body);
                for clause in &branch.elif_else_clauses {
                    self.0.add_never_run(span(clause));
                }
                return;
            }
            Stmt::If(ast::StmtIf { test, .. }) | Stmt::While(ast::StmtWhile { test, .. }) => self.condition(test),
            Stmt::Expr(alone) => self.0.add(span(&*alone.value), NEXT_NUMBER),
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::BinOp(sum) if integer(&sum.right) == Some(0) && integer(&sum.left).is_some() => {
                self.0.add(span(expr), "Add->Sub");
                self.0.add(span(expr), "Sub->Add");
            }
            Expr::FString(string) if string.value.is_empty_literal() => self.0.add(span(expr), EMPTY_STRING),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
