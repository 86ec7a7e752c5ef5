//! A *slot* is a place where any expression, or any simple statement, is read the same way whatever stands around it.

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Expression,
    Statement,
    /// All the statements of a function. Only a mutant that replaces them all goes here.
    Body,
    /// Tools read this code without running it, so it holds no mutant.
    Closed,
}

pub struct Slot {
    pub range: Range<u32>,
    pub kind: Kind,
}

/// In the order of the text, each before those within it.
pub fn find(text: &str, program: &Program) -> Vec<Slot> {
    let mut finder = Finder { text, slots: Vec::new() };
    finder.visit_program(program);
    finder.slots
}

struct Finder<'t> {
    text: &'t str,
    slots: Vec<Slot>,
}

impl Finder<'_> {
    fn add(&mut self, span: Span, kind: Kind) {
        self.slots.push(Slot { range: span.start..span.end, kind });
    }

    /// Visits an expression of which only the value counts: it is not called, assigned to or part of a chain.
    fn value<'a>(&mut self, expression: &Expression<'a>) {
        // A function takes its name from where it stands.
        if !expression.get_inner_expression().is_anonymous_function_definition() {
            self.add(expression.span(), Kind::Expression);
        }
        self.visit_expression(expression);
    }

    /// Whether a bundler or Node's loader finds a module or an export in this call.
    fn is_read_unrun(&self, callee: &Expression, arguments: &[Argument]) -> bool {
        let starts_with = |span: Span, start: &str| span.source_text(self.text).starts_with(start);
        let is_special = |span| ["import.meta", "exports", "module.exports"].iter().any(|it| starts_with(span, it));
        callee.is_specific_id("require")
            || starts_with(callee.span(), "import.meta")
            || arguments.iter().any(|argument| is_special(argument.span()))
    }
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            // TypeScript sets a class's fields after this statement, and must find it where it is.
            Statement::ExpressionStatement(it) if it.expression.is_super_call_expression() => {}
            Statement::ExpressionStatement(_)
            | Statement::ReturnStatement(_)
            | Statement::ThrowStatement(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_) => self.add(statement.span(), Kind::Statement),
            _ => {}
        }
        walk::walk_statement(self, statement);
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        if let (Some(first), Some(last)) = (body.statements.first(), body.statements.last()) {
            self.add(first.span().merge(last.span()), Kind::Body);
        }
        walk::walk_function_body(self, body);
    }

    fn visit_method_definition(&mut self, method: &MethodDefinition<'a>) {
        match method.value.body.as_ref().filter(|_| method.kind.is_constructor()) {
            // Fields are set within a constructor's body, so leaving that early is not the same as emptying it.
            Some(body) => {
                self.visit_formal_parameters(&method.value.params);
                self.add(body.span, Kind::Closed);
                self.visit_statements(&body.statements);
            }
            None => self.visit_function(&method.value, ScopeFlags::Function),
        }
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.visit_formal_parameters(&arrow.params);
        if arrow.get_function_body().is_none() {
            self.add(arrow.body.span(), Kind::Expression);
        }
        self.visit_arrow_function_body(&arrow.body);
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        for declarator in declaration.declarations.iter().filter(|_| !declaration.declare) {
            self.visit_binding_pattern(&declarator.id);
            declarator.init.iter().for_each(|value| self.value(value));
        }
    }

    fn visit_property_definition(&mut self, property: &PropertyDefinition<'a>) {
        property.value.iter().for_each(|value| self.value(value));
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        self.visit_binding_pattern(&parameter.pattern);
        parameter.initializer.iter().for_each(|value| self.value(value));
    }

    fn visit_assignment_pattern(&mut self, pattern: &AssignmentPattern<'a>) {
        self.visit_binding_pattern(&pattern.left);
        self.value(&pattern.right);
    }

    fn visit_if_statement(&mut self, branch: &IfStatement<'a>) {
        self.value(&branch.test);
        self.visit_statement(&branch.consequent);
        branch.alternate.iter().for_each(|other| self.visit_statement(other));
    }

    fn visit_while_statement(&mut self, repeat: &WhileStatement<'a>) {
        self.value(&repeat.test);
        self.visit_statement(&repeat.body);
    }

    fn visit_do_while_statement(&mut self, repeat: &DoWhileStatement<'a>) {
        self.visit_statement(&repeat.body);
        self.value(&repeat.test);
    }

    fn visit_for_statement(&mut self, repeat: &ForStatement<'a>) {
        repeat.init.iter().for_each(|init| self.visit_for_statement_init(init));
        repeat.test.iter().chain(&repeat.update).for_each(|part| self.value(part));
        self.visit_statement(&repeat.body);
    }

    fn visit_for_of_statement(&mut self, repeat: &ForOfStatement<'a>) {
        self.value(&repeat.right);
        self.visit_statement(&repeat.body);
    }

    fn visit_switch_case(&mut self, case: &SwitchCase<'a>) {
        case.test.iter().for_each(|test| self.value(test));
        self.visit_statements(&case.consequent);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        if property.shorthand || property.method || property.kind != PropertyKind::Init {
            self.visit_expression(&property.value);
        } else {
            self.value(&property.value);
        }
    }

    fn visit_array_expression_element(&mut self, element: &ArrayExpressionElement<'a>) {
        match element.as_expression() {
            Some(expression) => self.value(expression),
            None => walk::walk_array_expression_element(self, element),
        }
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let is_closed = match expression {
            Expression::CallExpression(call) => self.is_read_unrun(&call.callee, &call.arguments),
            Expression::NewExpression(call) => self.is_read_unrun(&call.callee, &call.arguments),
            other => matches!(other, Expression::ImportExpression(_)),
        };
        if is_closed { self.add(expression.span(), Kind::Closed) } else { walk::walk_expression(self, expression) }
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.add(decorator.span, Kind::Closed);
    }

    fn visit_ts_enum_declaration(&mut self, declaration: &TSEnumDeclaration<'a>) {
        self.add(declaration.span, Kind::Closed);
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
