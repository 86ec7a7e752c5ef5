//! Python's mutants.

use std::ops::Range;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, CmpOp, Expr, Stmt, UnaryOp};

use super::definitions::is_docstring;
use super::{comments, equivalents, last_name, parse, span};
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::{Collector, EMPTY_BODY, Mutant, Watch, is_logging};

const TYPE_MAKERS: &[&str] = &["TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypedDict", "NamedTuple"];

pub fn find(text: &str) -> Result<Vec<Mutant>, ParseFailure> {
    let parsed = parse(text)?;
    let watch = Watch::Lines { lines: 0..0, in_function: false };
    let mut finder = Finder { out: Collector::new(text, comments(&parsed).into_iter(), watch), in_function: false };
    finder.visit_body(parsed.suite());
    equivalents::find(parsed.suite()).mark(&mut finder.out.mutants);
    Ok(finder.out.mutants)
}

struct Finder<'t> {
    out: Collector<'t>,
    in_function: bool,
}

fn is_logging_call(expr: &Expr) -> bool {
    let method = expr.as_call_expr().and_then(|call| call.func.as_attribute_expr());
    method.is_some_and(|method| is_logging(last_name(&method.value), &method.attr))
}

/// A statement without the block that it opens.
fn header(stmt: &Stmt) -> Range<u32> {
    let end = match stmt {
        Stmt::FunctionDef(function) => function.returns.as_deref().map_or(span(&*function.parameters), span).end,
        Stmt::ClassDef(class) => class.arguments.as_deref().map_or(span(&class.name), span).end,
        Stmt::If(ast::StmtIf { test, .. }) | Stmt::While(ast::StmtWhile { test, .. }) => span(&**test).end,
        Stmt::For(ast::StmtFor { iter: last, .. }) | Stmt::Match(ast::StmtMatch { subject: last, .. }) => {
            span(&**last).end
        }
        Stmt::With(with) => with.items.last().map_or(span(stmt), span).end,
        Stmt::Try(_) => span(stmt).start,
        _ => span(stmt).end,
    };
    span(stmt).start..end
}

impl Finder<'_> {
    fn watch(&mut self, range: &Range<u32>) {
        self.out.watch = Watch::Lines { lines: self.out.lines_of(range), in_function: self.in_function };
    }

    fn negate(&mut self, condition: &Expr) {
        let is_negated_anyway = match condition {
            Expr::Compare(compare) => {
                matches!(*compare.ops, [op] if !matches!(op, CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE))
            }
            Expr::UnaryOp(unary) => unary.op == UnaryOp::Not,
            other => other.is_boolean_literal_expr(),
        };
        if !is_negated_anyway {
            self.out.add(span(condition), "NegateCondition", format!("not ({})", self.out.slice(span(condition))));
        }
    }

    fn function(&mut self, function: &ast::StmtFunctionDef) {
        for decorator in &function.decorator_list {
            self.visit_decorator(decorator);
        }
        self.visit_parameters(&function.parameters);
        let (around, skipped) = (std::mem::replace(&mut self.in_function, true), self.out.skipped);
        self.visit_body(&function.body);
        let body = &function.body[usize::from(function.body.first().is_some_and(is_docstring))..];
        // Emptying a body of one such statement is another mutant already, or changes nothing.
        let is_trivial = matches!(body, [Stmt::Return(_) | Stmt::Expr(_) | Stmt::Raise(_) | Stmt::Pass(_)]);
        if let (Some(first), Some(last), false) = (body.first(), body.last(), is_trivial || self.out.skipped > skipped)
        {
            let range = span(first).start..span(last).end;
            self.watch(&range);
            self.out.add(range, EMPTY_BODY, "pass");
        }
        self.in_function = around;
    }

    fn chain<'e>(&mut self, whole: &Expr, operands: impl Iterator<Item = &'e Expr>, tokens: &[&str]) {
        let spans: Vec<_> = operands.map(span).collect();
        for (at, (pair, token)) in spans.windows(2).zip(tokens).enumerate() {
            self.out.counterpart(span(whole), pair[0].end..pair[1].start, token, (tokens.len() > 1).then_some(at));
        }
    }
}

