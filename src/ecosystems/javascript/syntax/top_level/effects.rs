//! Whether evaluating some code may change anything but its own result.
//!
//! As bundlers do, this takes any call for an effect unless it is annotated as pure or is known to be. Unlike them, it
//! takes the reading of a property for none.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;

use crate::ecosystems::javascript::syntax::expressions::dotted_text;

/// Functions and classes that only make a value, of the language and of the common libraries for user interfaces.
#[rustfmt::skip]
const PURE: &[&str] = &[
    "Map", "Set", "WeakMap", "WeakSet", "RegExp", "Error", "TypeError", "Date", "Array", "Uint8Array", "URL", "Symbol",
    "Symbol.for", "BigInt", "String", "Number", "Boolean", "TextEncoder", "TextDecoder", "String.raw", "Promise.resolve",
    "Object.create", "Object.keys", "Object.values", "Object.entries", "Object.fromEntries", "Array.isArray", "require",
    "JSON.stringify", "JSON.parse", "memo", "forwardRef", "createContext", "lazy", "defineComponent",
    "defineAsyncComponent",
];

/// All that hangs on these only makes a value: schemas and styled components among them.
const PURE_OWNERS: &[&str] = &["Math", "z", "styled"];

pub fn of_expression(expression: &Expression) -> bool {
    found_by(|search| search.visit_expression(expression))
}

pub fn of_variable(variable: &VariableDeclarator) -> bool {
    found_by(|search| search.visit_variable_declarator(variable))
}

pub fn of_class(class: &Class) -> bool {
    found_by(|search| search.visit_class(class))
}

fn found_by(visit: impl FnOnce(&mut Search)) -> bool {
    let mut search = Search { has_effect: false };
    visit(&mut search);
    search.has_effect
}

fn is_pure(callee: &Expression) -> bool {
    let is_listed = |name: String| PURE.contains(&name.strip_prefix("React.").unwrap_or(&name));
    dotted_text(callee).is_some_and(is_listed) || PURE_OWNERS.contains(&head_of(callee))
}

/// The `a` of `a.b().c`.
fn head_of<'e>(mut expression: &'e Expression) -> &'e str {
    loop {
        expression = match expression.get_inner_expression() {
            Expression::Identifier(id) => return &id.name,
            Expression::StaticMemberExpression(member) => &member.object,
            Expression::CallExpression(call) => &call.callee,
            _ => return "",
        }
    }
}

/// To freeze or fill an object that is made on the spot changes nothing that exists.
fn changes_only_a_literal(call: &CallExpression) -> bool {
    let first = call.arguments.first().and_then(Argument::as_expression).map(Expression::get_inner_expression);
    dotted_text(&call.callee).is_some_and(|name| matches!(&*name, "Object.freeze" | "Object.seal" | "Object.assign"))
        && matches!(first, Some(Expression::ObjectExpression(_) | Expression::ArrayExpression(_)))
}

struct Search {
    has_effect: bool,
}

impl<'a> Visit<'a> for Search {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.has_effect |= match expression {
            Expression::NewExpression(new) => !new.pure && !is_pure(&new.callee),
            Expression::TaggedTemplateExpression(tagged) => !is_pure(&tagged.tag),
            Expression::UnaryExpression(unary) => unary.operator == UnaryOperator::Delete,
            Expression::AssignmentExpression(_)
            | Expression::UpdateExpression(_)
            | Expression::AwaitExpression(_)
            | Expression::ImportExpression(_) => true,
            _ => false,
        };
        walk::walk_expression(self, expression);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.has_effect |= !call.pure && !is_pure(&call.callee) && !changes_only_a_literal(call);
        walk::walk_call_expression(self, call);
    }

    fn visit_decorator(&mut self, _: &Decorator<'a>) {
        self.has_effect = true;
    }

    fn visit_static_block(&mut self, _: &StaticBlock<'a>) {
        self.has_effect = true;
    }

    /// The value of a field is evaluated for each instance, unless the field is static.
    fn visit_property_definition(&mut self, field: &PropertyDefinition<'a>) {
        self.visit_decorators(&field.decorators);
        self.visit_property_key(&field.key);
        if let Some(value) = field.value.as_ref().filter(|_| field.r#static) {
            self.visit_expression(value);
        }
    }

    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
}
