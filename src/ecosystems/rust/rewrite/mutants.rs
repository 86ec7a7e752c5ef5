//! Rust's mutants. There are none in types, patterns, attributes, tests or the arguments of macros.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, ReturnType, Signature, Stmt, Type, UnOp};

use super::places::{entry_of, is_empty};
use super::probes::WHOLE_FILE;
use super::tree::{Extent, attributes_of, bytes, comments, is_for_tests, range_of, visit_functions, with_tree};
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::{Collector, EMPTY_BODY, EMPTY_STRING, Mutant, NEXT_NUMBER, Site, Watch, is_logging};

pub const REMOVE_CALL: &str = "RemoveCall";
pub const REMOVE_THROW: &str = "RemoveThrow";

pub fn find(text: &str) -> Result<Vec<Mutant>, ParseFailure> {
    with_tree(text, |file, tokens| {
        let out = Collector::new(text, comments(text, tokens).into_iter(), Watch::Probe(WHOLE_FILE));
        let mut finder = Finder { out, is_constant: true, is_left_of_and: false };
        if !is_for_tests(&file.attrs) {
            finder.visit_file(file);
        }
        finder.out.mutants
    })
}

struct Finder<'t> {
    out: Collector<'t>,
    /// The compiler may run the code, so it has no probes.
    is_constant: bool,
    /// The expression is the left side of an `&&`, where an `||` needs brackets.
    is_left_of_and: bool,
}

impl Finder<'_> {
    fn at(&mut self, site: Site, visit: impl FnOnce(&mut Self)) {
        let site = if self.is_constant { WHOLE_FILE } else { site };
        let around = std::mem::replace(&mut self.out.watch, Watch::Probe(site));
        visit(self);
        self.out.watch = around;
    }

    fn within(&mut self, is_constant: bool, visit: impl FnOnce(&mut Self)) {
        let around = std::mem::replace(&mut self.is_constant, is_constant);
        self.at(WHOLE_FILE, visit);
        self.is_constant = around;
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        let name = bytes(signature.ident.span());
        if self.out.is_marked(&name) {
            return;
        }
        self.within(signature.constness.is_some(), |finder| {
            let skipped = finder.out.skipped;
            finder.visit_block(body);
            let is_trivial = matches!(&body.stmts[..], [only] if is_removable_call(only));
            if let Some(last) = body.stmts.iter().rfind(|statement| !is_empty(statement))
                && let Some(nothing) = empty_result(&signature.output)
                && !is_trivial
                && finder.out.skipped == skipped
            {
                let range = entry_of(body)..range_of(last).end;
                finder.at(Site::Statement(range.clone()), |finder| finder.out.add(range, EMPTY_BODY, nothing));
            }
        });
    }

    /// The value of a match arm or a closure.
    fn value(&mut self, value: &Expr) {
        match value {
            Expr::Block(_) => self.visit_expr(value),
            _ => self.at(Site::Before(Extent::of(value).outer_start), |finder| finder.visit_expr(value)),
        }
    }

    /// Removes a statement, unless attributes would then pass to the next.
    fn remove(&mut self, statement: &Stmt, operator: &str) {
        let Extent { outer_start, range, .. } = Extent::of(statement);
        if outer_start == range.start {
            self.at(Site::Before(outer_start), |finder| finder.out.add(range, operator, ";"));
        }
    }

    fn negate(&mut self, condition: &Expr) {
        let is_negated_anyway = match condition {
            Expr::Binary(binary) => matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_)),
            Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)),
            other => matches!(other, Expr::Lit(_)),
        };
        if !is_negated_anyway && !binds_names(condition) {
            let range = range_of(condition);
            self.out.add(range.clone(), "NegateCondition", format!("!({})", self.out.slice(range)));
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary, is_left_of_and: bool) {
        let (left, right) = (range_of(&binary.left), range_of(&binary.right));
        let whole = left.start..right.end;
        let (left_text, right_text) = (self.out.slice(left.clone()), self.out.slice(right.clone()));
        match &binary.op {
            BinOp::And(_) if binds_names(&binary.left) || binds_names(&binary.right) => {}
            BinOp::And(_) if is_left_of_and => {
                self.out.replace(whole.clone(), whole, "And->Or", &format!("({left_text} || {right_text})"));
            }
            // Behind a type, `<` would open its arguments.
            BinOp::Le(_) if ends_in_type(&binary.left) => {
                self.out.replace(whole.clone(), whole, "LtE->Lt", &format!("({left_text}) < {right_text}"));
            }
            operator => self.out.counterpart(whole, left.end..right.start, self.out.slice(range_of(operator)), None),
        }
    }

    fn literal(&mut self, literal: &Lit) {
        let range: Range<u32> = bytes(literal.span());
        match literal {
            Lit::Bool(flag) if flag.value => self.out.add(range, "True->False", "false"),
            Lit::Bool(_) => self.out.add(range, "False->True", "true"),
            Lit::Str(text) if !text.value().is_empty() => self.out.add(range, EMPTY_STRING, "\"\""),
            Lit::Int(number) => {
                if let Some(next) = number.base10_parse::<u64>().ok().and_then(|value| value.checked_add(1)) {
                    self.out.add(range, NEXT_NUMBER, format!("{next}{}", number.suffix()));
                }
            }
            Lit::Float(number) => {
                if let Some(value) = number.base10_parse::<f64>().ok().filter(|&value| value < 1e15) {
                    self.out.add(range, NEXT_NUMBER, format!("{:?}{}", value + 1.0, number.suffix()));
                }
            }
            _ => {}
        }
    }
}

