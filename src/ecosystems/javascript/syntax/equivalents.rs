//! Which of JavaScript's and TypeScript's mutants cannot change behaviour.
//!
//! A type annotation proves nothing here, since it is not checked when the code runs.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use super::span;
use crate::scan::syntax::equivalents::Equivalents;
use crate::scan::syntax::mutants::{EMPTY_BODY, EMPTY_STRING, NEXT_NUMBER};

pub fn find(program: &Program) -> Equivalents {
    let mut finder = Finder(Equivalents::default());
    finder.visit_program(program);
    finder.0
}

struct Finder(Equivalents);

fn number(expression: &Expression) -> Option<f64> {
    match expression.get_inner_expression() {
        Expression::NumericLiteral(literal) => Some(literal.value),
        _ => None,
    }
}

/// `1` or `-1`. Both `*` and `/` make a number of the other operand, and then give the same.
fn is_unit(expression: &Expression) -> bool {
    match expression.get_inner_expression() {
        Expression::UnaryExpression(unary) if unary.operator == UnaryOperator::UnaryNegation => {
            number(&unary.argument) == Some(1.0)
        }
        other => number(other) == Some(1.0),
    }
}

/// Adding 0 and subtracting it differ for a string and for `-0`. A literal or a bitwise operation gives neither.
fn is_plain_number(expression: &Expression) -> bool {
    match expression.get_inner_expression() {
        Expression::BinaryExpression(binary) => binary.operator.is_bitwise(),
        other => number(other).is_some(),
    }
}

/// `undefined` or `void 0`, also within brackets and type assertions.
fn is_undefined(expression: &Expression) -> bool {
    match expression.get_inner_expression() {
        Expression::UnaryExpression(unary) if unary.operator.is_void() => number(&unary.argument).is_some(),
        other => other.is_undefined(),
    }
}

fn does_nothing(statement: &Statement) -> bool {
    match statement {
        Statement::EmptyStatement(_) | Statement::TSTypeAliasDeclaration(_) | Statement::TSInterfaceDeclaration(_) => {
            true
        }
        Statement::BlockStatement(block) => block.body.iter().all(does_nothing),
        Statement::ReturnStatement(exit) => exit.argument.as_ref().is_none_or(is_undefined),
        Statement::ExpressionStatement(alone) => alone.expression.is_literal() || is_undefined(&alone.expression),
        _ => false,
    }
}

/// The member with which a chain starts, as `a?.b` in `a?.b.c()`.
fn first_member<'t, 'a>(expression: &'t Expression<'a>) -> Option<&'t MemberExpression<'a>> {
    let member = match expression {
        Expression::CallExpression(call) => return first_member(&call.callee),
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::CallExpression(call) => return first_member(&call.callee),
            other => other.as_member_expression()?,
        },
        other => other.as_member_expression()?,
    };
    first_member(member.object()).or(Some(member))
}

impl Finder {
    /// Nothing uses the value of `expression`.
    fn discard(&mut self, expression: &Expression) {
        match expression.get_inner_expression() {
            Expression::NumericLiteral(literal) => self.0.add(span(&**literal), NEXT_NUMBER),
            Expression::StringLiteral(literal) => self.0.add(span(&**literal), EMPTY_STRING),
            _ => {}
        }
    }

    /// All that counts of `expression` is whether it is true.
    fn condition(&mut self, expression: &Expression) {
        if number(expression).is_some_and(|value| value > 0.0) {
            self.0.add(span(expression.get_inner_expression()), NEXT_NUMBER);
        }
    }

    /// In `a && a?.b`, the question mark never meets a missing `a`.
    fn guard(&mut self, logic: &LogicalExpression) {
        if let Expression::Identifier(checked) = &logic.left
            && let Some(member) = first_member(&logic.right)
            && matches!(member.object(), Expression::Identifier(object) if object.name == checked.name)
        {
            self.0.add(span(member), "RemoveOptionalChain");
        }
    }
}

impl<'a> Visit<'a> for Finder {
    fn visit_declaration(&mut self, declaration: &Declaration<'a>) {
        if declaration.declare() {
            self.0.add_never_run(span(declaration));
        } else {
            walk::walk_declaration(self, declaration);
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::IfStatement(branch) => self.condition(&branch.test),
            Statement::WhileStatement(repeat) => self.condition(&repeat.test),
            Statement::DoWhileStatement(repeat) => self.condition(&repeat.test),
            Statement::ExpressionStatement(alone) => self.discard(&alone.expression),
            Statement::ReturnStatement(exit) => {
                if let Some(value) = exit.argument.as_ref().filter(|value| is_undefined(value)) {
                    self.0.add(exit.span.start..span(value).end, "Return->Undefined");
                }
            }
            _ => {}
        }
        walk::walk_statement(self, statement);
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        if let (Some(first), Some(last)) = (body.statements.first(), body.statements.last())
            && body.statements.iter().all(does_nothing)
        {
            self.0.add(span(first).start..span(last).end, EMPTY_BODY);
        }
        walk::walk_function_body(self, body);
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let range = span(expression);
        match expression {
            Expression::BinaryExpression(binary) if is_unit(&binary.right) => {
                self.0.add(range.clone(), "Mult->Div");
                self.0.add(range, "Div->Mult");
            }
            Expression::BinaryExpression(sum) if number(&sum.right) == Some(0.0) && is_plain_number(&sum.left) => {
                self.0.add(range.clone(), "Add->Sub");
                self.0.add(range, "Sub->Add");
            }
            Expression::AssignmentExpression(assign) if is_unit(&assign.right) => {
                self.0.add(range.clone(), "MultAssign->DivAssign");
                self.0.add(range, "DivAssign->MultAssign");
            }
            Expression::UnaryExpression(unary) if unary.operator.is_void() => self.discard(&unary.argument),
            Expression::UnaryExpression(unary) if unary.operator.is_not() => self.condition(&unary.argument),
            Expression::SequenceExpression(sequence) => {
                for unused in sequence.expressions.iter().rev().skip(1) {
                    self.discard(unused);
                }
            }
            Expression::LogicalExpression(logic) if logic.operator == LogicalOperator::And => self.guard(logic),
            Expression::ArrowFunctionExpression(arrow) if arrow.body.as_expression().is_some_and(is_undefined) => {
                self.0.add(span(&arrow.body), "Return->Undefined");
            }
            _ => {}
        }
        walk::walk_expression(self, expression);
    }
}
