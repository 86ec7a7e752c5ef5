//! A Python file as a list of declarations.

mod effects;
mod spelling;

use std::ops::Range;

use ruff_python_ast::visitor::source_order::SourceOrderVisitor;
use ruff_python_ast::{self as ast, Expr, Stmt};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{comments, last_name, parse, span};
use crate::ecosystems::python::resolve::is_python_module;
use crate::scan::facts::Sym;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::top_level::{Declaration, Imported, ImportedPart, Loading, Names, TopLevel};
use spelling::Speller;

pub fn read(path: &str, text: &str) -> Result<TopLevel, ParseFailure> {
    let parsed = parse(text)?;
    let mut speller = Speller::new(text, comments(&parsed), parsed.suite());
    speller.visit_body(parsed.suite());
    let out = speller.finish();
    let mentioned = out.mentions.iter().map(|mention| mention.name).collect();
    let mut reader = Reader { text, out, mentioned, is_facade: path.ends_with("__init__.py"), context: 0 };
    reader.add_block(parsed.suite());
    Ok(reader.out)
}

struct Reader<'t> {
    text: &'t str,
    out: TopLevel,
    mentioned: FxHashSet<Sym>,
    is_facade: bool,
    /// A hash of the branches that the present statement stands in.
    context: u64,
}

