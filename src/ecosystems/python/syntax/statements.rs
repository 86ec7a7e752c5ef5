//! Python's statements, counted as coverage.py counts them: one for each logical line that compiles to some code.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::definitions::is_docstring;
use super::{Scope, parse, span};
use crate::scan::lines::Lines;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::patterns::regex;
use crate::scan::syntax::statements::Statement;

static PRAGMA: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i-u)#\s*(?:pragma[:\s]?\s*no\s*cover|gapscan: ?ignore)"));

pub fn find(text: &str) -> Result<Vec<Statement>, ParseFailure> {
    let parsed = parse(text)?;
    let logical_lines = logical_lines(text, parsed.tokens());
    let mut finder = Finder { text, logical_lines, counted: Vec::new() };
    finder.body(parsed.suite(), Scope::Module);
    finder.counted.sort_unstable();
    finder.counted.dedup();

    let lines = Lines::new(text);
    let mut statements = Vec::new();
    for place in finder.counted {
        let bytes = &finder.logical_lines[place].bytes;
        let line = lines.line_of(bytes.start);
        let further = line + 1..lines.line_of(bytes.end) + 1;
        let more_lines = if further.is_empty() { Vec::new() } else { vec![further] };
        statements.push(Statement { offset: bytes.start, line, more_lines });
    }
    Ok(statements)
}

/// A simple statement or the header of a compound one, over however many lines, with all that follows on its last.
struct LogicalLine {
    bytes: Range<u32>,
    has_pragma: bool,
}

fn logical_lines(text: &str, tokens: &Tokens) -> Vec<LogicalLine> {
    let mut lines = Vec::new();
    let mut open: Option<LogicalLine> = None;
    for token in tokens {
        match (token.kind(), &mut open) {
            (TokenKind::Newline, _) => lines.extend(open.take()),
            (TokenKind::Comment, Some(line)) => line.has_pragma |= PRAGMA.is_match(&text[token.range()]),
            (TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::Indent | TokenKind::Dedent, _) => {}
            (_, Some(line)) => line.bytes.end = span(token).end,
            (_, None) => open = Some(LogicalLine { bytes: span(token), has_pragma: false }),
        }
    }
    lines.extend(open);
    lines
}

struct Finder<'s> {
    text: &'s str,
    logical_lines: Vec<LogicalLine>,
    /// Places among the logical lines.
    counted: Vec<usize>,
}

impl Finder<'_> {
    /// The logical line that holds this byte.
    fn place_of(&self, offset: u32) -> usize {
        self.logical_lines.partition_point(|line| line.bytes.start <= offset).saturating_sub(1)
    }

    fn has_pragma(&self, offset: u32) -> bool {
        self.logical_lines[self.place_of(offset)].has_pragma
    }

    /// Counts the line that holds this byte, unless it is excluded. Returns whether it did.
    fn count(&mut self, offset: u32) -> bool {
        let counts = !self.has_pragma(offset);
        if counts {
            self.counted.push(self.place_of(offset));
        }
        counts
    }

    fn body(&mut self, body: &[Stmt], scope: Scope) {
        let start = usize::from(body.first().is_some_and(is_docstring));
        self.block(&body[start..], scope);
    }

    fn block(&mut self, block: &[Stmt], scope: Scope) {
        for stmt in block {
            self.statement(stmt, scope);
            // The compiler drops what cannot be reached.
            if !may_go_on(stmt) {
                break;
            }
        }
    }

    /// A header that counts, and its block. A pragma on the header excludes both.
    fn clause(&mut self, header: impl Ranged, block: &[Stmt], scope: Scope) {
        if self.count(span(header).start) {
            self.block(block, scope);
        }
    }

    /// The block after `else:` or `finally:`, which are no code themselves.
    fn bare_clause(&mut self, block: &[Stmt], scope: Scope) {
        let Some(first) = block.first() else { return };
        let place = self.place_of(span(first).start);
        let is_on_own_line = self.logical_lines[place].bytes.start == span(first).start;
        if !self.logical_lines[place - usize::from(is_on_own_line)].has_pragma {
            self.block(block, scope);
        }
    }

    fn statement(&mut self, stmt: &Stmt, scope: Scope) {
        match stmt {
            Stmt::FunctionDef(it) => self.definition(&it.decorator_list, &it.name, &it.body, Scope::Function),
            Stmt::ClassDef(it) => self.definition(&it.decorator_list, &it.name, &it.body, Scope::Class),
            Stmt::If(it) => self.condition(it, scope),
            Stmt::For(it) => {
                self.clause(it, &it.body, scope);
                self.bare_clause(&it.orelse, scope);
            }
            Stmt::While(it) => {
                let truth = constant_truth(&it.test);
                self.clause(it, if truth == Some(false) { &[] } else { &it.body }, scope);
                self.bare_clause(if truth == Some(true) { &[] } else { &it.orelse }, scope);
            }
            Stmt::With(it) => self.clause(it, &it.body, scope),
            Stmt::Try(it) => {
                self.clause(it, &it.body, scope);
                for ast::ExceptHandler::ExceptHandler(handler) in &it.handlers {
                    self.clause(handler, &handler.body, scope);
                }
                self.bare_clause(if block_may_go_on(&it.body) { &it.orelse } else { &[] }, scope);
                self.bare_clause(&it.finalbody, scope);
            }
            Stmt::Match(it) => {
                if self.count(span(it).start) {
                    it.cases.iter().for_each(|case| self.case(case, scope));
                }
            }
            Stmt::Global(_) | Stmt::Nonlocal(_) => {}
            Stmt::AnnAssign(it) if scope == Scope::Function && it.simple && it.value.is_none() => {}
            _ if is_ellipsis(stmt) => {}
            _ => _ = self.count(span(stmt).start),
        }
    }

    fn definition(&mut self, decorators: &[ast::Decorator], name: &ast::Identifier, body: &[Stmt], scope: Scope) {
        let mut header: Vec<_> = decorators.iter().map(|decorator| span(decorator).start).collect();
        header.push(span(name).start);
        // As in `def area(self) -> float: ...`.
        let is_on_header = |stmt: &Stmt| self.place_of(span(stmt).start) == self.place_of(span(name).start);
        let is_stub = scope == Scope::Function && matches!(body, [only] if is_ellipsis(only) && is_on_header(only));
        if is_stub || header.iter().any(|&offset| self.has_pragma(offset)) {
            return;
        }
        for offset in header {
            self.count(offset);
        }
        self.body(body, scope);
    }

    fn condition(&mut self, branch: &ast::StmtIf, scope: Scope) {
        let mut clauses = vec![(span(branch).start, Some(&*branch.test), &branch.body[..])];
        clauses.extend(branch.elif_else_clauses.iter().map(|it| (span(it).start, it.test.as_ref(), &it.body[..])));
        for (start, test, block) in clauses {
            let Some(test) = test else { return self.bare_clause(block, scope) };
            let is_for_types = matches!(&self.text[test.range()], "TYPE_CHECKING" | "typing.TYPE_CHECKING");
            let is_excluded = is_for_types && start == span(branch).start;
            let truth = constant_truth(test);
            if !is_excluded && self.count(start) && truth != Some(false) {
                self.block(block, scope);
            }
            if truth == Some(true) {
                return;
            }
        }
    }

    /// A `case` that always matches is like an `else`, so it goes if all of its block is excluded.
    fn case(&mut self, case: &ast::MatchCase, scope: Scope) {
        let before = self.counted.len();
        self.clause(case, &case.body, scope);
        if always_matches(case) && self.counted.len() == before + 1 {
            self.counted.pop();
        }
    }
}

