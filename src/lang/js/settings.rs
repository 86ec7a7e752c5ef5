//! Works out what a config file exports, as far as that is written literally. No code is run.
//!
//! A path that the file builds from its own place starts with a slash, which stands for the project's root.

use oxc_ast::ast::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::with_program;
use crate::lang::{ParseFailure, guarded};
use crate::paths;

/// The key under which an object lists what is known of the parts that could not be worked out.
pub const COMPUTED: &str = "<computed>";
/// The key of an object that stands for a regular expression.
pub const REGEX: &str = "<regex>";
/// Constants that double each other would otherwise fill the memory.
const MAX_COPIED_BYTES: usize = 1 << 20;

/// What `path` exports. `load` gives the same for a relative import.
pub fn exported(path: &str, text: &str, load: &(dyn Fn(&str) -> Option<Value> + Sync)) -> Result<Value, ParseFailure> {
    guarded(text, || {
        let evaluate = |load: &dyn Fn(&str) -> Option<Value>| {
            with_program(path, text, |program| {
                let mut file = Evaluator { path, load, names: FxHashMap::default(), exports: Map::new(), copied: 0 };
                file.statements(&program.body);
                Value::Object(file.exports)
            })
        };
        // The parser's arena serves one file at a time, so a first pass only finds the imports.
        let wanted = std::cell::RefCell::new(Vec::new());
        let alone = evaluate(&|specifier| {
            wanted.borrow_mut().push(specifier.to_owned());
            None
        })?;
        let loaded: Map<_, _> = wanted.take().into_iter().filter_map(|it| Some((it.clone(), load(&it)?))).collect();
        if loaded.is_empty() { Ok(alone) } else { evaluate(&|specifier| loaded.get(specifier).cloned()) }
    })
}

fn computed(parts: impl IntoIterator<Item = Value>) -> Value {
    json!({COMPUTED: parts.into_iter().collect::<Vec<_>>()})
}

/// As Vite's `mergeConfig`: objects key by key, lists one after the other.
pub fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Object(fields), Value::Object(more)) => {
            more.into_iter().for_each(|(key, value)| merge(fields.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (into, more) => *into = more,
    }
}

struct Evaluator<'e> {
    path: &'e str,
    load: &'e dyn Fn(&str) -> Option<Value>,
    names: FxHashMap<String, Value>,
    exports: Map<String, Value>,
    copied: usize,
}

