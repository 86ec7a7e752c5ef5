//! Expressions, by precedence climbing.

use super::{Parsed, Parser};
use crate::ecosystems::go::bodies::tree::{Expression, ExpressionKind};
use crate::ecosystems::go::syntax::lexer::Kind;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "+" | "-" | "|" | "^" => 4,
        "*" | "/" | "%" | "<<" | ">>" | "&" | "&^" => 5,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expressions(&mut self) -> Parsed<Vec<Expression>> {
        let mut all = vec![self.expression()?];
        while self.takes(",") {
            all.push(self.expression()?);
        }
        Ok(all)
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.binary(1)
    }

    fn node(&self, kind: ExpressionKind, start: u32, parts: Vec<Expression>) -> Expression {
        Expression { kind, range: self.since(start), parts }
    }

    fn binary(&mut self, weakest: u8) -> Parsed<Expression> {
        let mut left = self.unary()?;
        while let Some(strength) = precedence(self.word()).filter(|&strength| strength >= weakest) {
            let operator = self.advance().range();
            let right = self.binary(strength + 1)?;
            left = self.node(ExpressionKind::Binary(operator), left.range.start, vec![left, right]);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        let kind = match self.word() {
            "!" => ExpressionKind::Not,
            "+" | "-" | "^" | "*" | "&" | "<-" | "range" => ExpressionKind::Other,
            _ => return self.primary(),
        };
        let start = self.advance().start;
        let operand = self.unary()?;
        Ok(self.node(kind, start, vec![operand]))
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let mut left = self.operand()?;
        loop {
            let opens_literal = match left.kind {
                ExpressionKind::CompositeType => true,
                ExpressionKind::Name | ExpressionKind::Selection => !self.is_in_header,
                _ => false,
            };
            let (kind, inner) = match self.kind() {
                Kind::Dot => {
                    self.advance();
                    self.skip();
                    (ExpressionKind::Selection, Vec::new())
                }
                Kind::OpenBracket => (ExpressionKind::Selection, self.bracketed()?),
                Kind::OpenParen => (ExpressionKind::Call, self.bracketed()?),
                Kind::OpenBrace if opens_literal => (ExpressionKind::Other, self.bracketed()?),
                _ => return Ok(left),
            };
            left = self.node(kind, left.range.start, [left].into_iter().chain(inner).collect());
        }
    }

    fn operand(&mut self) -> Parsed<Expression> {
        let start = self.token().start;
        let kind = match self.kind() {
            Kind::Name => ExpressionKind::Name,
            Kind::Number => ExpressionKind::Number,
            Kind::String => ExpressionKind::String,
            Kind::Rune => ExpressionKind::Other,
            // An element of a literal may leave out its type.
            Kind::OpenParen | Kind::OpenBrace => {
                let parts = self.bracketed()?;
                return Ok(self.node(ExpressionKind::Other, start, parts));
            }
            _ => {
                let kind = self.function_or_type()?;
                return Ok(self.node(kind, start, Vec::new()));
            }
        };
        self.advance();
        Ok(self.node(kind, start, Vec::new()))
    }

    fn function_or_type(&mut self) -> Parsed<ExpressionKind> {
        if self.takes("func") {
            let function = self.function(self.at - 1)?;
            return Ok(function.map_or(ExpressionKind::Other, |it| ExpressionKind::Function(Box::new(it))));
        }
        if !self.starts_type() {
            return Err(self.failure("expected an expression"));
        }
        self.skip_type()?;
        Ok(ExpressionKind::CompositeType)
    }

    /// The expressions between a pair of brackets. The literal keys of a composite literal are left out.
    fn bracketed(&mut self) -> Parsed<Vec<Expression>> {
        let open = self.advance();
        let mut all = Vec::new();
        while self.at < open.partner as usize {
            if matches!(self.word(), "," | ":" | "...") {
                self.advance();
                continue;
            }
            let part = self.with_header(false, Self::expression)?;
            let is_key = open.kind == Kind::OpenBrace && self.kind() == Kind::Colon;
            if !is_key || !matches!(part.kind, ExpressionKind::Name | ExpressionKind::Number | ExpressionKind::String) {
                all.push(part);
            }
        }
        self.advance();
        Ok(all)
    }
}
