//! Reads a config in any of its formats, with the other configs that it imports.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};
use yaml_rust2::parser::{Event, Parser};

use super::npm::SubpathMap;
use super::npm::split_package;
use super::npm_of;
use crate::ecosystems::Language;
use crate::ecosystems::javascript::syntax::settings;
use crate::workspace::layout::packages::Package;
use crate::workspace::{paths, read};

/// How far one config's imports of another are followed.
const MAX_IMPORT_DEPTH: u8 = 4;
const MAX_YAML_DEPTH: u8 = 64;

/// A package of the project, as far as a config that imports it needs to know.
struct SharedPackage {
    dir: String,
    exports: SubpathMap,
    entries: Vec<String>,
}

pub struct ConfigFiles<'f> {
    root: &'f Path,
    /// By name, the packages that may hold shared settings.
    packages: FxHashMap<String, SharedPackage>,
}

/// Following a config's every import would evaluate the project's own code.
fn may_share_settings(specifier: &str) -> bool {
    ["config", "preset", "jest", "vite", "test", "tool"].iter().any(|word| specifier.contains(word))
}

impl<'f> ConfigFiles<'f> {
    pub fn new<'p>(root: &'f Path, all: impl Iterator<Item = &'p Package>) -> Self {
        let mut packages = FxHashMap::default();
        for package in all {
            if let (Some(manifest), Some(npm)) = (package.manifest(Language::JavaScript), npm_of(package))
                && may_share_settings(&manifest.name)
            {
                let shared = SharedPackage {
                    dir: package.dir.clone(),
                    exports: npm.exports.clone(),
                    entries: npm.entries.clone(),
                };
                packages.entry(manifest.name.clone()).or_insert(shared);
            }
        }
        Self { root, packages }
    }

    /// What the file exports, by name. A file of data has only `default`.
    pub fn evaluate(&self, path: &str, text: &str) -> Result<Value, String> {
        self.evaluate_at(path, text, 0)
    }

    /// The exports of the config that `specifier` means in `folder`.
    pub fn import(&self, folder: &str, specifier: &str) -> Option<Value> {
        self.import_at(folder, specifier, 0)
    }

    fn evaluate_at(&self, path: &str, text: &str, depth: u8) -> Result<Value, String> {
        match paths::split_extension(path).1 {
            ".yml" | ".yaml" => Ok(json!({"default": yaml(text)?})),
            ".json" | ".jsonc" | "" => Ok(json!({"default": json_with_comments(text)?})),
            _ => {
                let load = |specifier: &str| self.import_at(paths::parent(path), specifier, depth + 1);
                settings::exported(path, text, &load).map_err(|failure| format!("it {}", failure.describe(text)))
            }
        }
    }

    fn import_at(&self, folder: &str, specifier: &str, depth: u8) -> Option<Value> {
        if depth > MAX_IMPORT_DEPTH {
            return None;
        }
        for base in self.places(folder, specifier) {
            let stem = base.strip_suffix(".js").or(base.strip_suffix(".mjs")).unwrap_or(&base);
            let endings = [".ts", ".mts", ".js", ".mjs", ".cjs", ".json", "/index.ts", "/index.js"];
            for path in [base.clone()].into_iter().chain(endings.map(|ending| format!("{stem}{ending}"))) {
                if let Ok(text) = read::read_text(&self.root.join(&path)) {
                    return self.evaluate_at(&path, &text, depth).ok();
                }
            }
        }
        None
    }

    fn places(&self, folder: &str, specifier: &str) -> Vec<String> {
        if specifier.starts_with(['.', '/']) {
            return paths::follow(folder, specifier).into_iter().collect();
        }
        let (name, inner) = split_package(specifier);
        let Some(package) = self.packages.get(name).filter(|_| may_share_settings(specifier)) else {
            return Vec::new();
        };
        let mut places = package.exports.targets(&paths::join(".", inner));
        if inner.is_empty() {
            places.extend(package.entries.iter().cloned());
        }
        let inner = if inner.is_empty() { "index" } else { inner };
        places.extend([inner.to_owned(), format!("src/{inner}")]);
        places.retain(|place| !place.ends_with(".d.ts"));
        places.iter().filter_map(|place| paths::follow(&package.dir, place)).collect()
    }
}

pub fn json_with_comments(text: &str) -> Result<Value, String> {
    let mut text = text.to_owned();
    json_strip_comments::strip(&mut text).map_err(|error| error.to_string())?;
    serde_json::from_str(&text).map_err(|error| error.to_string())
}

/// The first document. Aliases are not expanded, since a few of them can fill the memory: they count as computed.
pub fn yaml(text: &str) -> Result<Value, String> {
    Ok(yaml_node(&mut Parser::new_from_str(text), 0)?.unwrap_or_default())
}

/// `None` at the end of the enclosing list or mapping.
fn yaml_node(parser: &mut Parser<std::str::Chars>, depth: u8) -> Result<Option<Value>, String> {
    if depth > MAX_YAML_DEPTH {
        return Err("it is nested too deeply".into());
    }
    let (event, _) = parser.next_token().map_err(|error| error.to_string())?;
    let value = match event {
        Event::StreamStart | Event::DocumentStart => return yaml_node(parser, depth + 1),
        Event::Scalar(text, ..) => text.parse::<bool>().map_or(Value::String(text), Value::Bool),
        Event::Alias(_) => json!({settings::COMPUTED: []}),
        Event::SequenceStart(..) => {
            let mut items = Vec::new();
            while let Some(item) = yaml_node(parser, depth + 1)? {
                items.push(item);
            }
            Value::Array(items)
        }
        Event::MappingStart(..) => {
            let mut fields = Map::new();
            while let Some(key) = yaml_node(parser, depth + 1)? {
                let value = yaml_node(parser, depth + 1)?.unwrap_or_default();
                fields.insert(key.as_str().unwrap_or_default().into(), value);
            }
            Value::Object(fields)
        }
        _ => return Ok(None),
    };
    Ok(Some(value))
}
