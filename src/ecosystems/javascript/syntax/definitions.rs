//! JavaScript's functions, variables and objects, and what makes each of them run.

use std::borrow::Cow;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use super::expressions::dotted_text;
use super::span;
use super::walker::{Context, Walker};
use crate::scan::outline::{DefId, DefKind, MODULE, Ref, Trigger, UseKind};
use crate::scan::syntax::builder::{Body, Definition, is_protocol_method};

/// Whether the language or its standard library calls a method of this name on any object that is handed to it.
fn is_called_implicitly(name: &str) -> bool {
    // A computed name is mostly a well-known symbol, as in `[Symbol.iterator]`.
    name.starts_with('[')
        || matches!(name, "constructor" | "toString" | "toJSON" | "valueOf" | "return" | "handleEvent")
        || is_protocol_method(name)
}

/// A function of either syntax.
#[derive(Clone, Copy)]
pub enum Callable<'t, 'a> {
    Function(&'t Function<'a>),
    Arrow(&'t ArrowFunctionExpression<'a>),
}

impl<'t, 'a> From<&'t Function<'a>> for Callable<'t, 'a> {
    fn from(function: &'t Function<'a>) -> Self {
        Self::Function(function)
    }
}

impl<'t, 'a> From<&'t ArrowFunctionExpression<'a>> for Callable<'t, 'a> {
    fn from(arrow: &'t ArrowFunctionExpression<'a>) -> Self {
        Self::Arrow(arrow)
    }
}

impl<'t, 'a> Callable<'t, 'a> {
    pub fn of(expression: &'t Expression<'a>) -> Option<Self> {
        match expression.get_inner_expression() {
            Expression::FunctionExpression(function) => Some(Self::Function(function)),
            Expression::ArrowFunctionExpression(arrow) => Some(Self::Arrow(arrow)),
            _ => None,
        }
    }

    /// `None` for an overload signature or a declaration.
    fn body(self) -> Option<Body> {
        let block = match self {
            Self::Function(function) => function.body.as_deref()?,
            Self::Arrow(arrow) => match arrow.get_function_body() {
                Some(block) => block,
                None => {
                    let range = span(&arrow.body);
                    return Some(Body {
                        first_statement: range.start,
                        signature_end: arrow.params.span.end,
                        range,
                        is_stub: false,
                    });
                }
            },
        };
        let is_hoisted = |statement: &&Statement| matches!(statement, Statement::FunctionDeclaration(_));
        let first = block.statements.iter().find(|statement| !is_hoisted(statement));
        let sets_fields = matches!(self, Self::Function(function)
            if function.params.items.iter().any(|parameter| parameter.accessibility.is_some() || parameter.readonly));
        Some(Body {
            range: span(block),
            first_statement: first.map_or(span(block), span).start,
            signature_end: block.span.start,
            is_stub: !sets_fields && block.statements.iter().all(throws_not_implemented),
        })
    }
}

fn throws_not_implemented(statement: &Statement) -> bool {
    let Statement::ThrowStatement(throw) = statement else { return false };
    let Expression::NewExpression(error) = &throw.argument else { return false };
    let mut words = dotted_text(&error.callee).unwrap_or_default();
    if let Some(Argument::StringLiteral(message)) = error.arguments.first() {
        words.push_str(&message.value);
    }
    words.retain(|c| c.is_ascii_alphabetic());
    words.make_ascii_lowercase();
    ["notimplemented", "notyetimplemented", "unimplemented"].iter().any(|phrase| words.contains(phrase))
}

