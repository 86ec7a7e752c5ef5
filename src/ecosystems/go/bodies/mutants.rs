//! Go's mutants. What one removes stays behind `if false`, since Go refuses a variable or import that is not used.

use std::ops::Range;

use super::tree::{Block, Expression, ExpressionKind, Function, Statement, StatementKind};
use super::with_source;
use crate::ecosystems::go::copies::probes::ON_LOAD;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::{Collector, EMPTY_BODY, Mutant, Watch, is_logging};

pub fn find(text: &str) -> Result<Vec<Mutant>, ParseFailure> {
    with_source(text, |source| {
        let out = Collector::new(text, source.comments.iter().cloned(), Watch::Probe(ON_LOAD));
        let mut finder = Finder { out, zeros: String::new() };
        for function in &source.functions {
            finder.function(function);
        }
        for value in &source.values {
            finder.expression(value, false);
        }
        finder.out.mutants
    })
}

struct Finder<'t> {
    out: Collector<'t>,
    /// The zero values of the innermost function's results, as after a `return`.
    zeros: String,
}

fn zero_of(type_text: &str) -> String {
    let is_sized =
        |start: &str| type_text.strip_prefix(start).is_some_and(|it| it.bytes().all(|it| it.is_ascii_digit()));
    let may_be_nil = ["*", "[]", "map[", "func(", "chan ", "chan<-", "<-", "interface{", "interface "];
    match type_text {
        "string" => "\"\"".into(),
        "bool" => "false".into(),
        "error" | "any" => "nil".into(),
        "byte" | "rune" | "uintptr" => "0".into(),
        _ if ["int", "uint", "float32", "float64"].into_iter().any(is_sized) => "0".into(),
        _ if may_be_nil.iter().any(|start| type_text.starts_with(start)) => "nil".into(),
        _ => format!("*new({type_text})"),
    }
}

