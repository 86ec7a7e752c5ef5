//! The statements of JavaScript and TypeScript, as Istanbul counts them, and where a probe can watch each.

use std::ops::Range;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use super::expressions::dotted_text;
use super::ignore_hints::IgnoreHints;
use super::{span, with_program};
use crate::scan::lines::Lines;
use crate::scan::syntax::mutants::Site;
use crate::scan::syntax::{ParseFailure, statements};

pub struct Found {
    pub offset: u32,
    pub line: u32,
    pub watch: Watch,
    /// A comment excludes it from coverage.
    is_ignored: bool,
    /// Its whole text, which for a variable's value includes the variable's name.
    text: Range<u32>,
    /// The statements, blocks and bodies within its text.
    inner: Vec<Range<u32>>,
}

/// How to learn that a statement's line ran.
pub enum Watch {
    At(Site),
    /// It is an arrow function that gets its name from a class's field, which a plain wrapper would take away.
    AsField {
        value: Range<u32>,
        name: String,
    },
    /// The statement around it starts on the same line, and has told already.
    Needless,
}

pub fn list(path: &str, text: &str) -> Result<Vec<statements::Statement>, ParseFailure> {
    let lines = Lines::new(text);
    with_program(path, text, |program| {
        // A line that has only a comment stands for no statement.
        let mut code = text.as_bytes().to_vec();
        for comment in &program.comments {
            code[comment.span.start as usize..comment.span.end as usize].fill(b' ');
        }
        let mut listed = Vec::new();
        for found in find(program, &lines).into_iter().filter(|found| !found.is_ignored) {
            let (offset, line) = (found.offset, found.line);
            listed.push(statements::Statement { offset, line, more_lines: more_lines(found, &code, &lines) });
        }
        listed
    })
}

/// With those that a comment excludes.
pub fn find(program: &Program, lines: &Lines) -> Vec<Found> {
    let mut finder = Finder {
        lines,
        hints: IgnoreHints::of(program, lines),
        found: Vec::new(),
        around: None,
        watched_line: None,
        site: Site::Before(0),
    };
    finder.visit_statements(&program.body);
    let ignored = finder.hints.finish();
    for found in &mut finder.found {
        found.is_ignored = ignored.contains(found.offset);
    }
    finder.found
}

fn more_lines(mut found: Found, code: &[u8], lines: &Lines) -> Vec<Range<u32>> {
    found.inner.sort_by_key(|inner| inner.start);
    found.inner.push(found.text.end..found.text.end);
    let mut more: Vec<Range<u32>> = Vec::new();
    let mut at = found.text.start;
    for inner in &found.inner {
        while at < inner.start {
            if code[at as usize].is_ascii_whitespace() {
                at += 1;
                continue;
            }
            let line = lines.line_of(at);
            match more.last_mut() {
                _ if line == found.line => {}
                Some(last) if last.end == line => last.end += 1,
                _ => more.push(line..line + 1),
            }
            at = lines.start_of(line + 1).unwrap_or(u32::MAX);
        }
        at = at.max(inner.end);
    }
    more
}

/// Blocks and declarations are none. What a variable is set to is one of its own.
fn is_counted(statement: &Statement) -> bool {
    let is_grouping = matches!(statement, Statement::BlockStatement(_) | Statement::EmptyStatement(_));
    !is_grouping && !statement.is_declaration() && !statement.is_module_declaration()
}

/// Whether a value would differ behind a comma: a function or class would lose the name that it gets from its
/// variable, and a symbol its unique type.
fn must_stand_alone(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::CallExpression(call) => {
            matches!(dotted_text(&call.callee).as_deref(), Some("Symbol" | "Symbol.for"))
        }
        inner => inner.is_anonymous_function_definition(),
    }
}

struct Finder<'l> {
    lines: &'l Lines,
    hints: IgnoreHints,
    found: Vec<Found>,
    /// The place in `found` of the innermost statement.
    around: Option<usize>,
    /// Its line, unless a function or a class has begun since.
    watched_line: Option<u32>,
    /// Where a probe runs right before the innermost statement or declaration.
    site: Site,
}

impl<'a> Finder<'_> {
    fn add(&mut self, offset: u32, text: Range<u32>, watch: Watch, visit: impl FnOnce(&mut Self)) {
        let line = self.lines.line_of(offset);
        let watch = if self.watched_line == Some(line) { Watch::Needless } else { watch };
        self.note_inner(text.clone());
        let around = self.around.replace(self.found.len());
        let watched_line = self.watched_line.replace(line);
        self.found.push(Found { offset, line, watch, is_ignored: false, text, inner: Vec::new() });
        visit(self);
        (self.around, self.watched_line) = (around, watched_line);
    }

