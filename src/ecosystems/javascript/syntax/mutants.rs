//! JavaScript's and TypeScript's mutants.

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;

use super::expressions::dotted_text;
use super::{equivalents, span, with_program};
use crate::ecosystems::javascript::probes;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::{Collector, EMPTY_BODY, Mutant, Site, Watch, is_logging};

pub fn find(path: &str, text: &str) -> Result<Vec<Mutant>, ParseFailure> {
    with_program(path, text, |program| {
        let comments = program.comments.iter().map(|comment| comment.span.start..comment.span.end);
        let mut finder =
            Finder { out: Collector::new(text, comments, Watch::Probe(probes::start_of_file(text))), chain: false };
        finder.visit_statements(&program.body);
        equivalents::find(program).mark(&mut finder.out.mutants);
        finder.out.mutants
    })
}

struct Finder<'t> {
    out: Collector<'t>,
    /// The expression is the left side of a `??`, with which `&&` may not be mixed without brackets.
    chain: bool,
}

/// Whether a call only logs, or loads a module by its name.
fn is_left_alone(call: &CallExpression) -> bool {
    let callee = dotted_text(&call.callee).unwrap_or_default();
    let mut names = callee.rsplit('.');
    callee == "require" || names.next().zip(names.next()).is_some_and(|(method, receiver)| is_logging(receiver, method))
}