/// What a function returns once its body is emptied, if its type shows that.
fn empty_result(output: &ReturnType) -> Option<String> {
    match output {
        ReturnType::Default => Some("()".into()),
        ReturnType::Type(_, returned) => empty_value(returned),
    }
}

fn empty_value(of: &Type) -> Option<String> {
    let last = match of {
        Type::Tuple(tuple) if tuple.elems.is_empty() => return Some("()".into()),
        Type::Reference(reference) if reference.mutability.is_none() => {
            return match &*reference.elem {
                Type::Slice(_) => Some("&[]".into()),
                Type::Path(name) if name.path.is_ident("str") => Some("\"\"".into()),
                _ => None,
            };
        }
        Type::Path(name) => name.path.segments.last()?,
        _ => return None,
    };
    let value = match (&*last.ident.to_string(), &last.arguments) {
        ("bool", _) => "false",
        ("u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "i8" | "i16" | "i32" | "i64" | "i128" | "isize", _) => "0",
        ("f32" | "f64", _) => "0.0",
        ("Option", _) => "None",
        ("String" | "Vec" | "VecDeque" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet", _) => "Default::default()",
        ("Result", syn::PathArguments::None) => "Ok(())",
        ("Result", syn::PathArguments::AngleBracketed(arguments)) => {
            let syn::GenericArgument::Type(inner) = arguments.args.first()? else { return None };
            return Some(format!("Ok({})", empty_value(inner)?));
        }
        _ => return None,
    };
    Some(value.into())
}

fn binds_names(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => binds_names(&binary.right) || binds_names(&binary.left),
        other => matches!(other, Expr::Let(_)),
    }
}

fn ends_in_type(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(binary) => ends_in_type(&binary.right),
        other => matches!(other, Expr::Cast(_)),
    }
}

fn is_named(expression: &Expr, name: &str) -> bool {
    matches!(expression, Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

fn is_log_call(call: &syn::ExprMethodCall) -> bool {
    let receiver = match &*call.receiver {
        Expr::Path(path) => path.path.get_ident(),
        Expr::Field(syn::ExprField { member: syn::Member::Named(name), .. }) => Some(name),
        _ => None,
    };
    receiver.is_some_and(|receiver| is_logging(&receiver.to_string(), &call.method.to_string()))
}

fn is_removable_call(statement: &Stmt) -> bool {
    let Stmt::Expr(expression, Some(_)) = statement else { return false };
    let mut expression = expression;
    loop {
        expression = match expression {
            Expr::Try(tried) => &tried.expr,
            Expr::Await(awaited) => &awaited.base,
            Expr::MethodCall(call) => return !is_log_call(call),
            other => return matches!(other, Expr::Call(_)),
        };
    }
}

/// `return Err(…);`, `panic!(…);` or `bail!(…);`.
fn is_throw(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(Expr::Return(exit), Some(_)) => {
            matches!(exit.expr.as_deref(), Some(Expr::Call(call)) if is_named(&call.func, "Err"))
        }
        Stmt::Macro(call) => call.mac.path.segments.last().is_some_and(|it| it.ident == "panic" || it.ident == "bail"),
        _ => false,
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        if !is_for_tests(attributes_of(item)) && !matches!(item, syn::Item::Enum(_)) {
            self.within(true, |finder| visit::visit_item(finder, item));
        }
    }

    visit_functions!();

    fn visit_stmt(&mut self, statement: &Stmt) {
        if is_removable_call(statement) {
            self.remove(statement, REMOVE_CALL);
        }
        self.at(Site::Before(Extent::of(statement).outer_start), |finder| visit::visit_stmt(finder, statement));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if let Some((_, guard)) = &arm.guard {
            self.negate(guard);
            self.visit_expr(guard);
        }
        self.value(&arm.body);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let is_left_of_and = std::mem::take(&mut self.is_left_of_and);
        match expression {
            Expr::Closure(closure) => return self.within(false, |finder| finder.value(&closure.body)),
            Expr::Const(constant) => return self.within(true, |finder| finder.visit_block(&constant.block)),
            Expr::Repeat(repeat) => return self.visit_expr(&repeat.expr),
            Expr::MethodCall(call) if is_log_call(call) => return self.out.skipped += 1,
            // No test is expected to read the message of a bug.
            Expr::MethodCall(call) if call.method == "expect" => return self.visit_expr(&call.receiver),
            Expr::Binary(binary) => {
                self.binary(binary, is_left_of_and);
                self.is_left_of_and = matches!(binary.op, BinOp::And(_));
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr: operand, .. }) => {
                self.out.add(range_of(expression), "RemoveNot", self.out.slice(range_of(operand)));
            }
            Expr::If(branch) => {
                self.negate(&branch.cond);
                // Elsewhere the block would have to yield a value.
                let last = branch.then_branch.stmts.last().filter(|_| branch.else_branch.is_none());
                if let Some(throw) = last.filter(|last| is_throw(last)) {
                    self.remove(throw, REMOVE_THROW);
                }
            }
            Expr::While(repeat) => self.negate(&repeat.cond),
            Expr::Lit(literal) => self.literal(&literal.lit),
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_generics(&mut self, _: &syn::Generics) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_type(&mut self, _: &Type) {}
}
