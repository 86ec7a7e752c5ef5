//! The templates of Django and Jinja, which include one another and call methods by name.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::django::imports_django;
use crate::analysis::imports::ImportGraph;
use crate::ecosystems::Language;
use crate::ecosystems::python::syntax::is_django_settings;
use crate::scan::facts::Sym;
use crate::scan::index::Index;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::{paths, read};

/// The modules through which templates are rendered, besides Django's.
pub const ENGINES: &[&str] = &["flask", "jinja2", "quart", "starlette.templating", "fastapi.templating"];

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
    let is_marked = matches!(extension, ".j2" | ".jinja" | ".jinja2");
    let is_picture = matches!(extension, ".png" | ".jpg" | ".jpeg" | ".gif" | ".webp" | ".ico" | ".pdf");
    is_marked || (!is_picture && paths::passes_through(path, &["templates", "jinja2"]))
}

/// The members that the project's templates take from any object, sorted.
pub fn members(index: &Index) -> Vec<Sym> {
    let templates: Vec<_> = index.others.iter().filter(|path| is_template(path)).collect();
    let read = |path: &&str| members_in(&read::read_text(&index.root.join(path)).unwrap_or_default());
    let mut names: Vec<_> = templates.par_iter().flat_map_iter(read).collect();
    names.sort_unstable();
    names.dedup();
    names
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
