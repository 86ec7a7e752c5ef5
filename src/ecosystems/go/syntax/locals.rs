//! Where a name surely means a variable of its function, and so nothing of the package.
//!
//! Only parameters and the common forms of declaration are noticed, and a variable may be forgotten when another takes
//! its place in the table. Either makes a name count as a use, which is the safe mistake.

use std::ops::Range;

use super::declarations::Code;
use super::lexer::Kind;
use crate::scan::facts::Sym;

const PLACES: usize = 256;

#[derive(Clone, Copy, Default)]
struct Variable {
    name: Sym,
    /// These are positions among the tokens.
    declared_at: u32,
    scope_start: u32,
    scope_end: u32,
}

pub struct Locals<'c> {
    code: Code<'c>,
    table: [Variable; PLACES],
    /// Where each open block ends, or its present `case`.
    block_ends: Vec<usize>,
}

impl<'c> Locals<'c> {
    pub fn new(code: Code<'c>) -> Self {
        Self { code, table: [Variable::default(); PLACES], block_ends: Vec::new() }
    }

    pub fn has(&self, name: Sym, at: usize) -> bool {
        let (variable, at) = (self.table[name.0 as usize % PLACES], at as u32);
        variable.name == name
            && (at == variable.declared_at || (variable.scope_start..variable.scope_end).contains(&at))
    }

    fn declare(&mut self, at: usize, scope: &Range<usize>) {
        let name = Sym::of(self.code.word(at));
        if !self.has(name, at) {
            let (declared_at, scope_start, scope_end) = (at as u32, scope.start as u32, scope.end as u32);
            self.table[name.0 as usize % PLACES] = Variable { name, declared_at, scope_start, scope_end };
        }
    }

    pub fn open_block(&mut self, brace: usize) {
        self.block_ends.push(self.code.skip(brace));
    }

    pub fn close_block(&mut self) {
        self.block_ends.pop();
    }

    pub fn start_case(&mut self, keyword: usize) {
        let code = self.code;
        let is_case = |&at: &usize| code.kind(at) == Kind::Keyword && matches!(code.word(at), "case" | "default");
        if let Some(end) = self.block_ends.last_mut() {
            *end = code
                .onward(keyword + 1)
                .find(is_case)
                .unwrap_or_else(|| code.onward(keyword).last().unwrap_or(keyword));
        }
    }

    /// The parameters in these parentheses have names if one of them is followed by a type.
    pub fn declare_parameters(&mut self, paren: usize, body: usize) {
        let code = self.code;
        let starts_item = |&at: &usize| at == paren + 1 || code.kind(at - 1) == Kind::Comma;
        let firsts = || code.onward(paren + 1).filter(starts_item).filter(|&at| code.kind(at) == Kind::Name);
        let precedes_type = |at: usize| match code.kind(at + 1) {
            Kind::Name | Kind::Keyword | Kind::Operator => true,
            kind => kind == Kind::OpenBracket && code.kind(at + 2) == Kind::CloseBracket,
        };
        if firsts().any(precedes_type) {
            for name in firsts() {
                self.declare(name, &(body..code.skip(body)));
            }
        }
    }

    /// Declares the variables of the statement that starts with this name, if it has any.
    pub fn notice(&mut self, first: usize) {
        let code = self.code;
        let before = match code.kind(first - 1) {
            Kind::Keyword | Kind::Semicolon => code.word(first - 1),
            Kind::OpenBrace | Kind::Colon => "",
            _ => return,
        };
        let mut last = first;
        while code.kind(last + 1) == Kind::Comma && code.kind(last + 2) == Kind::Name {
            last += 2;
        }
        let is_short = code.kind(last + 1) == Kind::Operator && code.word(last + 1) == ":=";
        let scope = match before {
            "var" => self.rest_of_block(last),
            "" if is_short => self.rest_of_block(last),
            "if" | "for" | "switch" if is_short => self.rest_of_statement(last),
            _ => None,
        };
        if let Some(scope) = scope {
            for name in (first..=last).step_by(2) {
                self.declare(name, &scope);
            }
        }
    }

    fn rest_of_block(&self, name: usize) -> Option<Range<usize>> {
        Some(self.code.onward(name).find(|&at| self.code.kind(at) == Kind::Semicolon)?..*self.block_ends.last()?)
    }

    /// Up to the end of the statement's first block. Braces that end no line may be those of a composite literal.
    fn rest_of_statement(&self, name: usize) -> Option<Range<usize>> {
        let code = self.code;
        let body = code.onward(name).find(|&at| code.kind(at) == Kind::OpenBrace)?;
        let end = Some(code.skip(body)).filter(|&end| matches!(code.word(end), "" | "else"))?;
        Some(code.onward(name).find(|&at| at == body || code.kind(at) == Kind::Semicolon)?..end)
    }
}
