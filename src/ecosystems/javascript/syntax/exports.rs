//! Every way in which JavaScript offers its own code to other files.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::definitions::Callable;
use super::walker::Walker;
use crate::scan::facts::Sym;
use crate::scan::outline::{MODULE, Ref, Trigger, WHOLE_MODULE};
use crate::scan::syntax::builder::Definition;
use crate::scan::syntax::scopes::Purpose;

impl Walker<'_> {
    pub fn export_all(&mut self, export: &ExportAllDeclaration) {
        let import = self.static_import(&export.source, export.export_kind);
        match &export.exported {
            _ if export.export_kind.is_type() => {}
            Some(name) => {
                let module = self.out.scopes.bind_import(import, &[]);
                self.out.scopes.export(Sym::of(&name.name()), module);
            }
            None => self.out.scopes.export_star(import),
        }
    }

    pub fn export_from(&mut self, export: &ExportFromDeclaration) {
        let import = self.static_import(&export.source, export.export_kind);
        for specifier in
            export.specifiers.iter().filter(|it| export.export_kind.is_value() && it.export_kind.is_value())
        {
            let binding = self.out.scopes.bind_import(import, &[Sym::of(&specifier.local.name())]);
            self.out.scopes.export(Sym::of(&specifier.exported.name()), binding);
        }
    }

    pub fn export_names(&mut self, export: &ExportNamedDeclaration) {
        for specifier in export.specifiers.iter().filter(|_| export.export_kind.is_value()) {
            self.export_local(&specifier.local.name(), &specifier.exported.name());
        }
    }

    pub fn export_default(&mut self, export: &ExportDefaultDeclaration) {
        let start = export.span.start;
        let def = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => self.function_declaration(function, start),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(self.class_declaration(class)),
            other => {
                if let Some(value) = other.as_expression() {
                    self.export_value(Sym::of("default"), value, start);
                }
                return;
            }
        };
        if let Some(def) = def {
            self.out.scopes.export(Sym::of("default"), Ref::def(def));
        }
    }

    /// `module.exports = value`.
    pub fn export_module(&mut self, value: &Expression, start: u32) {
        self.export_value(WHOLE_MODULE, value, start);
        let Expression::ObjectExpression(object) = value.get_inner_expression() else { return };
        for property in object.properties.iter().filter_map(ObjectPropertyKind::as_property) {
            if let Expression::Identifier(local) = &property.value {
                self.out.scopes.refer(MODULE, &local.name, &[], Purpose::Publish);
            }
        }
    }

    fn export_value(&mut self, name: Sym, value: &Expression, start: u32) {
        if let Expression::Identifier(local) = value.get_inner_expression() {
            return self.out.scopes.refer(self.out.owner, &local.name, &[], Purpose::Export(name));
        }
        let target = self.required(value, &[]).unwrap_or_else(|| {
            let own_name = match (Callable::of(value), value.get_inner_expression()) {
                (Some(Callable::Function(function)), _) => function.id.as_ref(),
                (_, Expression::ClassExpression(class)) => class.id.as_ref(),
                _ => None,
            };
            let (name, at) = own_name.map_or(("default", start), |id| (id.name.as_str(), id.span.start));
            Ref::def(self.define(self.named(name, at, start), value))
        });
        self.out.scopes.export(name, target);
    }

    /// `exports.name = value`. The file's own code reads it back as a member of `exports` or `this`.
    pub fn export_property(&mut self, name: &str, name_at: u32, start: u32, value: &Expression) {
        if let Expression::Identifier(local) = value.get_inner_expression() {
            self.out.scopes.refer(MODULE, &local.name, &[], Purpose::Publish);
        }
        let definition = Definition { parent: MODULE, ..self.member_named(name, Trigger::Member, name_at, start) };
        let def = self.define(definition, value);
        self.out.scopes.export(Sym::of(name), Ref::def(def));
    }

    pub fn export_declaration(&mut self, declaration: &Declaration) {
        self.context.exporting = true;
        let mut names = Vec::new();
        match declaration {
            Declaration::FunctionDeclaration(function) => {
                self.function_declaration(function, function.span.start);
            }
            Declaration::ClassDeclaration(class) => {
                self.class_declaration(class);
            }
            Declaration::TSImportEqualsDeclaration(import) => self.import_equals(import),
            Declaration::VariableDeclaration(variables) => {
                self.visit_variable_declaration(variables);
                names.extend(variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()));
            }
            _ => self.visit_declaration(declaration),
        }
        self.context.exporting = false;
        if self.context.namespace.is_none() {
            for name in names.into_iter().chain(declaration.id()) {
                self.export_local(&name.name, &name.name);
            }
        }
    }

    pub fn export_local(&mut self, local: &str, exported: &str) {
        self.out.scopes.refer(MODULE, local, &[], Purpose::Export(Sym::of(exported)));
    }
}
