//! The statements of a config file: what they import, declare, change and export.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use serde_json::{Value, json};

use super::{COMPUTED, Evaluator, MAX_CALL_DEPTH, MAX_CALLS, PACKAGES, computed};

#[derive(Clone, Copy)]
pub enum LocalFunction<'t> {
    Plain(&'t Function<'t>),
    Arrow(&'t ArrowFunctionExpression<'t>),
}

impl<'t> Evaluator<'_, 't> {
    /// The value that the statements return, if any.
    pub(super) fn statements(&mut self, statements: &'t [Statement<'t>]) -> Option<Value> {
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement {
                self.declare_function(function);
            }
        }
        let mut may_have_returned = false;
        for statement in statements {
            match statement {
                Statement::ImportDeclaration(import) => self.import(import),
                Statement::VariableDeclaration(variables) => self.variables(variables, false),
                Statement::FunctionDeclaration(_) => {}
                Statement::ExportDeclaration(export) => self.export_declaration(&export.declaration),
                Statement::ExportDefaultDeclaration(export) => {
                    let value = match &export.declaration {
                        ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                            self.call_local(LocalFunction::Plain(function), Vec::new())
                        }
                        other => other.as_expression().map_or(computed([]), |it| self.value(it)),
                    };
                    self.found.exports.insert("default".into(), value);
                }
                Statement::ExportFromDeclaration(export) => {
                    let module = self.module(&export.source.value).unwrap_or_default();
                    for name in &export.specifiers {
                        self.export(&name.exported.name(), module.get(name.local.name().as_str()).cloned());
                    }
                }
                Statement::ExportNamedDeclaration(export) => {
                    for name in &export.specifiers {
                        self.export(&name.exported.name(), self.found.names.get(name.local.name().as_str()).cloned());
                    }
                }
                Statement::ExpressionStatement(it) if self.assignment(&it.expression) => {}
                Statement::ReturnStatement(it) => {
                    let mut value = self.value(it.argument.as_ref()?);
                    if let Some(fields) = value.as_object_mut().filter(|_| may_have_returned) {
                        fields.entry(COMPUTED).or_insert(json!([]));
                    }
                    return Some(value);
                }
                other => may_have_returned |= self.note_changes(other),
            }
        }
        None
    }

    fn export(&mut self, name: &str, value: Option<Value>) {
        self.found.exports.insert(name.into(), value.unwrap_or_else(|| computed([])));
    }

    fn export_declaration(&mut self, declaration: &'t Declaration<'t>) {
        match declaration {
            Declaration::VariableDeclaration(variables) => self.variables(variables, true),
            Declaration::FunctionDeclaration(function) => {
                self.declare_function(function);
                let Some(id) = &function.id else { return };
                self.export(&id.name, self.found.names.get(id.name.as_str()).cloned());
            }
            _ => {}
        }
    }

    /// As a value, a function stands for what it returns.
    fn declare_function(&mut self, function: &'t Function<'t>) {
        let Some(id) = &function.id else { return };
        let value = self.call_local(LocalFunction::Plain(function), Vec::new());
        self.found.names.insert(id.name.to_string(), value);
        self.found.functions.insert(id.name.as_str(), LocalFunction::Plain(function));
    }

    pub(super) fn call_local(&mut self, function: LocalFunction<'t>, arguments: Vec<Value>) -> Value {
        self.found.local_calls += 1;
        if self.depth >= MAX_CALL_DEPTH || self.found.local_calls > MAX_CALLS {
            return computed([]);
        }
        let (parameters, body, result) = match function {
            LocalFunction::Plain(function) => (&function.params, function.body.as_deref(), None),
            LocalFunction::Arrow(arrow) => (&arrow.params, arrow.get_function_body(), arrow.body.as_expression()),
        };
        let outer_names = self.found.names.clone();
        let mut arguments = arguments.into_iter();
        for parameter in &parameters.items {
            let value = arguments.next().unwrap_or_else(|| computed([]));
            self.bind(&parameter.pattern, value, false);
        }
        self.depth += 1;
        let value = match body {
            Some(body) => self.statements(&body.statements),
            None => result.map(|result| self.value(result)),
        };
        self.depth -= 1;
        self.found.names = outer_names;
        value.unwrap_or_else(|| computed([]))
    }

    fn import(&mut self, import: &ImportDeclaration) {
        let module = self.module(&import.source.value);
        for specifier in import.specifiers.iter().flatten() {
            let local = specifier.local().name.to_string();
            self.found.origins.insert(local.clone(), import.source.value.to_string());
            let Some(module) = &module else { continue };
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    let name = named.imported.name();
                    module.get(name.as_str()).or(module["default"].get(name.as_str()))
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => module.get("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Some(module),
            };
            self.found.names.extend(value.map(|value| (local, value.clone())));
        }
    }

    pub(super) fn module(&mut self, specifier: &str) -> Option<Value> {
        if specifier == "vitest/config" {
            let include = json!(["**/*.{test,spec}.?(c|m)[jt]s?(x)"]);
            return Some(json!({"configDefaults": {"include": include}, "defaultInclude": include}));
        }
        if !specifier.starts_with(['.', '/']) {
            let segments = if specifier.starts_with('@') { 2 } else { 1 };
            self.found.packages.push(specifier.split('/').take(segments).collect::<Vec<_>>().join("/"));
        }
        let module = (self.load)(specifier)?;
        let packages = module[PACKAGES].as_array().into_iter().flatten();
        self.found.packages.extend(packages.filter_map(Value::as_str).map(String::from));
        Some(module)
    }

    fn variables(&mut self, variables: &'t VariableDeclaration<'t>, is_exported: bool) {
        for variable in &variables.declarations {
            let Some(init) = &variable.init else { continue };
            // An inner name hides an outer function.
            if let Some(id) = variable.id.get_binding_identifier() {
                self.found.functions.remove(id.name.as_str());
            }
            let value = self.value(init);
            self.bind(&variable.id, value, is_exported);
            let Some(id) = variable.id.get_binding_identifier() else { continue };
            if let Expression::ArrowFunctionExpression(arrow) = init.get_inner_expression() {
                self.found.functions.insert(id.name.as_str(), LocalFunction::Arrow(arrow));
            }
        }
    }

    fn bind(&mut self, pattern: &BindingPattern, value: Value, is_exported: bool) {
        match pattern {
            BindingPattern::BindingIdentifier(id) => {
                if is_exported {
                    self.export(&id.name, Some(value.clone()));
                }
                self.found.names.insert(id.name.to_string(), value);
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let field = property.key.static_name().and_then(|key| value.get(&*key).cloned());
                    self.bind(&property.value, field.unwrap_or_else(|| computed([])), is_exported);
                }
            }
            _ => {}
        }
    }

    /// Carries out `module.exports = …`, `config.a.b = …` or `config.list.push(…)`. Says whether it was one of them.
    fn assignment(&mut self, expression: &'t Expression<'t>) -> bool {
        match expression {
            Expression::AssignmentExpression(assignment) => {
                let Some(member) = assignment.left.as_member_expression() else { return false };
                let Some(key) = member.static_property_name() else { return false };
                let value = self.value(&assignment.right);
                match place_of(member.object()).as_slice() {
                    [name] if name == "module" && key == "exports" => self.export("default", Some(value)),
                    [name] if name == "exports" => self.export(key, Some(value)),
                    place => match self.at(place) {
                        Some(Value::Object(fields)) => {
                            fields.insert(key.into(), value);
                        }
                        _ => return false,
                    },
                }
                true
            }
            Expression::CallExpression(call) if call.callee_name() == Some("push") => {
                let Some(member) = call.callee.as_member_expression() else { return false };
                let more = self.arguments(&call.arguments);
                let Some(Value::Array(items)) = self.at(&place_of(member.object())) else { return false };
                items.extend(more);
                true
            }
            _ => false,
        }
    }

    fn at(&mut self, place: &[String]) -> Option<&mut Value> {
        let (mut value, keys) = match place {
            [module, exports, keys @ ..] if module == "module" && exports == "exports" => {
                (self.found.exports.get_mut("default")?, keys)
            }
            [name, keys @ ..] => (self.found.names.get_mut(name)?, keys),
            [] => return None,
        };
        for key in keys {
            value = value.get_mut(key)?;
        }
        Some(value)
    }

    /// A loop or a condition is not carried out, so all that it may change counts as partly computed.
    /// Says whether it may return.
    fn note_changes(&mut self, statement: &Statement) -> bool {
        let mut changes = Changes::default();
        changes.visit_statement(statement);
        for Change { place, key, strings } in changes.found {
            let unknown = computed(strings.into_iter().map(Value::String));
            match (self.at(&place), key) {
                (Some(Value::Array(items)), _) => items.push(unknown),
                (Some(Value::Object(fields)), Some(key)) => {
                    let before = fields.get(&key).cloned().unwrap_or_default();
                    fields.insert(key, computed([before, unknown]));
                }
                (Some(Value::Object(fields)), None) => {
                    fields.entry(COMPUTED).or_insert(json!([]));
                }
                _ => {}
            }
        }
        changes.returns
    }
}

