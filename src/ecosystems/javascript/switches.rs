//! One copy of a source that holds many mutants, so that the runner transforms it only once.
//!
//! A mutant is put into the smallest *slot* around it: a place where any expression, or any simple statement, is read
//! the same way whatever stands around it. The slot then has the mutated text once, behind a switch, and its own text.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use super::probes::{self, Insertions};
use super::syntax::with_program;
use crate::execution::instrumentation::Switched;
use crate::scan::syntax::guarded;
use crate::scan::syntax::mutants::Mutant;

/// No mutant adds more than this to the copy, which so stays in proportion to their number.
const MAX_SLOT_BYTES: usize = 1000;
/// Jest lets a mock's factory use no outer variable, unless its name starts like this one.
const IS_ON: &str = "cov_gson";
/// A compiler rewrites a file that has one of these by the very shape of its code.
const REWRITTEN: [&str; 6] = ["vi.mock(", "vi.hoisted(", "jest.mock(", "/macro", ".macro", "import.meta.vitest"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Expression,
    Statement,
    /// All the statements of a function. Only a mutant that replaces them all goes here.
    Body,
    /// Tools read this code without running it, so it holds no mutant.
    Closed,
}

struct Slot {
    range: Range<u32>,
    kind: Kind,
}

pub fn copy(path: &str, text: &str, mutants: &[(u32, &Mutant)]) -> Option<Switched> {
    if REWRITTEN.iter().any(|word| text.contains(word)) {
        return None;
    }
    let find = |program: &Program| {
        let mut finder = Finder { text, slots: Vec::new() };
        finder.visit_program(program);
        finder.slots
    };
    let slots = guarded(text, || with_program(path, text, find)).ok()?;
    let held = distribute(&slots, mutants);

    let (mut insertions, mut numbers) = (Insertions::default(), Vec::new());
    // A test may take `process` away later.
    insertions.add_call(probes::start_of_file(text), &format!("{IS_ON}(-2)"));
    for (&place, mutants) in &held {
        let slot = &slots[place];
        let mut branches = String::new();
        for &(number, mutant) in mutants {
            numbers.push(number);
            branches += &branch(text, slot, number, mutant);
        }
        match slot.kind {
            Kind::Expression => insertions.wrap(slot.range.clone(), format!("({branches}"), ")".into()),
            Kind::Statement => insertions.wrap(slot.range.clone(), format!("{{{branches}"), "}".into()),
            Kind::Body | Kind::Closed => insertions.wrap(slot.range.clone(), branches, String::new()),
        }
    }
    let mut text = insertions.apply(text);
    // Both declarations are hoisted, so they work even where a cycle of imports calls into the file before it has run.
    _ = write!(
        text,
        "\n;var {IS_ON}_test;function {IS_ON}(mutant){{\
           if(!{IS_ON}_test){{\
             var host=globalThis.process;\
             if(!host||!host.gapscanSwitch)return false;\
             {IS_ON}_test=host.gapscanSwitch()\
           }}\
           return {IS_ON}_test(mutant)\
         }}\n"
    );
    Some(Switched { text, numbers })
}

/// The code that runs a mutant if it is on, and else goes on to what follows it.
fn branch(text: &str, slot: &Slot, number: u32, mutant: &Mutant) -> String {
    let before = &text[slot.range.start as usize..mutant.range.start as usize];
    let after = &text[mutant.range.end as usize..slot.range.end as usize];
    let mutated = [before, &mutant.after, after].concat();
    // The text of a function may be run where the switch is unknown.
    let is_on = format!("typeof {IS_ON}==\"function\"&&{IS_ON}({number})");
    match slot.kind {
        Kind::Expression => format!("{is_on}?({mutated}):"),
        Kind::Statement => format!("if({is_on}){{{mutated}}}else "),
        Kind::Body | Kind::Closed => format!("if({is_on}){{{mutated};return}}"),
    }
}

/// The mutants that can be held, by the place of their slot in `slots`. Those are in the order of the text, the outer first.
fn distribute<'m>(slots: &[Slot], mutants: &[(u32, &'m Mutant)]) -> BTreeMap<usize, Vec<(u32, &'m Mutant)>> {
    let mut mutants = mutants.to_vec();
    mutants.sort_by_key(|(_, mutant)| mutant.range.start);
    let mut held = BTreeMap::<_, Vec<_>>::new();
    let mut upcoming = slots.iter().enumerate().peekable();
    let mut around: Vec<(usize, &Slot)> = Vec::new();
    for (number, mutant) in mutants {
        while let Some(next) = upcoming.next_if(|(_, slot)| slot.range.start <= mutant.range.start) {
            while around.pop_if(|(_, slot)| slot.range.end <= next.1.range.start).is_some() {}
            around.push(next);
        }
        let Some(&(place, slot)) = around.iter().rev().find(|(_, slot)| slot.range.end >= mutant.range.end) else {
            continue;
        };
        let fits = match slot.kind {
            Kind::Expression | Kind::Statement => slot.range.len() <= MAX_SLOT_BYTES,
            Kind::Body => slot.range == mutant.range && mutant.after.len() <= MAX_SLOT_BYTES,
            Kind::Closed => false,
        };
        if fits {
            held.entry(place).or_default().push((number, mutant));
        }
    }
    held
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

    fn visit_argument(&mut self, argument: &Argument<'a>) {
        match argument.as_expression() {
            Some(expression) => self.value(expression),
            None => walk::walk_argument(self, argument),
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
