//! A JavaScript file as a list of declarations.

mod component;
mod effects;
mod spelling;

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::{span, with_program};
use crate::scan::facts::Sym;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::top_level::{self as model, Imported, ImportedPart, Loading, Names, TopLevel};
pub use component::read as read_component;
use spelling::Speller;

pub fn read(path: &str, text: &str) -> Result<TopLevel, ParseFailure> {
    with_program(path, text, |program| {
        let mut speller = Speller::new(text, program);
        speller.visit_program(program);
        let mut top_level = speller.finish();
        for directive in &program.directives {
            top_level.declarations.push(statement_with(span(directive), Names::new(), Loading::Effect));
        }
        for statement in program.body.iter().filter(|statement| !spelling::is_only_types(statement)) {
            add_statement(statement, &mut top_level);
        }
        top_level
    })
}

fn statement_with(range: Range<u32>, names: Names, loading: Loading) -> model::Declaration {
    model::Declaration { range, names, loading, ..model::Declaration::default() }
}

/// A name of an import or export. It is known by its fields, so it has no text of its own.
fn name_from(at: u32, source: &StringLiteral, what: ImportedPart) -> model::Declaration {
    let import = Some(Imported { specifier: source.value.as_str().into(), what });
    model::Declaration { range: at..at, import, ..model::Declaration::default() }
}

fn one(name: &str) -> Names {
    [Sym::of(name)].into_iter().collect()
}

fn add_statement(statement: &Statement, out: &mut TopLevel) {
    let range = span(statement);
    match statement {
        Statement::ImportDeclaration(import) => add_import(import, out),
        Statement::ExportAllDeclaration(export) => {
            out.import_statements.push(range.clone());
            out.declarations.push(match &export.exported {
                Some(name) => model::Declaration {
                    exports: one(&name.name()),
                    ..name_from(range.start, &export.source, ImportedPart::Module)
                },
                None => name_from(range.start, &export.source, ImportedPart::StarToExports),
            });
        }
        Statement::ExportFromDeclaration(export) => {
            out.import_statements.push(range);
            for specifier in export.specifiers.iter().filter(|it| it.export_kind.is_value()) {
                let what = ImportedPart::Name(Sym::of(&specifier.local.name()));
                let exports = one(&specifier.exported.name());
                out.declarations
                    .push(model::Declaration { exports, ..name_from(specifier.span.start, &export.source, what) });
            }
        }
        Statement::ExportNamedDeclaration(export) => {
            for specifier in export.specifiers.iter().filter(|it| it.export_kind.is_value()) {
                let (range, exports) = (span(specifier), one(&specifier.exported.name()));
                out.declarations.push(model::Declaration { range, exports, is_alias: true, ..Default::default() });
            }
        }
        Statement::ExportDefaultDeclaration(export) => out.declarations.push(default_export(export)),
        Statement::ExportDeclaration(export) => add_declaration(&export.declaration, true, out),
        Statement::ExpressionStatement(statement) => out.declarations.push(expression_statement(statement)),
        Statement::EmptyStatement(_) => {}
        _ => match statement.as_declaration() {
            Some(declaration) => add_declaration(declaration, false, out),
            None => out.declarations.push(statement_with(range, Names::new(), Loading::Effect)),
        },
    }
}

fn add_import(import: &ImportDeclaration, out: &mut TopLevel) {
    out.import_statements.push(span(import));
    if import.specifiers.as_ref().is_none_or(|specifiers| specifiers.is_empty()) {
        let for_its_effect = name_from(import.span.start, &import.source, ImportedPart::Module);
        out.declarations.push(model::Declaration { loading: Loading::Effect, ..for_its_effect });
    }
    for specifier in import.specifiers.iter().flatten() {
        let what = match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) if named.import_kind.is_type() => continue,
            ImportDeclarationSpecifier::ImportSpecifier(named) => ImportedPart::Name(Sym::of(&named.imported.name())),
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => ImportedPart::Name(Sym::of("default")),
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => ImportedPart::Module,
        };
        let names = one(&specifier.local().name);
        out.declarations.push(model::Declaration { names, ..name_from(span(specifier).start, &import.source, what) });
    }
}

fn default_export(export: &ExportDefaultDeclaration) -> model::Declaration {
    let (id, has_effect) = match &export.declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => (function.id.as_ref(), false),
        ExportDefaultDeclarationKind::ClassDeclaration(class) => (class.id.as_ref(), effects::of_class(class)),
        other => (None, other.as_expression().is_some_and(effects::of_expression)),
    };
    model::Declaration {
        exports: one("default"),
        is_alias: matches!(export.declaration, ExportDefaultDeclarationKind::Identifier(_)),
        ..statement_with(span(export), id.map(|id| Sym::of(&id.name)).into_iter().collect(), loading(has_effect))
    }
}

fn loading(has_effect: bool) -> Loading {
    if has_effect { Loading::Effect } else { Loading::Inert }
}

fn add_declaration(declaration: &Declaration, is_exported: bool, out: &mut TopLevel) {
    let mut add = |range, names: Names, has_effect, context| {
        let exports = if is_exported { names.clone() } else { Names::new() };
        out.declarations.push(model::Declaration {
            exports,
            context,
            ..statement_with(range, names, loading(has_effect))
        });
    };
    let has_effect = match declaration {
        Declaration::VariableDeclaration(variables) => {
            for variable in &variables.declarations {
                let names = variable.id.get_binding_identifiers().iter().map(|id| Sym::of(&id.name)).collect();
                add(span(variable), names, effects::of_variable(variable), variables.kind as u64);
            }
            return;
        }
        Declaration::FunctionDeclaration(_) | Declaration::TSEnumDeclaration(_) => false,
        Declaration::ClassDeclaration(class) => effects::of_class(class),
        _ => true,
    };
    add(span(declaration), declaration.id().map(|id| Sym::of(&id.name)).into_iter().collect(), has_effect, 0);
}

/// Any expression is there for its effect, apart from the exports of CommonJS.
fn expression_statement(statement: &ExpressionStatement) -> model::Declaration {
    let mut declaration = statement_with(span(statement), Names::new(), Loading::Effect);
    if let Expression::AssignmentExpression(assignment) = &statement.expression
        && let Some(member) = assignment.left.as_member_expression()
    {
        let object = member.object();
        let is_export = member.is_specific_member_access("module", "exports")
            || object.is_specific_id("exports")
            || object.is_specific_member_access("module", "exports");
        if is_export {
            // The file's own code reads them back through these two.
            declaration.names.extend(["exports", "module"].map(Sym::of));
            declaration.exports_anything = true;
            declaration.loading = loading(effects::of_expression(&assignment.right));
        }
    }
    declaration
}
