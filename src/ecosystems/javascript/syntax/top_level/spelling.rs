//! One walk over a JavaScript tree that tells its code from its types and comments, and finds the uses of variables.

use std::ops::Range;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use crate::ecosystems::javascript::syntax::expressions::split_members;
use crate::ecosystems::javascript::syntax::span;
use crate::scan::facts::Sym;
use crate::scan::syntax::top_level::{Mention, Names, TopLevel};

/// Comments that a compiler, bundler or runner obeys.
const DIRECTIVES: &[&str] = &["@jsx", "-environment", "@vite-ignore", "webpack", "@flow"];
const TYPE_DIRECTIVES: &[&str] = &["@ts-", "<reference"];
/// The variables that an element may be compiled to a call of.
const JSX_FACTORIES: &[&str] = &["React", "h", "createElement", "jsx", "Fragment"];

/// Whether nothing of a statement is left once its types are taken out.
pub fn is_only_types(statement: &Statement) -> bool {
    match statement {
        Statement::ImportDeclaration(import) => import.import_kind.is_type(),
        Statement::ExportAllDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportFromDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportNamedDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportDeclaration(export) => declares_only_types(&export.declaration),
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.body.is_none(),
            other => matches!(other, ExportDefaultDeclarationKind::TSInterfaceDeclaration(_)),
        },
        _ => statement.as_declaration().is_some_and(declares_only_types),
    }
}

fn declares_only_types(declaration: &Declaration) -> bool {
    match declaration {
        Declaration::FunctionDeclaration(function) => function.body.is_none(),
        Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => true,
        Declaration::TSNamespaceDeclaration(namespace) if !declaration.declare() => match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => block.body.iter().all(is_only_types),
            _ => false,
        },
        _ => declaration.declare(),
    }
}

pub struct Speller<'s> {
    text: &'s str,
    out: TopLevel,
    depth: u32,
    /// The compiler may hand the types in a decorated class to its decorators, so there they are code.
    in_decorated_class: bool,
}

impl<'s> Speller<'s> {
    pub fn new(text: &'s str, program: &Program) -> Self {
        let mut out = TopLevel::default();
        out.spelling.prose.extend(program.hashbang.as_ref().map(span));
        out.spelling.directives.extend(program.hashbang.as_ref().map(span));
        for range in program.comments.iter().map(|comment| comment.span.start..comment.span.end) {
            let comment = &text[range.start as usize..range.end as usize];
            if TYPE_DIRECTIVES.iter().any(|word| comment.contains(word)) {
                out.spelling.types.push(range.clone());
                out.spelling.add_literal(range, comment.replace('\r', "").as_bytes());
                continue;
            }
            if DIRECTIVES.iter().any(|word| comment.contains(word)) {
                out.spelling.directives.push(range.clone());
            }
            out.spelling.prose.push(range);
        }
        Self { text, out, depth: 0, in_decorated_class: false }
    }

    pub fn finish(self) -> TopLevel {
        self.out
    }

    fn add_raw_literal(&mut self, range: Range<u32>) {
        let raw = self.text[range.start as usize..range.end as usize].replace("\r\n", "\n");
        self.out.spelling.add_literal(range, raw.as_bytes());
    }

    fn add_types(&mut self, range: Range<u32>) {
        if !self.in_decorated_class {
            self.out.spelling.types.push(range);
        }
    }

    fn mention(&mut self, name: &IdentifierReference, path: &[Sym]) {
        self.out.mentions.push(Mention { offset: name.span.start, name: Sym::of(&name.name), path: Names::from(path) });
    }

    /// Notes what only a type checker reads of a node.
    fn note_types(&mut self, node: AstKind) {
        match node {
            AstKind::TSAsExpression(cast) => self.add_types(span(&cast.expression).end..cast.span.end),
            AstKind::TSSatisfiesExpression(cast) => self.add_types(span(&cast.expression).end..cast.span.end),
            AstKind::TSNonNullExpression(cast) => self.add_types(span(&cast.expression).end..cast.span.end),
            AstKind::TSTypeAnnotation(_)
            | AstKind::TSTypeParameterDeclaration(_)
            | AstKind::TSTypeParameterInstantiation(_)
            | AstKind::TSIndexSignature(_)
            | AstKind::TSThisParameter(_) => self.add_types(span(&node)),
            AstKind::MethodDefinition(method) if method.value.body.is_none() => self.add_types(span(method)),
            AstKind::PropertyDefinition(field) if field.declare => self.add_types(span(field)),
            AstKind::ImportSpecifier(name) if name.import_kind.is_type() => self.add_types(span(name)),
            AstKind::ExportSpecifier(name) if name.export_kind.is_type() => self.add_types(span(name)),
            _ => {}
        }
    }

