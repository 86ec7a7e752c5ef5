//! What one `Cargo.toml` says of its package: its targets and its dependencies.

use toml::{Table, Value};

use crate::workspace::paths;

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Library,
    Program,
    Test,
    /// An example or a benchmark.
    Sample,
    BuildScript,
}

/// A crate of the package.
#[derive(Clone)]
pub struct CargoTarget {
    pub kind: TargetKind,
    pub name: String,
    /// From the project's root.
    pub path: String,
    /// If not, its `main` is the test.
    pub has_harness: bool,
}

pub struct Dependency {
    /// What code calls it, if the manifest renames it. Otherwise its library's name holds.
    pub alias: Option<String>,
    /// The key in the manifest, as code would write it.
    pub name: String,
    /// Where it lies, if that is in the project.
    pub folder: Option<String>,
    /// Only tests, examples and benchmarks get it.
    pub is_for_tests: bool,
}

pub struct CargoPackage {
    pub targets: Vec<CargoTarget>,
    pub dependencies: Vec<Dependency>,
    /// The folder of its workspace, which may be its own.
    pub workspace: String,
    /// Its library is built as one that other languages can link or load.
    pub is_for_other_languages: bool,
}

/// A manifest with its folder.
#[derive(Clone, Copy)]
pub struct Located<'m> {
    pub dir: &'m str,
    pub table: &'m Table,
}

impl<'m> Located<'m> {
    pub fn get(self, section: &str, key: &str) -> Option<&'m Value> {
        self.table.get(section)?.get(key)
    }

    pub fn strings(self, section: &str, key: &str) -> impl Iterator<Item = &'m str> + use<'m> {
        self.get(section, key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn name(self) -> &'m str {
        self.get("package", "name").and_then(Value::as_str).unwrap_or_default()
    }
}

/// Each section of targets, with the key that turns their discovery off, and their folder.
const SECTIONS: [(&str, &str, &str, TargetKind); 4] = [
    ("bin", "autobins", "src/bin", TargetKind::Program),
    ("test", "autotests", "tests", TargetKind::Test),
    ("example", "autoexamples", "examples", TargetKind::Sample),
    ("bench", "autobenches", "benches", TargetKind::Sample),
];

/// `code` are the sorted paths of the project's code.
pub fn targets(manifest: Located, code: &[&str]) -> Vec<CargoTarget> {
    let mut targets: Vec<CargoTarget> = Vec::new();
    let mut add = |kind, name: &str, path: &str, section: Option<&Value>| {
        let Some(path) = paths::follow(manifest.dir, path).filter(|it| code.binary_search(&it.as_str()).is_ok()) else {
            return;
        };
        let has_harness = section.and_then(|it| it.get("harness")?.as_bool()).unwrap_or(true);
        targets.push(CargoTarget { kind, name: name.into(), path, has_harness });
    };
    let text = |section, key| manifest.get(section, key).and_then(Value::as_str);
    let is_on = |key| manifest.get("package", key).and_then(Value::as_bool) != Some(false);
    let library = text("lib", "name").unwrap_or(manifest.name()).replace('-', "_");
    add(TargetKind::Library, &library, text("lib", "path").unwrap_or("src/lib.rs"), None);
    if is_on("build") {
        add(TargetKind::BuildScript, "build", text("package", "build").unwrap_or("build.rs"), None);
    }
    for (section, discovery, folder, kind) in SECTIONS {
        for entry in manifest.table.get(section).and_then(Value::as_array).into_iter().flatten() {
            let name = entry.get("name").and_then(Value::as_str).unwrap_or_default();
            match entry.get("path").and_then(Value::as_str) {
                Some(path) => add(kind, name, path, Some(entry)),
                None => {
                    add(kind, name, &format!("{folder}/{name}.rs"), Some(entry));
                    add(kind, name, &format!("{folder}/{name}/main.rs"), Some(entry));
                }
            }
        }
        let start = paths::join(manifest.dir, folder) + "/";
        let below = code[code.partition_point(|path| **path < *start)..].iter().map_while(|it| it.strip_prefix(&start));
        for path in below.filter(|_| is_on(discovery)) {
            if let Some(name) =
                path.strip_suffix("/main.rs").or(path.strip_suffix(".rs")).filter(|it| !it.contains('/'))
            {
                add(kind, name, &format!("{folder}/{path}"), None);
            }
        }
    }
    add(TargetKind::Program, manifest.name(), "src/main.rs", None);
    // What the manifest spells out wins over what is discovered.
    let mut seen = rustc_hash::FxHashSet::default();
    targets.retain(|target| seen.insert((target.path.clone(), target.kind as u8)));
    targets
}

/// Those for every platform and feature.
pub fn dependencies(manifest: Located, workspace: Located) -> Vec<Dependency> {
    let platforms = manifest.table.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let mut dependencies = Vec::new();
    for (section, entries) in platforms.filter_map(Value::as_table).chain([manifest.table]).flatten() {
        for (key, entry) in entries.as_table().filter(|_| section.ends_with("dependencies")).into_iter().flatten() {
            let inherited = entry.get("workspace").and(workspace.get("workspace", "dependencies"));
            let (entry, dir) =
                inherited.and_then(|all| all.get(key)).map_or((entry, manifest.dir), |it| (it, workspace.dir));
            let package = entry.get("package").and_then(Value::as_str);
            let name = key.replace('-', "_");
            dependencies.push(Dependency {
                alias: package.map(|_| name.clone()),
                name,
                folder: folder_of(entry, dir).or_else(|| patched(workspace, package.unwrap_or(key))),
                is_for_tests: section.starts_with("dev"),
            });
        }
    }
    dependencies
}

fn folder_of(entry: &Value, dir: &str) -> Option<String> {
    paths::follow(dir, entry.get("path")?.as_str()?)
}

/// The folder that a `[patch]` puts in the place of a published package.
fn patched(workspace: Located, package: &str) -> Option<String> {
    let mut sources = workspace.table.get("patch")?.as_table()?.values();
    sources.find_map(|source| folder_of(source.get(package)?, workspace.dir))
}