impl Reader<'_> {
    fn add(&mut self, range: Range<u32>, names: Names, loading: Loading) {
        let (exports, context) = (names.clone(), self.context);
        self.out.declarations.push(Declaration { range, names, exports, loading, context, ..Declaration::default() });
    }

    fn add_block(&mut self, block: &[Stmt]) {
        for stmt in block {
            self.add_statement(stmt);
        }
    }

    fn add_statement(&mut self, stmt: &Stmt) {
        let range = span(stmt);
        match stmt {
            Stmt::FunctionDef(it) => self.add(range, one(&it.name), effects::of_function(it)),
            Stmt::ClassDef(it) => self.add(range, one(&it.name), effects::of_class(it)),
            Stmt::Import(import) => self.add_import(import),
            Stmt::ImportFrom(import) => self.add_import_from(import),
            Stmt::Assign(it) => self.add_assignment(range, &it.targets, Some(&it.value)),
            Stmt::AnnAssign(it) => self.add_assignment(range, std::slice::from_ref(&it.target), it.value.as_deref()),
            Stmt::TypeAlias(alias) => self.add(range, one(last_name(&alias.name)), Loading::Inert),
            Stmt::If(branch) => self.add_branches(branch),
            Stmt::Try(attempt) => self.add_attempt(attempt),
            Stmt::Pass(_) => {}
            Stmt::Expr(it) if it.value.is_string_literal_expr() => self.add(range, one("__doc__"), Loading::Inert),
            _ => self.add(range, Names::new(), Loading::Effect),
        }
    }

    fn add_assignment(&mut self, range: Range<u32>, targets: &[Expr], value: Option<&Expr>) {
        if let ([Expr::Name(name)], Some(listed)) = (targets, value.and_then(strings_of))
            && name.id == "__all__"
        {
            // Each is a declaration of its own, so that one more name concerns only that name.
            for string in listed {
                let (exports, at) = (one(string.value.to_str()), span(string).start);
                self.out.declarations.push(Declaration { range: at..at, exports, ..Declaration::default() });
            }
            // What stands for its import in the facts loads nothing new.
            return self.out.import_statements.push(range);
        }
        let mut names = Names::new();
        let binds_only_names = targets.iter().all(|target| add_bound_names(target, &mut names));
        let is_read_by_pytest =
            |target: &Expr| ["pytest", "collect_ignore"].iter().any(|it| last_name(target).starts_with(it));
        let has_effect =
            !binds_only_names || targets.iter().any(is_read_by_pytest) || value.is_some_and(effects::of_value);
        self.add(range, names, if has_effect { Loading::Effect } else { Loading::Inert });
    }

    fn add_imported(&mut self, at: u32, local: Option<&str>, specifier: &str, what: ImportedPart) {
        let names: Names = local.map(Sym::of).into_iter().collect();
        // A module that is imported and never used is there for its effect, unless a package passes it on.
        let is_passed_on = self.is_facade && matches!(what, ImportedPart::Name(_)) && !specifier.ends_with('.');
        let is_unused = names.iter().any(|name| !self.mentioned.contains(name)) && !is_passed_on;
        let top = specifier.split('.').next().unwrap_or_default();
        let is_module =
            what == ImportedPart::Module || specifier.ends_with('.') || local.is_some_and(looks_like_module);
        // Of Django's modules, only those of its optional apps register anything.
        let is_djangos = top == "django" && !specifier.starts_with("django.contrib");
        let has_effect = top == "__future__" || (is_unused && is_module && !is_python_module(top) && !is_djangos);
        self.out.declarations.push(Declaration {
            range: at..at,
            exports: names.clone(),
            names,
            import: Some(Imported { specifier: specifier.into(), what }),
            loading: if has_effect { Loading::Effect } else { Loading::Inert },
            context: self.context,
            ..Declaration::default()
        });
    }

    fn add_import(&mut self, import: &ast::StmtImport) {
        self.out.import_statements.push(span(import));
        for alias in &import.names {
            let (at, top) = (span(alias).start, alias.name.split('.').next().unwrap_or_default());
            match &alias.asname {
                Some(local) => self.add_imported(at, Some(local), &alias.name, ImportedPart::Module),
                None => {
                    let around = self.context;
                    self.context = xxh3_64_with_seed(alias.name.as_bytes(), around);
                    self.add_imported(at, Some(top), top, ImportedPart::Module);
                    self.context = around;
                }
            }
        }
    }

    fn add_import_from(&mut self, import: &ast::StmtImportFrom) {
        self.out.import_statements.push(span(import));
        let module = ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default();
        for alias in &import.names {
            let (at, local) = (span(alias).start, alias.asname.as_ref().unwrap_or(&alias.name));
            if &alias.name == "*" {
                self.add_imported(at, None, &module, ImportedPart::StarToScope);
            } else {
                self.add_imported(at, Some(local), &module, ImportedPart::Name(Sym::of(&alias.name)));
            }
        }
    }

    /// Each condition is a declaration that governs its own branch and the later ones.
    fn add_branches(&mut self, branch: &ast::StmtIf) {
        let is_main = branch.test.as_compare_expr().is_some_and(|compare| last_name(&compare.left) == "__name__");
        if is_main && branch.elif_else_clauses.is_empty() && self.text_of(span(&*branch.test)).contains("==") {
            // The outline keeps this block by that name, as it only runs when the file is started.
            return self.add(span(branch), one("__main__"), Loading::Inert);
        }
        let around = self.context;
        let clauses = branch.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let mut conditions = Vec::new();
        for (test, body) in [(Some(&*branch.test), &branch.body)].into_iter().chain(clauses) {
            if let Some(test) = test {
                conditions.push(self.out.declarations.len());
                self.add(
                    span(test),
                    Names::new(),
                    if effects::of_value(test) { Loading::Effect } else { Loading::Inert },
                );
            }
            self.enter_branch(test.map_or(0..0, span));
            self.add_block(body);
        }
        self.context = around;
        let end = self.out.declarations.len();
        for place in conditions {
            self.out.declarations[place].governs = place + 1..end;
        }
    }

    fn add_attempt(&mut self, attempt: &ast::StmtTry) {
        let around = self.context;
        let mut blocks = vec![(0..0, &attempt.body)];
        for ast::ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            blocks.push((handler.type_.as_deref().map_or(0..0, span), &handler.body));
        }
        blocks.extend([(0..0, &attempt.orelse), (0..0, &attempt.finalbody)]);
        // Whether one statement raises decides what the others do.
        self.enter_branch(span(attempt));
        for (caught, body) in blocks {
            self.enter_branch(caught);
            self.add_block(body);
        }
        self.context = around;
    }

    fn enter_branch(&mut self, head: Range<u32>) {
        let words: String = self.text_of(head).split_whitespace().collect();
        self.context = xxh3_64_with_seed(words.as_bytes(), self.context);
    }

    fn text_of(&self, range: Range<u32>) -> &str {
        &self.text[range.start as usize..range.end as usize]
    }
}

fn one(name: &str) -> Names {
    [Sym::of(name)].into_iter().collect()
}

/// Classes and constants have capitals.
fn looks_like_module(name: &str) -> bool {
    !name.contains(char::is_uppercase)
}

/// The items of a list or tuple, if all are strings.
fn strings_of(value: &Expr) -> Option<Vec<&ast::ExprStringLiteral>> {
    let (Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. })) = value else {
        return None;
    };
    elts.iter().map(Expr::as_string_literal_expr).collect()
}

/// Says whether the target is made of names alone.
fn add_bound_names(target: &Expr, names: &mut Names) -> bool {
    match target {
        Expr::Name(name) => names.push(Sym::of(&name.id)),
        Expr::Starred(starred) => return add_bound_names(&starred.value, names),
        Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
            return elts.iter().all(|item| add_bound_names(item, names));
        }
        _ => return false,
    }
    true
}
