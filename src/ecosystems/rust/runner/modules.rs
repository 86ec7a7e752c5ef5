//! Finds the file that holds a test, by following its path through a crate's modules.

use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use rustc_hash::FxHashMap;

use crate::workspace::{paths, read};

pub struct Modules<'m> {
    root: &'m Path,
    /// The files that the crate was compiled from. They tell which variant of a `#[cfg]` was taken.
    files: &'m BTreeSet<String>,
    /// By file, and then by a module's path within that file.
    declared: FxHashMap<String, FxHashMap<String, Declared>>,
}

#[derive(Default)]
struct Declared {
    is_inline: bool,
    is_in_own_file: bool,
    /// The values of its `#[path]` attributes.
    paths: Vec<String>,
}

impl<'m> Modules<'m> {
    pub fn new(root: &'m Path, files: &'m BTreeSet<String>) -> Self {
        Self { root, files, declared: FxHashMap::default() }
    }

    /// The test's file, and its path within that. What a macro generates belongs to the file of the module around it.
    pub fn place_of(&mut self, crate_root: &str, test: &str) -> (String, String) {
        let segments: Vec<_> = test.split("::").collect();
        let (mut file, mut folder, mut first) = (crate_root.to_owned(), paths::parent(crate_root).to_owned(), 0);
        for (place, segment) in segments[..segments.len() - 1].iter().enumerate() {
            let name = segment.trim_start_matches("r#");
            let modules = self.declared.entry(file.clone()).or_insert_with(|| read_modules(&self.root.join(&file)));
            let declared = modules.get(&segments[first..=place].join("::").replace("r#", ""));
            let named = declared.map_or(&[][..], |it| &it.paths);
            let base = if place == first { paths::parent(&file) } else { &folder };
            let mut named = named.iter().filter_map(|path| paths::follow(base, path));
            let inner = paths::join(&folder, name);
            let usual = [format!("{inner}.rs"), format!("{inner}/mod.rs")];
            if declared.is_some_and(|it| it.is_inline && !it.is_in_own_file) {
                folder = named.next().unwrap_or(inner);
            } else if let Some(own) = named.find(|path| self.files.contains(path)) {
                (folder, first) = (paths::parent(&own).into(), place + 1);
                file = own;
            } else if let Some(own) = usual.into_iter().find(|path| self.files.contains(path)) {
                (file, folder, first) = (own, inner, place + 1);
            } else {
                folder = inner;
            }
        }
        (file, segments[first..].join("::"))
    }
}

fn read_modules(path: &Path) -> FxHashMap<String, Declared> {
    let mut modules = FxHashMap::default();
    if let Some(tokens) = read::read_text(path).ok().and_then(|text| text.parse().ok()) {
        find_modules(tokens, "", &mut modules);
    }
    modules
}

/// It reads tokens and not a syntax tree, so that it sees into macros such as `cfg_if!`.
fn find_modules(tokens: TokenStream, prefix: &str, modules: &mut FxHashMap<String, Declared>) {
    let (mut tokens, mut paths) = (tokens.into_iter(), Vec::new());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(word) if word == "mod" => {
                let Some(TokenTree::Ident(name)) = tokens.next() else { continue };
                let name = format!("{prefix}{}", name.to_string().trim_start_matches("r#"));
                let declared = modules.entry(name.clone()).or_default();
                declared.paths.append(&mut paths);
                if let Some(TokenTree::Group(body)) = tokens.next() {
                    declared.is_inline = true;
                    find_modules(body.stream(), &format!("{name}::"), modules);
                } else {
                    declared.is_in_own_file = true;
                }
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                find_paths(group.stream(), &mut paths)
            }
            TokenTree::Group(group) => find_modules(group.stream(), prefix, modules),
            TokenTree::Ident(word) if word == "fn" || word == "use" => paths.clear(),
            _ => {}
        }
    }
}

/// Each `path = "…"` in an attribute, also within `cfg_attr`.
fn find_paths(attribute: TokenStream, paths: &mut Vec<String>) {
    let mut is_path = false;
    for token in attribute {
        match token {
            TokenTree::Ident(word) => is_path = word == "path",
            TokenTree::Group(group) => find_paths(group.stream(), paths),
            TokenTree::Literal(literal) if is_path => {
                if let syn::Lit::Str(path) = syn::Lit::new(literal) {
                    paths.push(path.value());
                }
            }
            _ => {}
        }
    }
}
