//! A tool's input schema, derived from the type of its arguments, and the check of a call against it.
//!
//! Several MCP clients refuse unions, references, formats or defaults, so what `schemars` derives is cut down to one
//! plain type and a description for each argument. The check comes before serde because serde's errors do not name
//! the field that they are about.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::workspace::error::Usage;

pub trait Arguments: DeserializeOwned + JsonSchema {}

impl<A: DeserializeOwned + JsonSchema> Arguments for A {}

pub struct Parameters(Vec<Parameter>);

struct Parameter {
    name: String,
    kind: Kind,
    is_required: bool,
    description: Value,
}

impl Parameters {
    /// One parameter for each field of `A`.
    pub fn of<A: JsonSchema>() -> Self {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let derived = settings.into_generator().into_root_schema_for::<A>().to_value();
        let mut parameters = Vec::new();
        for (name, field) in derived["properties"].as_object().into_iter().flatten() {
            parameters.push(Parameter {
                name: name.clone(),
                kind: Kind::of(field),
                is_required: items(&derived["required"]).iter().any(|required| required == name),
                description: field["description"].clone(),
            });
        }
        Self(parameters)
    }

    pub fn schema(&self) -> Map<String, Value> {
        let mut properties = Map::new();
        for parameter in &self.0 {
            let mut property = parameter.kind.schema();
            property["description"] = parameter.description.clone();
            properties.insert(parameter.name.clone(), property);
        }
        let required = self.0.iter().filter(|parameter| parameter.is_required).map(|parameter| &*parameter.name);
        Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
            ("required".into(), required.collect()),
        ])
    }

    /// Makes a call's arguments ready for serde, with the leniency of the older servers: an unknown argument is no
    /// error, null stands for an absent one, and a count is rounded down.
    pub fn check(&self, tool: &str, arguments: Value) -> Result<Map<String, Value>, Usage> {
        let Value::Object(mut arguments) = arguments else {
            return Err(Usage(format!("the arguments of {tool} must be a JSON object")));
        };
        arguments.retain(|_, value| !value.is_null());
        for Parameter { name, kind, is_required, .. } in &self.0 {
            match arguments.get_mut(name) {
                None if *is_required => {
                    return Err(Usage(format!("{tool} needs the argument `{name}`, {}", kind.in_words())));
                }
                Some(value) if !kind.accepts(value) => {
                    let (wanted, given) = (kind.in_words(), value.to_string());
                    return Err(Usage(format!("the argument `{name}` of {tool} must be {wanted}, not {given:.60}")));
                }
                Some(value) if *kind == Kind::Count => *value = json!(value.as_f64().unwrap_or_default() as usize),
                _ => {}
            }
        }
        Ok(arguments)
    }
}

/// The types that an argument may have. No number may be negative.
#[derive(PartialEq)]
enum Kind {
    Text,
    Texts,
    Flag,
    Number,
    Count,
    OneOf(Vec<Value>),
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Kind {
    fn of(derived: &Value) -> Self {
        // An enum is derived as `oneOf` if its variants have doc comments.
        let documented = items(&derived["oneOf"]).iter().map(|variant| &variant["const"]);
        let words: Vec<_> = items(&derived["enum"]).iter().chain(documented).cloned().collect();
        if !words.is_empty() {
            return Self::OneOf(words);
        }
        // The type of an `Option` is a list, as in ["string", "null"].
        match derived["type"].as_str().or(derived["type"][0].as_str()) {
            Some("string") => Self::Text,
            Some("array") if derived["items"]["type"] == "string" => Self::Texts,
            Some("boolean") => Self::Flag,
            Some("number") => Self::Number,
            Some("integer") => Self::Count,
            _ => unreachable!("no tool takes an argument like {derived}"),
        }
    }

    fn schema(&self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Number | Self::Count => json!({"type": "number", "minimum": 0}),
            Self::OneOf(words) => json!({"type": "string", "enum": words}),
        }
    }

    fn accepts(&self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            Self::Flag => value.is_boolean(),
            Self::Number | Self::Count => value.as_f64().is_some_and(|number| number >= 0.0),
            Self::OneOf(words) => words.contains(value),
        }
    }

    fn in_words(&self) -> String {
        match self {
            Self::Text => "a string".into(),
            Self::Texts => "an array of strings".into(),
            Self::Flag => "true or false".into(),
            Self::Number | Self::Count => "a number, 0 or more".into(),
            Self::OneOf(words) => {
                format!("one of {}", words.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
