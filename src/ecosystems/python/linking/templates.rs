//! The templates of Django and Jinja, which include one another and call methods by name.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::django::imports_django;
use crate::analysis::imports::ImportGraph;
use crate::analysis::resolve::tree::Tree;
use crate::ecosystems::Language;
use crate::ecosystems::python::syntax::is_django_settings;
use crate::scan::facts::Sym;
use crate::scan::index::Index;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::{paths, read};

/// The modules through which templates are rendered, besides Django's.
pub const ENGINES: &[&str] = &["flask", "jinja2", "quart", "starlette.templating", "fastapi.templating"];

const EXTENSIONS: &[&str] = &[".j2", ".jinja", ".jinja2"];
const FOLDERS: &[&str] = &["templates", "jinja2"];

/// The packages whose Python code may render templates.
pub fn rendering_packages(index: &Index, graph: &ImportGraph) -> FxHashSet<PackageId> {
    let mut packages = FxHashSet::default();
    for (id, file) in index.files_with_ids().filter(|(_, file)| file.language == Language::Python) {
        let has_engine = file.facts.imports.iter().any(|import| ENGINES.contains(&import.specifier.as_str()));
        if has_engine || is_django_settings(&file.facts) || imports_django(file, graph.resolved(id)) {
            packages.insert(file.package);
        }
    }
    packages
}

pub fn is_template(path: &str) -> bool {
    let extension = paths::split_extension(path).1;
    let is_marked = EXTENSIONS.contains(&extension);
    let is_picture = matches!(extension, ".png" | ".jpg" | ".jpeg" | ".gif" | ".webp" | ".ico" | ".pdf");
    is_marked || (!is_picture && paths::passes_through(path, FOLDERS))
}

/// The members that the project's templates take from any object, sorted.
pub struct Members(pub Vec<Sym>);

pub fn members(index: &Index, tree: &Tree) -> Members {
    let mut candidates: Vec<_> = EXTENSIONS.iter().flat_map(|extension| tree.between("", extension)).collect();
    for folder in FOLDERS.iter().flat_map(|name| tree.folders_named(name)) {
        candidates.extend(tree.starting_with(&format!("{folder}/")));
    }
    candidates.sort_unstable();
    candidates.dedup();
    candidates.retain(|&node| !tree.is_code(node) && is_template(tree.path(node)));
    let read = |&node| members_in(&read::read_text(&index.root.join(tree.path(node))).unwrap_or_default());
    let mut names: Vec<_> = candidates.par_iter().flat_map_iter(read).collect();
    names.sort_unstable();
    names.dedup();
    Members(names)
}

/// The names that follow a dot within `{{ … }}` or `{% … %}`.
fn members_in(template: &str) -> Vec<Sym> {
    let mut names = Vec::new();
    for piece in template.split('}') {
        let Some(start) = piece.find("{{").into_iter().chain(piece.find("{%")).min() else { continue };
        for after_dot in piece[start..].split('.').skip(1) {
            names.extend(after_dot.split(|c: char| !c.is_alphanumeric() && c != '_').next().map(Sym::of));
        }
    }
    names
}
