//! JavaScript's classes and their members.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::definitions::Callable;
use super::expressions::dotted_text;
use super::span;
use super::walker::{Context, Walker};
use crate::scan::outline::{DefId, DefKind, Trigger, UseKind};
use crate::scan::syntax::builder::Definition;

/// What methods and fields have in common.
struct Member<'t, 'a> {
    key: &'t PropertyKey<'a>,
    decorators: &'t [Decorator<'a>],
    accessibility: Option<TSAccessibility>,
    start: u32,
}

impl Walker<'_> {
    pub fn class_declaration(&mut self, class: &Class) -> DefId {
        let (name, at) =
            class.id.as_ref().map_or(("default", class.span.start), |id| (id.name.as_str(), id.span.start));
        let def = self.class(self.named(name, at, class.span.start), class);
        self.out.declare_def(name, def);
        def
    }

    /// A class that is returned or passed on is used wherever it is written.
    pub fn class_expression(&mut self, class: &Class) {
        let name = class.id.as_ref().map_or("class", |id| id.name.as_str());
        self.class(self.member_named(name, Trigger::Parent, class.span.start, class.span.start), class);
    }

    pub fn class(&mut self, mut definition: Definition, class: &Class) -> DefId {
        let decorated = !class.decorators.is_empty();
        if decorated {
            definition.trigger = Trigger::Parent;
            definition.start = definition.start.min(class.decorators[0].span.start);
        }
        self.execute(|walker| {
            for decorator in &class.decorators {
                walker.visit_decorator(decorator);
            }
        });
        let (def, outer) = self.out.enter(&Definition { kind: DefKind::Class, ..definition }, None);
        let around = self.context;
        self.context = Context { executor: around.executor, this_is_instance: true, ..Context::default() };
        let base = class.heritage_expression().filter(|base| dotted_text(base).is_none_or(|name| name != "Error"));
        let computed_base = match base {
            Some(base) if self.dotted_name(base, UseKind::Base) => None,
            other => other,
        };
        if decorated || computed_base.is_some() {
            self.out.add_use(UseKind::LibraryBase, 0);
        }
        if let Some(base) = computed_base {
            self.execute(|walker| walker.visit_expression(base));
        }
        if self.out.open_scope() {
            self.context.types_are_uses = decorated;
            for element in &class.body.body {
                self.class_element(element);
            }
            self.out.scopes.close();
        }
        self.context = around;
        self.out.leave(outer);
        def
    }

    fn class_element(&mut self, element: &ClassElement) {
        match element {
            ClassElement::MethodDefinition(method) => {
                let MethodDefinition { key, decorators, accessibility, .. } = &**method;
                let member = Member { key, decorators, accessibility: *accessibility, start: method.span.start };
                self.method(&member, (&*method.value).into());
            }
            ClassElement::PropertyDefinition(field) => {
                let PropertyDefinition { key, decorators, accessibility, value, .. } = &**field;
                if let Some(annotation) = &field.type_annotation {
                    self.visit_ts_type_annotation(annotation);
                }
                let member = Member { key, decorators, accessibility: *accessibility, start: field.span.start };
                self.field(&member, value.as_ref(), field.r#static);
            }
            ClassElement::AccessorProperty(field) => {
                let AccessorProperty { key, decorators, accessibility, value, .. } = &**field;
                let member = Member { key, decorators, accessibility: *accessibility, start: field.span.start };
                self.field(&member, value.as_ref(), field.r#static);
            }
            ClassElement::StaticBlock(block) => self.static_code(|walker| walker.visit_statements(&block.body)),
            ClassElement::TSIndexSignature(_) => {}
        }
    }

    /// A field that holds a function counts as a method.
    fn field(&mut self, member: &Member, value: Option<&Expression>, is_static: bool) {
        if let Some(callable) = value.and_then(Callable::of) {
            return self.method(member, callable);
        }
        self.member_header(member);
        match value {
            Some(value) if is_static => self.static_code(|walker| walker.visit_expression(value)),
            Some(value) => self.visit_expression(value),
            None => {}
        }
    }

    fn method(&mut self, member: &Member, callable: Callable) {
        self.member_header(member);
        let name = self.key_name(member.key);
        let trigger = if member.decorators.is_empty() { Trigger::Member } else { Trigger::Parent };
        let mut definition = self.member_named(&name, trigger, span(member.key).start, member.start);
        definition.public &= member.accessibility != Some(TSAccessibility::Private);
        self.function(definition, callable, true);
    }

    fn member_header(&mut self, member: &Member) {
        self.execute(|walker| {
            for decorator in member.decorators {
                walker.visit_decorator(decorator);
            }
            if let Some(key) = member.key.as_expression() {
                walker.visit_expression(key);
            }
        });
    }

    /// Code that belongs to the class. If it makes a call, the class is in use as soon as it is defined.
    fn static_code(&mut self, visit: impl FnOnce(&mut Self)) {
        self.context.called = false;
        visit(self);
        if self.context.called {
            let class = crate::scan::outline::Ref::def(self.out.owner);
            self.out.scopes.add_use(self.context.executor, UseKind::Part, class.0);
        }
    }

    /// Visits code that runs when the class is defined.
    fn execute(&mut self, visit: impl FnOnce(&mut Self)) {
        let owner = std::mem::replace(&mut self.out.owner, self.context.executor);
        visit(self);
        self.out.owner = owner;
    }
}
