//! A tool's parameters, from which both its JSON schema and the check of its arguments are made.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::workspace::error::Usage;

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Texts,
    Flag,
    /// At least 0.
    Number,
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct Parameter {
    name: &'static str,
    kind: Kind,
    required: bool,
    help: &'static str,
}

pub const fn required(name: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, kind, required: true, help }
}

pub const fn optional(name: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, kind, required: false, help }
}

pub const OFFSET: Parameter =
    optional("offset", Kind::Number, "Skip this many rows; an incomplete result names the next");

impl Kind {
    fn accepts(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            Self::Flag => value.is_boolean(),
            Self::Number => value.as_f64().is_some_and(|number| number >= 0.0),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Text => "a string".into(),
            Self::Texts => "an array of strings".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a number, 0 or more".into(),
            Self::OneOf(words) => format!("one of \"{}\"", words.join("\", \"")),
        }
    }
}

pub fn schema(parameters: &[Parameter]) -> Map<String, Value> {
    let property = |parameter: &Parameter| {
        let mut schema = match parameter.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Number => json!({"type": "number", "minimum": 0}),
            Kind::OneOf(words) => json!({"type": "string", "enum": words}),
        };
        schema["description"] = parameter.help.into();
        (parameter.name.to_owned(), schema)
    };
    let required = parameters.iter().filter(|parameter| parameter.required).map(|parameter| parameter.name);
    Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), parameters.iter().map(property).collect::<Map<_, _>>().into()),
        ("required".into(), required.collect()),
    ])
}

/// Arguments that fit their parameters. Unknown ones are passed over, as the older servers did.
pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn check(tool: &str, parameters: &[Parameter], arguments: Value) -> Result<Self> {
        let Value::Object(arguments) = arguments else {
            return Err(Usage(format!("the arguments of {tool} must be a JSON object")).into());
        };
        for Parameter { name, kind, required, .. } in parameters {
            let problem = match arguments.get(*name).filter(|value| !value.is_null()) {
                None if *required => format!("{tool} needs the argument `{name}`, {}", kind.describe()),
                Some(value) if !kind.accepts(value) => {
                    format!(
                        "the argument `{name}` of {tool} must be {}, not {:.60}",
                        kind.describe(),
                        value.to_string()
                    )
                }
                _ => continue,
            };
            return Err(Usage(problem).into());
        }
        Ok(Self(arguments))
    }

    pub fn all(&self) -> &Map<String, Value> {
        &self.0
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// A folder: trimmed, and without its trailing slashes.
    pub fn folder(&self, name: &str) -> Result<&str> {
        let given = self.text(name).unwrap_or_default().trim();
        match given.trim_end_matches('/') {
            "" if given.is_empty() => Err(Usage(format!("`{name}` is empty; give the folder of the project")).into()),
            "" => Ok("/"),
            folder => Ok(folder),
        }
    }

    pub fn texts(&self, name: &str) -> Option<Vec<String>> {
        Some(self.0.get(name)?.as_array()?.iter().filter_map(Value::as_str).map(String::from).collect())
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.0.get(name)?.as_bool()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    /// Rounded down.
    pub fn count(&self, name: &str) -> Option<usize> {
        self.number(name).map(|number| number as usize)
    }
}
