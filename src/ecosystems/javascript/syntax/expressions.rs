//! What JavaScript's expressions use: names, members, and strings that may stand for either.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use smallvec::SmallVec;

use super::walker::Walker;
use crate::scan::facts::Sym;
use crate::scan::outline::UseKind;
use crate::scan::syntax::scopes::Purpose;

pub type Path = SmallVec<[Sym; 6]>;

/// Splits `head.a["b"]` into `head` and `[a, b]`.
pub fn split_members<'t, 'a>(expression: &'t Expression<'a>) -> (&'t Expression<'a>, Path) {
    let (mut head, mut path) = (expression.get_inner_expression(), Path::new());
    while let Some((object, name)) = head.as_member_expression().and_then(named_member) {
        path.push(name);
        head = object.get_inner_expression();
    }
    path.reverse();
    (head, path)
}

fn named_member<'t, 'a>(member: &'t MemberExpression<'a>) -> Option<(&'t Expression<'a>, Sym)> {
    let name = match member {
        MemberExpression::PrivateFieldExpression(private) => Sym::of(&format!("#{}", private.field.name)),
        _ => Sym::of(member.static_property_name()?),
    };
    Some((member.object(), name))
}

/// `a.b.c` as text, if the expression is that simple and short.
pub fn dotted_text(mut expression: &Expression) -> Option<String> {
    let mut parts = SmallVec::<[&str; 6]>::new();
    while parts.len() < 6 {
        let head = match expression.get_inner_expression() {
            Expression::Identifier(id) => id.name.as_str(),
            Expression::ThisExpression(_) => "this",
            Expression::ImportMeta(_) => "import.meta",
            Expression::StaticMemberExpression(member) => {
                parts.push(member.property.name.as_str());
                expression = &member.object;
                continue;
            }
            _ => return None,
        };
        return Some(parts.iter().rfold(head.to_owned(), |text, part| text + "." + part));
    }
    None
}

/// The text of a string expression, with `*` for each part that is computed.
pub fn shape(expression: &Expression) -> String {
    fn shape_within(expression: &Expression, depth: u8) -> String {
        match expression.get_inner_expression() {
            Expression::StringLiteral(string) => string.value.to_string(),
            Expression::TemplateLiteral(template) => template_shape(template),
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition && depth > 0 => {
                shape_within(&sum.left, depth - 1) + &shape_within(&sum.right, depth - 1)
            }
            Expression::Identifier(id) if id.name == "__dirname" => ".".into(),
            Expression::CallExpression(call) if depth > 0 && joins_to_own_folder(call) => {
                let part = |it: &Argument| it.as_expression().map_or("*".into(), |it| shape_within(it, depth - 1));
                call.arguments.iter().map(part).collect::<Vec<_>>().join("/")
            }
            _ => "*".into(),
        }
    }
    shape_within(expression, 6)
}

/// `path.join(__dirname, …)` and its like.
fn joins_to_own_folder(call: &CallExpression) -> bool {
    matches!(call.callee_name(), Some("join" | "resolve"))
        && call.arguments.first().and_then(Argument::as_expression).is_some_and(|it| it.is_specific_id("__dirname"))
}

fn template_shape(template: &TemplateLiteral) -> String {
    template.quasis.iter().map(|part| part.value.raw.as_str()).collect::<Vec<_>>().join("*")
}