    /// Notes the text before a body that matters only to the function's callers.
    fn note_head(&mut self, node: AstKind) {
        let head = match node {
            AstKind::Function(function) => {
                function.body.as_ref().map(|body| function.params.span.start..body.span.start)
            }
            AstKind::ArrowFunctionExpression(arrow) => {
                // A lone parameter starts where its function does, which is part of the code around it.
                Some(arrow.params.span.start..span(&arrow.body).start)
                    .filter(|head| head.start > arrow.span.start || self.text.as_bytes()[head.start as usize] == b'(')
            }
            _ => None,
        };
        self.out.heads.extend(head.filter(|_| !self.in_decorated_class));
    }
}

/// Whether a node only wraps an expression, and leaves nothing behind when it is compiled.
fn is_wrapper(node: AstKind) -> bool {
    matches!(
        node,
        AstKind::ParenthesizedExpression(_)
            | AstKind::TSAsExpression(_)
            | AstKind::TSSatisfiesExpression(_)
            | AstKind::TSNonNullExpression(_)
            | AstKind::Program(_)
            | AstKind::ExportDeclaration(_)
            | AstKind::EmptyStatement(_)
    )
}

impl<'a> Visit<'a> for Speller<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.note_types(node);
        self.note_head(node);
        let mut kind = node.ty() as u32;
        match node {
            AstKind::StringLiteral(string) if !string.lone_surrogates => {
                self.out.spelling.add_literal(span(string), string.value.as_bytes());
            }
            AstKind::StringLiteral(_) | AstKind::RegExpLiteral(_) | AstKind::TemplateElement(_) => {
                self.add_raw_literal(span(&node));
            }
            AstKind::JSXText(text) => {
                // JSX drops the white space around line breaks.
                let lines: Vec<_> = text.value.split('\n').collect();
                let last = lines.len() - 1;
                let trimmed = lines.iter().enumerate().map(|(at, line)| {
                    let line = if at > 0 { line.trim_ascii_start() } else { line };
                    if at < last { line.trim_ascii_end() } else { line }
                });
                let value = trimmed.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
                if value.is_empty() {
                    self.out.spelling.prose.push(span(text));
                } else {
                    self.out.spelling.add_literal(span(text), value.as_bytes());
                }
            }
            AstKind::JSXElement(_) | AstKind::JSXFragment(_) => {
                let offset = span(&node).start;
                let factories =
                    JSX_FACTORIES.iter().map(|name| Mention { offset, name: Sym::of(name), path: Names::new() });
                self.out.mentions.extend(factories);
            }
            // Only its semicolons tell its parts apart.
            AstKind::ForStatement(it) => {
                kind |= u32::from(it.init.is_some()) << 16 | u32::from(it.test.is_some()) << 17
            }
            _ => {}
        }
        if !is_wrapper(node) {
            self.out.spelling.add_node(span(&node).start, kind, self.depth);
            self.depth += 1;
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.depth -= u32::from(!is_wrapper(node));
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if is_only_types(statement) {
            self.out.spelling.types.push(span(statement));
        }
        walk::walk_statement(self, statement);
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        let has_decorators = |element: &ClassElement| element.has_decorator();
        let is_decorated = !class.decorators.is_empty() || class.body.body.iter().any(has_decorators);
        let around = std::mem::replace(&mut self.in_decorated_class, is_decorated);
        walk::walk_class(self, class);
        // These come after the heads of the methods' functions, and take their place.
        for element in class.body.body.iter().filter(|_| !is_decorated) {
            if let ClassElement::MethodDefinition(method) = element
                && let Some(body) = method.value.body.as_ref().filter(|_| !method.computed)
            {
                self.out.heads.push(method.span.start..body.span.start);
            }
        }
        self.in_decorated_class = around;
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        let mentions_before = self.out.mentions.len();
        walk::walk_member_expression(self, member);
        // The mention of `a` in `a.b.c` is the last that the walk has made, and gets one more name at each level.
        if let (Expression::Identifier(_), _) = split_members(member.object())
            && let Some(name) = member.static_property_name()
            && let [mention] = &mut self.out.mentions[mentions_before..]
        {
            mention.path.push(Sym::of(name));
        }
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        self.mention(name, &[]);
        walk::walk_identifier_reference(self, name);
    }

    fn visit_ts_type(&mut self, annotation: &TSType<'a>) {
        let mentions_before = self.out.mentions.len();
        walk::walk_ts_type(self, annotation);
        if !self.in_decorated_class {
            self.out.mentions.truncate(mentions_before);
        }
    }
}