impl<'t> Finder<'t> {
    fn text(&self, range: &Range<u32>) -> &'t str {
        self.out.slice(range.clone())
    }

    fn function(&mut self, function: &Function) {
        if self.out.is_marked(&(function.start..function.start)) {
            return self.out.skipped += 1;
        }
        let zeros: Vec<_> = function.results.iter().map(|result| zero_of(self.text(result))).collect();
        let zeros = if function.has_named_results { String::new() } else { zeros.join(", ") };
        let (around, skipped) = (std::mem::replace(&mut self.zeros, zeros), self.out.skipped);
        self.block(&function.body, !function.results.is_empty());
        let is_trivial = matches!(&function.body.statements[..],
            [only] if matches!(only.kind, StatementKind::Return | StatementKind::Expression));
        if let Some(first) = function.body.statements.first().filter(|_| !is_trivial && self.out.skipped == skipped) {
            let range = first.probe_at..first.range.end;
            let after = format!("{}; {}", format!("return {}", self.zeros).trim_end(), self.text(&range));
            self.at(first, |finder| finder.out.add(range, EMPTY_BODY, after));
        }
        self.zeros = around;
    }

    fn at(&mut self, statement: &Statement, visit: impl FnOnce(&mut Self)) {
        let around = std::mem::replace(&mut self.out.watch, Watch::Probe(statement.site()));
        visit(self);
        self.out.watch = around;
    }

    /// `must_leave` says that the compiler wants its last statement to leave the function.
    fn block(&mut self, block: &Block, must_leave: bool) {
        for (place, statement) in block.statements.iter().enumerate() {
            let must_leave = must_leave && place + 1 == block.statements.len();
            self.at(statement, |finder| {
                finder.remove(statement, must_leave);
                finder.statement(statement);
            });
            for block in &statement.blocks {
                self.block(block, must_leave && statement.kind != StatementKind::For);
            }
        }
    }

    fn remove(&mut self, statement: &Statement, must_leave: bool) {
        let (range, text) = (statement.range.clone(), self.text(&statement.range));
        let Some(value) = statement.values.first() else { return };
        if statement.kind == StatementKind::Return {
            let values = self.out.slice(value.range.start..range.end);
            let has_own_mutant = statement.values.len() == 1
                && (matches!(value.kind, ExpressionKind::String) || matches!(values, "true" | "false"));
            let is_plain = |it: &Expression| matches!(it.kind, ExpressionKind::Number | ExpressionKind::String);
            if self.zeros.is_empty() || values == self.zeros || has_own_mutant || self.is_all_zero(statement) {
                return;
            }
            let kept =
                if statement.values.iter().all(is_plain) { String::new() } else { format!("if false {{ {text} }}; ") };
            self.out.add(range, "Return->Zero", format!("{kept}return {}", self.zeros));
        } else if statement.kind == StatementKind::Expression && matches!(value.kind, ExpressionKind::Call) {
            let is_panic = self.text(&value.parts[0].range) == "panic";
            if !must_leave && !self.is_logging(value) {
                self.out.add(
                    range,
                    if is_panic { "RemovePanic" } else { "RemoveCall" },
                    format!("if false {{ {text} }}"),
                );
            }
        }
    }

    /// Whether a `return` gives the zero values already, however it spells them.
    fn is_all_zero(&self, statement: &Statement) -> bool {
        let zeros: Vec<_> = self.zeros.split(", ").collect();
        let is_zero = |(value, zero): (&Expression, &&str)| match zero.strip_prefix("*new(") {
            Some(rest) => {
                let text = self.text(&value.range);
                matches!(text, "nil" | "0" | "\"\"" | "false") || text.strip_suffix("{}") == rest.strip_suffix(')')
            }
            None => self.text(&value.range) == *zero,
        };
        statement.values.len() == zeros.len() && statement.values.iter().zip(&zeros).all(is_zero)
    }

    /// Calls such as `log.Printf(…)` and `s.logger.Info(…)`.
    fn is_logging(&self, call: &Expression) -> bool {
        let callee = &call.parts[0];
        if !matches!(callee.kind, ExpressionKind::Selection) {
            return false;
        }
        let mut names = self.text(&callee.range).rsplit('.').map(str::trim);
        let (method, receiver) = (names.next().unwrap_or_default().to_lowercase(), names.next().unwrap_or_default());
        let level = ["f", "ln", "w", "context"].iter().find_map(|end| method.strip_suffix(end)).unwrap_or(&method);
        let receiver = if matches!(receiver, "slog" | "klog" | "glog" | "logrus") { "log" } else { receiver };
        // `log.Fatal` ends the program, which is more than logging.
        level != "fatal" && is_logging(receiver, if level == "print" { "log" } else { level })
    }

    /// All of it but its blocks.
    fn statement(&mut self, statement: &Statement) {
        let range = statement.range.clone();
        if let StatementKind::Assignment(operator) = &statement.kind {
            match self.text(operator) {
                "++" => self.out.replace(range, operator.clone(), "Increment->Decrement", "--"),
                "--" => self.out.replace(range, operator.clone(), "Decrement->Increment", "++"),
                _ if statement.values.iter().any(|value| self.is_text(value)) => {}
                old => self.out.counterpart(range, operator.clone(), old, None),
            }
        }
        for part in &statement.header {
            self.statement(part);
        }
        for condition in &statement.conditions {
            self.negate(condition);
            self.expression(condition, false);
        }
        for value in &statement.values {
            self.expression(value, false);
        }
    }

    fn negate(&mut self, condition: &Expression) {
        let text = self.text(&condition.range);
        let is_negated_anyway = match &condition.kind {
            ExpressionKind::Binary(operator) => matches!(self.text(operator), "==" | "!="),
            ExpressionKind::Not => true,
            _ => matches!(text, "true" | "false"),
        };
        if !is_negated_anyway {
            self.out.add(condition.range.clone(), "NegateCondition", format!("!({text})"));
        }
    }

    /// Whether it is surely a string, from which nothing can be subtracted.
    fn is_text(&self, expression: &Expression) -> bool {
        match &expression.kind {
            ExpressionKind::String => true,
            ExpressionKind::Binary(operator) if self.text(operator) == "+" => {
                expression.parts.iter().rev().any(|part| self.is_text(part))
            }
            ExpressionKind::Call => matches!(self.text(&expression.parts[0].range), "string" | "fmt.Sprintf"),
            _ => false,
        }
    }

    /// `is_in_text` says that it is an operand of a `+` that joins strings.
    fn expression(&mut self, expression: &Expression, is_in_text: bool) {
        let (range, text) = (expression.range.clone(), self.text(&expression.range));
        let mut joins_text = false;
        match &expression.kind {
            ExpressionKind::Function(function) => self.function(function),
            ExpressionKind::Call if self.is_logging(expression) => return self.out.skipped += 1,
            ExpressionKind::Binary(operator) => {
                joins_text = self.text(operator) == "+" && (is_in_text || self.is_text(expression));
                if !joins_text {
                    self.out.counterpart(range, operator.clone(), self.text(operator), None);
                }
            }
            ExpressionKind::Not => self.out.add(range, "RemoveNot", self.text(&expression.parts[0].range)),
            ExpressionKind::Name if text == "true" => self.out.add(range, "True->False", "false"),
            ExpressionKind::Name if text == "false" => self.out.add(range, "False->True", "true"),
            ExpressionKind::Number => {
                if let Some((value, is_float)) = value_of(text) {
                    self.out.number(range, value, is_float);
                }
            }
            ExpressionKind::String => self.out.empty_string(range),
            _ => {}
        }
        for part in &expression.parts {
            self.expression(part, joins_text);
        }
    }
}

/// A number's value, and whether it is a float. `None` for an imaginary one, or a float in hexadecimal.
fn value_of(literal: &str) -> Option<(f64, bool)> {
    let literal = literal.replace('_', "").to_lowercase();
    let (digits, radix) = match literal.as_bytes() {
        [b'0', b'x', ..] => (&literal[2..], 16),
        [b'0', b'b', ..] => (&literal[2..], 2),
        [b'0', b'o', ..] => (&literal[2..], 8),
        _ if literal.contains(['.', 'e']) => return Some((literal.parse().ok()?, true)),
        [b'0', ..] => (&*literal, 8),
        _ => (&*literal, 10),
    };
    Some((u64::from_str_radix(digits, radix).ok()? as f64, false))
}
