//! The crates that are built for other languages, such as Python's extension modules.

use super::crates::Crates;
use crate::analysis::linking::ForeignLibrary;
use crate::ecosystems::Language;
use crate::ecosystems::rust::layout::{TargetKind, cargo_package};
use crate::scan::index::Index;

/// The dependencies which tell what language a library is for.
const BINDINGS: [(&str, Language); 4] = [
    ("pyo3", Language::Python),
    ("napi", Language::JavaScript),
    ("neon", Language::JavaScript),
    ("wasm_bindgen", Language::JavaScript),
];

pub fn libraries(index: &Index, crates: &Crates) -> Vec<ForeignLibrary> {
    let mut libraries = Vec::new();
    for library in crates.all.iter().filter(|it| it.kind == Some(TargetKind::Library)) {
        let package = index.layout.packages.get(library.package);
        let known = BINDINGS.iter().filter(|(dependency, _)| package.depends_on(Language::Rust, dependency));
        let mut users: Vec<_> = known.map(|&(_, language)| Some(language)).collect();
        // Tools such as maturin may pass the crate's type themselves, so a binding counts without it.
        if users.is_empty() && cargo_package(package).is_some_and(|it| it.is_for_other_languages) {
            users.push(None);
        }
        libraries.extend(users.into_iter().map(|user| ForeignLibrary { root: library.root, user }));
    }
    libraries
}
