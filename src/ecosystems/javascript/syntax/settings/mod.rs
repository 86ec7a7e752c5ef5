//! Works out what a config file exports, as far as that is written literally. No code is run.
//!
//! A path that the file builds from its own place starts with a slash, which stands for the project's root.

mod statements;

use oxc_ast::ast::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::with_program;
use crate::scan::syntax::{ParseFailure, guarded};
use crate::workspace::paths;
use statements::LocalFunction;

/// The key under which an object lists what is known of the parts that could not be worked out.
pub const COMPUTED: &str = "<computed>";
/// The key of an object that stands for a regular expression.
pub const REGEX: &str = "<regex>";
/// The export that lists the packages which a file imports, itself or through other configs.
pub const PACKAGES: &str = "<packages>";
/// The export that lists the calls of imported functions, each as `{module, options}`.
pub const CALLS: &str = "<calls>";
/// Functions that call each other would otherwise never end.
const MAX_CALL_DEPTH: u8 = 4;
const MAX_CALLS: u32 = 1000;
/// Constants that double each other would otherwise fill the memory.
const MAX_COPIED_BYTES: usize = 1 << 20;

/// What `path` exports. `load` gives the same for an import.
pub fn exported(path: &str, text: &str, load: &(dyn Fn(&str) -> Option<Value> + Sync)) -> Result<Value, ParseFailure> {
    guarded(text, || {
        let evaluate = |load: &dyn Fn(&str) -> Option<Value>| {
            with_program(path, text, |program| {
                let mut file = Evaluator { path, load, found: Found::default(), depth: 0 };
                file.statements(&program.body);
                let Found { mut exports, packages, calls, .. } = file.found;
                exports.insert(PACKAGES.into(), packages.into());
                exports.insert(CALLS.into(), calls.into());
                Value::Object(exports)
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

/// A value that cannot be worked out, with what is known of its parts.
pub fn computed(parts: impl IntoIterator<Item = Value>) -> Value {
    json!({COMPUTED: parts.into_iter().collect::<Vec<_>>()})
}

/// As Vite's `mergeConfig`: objects key by key, lists one after the other.
pub fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Object(fields), Value::Object(more)) => {
            for (key, value) in more {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (into, more) => *into = more,
    }
}

struct Evaluator<'e, 't> {
    path: &'e str,
    load: &'e dyn Fn(&str) -> Option<Value>,
    found: Found<'t>,
    /// How many of the file's own functions are being called.
    depth: u8,
}

#[derive(Default)]
struct Found<'t> {
    names: FxHashMap<String, Value>,
    functions: FxHashMap<&'t str, LocalFunction<'t>>,
    /// By each imported name, its module.
    origins: FxHashMap<String, String>,
    exports: Map<String, Value>,
    packages: Vec<String>,
    calls: Vec<Value>,
    copied: usize,
    local_calls: u32,
}

impl<'t> Evaluator<'_, 't> {
    fn own_folder(&self) -> String {
        format!("/{}", paths::parent(self.path))
    }

    fn value(&mut self, expression: &'t Expression<'t>) -> Value {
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
            Expression::Identifier(id) if id.name == "__filename" => format!("/{}", self.path).into(),
            Expression::Identifier(id) => self.named(&id.name),
            Expression::StaticMemberExpression(member) => match (&member.object, member.property.name.as_str()) {
                (Expression::ImportMeta(_), "dirname") => self.own_folder().into(),
                (Expression::ImportMeta(_), "url") => format!("/{}", self.path).into(),
                (Expression::ImportMeta(_), "filename") => format!("/{}", self.path).into(),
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
            Expression::FunctionExpression(function) => self.call_local(LocalFunction::Plain(function), Vec::new()),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(call),
                _ => computed([]),
            },
            Expression::AwaitExpression(awaited) => self.value(&awaited.argument),
            Expression::ArrowFunctionExpression(arrow) => self.call_local(LocalFunction::Arrow(arrow), Vec::new()),
            Expression::ConditionalExpression(it) => computed([self.value(&it.consequent), self.value(&it.alternate)]),
            Expression::LogicalExpression(it) => computed([self.value(&it.left), self.value(&it.right)]),
            _ => computed([]),
        }
    }

    fn list(&mut self, list: &'t ArrayExpression<'t>) -> Value {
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

    fn object(&mut self, object: &'t ObjectExpression<'t>) -> Value {
        let mut fields = Map::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(it) => {
                    let key = match it.key.static_name() {
                        Some(name) => Some(name.into()),
                        None => it.key.as_expression().and_then(|key| self.value(key).as_str().map(String::from)),
                    };
                    let value = self.value(&it.value);
                    fields.insert(key.unwrap_or(COMPUTED.into()), value);
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    fields.extend(self.value(&spread.argument).as_object().cloned().unwrap_or_default());
                }
            }
        }
        fields.into()
    }

    fn arguments(&mut self, arguments: &'t [Argument<'t>]) -> Vec<Value> {
        arguments.iter().map(|it| it.as_expression().map_or(computed([]), |it| self.value(it))).collect()
    }

    /// A function of another config stands for what it returns, and may add to that what it is given.
    fn call_imported(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let is_known = |value: &Value| value.as_object().is_some_and(|fields| fields.keys().any(|key| key != COMPUTED));
        let mut result = Some(self.named(name)).filter(is_known)?;
        for given in arguments.iter().filter(|argument| argument.is_object()) {
            merge(&mut result, given.clone());
        }
        merge(&mut result, computed(arguments.iter().filter(|argument| argument.is_string()).cloned()));
        Some(result)
    }

    fn named(&mut self, name: &str) -> Value {
        let known = self.found.names.get(name).filter(|_| self.found.copied < MAX_COPIED_BYTES);
        self.found.copied += known.map_or(0, |value| value.to_string().len());
        known.cloned().unwrap_or_else(|| computed([]))
    }

    fn call(&mut self, call: &'t CallExpression<'t>) -> Value {
        let mut arguments = self.arguments(&call.arguments);
        let first = arguments.first().and_then(Value::as_str).map(String::from);
        if let Expression::Identifier(id) = &call.callee {
            if let Some(&function) = self.found.functions.get(id.name.as_str()) {
                return self.call_local(function, arguments);
            }
            if let Some(module) = self.found.origins.get(id.name.as_str()) {
                self.found.calls.push(json!({"module": module, "options": arguments.first()}));
            }
            if let Some(result) = self.call_imported(&id.name, &arguments) {
                return result;
            }
        }
        match (call.callee_name().unwrap_or_default(), first) {
            // It repeats tsconfig's `paths`, which are followed anyway.
            ("pathsToModuleNameMapper", _) => json!({}),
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
            ("resolve", Some(_)) => {
                let is_absolute = |part: &Value| part.as_str().is_some_and(|part| part.starts_with('/'));
                let start = arguments.iter().rposition(is_absolute).unwrap_or(0);
                joined(arguments.split_off(start), "/")
            }
            ("join", Some(_)) => joined(arguments, "/"),
            ("dirname", Some(path)) => format!("{path}/..").into(),
            ("fileURLToPath", Some(path)) => path.into(),
            ("cwd", None) => self.own_folder().into(),
            (name, None) if name == "mergeConfig" || name == "assign" || name.starts_with("define") => {
                let mut whole = Value::Null;
                // `mergeConfig` may end with a flag.
                arguments.retain(|part| !part.is_boolean());
                for part in arguments {
                    merge(&mut whole, part);
                }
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