impl<'s> Walker<'s> {
    /// A definition that is known by a variable's name.
    pub fn named<'n>(&self, name: &'n str, name_at: u32, start: u32) -> Definition<'n> {
        let (parent, trigger) = match self.context.namespace {
            Some(namespace) => (namespace, Trigger::Member),
            None => (self.out.owner, Trigger::Reference),
        };
        let public = self.context.namespace.is_some() && self.context.exporting;
        Definition { name, kind: DefKind::Value, trigger, parent, public, name_at, start }
    }

    /// A definition that is a member of the current owner.
    pub fn member_named<'n>(&self, name: &'n str, trigger: Trigger, name_at: u32, start: u32) -> Definition<'n> {
        let trigger = if is_called_implicitly(name) { Trigger::Parent } else { trigger };
        let public = !name.starts_with('#');
        Definition { name, kind: DefKind::Value, trigger, parent: self.out.owner, public, name_at, start }
    }

    pub fn key_name<'a>(&self, key: &PropertyKey<'a>) -> Cow<'a, str> {
        match key {
            PropertyKey::PrivateIdentifier(private) => format!("#{}", private.name).into(),
            _ => key.static_name().unwrap_or_else(|| {
                format!("[{}]", key.as_expression().and_then(dotted_text).as_deref().unwrap_or("computed")).into()
            }),
        }
    }

    pub fn function(&mut self, definition: Definition, callable: Callable, is_method: bool) -> Option<DefId> {
        let body = callable.body()?;
        let (def, outer) = self.out.enter(&Definition { kind: DefKind::Function, ..definition }, Some(body));
        self.function_body(callable, is_method);
        self.out.leave(outer);
        Some(def)
    }

    /// An anonymous function is part of the definition around it.
    pub fn callback(&mut self, callable: Callable) {
        self.function_body(callable, false);
    }

    fn function_body(&mut self, callable: Callable, is_method: bool) {
        if !self.out.open_scope() {
            return;
        }
        let around = self.context;
        let this_is_instance = is_method || (around.this_is_instance && matches!(callable, Callable::Arrow(_)));
        self.context = Context { executor: self.out.owner, this_is_instance, ..Context::default() };
        match callable {
            Callable::Function(function) => {
                self.context.types_are_uses = around.types_are_uses;
                self.visit_formal_parameters(&function.params);
                self.context.types_are_uses = false;
                if let Some(annotation) = &function.return_type {
                    self.visit_ts_type_annotation(annotation);
                }
                if let Some(body) = &function.body {
                    self.visit_statements(&body.statements);
                }
            }
            Callable::Arrow(arrow) => {
                self.visit_formal_parameters(&arrow.params);
                if let Some(annotation) = &arrow.return_type {
                    self.visit_ts_type_annotation(annotation);
                }
                self.visit_arrow_function_body(&arrow.body);
            }
        }
        self.context = around;
        self.out.scopes.close();
    }

    pub fn function_declaration(&mut self, function: &Function, start: u32) -> Option<DefId> {
        let (name, at) = function.id.as_ref().map_or(("default", start), |id| (id.name.as_str(), id.span.start));
        let def = self.function(self.named(name, at, start), function.into(), false)?;
        self.out.declare_def(name, def);
        Some(def)
    }

    /// Defines whatever `value` is. A table of functions runs none of them until it is used, unless a call builds it.
    pub fn define(&mut self, definition: Definition, value: &Expression) -> DefId {
        if let Some(callable) = Callable::of(value) {
            return self.function(definition, callable, false).unwrap_or(MODULE);
        }
        if let Expression::ClassExpression(class) = value.get_inner_expression() {
            return self.class(definition, class);
        }
        let around = self.context;
        self.context = Context { namespace: None, exporting: false, called: false, ..around };
        let (def, outer) = self.out.enter(&definition, None);
        match value.get_inner_expression() {
            Expression::ObjectExpression(object) => self.object(object, true),
            _ => self.visit_expression(value),
        }
        self.out.leave(outer);
        if self.context.called {
            self.out.scopes.add_use(around.executor, UseKind::Part, Ref::def(def).0);
        }
        self.context = around;
        def
    }

    pub fn variable(&mut self, declarator: &VariableDeclarator) {
        if let Some(annotation) = &declarator.type_annotation {
            self.visit_ts_type_annotation(annotation);
        }
        let Some(value) = &declarator.init else { return self.visit_binding_pattern(&declarator.id) };
        if self.bind_required(&declarator.id, value) || self.take_apart(&declarator.id, value) {
            return;
        }
        let is_top_level = self.out.scopes.depth() == 1 || self.context.namespace.is_some();
        let is_code =
            Callable::of(value).is_some() || matches!(value.get_inner_expression(), Expression::ClassExpression(_));
        match &declarator.id {
            BindingPattern::BindingIdentifier(id) if is_top_level || is_code => {
                let def = self.define(self.named(&id.name, id.span.start, declarator.span.start), value);
                self.out.declare_def(&id.name, def);
            }
            pattern => {
                self.visit_binding_pattern(pattern);
                let holds_object = matches!(value.get_inner_expression(), Expression::ObjectExpression(_));
                let name = pattern.get_binding_identifier().filter(|_| holds_object).map_or("", |id| id.name.as_str());
                let outer = self.out.qualify(name);
                self.visit_expression(value);
                self.out.leave(outer);
            }
        }
    }

    /// The members of an object that `is_named` run when they are asked for. Any other object may be in the hands
    /// of a library, which would call them unseen.
    pub fn object(&mut self, object: &ObjectExpression, is_named: bool) {
        let trigger = if is_named { Trigger::Member } else { Trigger::Parent };
        for item in &object.properties {
            let ObjectPropertyKind::ObjectProperty(property) = item else {
                self.visit_object_property_kind(item);
                continue;
            };
            if property.computed {
                self.visit_property_key(&property.key);
            }
            let value = property.value.get_inner_expression();
            let is_alias = is_named && matches!(value, Expression::Identifier(_));
            if Callable::of(value).is_some() || is_alias {
                let name = self.key_name(&property.key);
                self.define(self.member_named(&name, trigger, span(&property.key).start, property.span.start), value);
            } else if let Expression::ObjectExpression(inner) = value {
                let outer = self.out.qualify(&property.key.static_name().unwrap_or_default());
                self.object(inner, false);
                self.out.leave(outer);
            } else {
                self.visit_expression(&property.value);
            }
        }
    }

    pub fn assignment(&mut self, assignment: &AssignmentExpression) {
        let (start, value) = (assignment.span.start, &assignment.right);
        let member = assignment.left.as_member_expression();
        let (object, property) =
            (member.map(MemberExpression::object), member.and_then(|it| it.static_property_info()));
        match (object, property) {
            (Some(object), Some((_, "exports"))) if object.is_specific_id("module") => {
                return self.export_module(value, start);
            }
            (Some(object), Some((at, name)))
                if object.is_specific_id("exports") || object.is_specific_member_access("module", "exports") =>
            {
                return self.export_property(name, at.start, start, value);
            }
            _ if Callable::of(value).is_none() => return walk::walk_assignment_expression(self, assignment),
            _ => {}
        }
        let (name, at) = match (&assignment.left, property) {
            (_, Some((at, name))) => (Cow::from(name), at.start),
            (AssignmentTarget::AssignmentTargetIdentifier(id), _) => (id.name.as_str().into(), id.span.start),
            (AssignmentTarget::PrivateFieldExpression(it), _) => {
                (format!("#{}", it.field.name).into(), it.field.span.start)
            }
            _ => return walk::walk_assignment_expression(self, assignment),
        };
        let receiver = object.and_then(dotted_text).unwrap_or_default();
        let trigger = match receiver.strip_suffix(".prototype") {
            Some(_) => Trigger::Member,
            None if object.is_none() || name.starts_with("on") || is_global_object(&receiver) => Trigger::Parent,
            None => Trigger::LikelyMember,
        };
        let outer = self.out.qualify(if receiver == "this" { "" } else { receiver.trim_end_matches(".prototype") });
        let def = self.define(Definition { public: false, ..self.member_named(&name, trigger, at, start) }, value);
        self.out.leave(outer);
        match object {
            Some(object) => self.visit_expression(object),
            None => self.out.scopes.add_use(self.context.executor, UseKind::Whole, Ref::def(def).0),
        }
    }

    pub fn namespace(&mut self, namespace: &TSNamespaceDeclaration) {
        let definition = self.named(&namespace.id.name, namespace.id.span.start, namespace.span.start);
        let (def, outer) = self.out.enter(&definition, None);
        self.out.declare_def(&namespace.id.name, def);
        if self.out.open_scope() {
            let around = self.context;
            self.context = Context { namespace: Some(def), exporting: false, ..around };
            self.out.owner = around.executor;
            self.visit_ts_namespace_declaration_body(&namespace.body);
            self.context = around;
            self.out.scopes.close();
        }
        self.out.leave(outer);
    }
}

fn is_global_object(receiver: &str) -> bool {
    matches!(receiver.split('.').next(), Some("globalThis" | "window" | "global" | "self" | "console" | "process"))
}
