//! What an import may leave out of a file's name: the extension, or a folder's `index`.

use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::workspace::paths;

/// In the order in which they are tried.
const IMPLIED_EXTENSIONS: &[&str] =
    &[".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json", ".d.ts", ".vue", ".svelte"];

pub trait FindModule {
    /// The file that an import means by a path: with an extension added or swapped, or a folder's index.
    fn module(&self, path: &str) -> Option<ImportNode>;
}

impl FindModule for Tree {
    fn module(&self, path: &str) -> Option<ImportNode> {
        let (stem, extension) = paths::split_extension(path);
        let file = self
            .find(path)
            .or_else(|| find_with_extension(self, stem, sources_of(extension)))
            .or_else(|| find_with_extension(self, path, IMPLIED_EXTENSIONS));
        if file.is_some() || !self.is_folder(path) {
            return file;
        }
        find_with_extension(self, &paths::join(path, "index"), IMPLIED_EXTENSIONS)
    }
}

/// TypeScript imports a file by the name that it will have once it is compiled.
fn sources_of(extension: &str) -> &'static [&'static str] {
    match extension {
        ".js" => &[".ts", ".tsx", ".jsx", ".d.ts"],
        ".jsx" => &[".tsx"],
        ".mjs" => &[".mts", ".d.mts"],
        ".cjs" => &[".cts", ".d.cts"],
        _ => &[],
    }
}

fn find_with_extension(tree: &Tree, stem: &str, extensions: &[&str]) -> Option<ImportNode> {
    let mut candidate = String::with_capacity(stem.len() + 8);
    for extension in extensions {
        candidate.clear();
        candidate.extend([stem, extension]);
        if let Some(file) = tree.find(&candidate) {
            return Some(file);
        }
    }
    None
}

/// Whether some name of the file at `path` ends with `end`. A name may leave out the extension or `/index`, or say
/// `.js` for `.ts`.
pub fn may_end_with(path: &str, end: &str) -> bool {
    let is_script = |path: &str| Language::of_plain_code(path) == Some(Language::JavaScript);
    let end = match end.rsplit_once('.') {
        Some((without_extension, _)) if is_script(end) && is_script(path) => without_extension,
        _ => end,
    };
    let stem = paths::split_extension(path).0;
    [path, stem, stem.strip_suffix("/index").unwrap_or(stem)].iter().any(|name| name.ends_with(end))
}
