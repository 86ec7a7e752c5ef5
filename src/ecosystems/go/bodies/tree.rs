//! As much of a syntax tree as probes and mutants need. Types are only text, and all ranges are in bytes.

use std::ops::Range;

use crate::scan::syntax::mutants::Site;

pub struct Source {
    /// Where the package's name ends.
    pub package_end: u32,
    pub functions: Vec<Function>,
    /// Those of the package's variables and constants.
    pub values: Vec<Expression>,
    pub comments: Vec<Range<u32>>,
    /// Where each label starts, in order.
    pub labels: Vec<u32>,
}

pub struct Function {
    /// Where its `func` is.
    pub start: u32,
    /// The type of each result.
    pub results: Vec<Range<u32>>,
    pub has_named_results: bool,
    pub braces: Range<u32>,
    pub body: Block,
}

/// A list of statements.
pub struct Block {
    /// From the first of them to the last, without braces.
    pub range: Range<u32>,
    pub statements: Vec<Statement>,
    /// A `:=` in it may assign to a variable that its function's signature or its clause has declared.
    pub redeclares: bool,
}

pub struct Statement {
    pub kind: StatementKind,
    /// Without labels.
    pub range: Range<u32>,
    /// Where other statements may be put before it. A loop's label must stay with it, so that is before the label.
    pub probe_at: u32,
    /// It is the `if` after an `else`.
    pub follows_else: bool,
    /// The simple statements in its header and in those of its clauses.
    pub header: Vec<Statement>,
    /// Those of an `if`, a `for`, and a `switch` without a tag.
    pub conditions: Vec<Expression>,
    /// All its other expressions.
    pub values: Vec<Expression>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, PartialEq)]
pub enum StatementKind {
    /// `var`, `const` or `:=`.
    Declaration,
    /// With `=`, `+=`, `++` or the like, which lies at this range.
    Assignment(Range<u32>),
    /// An expression that stands alone, or after `go` or `defer`.
    Expression,
    Return,
    Fallthrough,
    If,
    For,
    /// Also `select`, and a block that stands alone.
    Switch,
    Other,
}

pub struct Expression {
    pub kind: ExpressionKind,
    pub range: Range<u32>,
    /// The operands; of a call, the callee and then the arguments.
    pub parts: Vec<Expression>,
}

pub enum ExpressionKind {
    Name,
    Number,
    String,
    Not,
    /// Its operator lies at this range.
    Binary(Range<u32>),
    Call,
    /// `a.b`, `a[b]` and `a.(b)`, any of which may name a type.
    Selection,
    /// The type of an array, a slice, a map or a struct.
    CompositeType,
    Function(Box<Function>),
    Other,
}

pub enum Node<'s> {
    Function(&'s Function),
    Statement { statement: &'s Statement, block: &'s Block },
}

impl Source {
    pub fn has_label_in(&self, range: &Range<u32>) -> bool {
        self.labels.get(self.labels.partition_point(|&label| label < range.start)).is_some_and(|&it| it < range.end)
    }

    /// Visits all functions, literal ones too, and all statements of blocks, each before those within it.
    pub fn walk<'s>(&'s self, visit: &mut impl FnMut(Node<'s>)) {
        for function in &self.functions {
            function.walk(visit);
        }
        for value in &self.values {
            value.each_function(&mut |function| function.walk(visit));
        }
    }
}

impl Function {
    fn walk<'s>(&'s self, visit: &mut dyn FnMut(Node<'s>)) {
        visit(Node::Function(self));
        self.body.walk(visit);
    }
}

impl Block {
    fn walk<'s>(&'s self, visit: &mut dyn FnMut(Node<'s>)) {
        for statement in &self.statements {
            visit(Node::Statement { statement, block: self });
            statement.each_function(&mut |function| function.walk(visit));
            for block in &statement.blocks {
                block.walk(visit);
            }
        }
    }
}

impl Statement {
    pub fn site(&self) -> Site {
        if self.follows_else { Site::Statement(self.range.clone()) } else { Site::Before(self.probe_at) }
    }

    /// Visits the outermost function literals of its own text, which leaves out its blocks.
    pub fn each_function<'s>(&'s self, visit: &mut dyn FnMut(&'s Function)) {
        for statement in &self.header {
            statement.each_function(visit);
        }
        for expression in self.conditions.iter().chain(&self.values) {
            expression.each_function(visit);
        }
    }
}

impl Expression {
    fn each_function<'s>(&'s self, visit: &mut dyn FnMut(&'s Function)) {
        if let ExpressionKind::Function(function) = &self.kind {
            visit(function);
        }
        for part in &self.parts {
            part.each_function(visit);
        }
    }
}
