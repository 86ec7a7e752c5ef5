//! Statements and blocks.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Parsed, Parser};
use crate::ecosystems::go::bodies::tree::{Block, Statement, StatementKind};
use crate::ecosystems::go::syntax::lexer::Kind;

/// The positions of no tokens.
const NOTHING: Range<usize> = 0..0;

impl Parser<'_> {
    /// `declaring` are the positions of the tokens that may declare names in the block's own scope.
    pub(super) fn block(&mut self, declaring: Range<usize>) -> Parsed<Block> {
        self.expect("{")?;
        let block = self.with_header(false, |parser| parser.statements(declaring))?;
        self.expect("}")?;
        Ok(block)
    }

    fn statements(&mut self, declaring: Range<usize>) -> Parsed<Block> {
        let declared: FxHashSet<_> = self.tokens[declaring].iter().map(|token| token.text(self.text)).collect();
        let start = self.token().start;
        let mut block = Block { range: start..start, statements: Vec::new(), redeclares: false };
        while !self.kind().closes() && !matches!(self.word(), "case" | "default") {
            let first_label = self.token().start;
            while self.kind() == Kind::Name && self.tokens[self.at + 1].kind == Kind::Colon {
                self.labels.push(self.token().start);
                self.at += 2;
            }
            if self.word() == "type" || self.is_at_end_of_statement() {
                self.skip_statement();
            } else {
                block.redeclares |= self.reuses_any(&declared);
                let needs_its_label = matches!(self.word(), "for" | "switch" | "select");
                let mut statement = self.statement()?;
                if needs_its_label {
                    statement.probe_at = first_label;
                }
                block.statements.push(statement);
            }
            block.range = self.since(start);
            self.end_statement()?;
        }
        Ok(block)
    }

    /// Whether a `:=` follows that has one of these names on its left.
    fn reuses_any(&self, names: &FxHashSet<&str>) -> bool {
        let mut reuses = false;
        for token in &self.tokens[self.at..] {
            match token.kind {
                Kind::Name => reuses |= token.text(self.text) != "_" && names.contains(token.text(self.text)),
                Kind::Comma => {}
                _ => return reuses && token.text(self.text) == ":=",
            }
        }
        false
    }

    /// A statement that starts at the next token, and is yet to be filled.
    fn begin(&self, kind: StatementKind) -> Statement {
        let start = self.token().start;
        Statement {
            kind,
            range: start..start,
            probe_at: start,
            follows_else: false,
            header: Vec::new(),
            conditions: Vec::new(),
            values: Vec::new(),
            blocks: Vec::new(),
        }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let mut statement = self.begin(StatementKind::Other);
        match self.word() {
            "var" | "const" => {
                (statement.kind, statement.values) = (StatementKind::Declaration, self.declared_values()?)
            }
            "go" | "defer" => {
                self.advance();
                (statement.kind, statement.values) = (StatementKind::Expression, self.expressions()?);
            }
            "return" => {
                self.advance();
                statement.kind = StatementKind::Return;
                if !self.is_at_end_of_statement() {
                    statement.values = self.expressions()?;
                }
            }
            "fallthrough" => {
                self.advance();
                statement.kind = StatementKind::Fallthrough;
            }
            "break" | "continue" | "goto" => self.skip_statement(),
            "{" => (statement.kind, statement.blocks) = (StatementKind::Switch, vec![self.block(NOTHING)?]),
            "if" => self.branch(&mut statement)?,
            "for" => {
                statement.kind = StatementKind::For;
                self.header(&mut statement)?;
                statement.blocks.push(self.block(NOTHING)?);
            }
            "switch" | "select" => self.clauses(&mut statement)?,
            _ => return self.simple_statement(),
        }
        statement.range = self.since(statement.range.start);
        Ok(statement)
    }

    fn simple_statement(&mut self) -> Parsed<Statement> {
        let mut statement = self.begin(StatementKind::Expression);
        statement.values = self.expressions()?;
        if self.kind() == Kind::Operator {
            let operator = self.advance();
            statement.kind = match operator.text(self.text) {
                ":=" => StatementKind::Declaration,
                "<-" => StatementKind::Other,
                _ => StatementKind::Assignment(operator.range()),
            };
            if !matches!(operator.text(self.text), "++" | "--") {
                statement.values.append(&mut self.expressions()?);
            }
        }
        statement.range = self.since(statement.range.start);
        Ok(statement)
    }

    /// From the keyword to the brace. Returns whether it ends in an expression or statement, as a tag is.
    fn header(&mut self, statement: &mut Statement) -> Parsed<bool> {
        self.advance();
        let mut parts = vec![None];
        while self.kind() != Kind::OpenBrace {
            if self.kind() == Kind::Semicolon {
                self.advance();
                parts.push(None);
            } else {
                let is_range = self.word() == "range";
                let mut part = self.with_header(true, Self::simple_statement)?;
                if is_range {
                    part.kind = StatementKind::Other;
                }
                parts.pop();
                parts.push(Some(part));
            }
        }
        let ends_filled = parts.last().is_some_and(Option::is_some);
        let place_of_condition = (parts.len() - 1).min(1);
        for (place, part) in parts.into_iter().enumerate() {
            let Some(mut part) = part else { continue };
            let may_be_condition = place == place_of_condition && statement.kind != StatementKind::Switch;
            if may_be_condition && part.kind == StatementKind::Expression {
                statement.conditions.append(&mut part.values);
            } else {
                statement.header.push(part);
            }
        }
        Ok(ends_filled)
    }

    fn branch(&mut self, statement: &mut Statement) -> Parsed<()> {
        statement.kind = StatementKind::If;
        self.header(statement)?;
        statement.blocks.push(self.block(NOTHING)?);
        if !self.takes("else") {
            return Ok(());
        }
        let otherwise = if self.word() == "if" {
            let next = Statement { follows_else: true, ..self.statement()? };
            Block { range: next.range.clone(), statements: vec![next], redeclares: false }
        } else {
            self.block(NOTHING)?
        };
        statement.blocks.push(otherwise);
        Ok(())
    }

    fn clauses(&mut self, statement: &mut Statement) -> Parsed<()> {
        statement.kind = StatementKind::Switch;
        let (is_select, keyword) = (self.word() == "select", self.at);
        let has_tag = self.header(statement)?;
        let header = keyword..self.at;
        self.expect("{")?;
        while !self.takes("}") {
            let clause = self.at;
            if !self.takes("default") {
                self.expect("case")?;
                match (is_select, has_tag) {
                    (true, _) => statement.header.push(self.simple_statement()?),
                    (false, true) => statement.values.append(&mut self.expressions()?),
                    (false, false) => statement.conditions.append(&mut self.expressions()?),
                }
            }
            self.expect(":")?;
            statement.blocks.push(self.statements(if is_select { clause..self.at } else { header.clone() })?);
        }
        Ok(())
    }
}
