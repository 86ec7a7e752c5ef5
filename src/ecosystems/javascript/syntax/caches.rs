//! Code that keeps a result for later, so that only the first test case to ask runs what computes it.
//!
//! A cache shows as a test of some lasting place, and then a store to that place. Taking too much for a cache only
//! makes a case seem to rely on more.

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;
use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::Callable;
use super::expressions::dotted_text;
use super::span;

/// The functions of libraries that wrap a function so that it runs once for each input.
const WRAPPERS: &[&str] = &["mem", "memoize", "memoizee", "memoizeOne", "moize", "once", "onetime", "pMemoize"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cache {
    /// It holds the test, the store and the computing.
    pub region: Region,
    /// Whoever finds the result kept runs none of the region, so its users cannot be told.
    pub has_unseen_users: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Region {
    Statement(Range<u32>),
    /// An arrow function's expression.
    Value(Range<u32>),
    /// A function's body, with its braces. Within a `try`, `super()` and function declarations would not be the same.
    Body {
        range: Range<u32>,
        fits_in_try: bool,
    },
}

impl Region {
    pub fn range(&self) -> &Range<u32> {
        match self {
            Self::Statement(range) | Self::Value(range) | Self::Body { range, .. } => range,
        }
    }

    fn of(callable: Callable) -> Option<Self> {
        let body = match callable {
            Callable::Function(function) => function.body.as_deref()?,
            Callable::Arrow(arrow) => match arrow.get_function_body() {
                Some(body) => body,
                None => return Some(Self::Value(span(&arrow.body))),
            },
        };
        let must_stay = |statement: &Statement| match statement {
            Statement::ExpressionStatement(alone) => alone.expression.is_super_call_expression(),
            other => matches!(other, Statement::FunctionDeclaration(_)),
        };
        Some(Self::Body { range: span(body), fits_in_try: !body.statements.iter().any(must_stay) })
    }
}

/// In the order of their starts.
pub fn find(program: &Program) -> Vec<Cache> {
    let mut finder = Finder::default();
    finder.visit_statements(&program.body);
    for (name, region) in finder.named {
        if finder.wrapped_names.contains(&name) {
            finder.caches.push(Cache { region, has_unseen_users: true });
        }
    }
    finder.calls.sort_unstable();
    let mut known = FxHashSet::default();
    finder.caches.retain(|cache| {
        let range = cache.region.range();
        let next_call = finder.calls.get(finder.calls.partition_point(|&call| call < range.start));
        (cache.has_unseen_users || next_call.is_some_and(|call| range.contains(call))) && known.insert(cache.clone())
    });
    finder.caches.sort_by_key(|cache| cache.region.range().start);
    finder.caches
}

/// A variable or a member, as in `this.size`. Any entry of a table or map is written as in `sizes[]`.
type Place = String;

fn place_of(expression: &Expression) -> Option<Place> {
    match expression.get_inner_expression() {
        Expression::Identifier(id) => Some(id.name.to_string()),
        Expression::ThisExpression(_) => Some("this".into()),
        other => place_of_member(other.as_member_expression()?),
    }
}

fn place_of_member(member: &MemberExpression) -> Option<Place> {
    let object = place_of(member.object())?;
    Some(match member {
        MemberExpression::StaticMemberExpression(named) => format!("{object}.{}", named.property.name),
        MemberExpression::PrivateFieldExpression(private) => format!("{object}.#{}", private.field.name),
        MemberExpression::ComputedMemberExpression(_) => format!("{object}[]"),
    })
}

/// What is known of the function that is being walked, without those within it.
#[derive(Default)]
struct Frame {
    /// Its body, and then the statements around the present node. It is empty outside any function.
    regions: Vec<Region>,
    locals: FxHashSet<String>,
    /// The locals that hold an object which it has made itself.
    fresh: FxHashSet<String>,
    /// Each place that was read, and where.
    reads: Vec<(Place, u32)>,
    /// By local, the part of `reads` from which it got its value.
    copies: FxHashMap<String, Range<usize>>,
    /// Where each place was first read for a condition.
    tested: FxHashMap<Place, u32>,
    is_getter: bool,
}

impl Frame {
    fn outlasts_the_call(&self, place: &str) -> bool {
        match place.split_once(['.', '[']) {
            Some((root, _)) => !self.fresh.contains(root),
            None => !self.locals.contains(place),
        }
    }
}

#[derive(Default)]
struct Finder {
    caches: Vec<Cache>,
    frame: Frame,
    /// Where other code may be started.
    calls: Vec<u32>,
    /// The functions that have names, and the names that are handed to a wrapper.
    named: Vec<(String, Region)>,
    wrapped_names: FxHashSet<String>,
    /// The start of the latest function that is a getter.
    getter_at: Option<u32>,
}

impl<'a> Finder {
    fn function(&mut self, callable: Callable, is_getter: bool, walk: impl FnOnce(&mut Self)) {
        let frame = Frame { regions: Region::of(callable).into_iter().collect(), is_getter, ..Frame::default() };
        let around = std::mem::replace(&mut self.frame, frame);
        walk(self);
        self.frame = around;
    }

    fn condition(&mut self, condition: &Expression<'a>) {
        let first = self.frame.reads.len();
        self.visit_expression(condition);
        let Frame { reads, copies, tested, .. } = &mut self.frame;
        for read in &reads[first..] {
            let originals = &reads[copies.get(&read.0).cloned().unwrap_or_default()];
            for (place, at) in originals.iter().chain([read]) {
                tested.entry(place.clone()).or_insert(*at);
            }
        }
    }

    fn copy(&mut self, local: &str, value: &Expression<'a>) {
        let first = self.frame.reads.len();
        self.visit_expression(value);
        self.frame.copies.insert(local.into(), first..self.frame.reads.len());
    }

    fn store(&mut self, place: &str, tested_at: Option<u32>) {
        let Some(tested_at) = self.frame.tested.get(place).copied().or(tested_at) else { return };
        let region = self.frame.regions.iter().rfind(|region| region.range().contains(&tested_at));
        if let Some(region) = region.filter(|_| self.frame.outlasts_the_call(place)) {
            self.caches.push(Cache { region: region.clone(), has_unseen_users: false });
        }
    }

    /// A getter that puts a plain value in its own place is not asked again.
    fn redefine(&mut self) {
        if let Some(body) = self.frame.regions.first().filter(|_| self.frame.is_getter) {
            self.caches.push(Cache { region: body.clone(), has_unseen_users: true });
        }
    }

    fn wrap(&mut self, wrapped: &Expression) {
        match Callable::of(wrapped).and_then(Region::of) {
            Some(region) => self.caches.push(Cache { region, has_unseen_users: true }),
            None => self.wrapped_names.extend(place_of(wrapped)),
        }
    }
}

impl<'a> Visit<'a> for Finder {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        // A block around a declaration would hide it, and one between a label and its loop would part them.
        if self.frame.regions.is_empty() || statement.is_declaration() {
            return walk::walk_statement(self, statement);
        }
        let mut unlabeled = statement;
        while let Statement::LabeledStatement(labeled) = unlabeled {
            unlabeled = &labeled.body;
        }
        self.frame.regions.push(Region::Statement(span(statement)));
        walk::walk_statement(self, unlabeled);
        self.frame.regions.pop();
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        let name = function.id.as_ref().map(|id| id.name.to_string());
        self.named.extend(name.zip(Region::of(function.into())));
        let is_getter = flags.contains(ScopeFlags::GetAccessor) || self.getter_at == Some(function.span.start);
        self.function(function.into(), is_getter, |finder| walk::walk_function(finder, function, flags));
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        let is_getter = self.getter_at == Some(arrow.span.start);
        self.function(arrow.into(), is_getter, |finder| walk::walk_arrow_function_expression(finder, arrow));
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        if property.kind == PropertyKind::Get || property.key.is_specific_static_name("get") {
            self.getter_at = Some(span(&property.value).start);
        }
        walk::walk_object_property(self, property);
    }

    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'a>) {
        self.frame.locals.insert(name.name.to_string());
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        let (Some(id), Some(value)) = (declarator.id.get_binding_identifier(), &declarator.init) else {
            return walk::walk_variable_declarator(self, declarator);
        };
        self.visit_binding_identifier(id);
        self.named.extend(Callable::of(value).and_then(Region::of).map(|region| (id.name.to_string(), region)));
        if matches!(
            value.get_inner_expression(),
            Expression::ObjectExpression(_) | Expression::ArrayExpression(_) | Expression::NewExpression(_)
        ) {
            self.frame.fresh.insert(id.name.to_string());
        }
        self.copy(&id.name, value);
    }

    fn visit_if_statement(&mut self, branch: &IfStatement<'a>) {
        self.condition(&branch.test);
        self.visit_statement(&branch.consequent);
        if let Some(alternate) = &branch.alternate {
            self.visit_statement(alternate);
        }
    }

    fn visit_conditional_expression(&mut self, choice: &ConditionalExpression<'a>) {
        self.condition(&choice.test);
        self.visit_expression(&choice.consequent);
        self.visit_expression(&choice.alternate);
    }

    fn visit_logical_expression(&mut self, logic: &LogicalExpression<'a>) {
        self.condition(&logic.left);
        self.visit_expression(&logic.right);
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let at = span(expression).start;
        match expression {
            Expression::NewExpression(_) | Expression::TaggedTemplateExpression(_) => self.calls.push(at),
            Expression::BinaryExpression(binary) if binary.operator.is_in() => {
                self.frame.reads.extend(place_of(&binary.right).map(|table| (table + "[]", at)));
            }
            Expression::UnaryExpression(unary) if unary.operator.is_delete() => self.redefine(),
            Expression::Identifier(id) => self.frame.reads.push((id.name.to_string(), at)),
            _ => {}
        }
        walk::walk_expression(self, expression);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        self.frame.reads.extend(place_of_member(member).map(|place| (place, span(member).start)));
        walk::walk_member_expression(self, member);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        let place = match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(id) => Some(id.name.to_string()),
            target => target.as_member_expression().and_then(place_of_member),
        };
        let Some(place) = place else { return walk::walk_assignment_expression(self, assignment) };
        self.visit_assignment_target(&assignment.left);
        self.copy(&place, &assignment.right);
        if assignment.operator.is_logical() {
            // The value may come from a getter.
            self.calls.extend(assignment.right.is_member_expression().then_some(assignment.span.start));
        }
        self.store(&place, assignment.operator.is_logical().then_some(assignment.span.start));
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.calls.push(call.span.start);
        walk::walk_call_expression(self, call);
        let member = call.callee.get_inner_expression().as_member_expression();
        let entry = member.and_then(|member| place_of(member.object())).map(|table| table + "[]");
        let callee = dotted_text(&call.callee).unwrap_or_default();
        let name = member.and_then(MemberExpression::static_property_name).unwrap_or(&callee);
        match (name, entry, call.arguments.first().and_then(Argument::as_expression)) {
            ("get" | "has" | "hasOwnProperty", Some(entry), _) => self.frame.reads.push((entry, call.span.start)),
            ("set" | "add", Some(entry), _) => self.store(&entry, None),
            ("defineProperty", ..) => self.redefine(),
            (_, _, Some(wrapped)) if WRAPPERS.contains(&name) => self.wrap(wrapped),
            _ => {}
        }
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