impl Evaluator<'_> {
    /// The value that the statements return, if any.
    fn statements(&mut self, statements: &[Statement]) -> Option<Value> {
        for statement in statements {
            match statement {
                Statement::ImportDeclaration(import) => self.import(import),
                Statement::VariableDeclaration(variables) => self.variables(variables, false),
                Statement::ExportDeclaration(export) => {
                    if let Declaration::VariableDeclaration(variables) = &export.declaration {
                        self.variables(variables, true);
                    }
                }
                Statement::ExportDefaultDeclaration(export) => {
                    let value = export.declaration.as_expression().map_or(computed([]), |it| self.value(it));
                    self.exports.insert("default".into(), value);
                }
                Statement::ExpressionStatement(statement) => self.assignment(&statement.expression),
                Statement::ReturnStatement(it) => return it.argument.as_ref().map(|value| self.value(value)),
                _ => {}
            }
        }
        None
    }

    fn import(&mut self, import: &ImportDeclaration) {
        let Some(module) = self.module(&import.source.value) else { return };
        for specifier in import.specifiers.iter().flatten() {
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => module.get(named.imported.name().as_str()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => module.get("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Some(&module),
            };
            self.names.extend(value.map(|value| (specifier.local().name.to_string(), value.clone())));
        }
    }

    fn module(&self, specifier: &str) -> Option<Value> {
        specifier.starts_with('.').then(|| (self.load)(specifier)).flatten()
    }

    fn variables(&mut self, variables: &VariableDeclaration, exported: bool) {
        for variable in &variables.declarations {
            let (Some(id), Some(value)) = (variable.id.get_binding_identifier(), &variable.init) else { continue };
            let value = self.value(value);
            if exported {
                self.exports.insert(id.name.to_string(), value.clone());
            }
            self.names.insert(id.name.to_string(), value);
        }
    }

    /// `module.exports = …`, or `config.key = …`.
    fn assignment(&mut self, expression: &Expression) {
        let Expression::AssignmentExpression(assignment) = expression else { return };
        let Some(member) = assignment.left.as_member_expression() else { return };
        let (Expression::Identifier(object), Some(key)) = (member.object(), member.static_property_name()) else {
            return;
        };
        let value = self.value(&assignment.right);
        if object.name == "module" && key == "exports" {
            self.exports.insert("default".into(), value);
        } else if let Some(Value::Object(fields)) = self.names.get_mut(object.name.as_str()) {
            fields.insert(key.into(), value);
        }
    }

    fn own_folder(&self) -> String {
        format!("/{}", paths::parent(self.path))
    }

    fn value(&mut self, expression: &Expression) -> Value {
        match expression.get_inner_expression() {
            Expression::StringLiteral(text) => text.value.as_str().into(),
            Expression::BooleanLiteral(flag) => flag.value.into(),
            Expression::NumericLiteral(number) => number.value.into(),
            Expression::RegExpLiteral(regex) => json!({REGEX: regex.regex.pattern.text.as_str()}),
            Expression::TemplateLiteral(template) => {
                let mut parts = Vec::new();
                for (at, text) in template.quasis.iter().enumerate() {
                    parts.push(text.value.cooked.unwrap_or(text.value.raw).as_str().into());
                    parts.extend(template.expressions.get(at).map(|part| self.value(part)));
                }
                joined(parts, "")
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                joined(vec![self.value(&sum.left), self.value(&sum.right)], "")
            }
            Expression::Identifier(id) if id.name == "__dirname" => self.own_folder().into(),
            Expression::Identifier(id) => {
                let known = self.names.get(id.name.as_str()).filter(|_| self.copied < MAX_COPIED_BYTES);
                self.copied += known.map_or(0, |value| value.to_string().len());
                known.cloned().unwrap_or_else(|| computed([]))
            }
            Expression::StaticMemberExpression(member) => match (&member.object, member.property.name.as_str()) {
                (Expression::ImportMeta(_), "dirname") => self.own_folder().into(),
                (Expression::ImportMeta(_), "url") => format!("/{}", self.path).into(),
                (url @ Expression::NewExpression(_), "pathname") => self.value(url),
                (object, key) => self.value(object).get(key).cloned().unwrap_or_else(|| computed([])),
            },
            Expression::ArrayExpression(list) => self.list(list),
            Expression::ObjectExpression(object) => self.object(object),
            Expression::CallExpression(call) => self.call(call),
            Expression::NewExpression(new) if new.callee.is_specific_id("URL") => {
                let path = self.arguments(&new.arguments).into_iter().take(1);
                joined([self.own_folder().into()].into_iter().chain(path).collect(), "/")
            }
            Expression::AwaitExpression(awaited) => self.value(&awaited.argument),
            Expression::ArrowFunctionExpression(arrow) => match (arrow.get_function_body(), arrow.body.as_expression())
            {
                (Some(body), _) => self.statements(&body.statements).unwrap_or_else(|| computed([])),
                (None, value) => value.map_or(computed([]), |value| self.value(value)),
            },
            Expression::ConditionalExpression(it) => computed([self.value(&it.consequent), self.value(&it.alternate)]),
            Expression::LogicalExpression(it) => computed([self.value(&it.left), self.value(&it.right)]),
            _ => computed([]),
        }
    }

    fn list(&mut self, list: &ArrayExpression) -> Value {
        let mut items = Vec::new();
        for element in &list.elements {
            match element {
                ArrayExpressionElement::SpreadElement(spread) => match self.value(&spread.argument) {
                    Value::Array(more) => items.extend(more),
                    other => items.push(computed([other])),
                },
                _ => items.extend(element.as_expression().map(|item| self.value(item))),
            }
        }
        items.into()
    }

    fn object(&mut self, object: &ObjectExpression) -> Value {
        let mut fields = Map::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(it) => {
                    let key = it.key.static_name().map_or(COMPUTED.into(), String::from);
                    fields.insert(key, self.value(&it.value));
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    fields.extend(self.value(&spread.argument).as_object().cloned().unwrap_or_default());
                }
            }
        }
        fields.into()
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Vec<Value> {
        arguments.iter().map(|it| it.as_expression().map_or(computed([]), |it| self.value(it))).collect()
    }

    fn call(&mut self, call: &CallExpression) -> Value {
        let mut arguments = self.arguments(&call.arguments);
        let first = arguments.first().and_then(Value::as_str).map(String::from);
        match (call.callee_name().unwrap_or_default(), first) {
            ("require", Some(specifier)) => match self.module(&specifier) {
                Some(module) => module.get("default").cloned().unwrap_or(module),
                None => computed([]),
            },
            ("resolve", Some(name))
                if call.callee.is_specific_member_access("require", "resolve") && !name.starts_with('.') =>
            {
                name.into()
            }
            ("resolve", Some(start)) if !start.starts_with('/') => {
                arguments.insert(0, self.own_folder().into());
                joined(arguments, "/")
            }
            ("resolve" | "join", Some(_)) => joined(arguments, "/"),
            ("dirname", Some(path)) => format!("{path}/..").into(),
            ("fileURLToPath", Some(path)) => path.into(),
            ("cwd", None) => self.own_folder().into(),
            (name, None) if name == "mergeConfig" || name == "assign" || name.starts_with("define") => {
                let mut whole = Value::Null;
                arguments.into_iter().for_each(|part| merge(&mut whole, part));
                whole
            }
            // A wrapper such as Next's keeps what it is given, and may add to it.
            _ => match arguments.iter().rfind(|argument| argument.is_object()).cloned() {
                Some(mut given) => {
                    merge(&mut given, computed([]));
                    given
                }
                None => computed(arguments),
            },
        }
    }
}

fn joined(parts: Vec<Value>, separator: &str) -> Value {
    let texts: Option<Vec<&str>> = parts.iter().map(Value::as_str).collect();
    texts.map(|texts| texts.join(separator).into()).unwrap_or_else(|| computed(parts))
}