impl<'a> Visitor<'a> for Finder<'_> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        self.watch(&header(stmt));
        match stmt {
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) if self.out.is_marked(&header(stmt)) => {
                return self.out.skipped += 1;
            }
            Stmt::FunctionDef(function)
                if function.decorator_list.iter().any(|it| last_name(&it.expression) == "overload") =>
            {
                return;
            }
            Stmt::FunctionDef(function) => return self.function(function),
            Stmt::Expr(statement) if is_logging_call(&statement.value) => return self.out.skipped += 1,
            Stmt::TypeAlias(_) => return,
            _ if is_docstring(stmt) => return,
            Stmt::AnnAssign(assign) if last_name(&assign.annotation) == "TypeAlias" => return,
            Stmt::Assign(assign)
                if assign.targets.iter().any(|it| matches!(last_name(it), "__all__" | "__slots__")) =>
            {
                return;
            }
            Stmt::If(branch) if last_name(&branch.test) == "TYPE_CHECKING" => {
                for clause in &branch.elif_else_clauses {
                    self.visit_elif_else_clause(clause);
                }
                return;
            }
            Stmt::If(branch) if branch.test.as_compare_expr().is_some_and(|it| last_name(&it.left) == "__name__") => {
                return self.visit_body(&branch.body);
            }
            Stmt::If(ast::StmtIf { test, .. }) | Stmt::While(ast::StmtWhile { test, .. }) => self.negate(test),
            Stmt::Return(ast::StmtReturn { value: Some(value), .. }) if !value.is_none_literal_expr() => {
                self.out.add(span(stmt), "Return->None", "return None");
            }
            Stmt::Raise(_) => self.out.add(span(stmt), "RemoveRaise", "pass"),
            Stmt::Expr(statement)
                if statement.value.as_await_expr().map_or(&*statement.value, |it| &it.value).is_call_expr() =>
            {
                self.out.add(span(stmt), "RemoveCall", "pass");
            }
            Stmt::AugAssign(assign) => {
                let between = span(&*assign.target).end..span(&*assign.value).start;
                self.out.counterpart(span(stmt), between, &format!("{}=", assign.op.as_str()), None);
            }
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
    }

    fn visit_elif_else_clause(&mut self, clause: &'a ast::ElifElseClause) {
        if let Some(test) = &clause.test {
            self.watch(&(span(clause).start..span(test).end));
            self.negate(test);
        }
        visitor::walk_elif_else_clause(self, clause);
    }

    fn visit_except_handler(&mut self, ast::ExceptHandler::ExceptHandler(handler): &'a ast::ExceptHandler) {
        self.visit_body(&handler.body);
    }

    fn visit_match_case(&mut self, case: &'a ast::MatchCase) {
        self.watch(&(span(case).start..case.guard.as_deref().map_or(span(&case.pattern), span).end));
        if let Some(guard) = &case.guard {
            self.visit_expr(guard);
        }
        self.visit_body(&case.body);
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_type_params(&mut self, _: &'a ast::TypeParams) {}

    fn visit_expr(&mut self, expr: &'a Expr) {
        let range = span(expr);
        match expr {
            _ if is_logging_call(expr) => return self.out.skipped += 1,
            Expr::Subscript(generic)
                if matches!(last_name(&generic.value), "Literal" | "Union" | "Optional" | "Callable" | "Annotated") =>
            {
                return;
            }
            Expr::Call(call) => match (last_name(&call.func), &*call.arguments.args) {
                ("cast", [_, value]) => return self.visit_expr(value),
                (name, _) if TYPE_MAKERS.contains(&name) || name == "getLogger" => return,
                _ => {}
            },
            Expr::Compare(compare) => {
                let tokens: Vec<_> = compare.ops.iter().map(CmpOp::as_str).collect();
                self.chain(expr, [&*compare.left].into_iter().chain(&compare.comparators), &tokens);
            }
            Expr::BoolOp(logic) => {
                self.chain(expr, logic.values.iter(), &vec![logic.op.as_str(); logic.values.len() - 1])
            }
            Expr::BinOp(sum) => self.chain(expr, [&*sum.left, &*sum.right].into_iter(), &[sum.op.as_str()]),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                self.out.add(range.clone(), "RemoveNot", self.out.slice(range.start + 3..range.end).trim_start());
            }
            Expr::If(choice) => self.negate(&choice.test),
            Expr::BooleanLiteral(flag) if flag.value => self.out.add(range, "True->False", "False"),
            Expr::BooleanLiteral(_) => self.out.add(range, "False->True", "True"),
            Expr::NumberLiteral(number) => match &number.value {
                ast::Number::Int(int) => self.out.number(range, int.as_u64().unwrap_or(u64::MAX) as f64, false),
                ast::Number::Float(float) => self.out.number(range, *float, true),
                ast::Number::Complex { .. } => {}
            },
            Expr::StringLiteral(string) if string.value.is_empty() => {}
            Expr::StringLiteral(_) | Expr::FString(_) => self.out.empty_string(range),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