fn removable_call<'t, 'a>(expression: &'t Expression<'a>) -> Option<&'t CallExpression<'a>> {
    match expression {
        Expression::CallExpression(call) if !call.callee.is_super() => Some(call),
        Expression::AwaitExpression(awaited) => removable_call(&awaited.argument),
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::CallExpression(call) => Some(call),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Finder<'_> {
    fn at(&mut self, site: Site, visit: impl FnOnce(&mut Self)) {
        let around = std::mem::replace(&mut self.out.watch, Watch::Probe(site));
        visit(self);
        self.out.watch = around;
    }

    fn statement(&mut self, statement: &Statement<'a>) {
        let range = span(statement);
        match statement {
            Statement::ImportDeclaration(_)
            | Statement::ExportAllDeclaration(_)
            | Statement::ExportFromDeclaration(_) => return,
            Statement::IfStatement(branch) => self.negate(&branch.test),
            Statement::WhileStatement(repeat) => self.negate(&repeat.test),
            Statement::ThrowStatement(_) => self.out.add(range, "RemoveThrow", ";"),
            Statement::ExpressionStatement(alone)
                if removable_call(&alone.expression).is_some_and(|it| !is_left_alone(it)) =>
            {
                self.out.add(range, "RemoveCall", ";");
            }
            Statement::ReturnStatement(exit) => {
                if let Some(value) = exit.argument.as_ref().filter(|value| !value.is_undefined() && !value.is_void()) {
                    self.out.add(range.start..span(value).end, "Return->Undefined", "return undefined");
                }
            }
            // A label must stay right before its loop.
            Statement::LabeledStatement(labeled) => return self.statement(&labeled.body),
            _ => {}
        }
        walk::walk_statement(self, statement);
    }

    fn negate(&mut self, condition: &Expression) {
        let is_negated_anyway = match condition {
            Expression::BinaryExpression(binary) => binary.operator.is_equality() || binary.operator.is_relational(),
            Expression::UnaryExpression(unary) => unary.operator.is_not(),
            other => matches!(other, Expression::BooleanLiteral(_)),
        };
        if !is_negated_anyway {
            self.out.add(span(condition), "NegateCondition", format!("!({})", self.out.slice(span(condition))));
        }
    }

    /// `a?.b` without its question mark.
    fn unguard(&mut self, whole: Range<u32>, between: Range<u32>, new: &str) {
        self.out.swap(whole, between, "?.", new, "RemoveOptionalChain");
    }

    /// Passes over a function whose first line a comment exempts.
    fn is_exempt(&mut self, start: u32) -> bool {
        let is_exempt = self.out.is_marked(&(start..start));
        self.out.skipped += usize::from(is_exempt);
        is_exempt
    }
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_statements(&mut self, statements: &oxc_allocator::Vec<'a, Statement<'a>>) {
        for statement in statements {
            match statement {
                // Where a declaration stands says nothing of when it runs.
                Statement::FunctionDeclaration(_) => self.statement(statement),
                _ if statement.is_module_declaration() || matches!(statement, Statement::ClassDeclaration(_)) => {
                    self.statement(statement)
                }
                _ => self.at(Site::Before(span(statement).start), |finder| finder.statement(statement)),
            }
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.at(Site::Statement(span(statement)), |finder| finder.statement(statement));
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        if !self.is_exempt(function.span.start) {
            walk::walk_function(self, function, flags);
        }
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        let skipped = self.out.skipped;
        self.visit_statements(&body.statements);
        let is_trivial = match &body.statements[..] {
            [Statement::ReturnStatement(_) | Statement::ThrowStatement(_)] => true,
            [Statement::ExpressionStatement(alone)] => removable_call(&alone.expression).is_some(),
            _ => false,
        };
        if let (Some(first), Some(last)) = (body.statements.first(), body.statements.last())
            && !is_trivial
            && self.out.skipped == skipped
        {
            let range = span(first).start..span(last).end;
            self.at(Site::Before(range.start), |finder| finder.out.add(range, EMPTY_BODY, ";"));
        }
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        if self.is_exempt(arrow.span.start) {
            return;
        }
        self.visit_formal_parameters(&arrow.params);
        let (range, skipped) = (span(&arrow.body), self.out.skipped);
        match arrow.get_function_body() {
            Some(block) => self.visit_function_body(block),
            None => self.at(Site::Expression(range.clone()), |finder| {
                finder.visit_arrow_function_body(&arrow.body);
                if finder.out.skipped == skipped {
                    finder.out.add(range, "Return->Undefined", "undefined");
                }
            }),
        }
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let (range, in_chain) = (span(expression), std::mem::take(&mut self.chain));
        let between = |left: &Expression, right: &Expression| span(left).end..span(right).start;
        match expression {
            Expression::ImportExpression(_) => return,
            Expression::TaggedTemplateExpression(tagged) => return self.visit_expressions(&tagged.quasi.expressions),
            Expression::BinaryExpression(binary) if binary.operator.is_relational() => {
                self.out.add(range.clone(), "NegateCondition", format!("!({})", self.out.slice(range)));
            }
            Expression::BinaryExpression(binary) => {
                self.out.counterpart(range, between(&binary.left, &binary.right), binary.operator.as_str(), None);
            }
            Expression::LogicalExpression(logic) if logic.operator.is_coalesce() => {
                let bracket = |text: &str, needed| if needed { format!("({text})") } else { text.into() };
                self.chain = matches!(logic.left, Expression::LogicalExpression(_));
                let both = format!(
                    "{} && {}",
                    bracket(self.out.slice(span(&logic.left)), self.chain),
                    self.out.slice(span(&logic.right))
                );
                self.out.replace(range.clone(), range, "Nullish->And", &bracket(&both, in_chain));
            }
            Expression::LogicalExpression(logic) => {
                self.out.counterpart(range, between(&logic.left, &logic.right), logic.operator.as_str(), None);
            }
            Expression::AssignmentExpression(assign) => {
                self.out.counterpart(
                    range,
                    span(&assign.left).end..span(&assign.right).start,
                    assign.operator.as_str(),
                    None,
                );
            }
            Expression::UpdateExpression(update) => {
                let at = if update.prefix { range.start } else { range.end - 2 };
                let (name, new) = if update.operator.as_str() == "++" {
                    ("Increment->Decrement", "--")
                } else {
                    ("Decrement->Increment", "++")
                };
                self.out.replace(range, at..at + 2, name, new);
            }
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                // `!function () {}()` has its sign for the parser's sake.
                let operand = self.out.slice(span(&unary.argument));
                if !["function", "async", "class", "{"].iter().any(|start| operand.starts_with(start)) {
                    self.out.add(range, "RemoveNot", operand);
                }
            }
            Expression::ConditionalExpression(choice) => self.negate(&choice.test),
            Expression::BooleanLiteral(flag) if flag.value => self.out.add(range, "True->False", "false"),
            Expression::BooleanLiteral(_) => self.out.add(range, "False->True", "true"),
            Expression::NumericLiteral(number) => {
                self.out.number(range.clone(), number.value, self.out.slice(range).contains('.'))
            }
            Expression::StringLiteral(_) | Expression::TemplateLiteral(_) => self.out.empty_string(range),
            _ => {}
        }
        walk::walk_expression(self, expression);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if is_left_alone(call) {
            return self.out.skipped += 1;
        }
        if call.optional {
            self.unguard(span(call), span(&call.callee).end..call.span.end, "");
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        if member.optional() {
            self.unguard(
                span(member),
                span(member.object()).end..span(member).end,
                if member.is_computed() { "" } else { "." },
            );
        }
        walk::walk_member_expression(self, member);
    }

    fn visit_property_key(&mut self, _: &PropertyKey<'a>) {}

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_ts_enum_declaration(&mut self, _: &TSEnumDeclaration<'a>) {}

    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}
}