    fn add_value(&mut self, value: &Expression, text: Range<u32>, watch: Watch, visit: impl FnOnce(&mut Self)) {
        self.add(span(value.without_parentheses()).start, text, watch, visit);
    }

    fn note_inner(&mut self, range: Range<u32>) {
        if let Some(around) = self.around {
            self.found[around].inner.push(range);
        }
    }

    /// Visits code that need not run when the statement around it does.
    fn body(&mut self, range: Range<u32>, visit: impl FnOnce(&mut Self)) {
        self.note_inner(range);
        let watched_line = self.watched_line.take();
        visit(self);
        self.watched_line = watched_line;
    }

    fn statement(&mut self, statement: &Statement<'a>, site: Site) {
        let range = span(statement);
        self.site = site.clone();
        if !is_counted(statement) {
            self.note_inner(range);
            return walk::walk_statement(self, statement);
        }
        self.add(range.start, range.clone(), Watch::At(site.clone()), |finder| match statement {
            // A label must stay right before its loop.
            Statement::LabeledStatement(labeled) => {
                finder.hints.note_node(range);
                finder.statement(&labeled.body, site);
            }
            _ => walk::walk_statement(finder, statement),
        });
    }
}

/// `None` for the few values that cannot be watched without a change to their name or type. They are not counted.
fn watch_of_field(field: &PropertyDefinition, value: &Expression) -> Option<Watch> {
    if !must_stand_alone(value) {
        return Some(Watch::At(Site::Expression(span(value))));
    }
    let is_arrow = matches!(value.get_inner_expression(), Expression::ArrowFunctionExpression(_));
    if !is_arrow || field.type_annotation.is_some() {
        return None;
    }
    let name = match &field.key {
        PropertyKey::PrivateIdentifier(private) => format!("#{}", private.name),
        key => key.static_name()?.into_owned(),
    };
    Some(Watch::AsField { value: span(value), name })
}

impl<'a> Visit<'a> for Finder<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.hints.note_node(span(&node));
        if let AstKind::IfStatement(branch) = node {
            self.hints.note_branches(branch);
        }
    }

    fn visit_statements(&mut self, statements: &oxc_allocator::Vec<'a, Statement<'a>>) {
        for statement in statements {
            self.statement(statement, Site::Before(span(statement).start));
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.statement(statement, Site::Statement(span(statement)));
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.note_inner(span(block));
        walk::walk_block_statement(self, block);
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        if declaration.declare {
            return;
        }
        self.hints.note_node(span(declaration));
        let before_all = self.site.clone();
        for (place, declarator) in declaration.declarations.iter().enumerate() {
            let Some(value) = &declarator.init else {
                self.visit_variable_declarator(declarator);
                continue;
            };
            let is_first = place == 0;
            let start = if is_first { declaration.span.start } else { declarator.span.start };
            let site =
                if is_first || must_stand_alone(value) { before_all.clone() } else { Site::Expression(span(value)) };
            self.add_value(value, start..declarator.span.end, Watch::At(site), |finder| {
                finder.visit_variable_declarator(declarator);
            });
        }
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        self.body(span(body), |finder| walk::walk_function_body(finder, body));
    }

    fn visit_arrow_function_body(&mut self, body: &ArrowFunctionBody<'a>) {
        let Some(value) = body.as_expression() else { return walk::walk_arrow_function_body(self, body) };
        self.body(span(value), |finder| {
            let watch = Watch::At(Site::Expression(span(value)));
            finder.add_value(value, span(value), watch, |finder| finder.visit_expression(value));
        });
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        if !class.declare {
            walk::walk_class(self, class);
        }
    }

    fn visit_class_body(&mut self, body: &ClassBody<'a>) {
        self.body(span(body), |finder| walk::walk_class_body(finder, body));
    }

    fn visit_property_definition(&mut self, field: &PropertyDefinition<'a>) {
        let visit = |finder: &mut Self| walk::walk_property_definition(finder, field);
        let Some(value) = field.value.as_ref().filter(|_| !field.declare) else { return visit(self) };
        match watch_of_field(field, value) {
            Some(watch) => self.add_value(value, span(field), watch, visit),
            None => visit(self),
        }
    }

    fn visit_ts_namespace_declaration(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        if !namespace.declare {
            walk::walk_ts_namespace_declaration(self, namespace);
        }
    }

    fn visit_ts_external_module_declaration(&mut self, _: &TSExternalModuleDeclaration<'a>) {}

    fn visit_ts_global_declaration(&mut self, _: &TSGlobalDeclaration<'a>) {}

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
