//! What cargo says with `--message-format=json`, and what rustc says in its dep-info files.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;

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
    pub features: Vec<String>,
    pub profile: Profile,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub struct Profile {
    pub test: bool,
}

/// What went into an artifact.
#[derive(Default)]
pub struct Ingredients {
    /// From the workspace's root.
    pub sources: Vec<PathBuf>,
    /// The numbers of the `traced_hit!`s.
    pub probes: Vec<u64>,
}

#[derive(Deserialize)]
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

    /// The files of its primary place: where that is written, and where the macros around it are called.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let primary = self.spans.iter().find(|span| span.is_primary);
        std::iter::successors(primary, |span| Some(&span.expansion.as_ref()?.span)).map(|span| &*span.file_name)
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
    pub fn ingredients(&self) -> Ingredients {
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
        let mut ingredients = Ingredients::default();
        for list in lists {
            ingredients.add(&fs::read_to_string(list).unwrap_or_default());
        }
        ingredients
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

impl Ingredients {
    /// The first line of a dep-info file is a rule for make. Comments name the variables that the code has asked for.
    fn add(&mut self, dep_info: &str) {
        let rule = dep_info.lines().next().and_then(|rule| rule.split_once(": "));
        let sources = rule.map_or("", |(_, sources)| sources).replace("\\ ", "\0");
        self.sources.extend(sources.split(' ').map(|source| source.replace('\0', " ").into()));
        let numbers = dep_info.lines().filter_map(|line| line.strip_prefix("# env-dep:GAPSCAN_BUILT_"));
        self.probes.extend(numbers.filter_map(|number| number.parse::<u64>().ok()));
    }
}
