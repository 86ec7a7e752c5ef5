//! One walk over a Python tree that tells its code from its comments and docstrings, and finds the uses of variables.

use std::ops::Range;

use ruff_python_ast::visitor::source_order::{self, SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{self as ast, AnyNodeRef, Expr, Stmt};

use crate::ecosystems::python::syntax::definitions::{is_docstring, is_registered};
use crate::ecosystems::python::syntax::functions::{body_of, defaults};
use crate::ecosystems::python::syntax::span;
use crate::ecosystems::python::syntax::top_level::effects;
use crate::scan::facts::Sym;
use crate::scan::syntax::builder::is_name_byte;
use crate::scan::syntax::top_level::{Loading, Mention, Names, TopLevel};

pub struct Speller<'s> {
    text: &'s str,
    out: TopLevel,
    depth: u32,
    in_annotation: bool,
    /// The file's own code reads docstrings, so they are code.
    reads_docstrings: bool,
}

impl<'s> Speller<'s> {
    pub fn new(text: &'s str, comments: Vec<Range<u32>>, module: &[Stmt]) -> Self {
        let mut out = TopLevel::default();
        let names_encoding =
            |comment: &&Range<u32>| text[comment.start as usize..comment.end as usize].contains("coding");
        out.spelling.directives.extend(comments.iter().take(2).filter(names_encoding).cloned());
        out.spelling.prose = comments;
        let reads_docstrings = text.contains("__doc__") || text.contains("getdoc");
        let mut speller = Self { text, out, depth: 0, in_annotation: false, reads_docstrings };
        speller.drop_docstring(module);
        speller
    }

    pub fn finish(self) -> TopLevel {
        self.out
    }

    fn drop_docstring(&mut self, body: &[Stmt]) {
        if let Some(docstring) = body.first().filter(|stmt| is_docstring(stmt) && !self.reads_docstrings) {
            self.out.spelling.types.push(span(docstring));
        }
    }

    /// A decorator may make help or a schema of a function's signature and docstring.
    fn note_function(&mut self, function: &ast::StmtFunctionDef, is_method: bool) {
        if is_registered(&function.decorator_list) {
            return;
        }
        self.drop_docstring(&function.body);
        if let Some(body) =
            body_of(function).filter(|_| !defaults(function).any(effects::of_value) && !self.reads_docstrings)
        {
            let start = if is_method { span(function).start } else { span(&*function.parameters).start };
            self.out.heads.push(start..body.range.start);
        }
    }

    fn note_class(&mut self, class: &ast::StmtClassDef) {
        // A library's base class may show the docstring, as in a schema.
        if class.bases().is_empty() && effects::of_class(class) == Loading::Inert {
            self.drop_docstring(&class.body);
        }
        for method in class.body.iter().filter_map(Stmt::as_function_def_stmt) {
            self.note_function(method, true);
        }
    }

    /// A string in an annotation may name a class that is defined later.
    fn mention_words(&mut self, string: &ast::StringLiteral) {
        for word in string.value.split(|c: char| c.is_ascii() && !is_name_byte(c as u8)).filter(|it| !it.is_empty()) {
            self.out.mentions.push(Mention { offset: span(string).start, name: Sym::of(word), path: Names::new() });
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Speller<'_> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let range = span(node);
        match node {
            AnyNodeRef::StringLiteral(string) => {
                self.out.spelling.add_literal(range.clone(), string.value.as_bytes());
                if self.in_annotation {
                    self.mention_words(string);
                }
            }
            AnyNodeRef::BytesLiteral(_) | AnyNodeRef::FString(_) | AnyNodeRef::TString(_) => {
                let raw = self.text[range.start as usize..range.end as usize].replace("\r\n", "\n");
                self.out.spelling.add_literal(range.clone(), raw.as_bytes());
            }
            AnyNodeRef::ExprName(name) if !name.ctx.is_store() || self.depth > 1 => {
                self.out.mentions.push(Mention { offset: range.start, name: Sym::of(&name.id), path: Names::new() });
            }
            AnyNodeRef::StmtFunctionDef(function) => self.note_function(function, false),
            _ => {}
        }
        self.out.spelling.add_node(range.start, node.kind() as u32, self.depth);
        self.depth += 1;
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, node: AnyNodeRef<'a>) {
        self.depth -= 1;
        // The heads of its methods take the place of those that they got as functions.
        if let AnyNodeRef::StmtClassDef(class) = node {
            self.note_class(class);
        }
        // The mention of `a` in `a.b.c` is the last that the walk has made, and gets one more name at each level.
        if let AnyNodeRef::ExprAttribute(attribute) = node
            && is_dotted_name(&attribute.value)
            && let Some(mention) = self.out.mentions.last_mut()
        {
            mention.path.push(Sym::of(&attribute.attr));
        }
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        let around = std::mem::replace(&mut self.in_annotation, true);
        source_order::walk_annotation(self, annotation);
        self.in_annotation = around;
    }
}

fn is_dotted_name(mut expr: &Expr) -> bool {
    while let Expr::Attribute(attribute) = expr {
        expr = &attribute.value;
    }
    expr.is_name_expr()
}