fn is_ellipsis(stmt: &Stmt) -> bool {
    stmt.as_expr_stmt().is_some_and(|it| it.value.is_ellipsis_literal_expr())
}

fn always_matches(case: &ast::MatchCase) -> bool {
    case.guard.is_none() && case.pattern.is_irrefutable()
}

/// Whether a condition holds, if the compiler knows that.
fn constant_truth(test: &Expr) -> Option<bool> {
    match test {
        Expr::BooleanLiteral(it) => Some(it.value),
        Expr::NoneLiteral(_) => Some(false),
        Expr::NumberLiteral(it) => it.value.as_int().map(|number| *number != 0),
        Expr::Name(it) if it.id == "__debug__" => Some(true),
        Expr::UnaryOp(it) if it.op == ast::UnaryOp::Not => constant_truth(&it.operand).map(|truth| !truth),
        _ => None,
    }
}

fn block_may_go_on(block: &[Stmt]) -> bool {
    block.iter().all(may_go_on)
}

/// Whether the statement after this one can be reached from it.
fn may_go_on(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Return(_) | Stmt::Raise(_) | Stmt::Break(_) | Stmt::Continue(_) => false,
        Stmt::Assert(it) => constant_truth(&it.test) != Some(false),
        Stmt::If(it) => {
            let has_else = it.elif_else_clauses.last().is_some_and(|clause| clause.test.is_none());
            !has_else || block_may_go_on(&it.body) || it.elif_else_clauses.iter().any(|it| block_may_go_on(&it.body))
        }
        Stmt::While(it) => constant_truth(&it.test) != Some(true) || it.body.iter().any(may_break),
        Stmt::Try(it) => {
            let recovers = it.handlers.iter().any(|ast::ExceptHandler::ExceptHandler(it)| block_may_go_on(&it.body));
            (recovers || (block_may_go_on(&it.body) && block_may_go_on(&it.orelse))) && block_may_go_on(&it.finalbody)
        }
        Stmt::Match(it) => {
            !it.cases.last().is_some_and(always_matches) || it.cases.iter().any(|case| block_may_go_on(&case.body))
        }
        _ => true,
    }
}

/// Whether it holds a `break` of the loop around it.
fn may_break(stmt: &Stmt) -> bool {
    let breaks = |block: &[Stmt]| block.iter().any(may_break);
    match stmt {
        Stmt::Break(_) => true,
        Stmt::If(it) => breaks(&it.body) || it.elif_else_clauses.iter().any(|clause| breaks(&clause.body)),
        Stmt::For(ast::StmtFor { orelse, .. }) | Stmt::While(ast::StmtWhile { orelse, .. }) => breaks(orelse),
        Stmt::With(it) => breaks(&it.body),
        Stmt::Try(it) => {
            let in_handler = it.handlers.iter().any(|ast::ExceptHandler::ExceptHandler(it)| breaks(&it.body));
            in_handler || breaks(&it.body) || breaks(&it.orelse) || breaks(&it.finalbody)
        }
        Stmt::Match(it) => it.cases.iter().any(|case| breaks(&case.body)),
        _ => false,
    }
}