/// `a.b.c` as its names, and nothing for any other expression.
fn place_of(expression: &Expression) -> Vec<String> {
    match expression.get_inner_expression() {
        Expression::Identifier(id) => vec![id.name.to_string()],
        Expression::StaticMemberExpression(member) => {
            let mut place = place_of(&member.object);
            place.extend((!place.is_empty()).then(|| member.property.name.to_string()));
            place
        }
        _ => Vec::new(),
    }
}

/// An object or a list that may be changed, with the strings that may be put in it.
struct Change {
    place: Vec<String>,
    key: Option<String>,
    strings: Vec<String>,
}

#[derive(Default)]
struct Changes {
    found: Vec<Change>,
    returns: bool,
    in_change: bool,
}

impl Changes {
    fn add(&mut self, object: &Expression, key: Option<&str>, walk: impl FnOnce(&mut Self)) {
        self.found.push(Change { place: place_of(object), key: key.map(String::from), strings: Vec::new() });
        self.in_change = true;
        walk(self);
        self.in_change = false;
    }
}

impl<'a> Visit<'a> for Changes {
    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        let Some(member) = assignment.left.as_member_expression() else { return };
        self.add(member.object(), member.static_property_name(), |it| it.visit_expression(&assignment.right));
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let changed = match call.callee_name() {
            Some("push" | "unshift") => call.callee.as_member_expression().map(MemberExpression::object),
            Some("assign") => call.arguments.first().and_then(Argument::as_expression),
            _ => None,
        };
        match changed {
            Some(object) => self.add(object, None, |it| it.visit_arguments(&call.arguments)),
            None => walk::walk_call_expression(self, call),
        }
    }

    fn visit_string_literal(&mut self, string: &StringLiteral<'a>) {
        if let Some(change) = self.found.last_mut().filter(|_| self.in_change) {
            change.strings.push(string.value.to_string());
        }
    }

    fn visit_return_statement(&mut self, _: &ReturnStatement<'a>) {
        self.returns = true;
    }
}