impl Walker<'_> {
    pub fn member(&mut self, member: &MemberExpression) {
        if let Some((object, name)) = named_member(member) {
            let (head, mut path) = split_members(object);
            path.push(name);
            return self.members_of(head, &path);
        }
        let MemberExpression::ComputedMemberExpression(computed) = member else { return };
        if self.is_instance(computed.object.get_inner_expression())
            && !self.out.computed_string(&shape(&computed.expression))
        {
            self.out.add_use(UseKind::AnyOwnMember, 0);
        }
        walk::walk_computed_member_expression(self, computed);
    }

    fn is_instance(&self, head: &Expression) -> bool {
        self.context.this_is_instance && matches!(head, Expression::ThisExpression(_) | Expression::Super(_))
    }

    fn members_of(&mut self, head: &Expression, path: &[Sym]) {
        if let Expression::Identifier(id) = head {
            self.out.scopes.refer(self.out.owner, &id.name, path, Purpose::Use(UseKind::Whole));
        } else if self.is_instance(head) {
            self.out.use_own_members(path);
        } else if let Some(required) = self.required(head, path) {
            self.context.called = true;
            self.out.add_use(UseKind::Whole, required.0);
        } else {
            self.out.use_members(path);
            self.visit_expression(head);
        }
    }

    pub fn jsx_member(&mut self, mut member: &JSXMemberExpression) {
        let mut path = Path::new();
        loop {
            path.insert(0, Sym::of(&member.property.name));
            match &member.object {
                JSXMemberExpressionObject::MemberExpression(inner) if path.len() < 8 => member = inner,
                JSXMemberExpressionObject::IdentifierReference(id) => {
                    return self.out.scopes.refer(self.out.owner, &id.name, &path, Purpose::Use(UseKind::Whole));
                }
                _ => return self.out.use_members(&path),
            }
        }
    }

    /// Notes a use of `a.b.c`. Says whether the expression has that form.
    pub fn dotted_name(&mut self, expression: &Expression, kind: UseKind) -> bool {
        let (Expression::Identifier(id), path) = split_members(expression) else { return false };
        self.out.scopes.refer(self.out.owner, &id.name, &path, Purpose::Use(kind));
        true
    }

    /// `const { a, b } = x.y` uses those two members, and not all of `x.y`. Says whether it had that form.
    pub fn take_apart(&mut self, pattern: &BindingPattern, value: &Expression) -> bool {
        let BindingPattern::ObjectPattern(object) = pattern else { return false };
        let names: Option<Path> = object.properties.iter().map(|it| Some(Sym::of(&it.key.static_name()?))).collect();
        let is_plain = object.rest.is_none() && names.is_some_and(|names| self.only_members(value, &names));
        if is_plain {
            self.visit_binding_pattern(pattern);
        }
        is_plain
    }

    /// Notes a use of some members of `a.b.c`. Says whether the object has that form.
    fn only_members(&mut self, object: &Expression, names: &[Sym]) -> bool {
        let (head @ Expression::Identifier(_), path) = split_members(object) else { return false };
        for &name in names {
            self.members_of(head, &[&path[..], &[name]].concat());
        }
        true
    }

    pub fn destructured(&mut self, key: &PropertyKey) {
        if let PropertyKey::StaticIdentifier(name) = key {
            self.out.use_members(&[Sym::of(&name.name)]);
        }
    }

    pub fn call(&mut self, call: &CallExpression) {
        self.context.called = true;
        if self.loading_call(call) {
            return;
        }
        if let [object, Argument::StringLiteral(name), rest @ ..] = &call.arguments[..]
            && call.callee_name() == Some("spyOn")
            && object.as_expression().is_some_and(|object| self.only_members(object, &[Sym::of(&name.value)]))
        {
            for argument in rest {
                self.visit_argument(argument);
            }
            return;
        }
        if self.out.role.is_test() && declares_case(&call.callee) {
            match call.arguments.first().and_then(Argument::as_expression) {
                Some(Expression::StringLiteral(title)) => self.out.facts.cases.push(title.value.as_str().into()),
                Some(Expression::TemplateLiteral(title)) => self.out.facts.cases.push(template_shape(title).into()),
                _ => {}
            }
        }
        if let Expression::ComputedMemberExpression(method) = call.callee.get_inner_expression()
            && !method.expression.is_literal()
            && !self.is_instance(method.object.get_inner_expression())
            && !self.out.computed_string(&shape(&method.expression))
        {
            self.out.add_use(UseKind::AnyMember, 0);
        }
        walk::walk_call_expression(self, call);
    }

    pub fn binary(&mut self, binary: &BinaryExpression) {
        if let (BinaryOperator::Addition, Expression::StringLiteral(prefix)) = (binary.operator, &binary.left)
            && prefix.value.len() < 40
        {
            self.out.computed_string(&format!("{}*", prefix.value));
        }
        self.visit_expression(&binary.left);
        // Comparing with a class makes no instance of it.
        if binary.operator != BinaryOperator::Instanceof || !binary.right.is_entity_name_expression() {
            self.visit_expression(&binary.right);
        }
    }

    pub fn template(&mut self, template: &TemplateLiteral) {
        if template.quasis.len() > 1 && template.span.size() < 120 {
            self.out.computed_string(&template_shape(template));
        }
        if let Some(tail) = template.quasis.last() {
            self.out.string(&tail.value.raw);
        }
        self.visit_expressions(&template.expressions);
    }
}

pub const CASE_MODIFIERS: &[&str] =
    &["only", "skip", "todo", "concurrent", "serial", "sequential", "failing", "fails", "fixme"];
pub const CASE_TABLES: &[&str] = &["each", "for", "skipIf", "runIf"];

/// `it`, `test`, and their forms such as `test.only` and `it.each(table)`.
fn declares_case(callee: &Expression) -> bool {
    let modified = |callee: &Expression, modifiers: &[&str]| {
        matches!(callee, Expression::StaticMemberExpression(it)
            if modifiers.contains(&it.property.name.as_str()) && declares_case(&it.object))
    };
    match callee {
        Expression::Identifier(id) => id.name == "it" || id.name == "test",
        Expression::CallExpression(call) => modified(&call.callee, CASE_TABLES),
        Expression::TaggedTemplateExpression(table) => modified(&table.tag, CASE_TABLES),
        _ => modified(callee, CASE_MODIFIERS),
    }
}
