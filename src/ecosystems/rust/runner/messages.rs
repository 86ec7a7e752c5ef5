//! What cargo says with `--message-format=json`, and what rustc says in its dep-info files.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Message {
    CompilerArtifact(Artifact),
    CompilerMessage { message: Diagnostic },
}

#[derive(Deserialize)]
pub struct Artifact {
    pub manifest_path: PathBuf,
    pub target: Target,
    pub executable: Option<PathBuf>,
    filenames: Vec<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

#[derive(Deserialize)]
pub struct Diagnostic {
    pub level: String,
    pub rendered: Option<String>,
    code: Option<Code>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
pub struct Span {
    /// From the workspace's root.
    pub file_name: PathBuf,
    byte_start: usize,
    byte_end: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Span {
    pub fn bytes(&self) -> Range<usize> {
        self.byte_start..self.byte_end
    }
}

impl Diagnostic {
    pub fn code(&self) -> &str {
        self.code.as_ref().map_or("", |code| &code.code)
    }

    /// The places that it names, the primary one first. For a macro's code, that is where the macro is called.
    pub fn places(&self) -> Vec<&Span> {
        let mut places: Vec<_> = self.spans.iter().collect();
        places.sort_by_key(|span| !span.is_primary);
        for place in &mut places {
            while let Some(expansion) = &place.expansion {
                *place = &expansion.span;
            }
        }
        places
    }
}

impl Target {
    /// The table of the manifest that describes it.
    fn table(&self) -> &str {
        self.kind.iter().find(|kind| ["bin", "test", "bench", "example"].contains(&&***kind)).map_or("lib", |it| it)
    }

    pub fn is_library(&self) -> bool {
        self.table() == "lib" && self.kind != ["custom-build"]
    }
}

impl Artifact {
    /// The files that went into it, from the workspace's root.
    pub fn sources(&self) -> Vec<PathBuf> {
        let mut lists = Vec::new();
        for file in &self.filenames {
            let (folder, stem) =
                (file.parent().unwrap_or(file), file.file_stem().unwrap_or_default().to_string_lossy());
            if self.target.kind == ["custom-build"] {
                lists.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
            lists.push(folder.join(format!("{stem}.d")));
            lists.extend(stem.strip_prefix("lib").map(|name| folder.join(format!("{name}.d"))));
        }
        lists.retain(|list| list.extension().is_some_and(|extension| extension == "d"));
        lists.iter().flat_map(|list| read_dep_info(list)).collect()
    }

    /// Whether it is run by libtest. Cargo tells that to nobody, so the manifest is read.
    pub fn has_harness(&self) -> bool {
        let manifest = fs::read_to_string(&self.manifest_path).ok().and_then(|text| text.parse::<toml::Table>().ok());
        let is_named = |it: &&toml::Value| it.get("name").and_then(toml::Value::as_str) == Some(&self.target.name);
        let table = match manifest.as_ref().and_then(|manifest| manifest.get(self.target.table())) {
            Some(toml::Value::Array(tables)) => tables.iter().find(is_named),
            table => table,
        };
        table.and_then(|table| table.get("harness")?.as_bool()).unwrap_or(true)
    }
}

/// Its first line is a rule for make.
fn read_dep_info(path: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(path).unwrap_or_default();
    let sources = text.lines().next().and_then(|rule| rule.split_once(": ")).map_or("", |(_, sources)| sources);
    sources.replace("\\ ", "\0").split(' ').map(|source| source.replace('\0', " ").into()).collect()
}
