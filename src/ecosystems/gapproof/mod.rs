//! gapproof's rules, which `--compat` reproduces to the letter. It knew Python and JavaScript.

pub mod patterns;

use crate::ecosystems::Language;
use crate::workspace::paths;
use crate::workspace::rules::{Extraction, Order, Policy};

pub static COMPAT_POLICY: Policy = Policy {
    reads_configs: false,
    skips_folder,
    skips_ignored: false,
    language_of,
    lists_other_files: false,
    order: Order::Utf16Names,
    in_test_folder,
    is_test_path,
    honours_byte_order_mark: false,
    extraction: Extraction::LinePatterns,
    uses_cache: false,
    has_graphs: false,
    uses_store: false,
    knows_standards: false,
};

fn skips_folder(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules" || name == "dist"
}

fn language_of(name: &str) -> Option<Language> {
    if name.ends_with(".py") {
        return Some(Language::Python);
    }
    // gapproof lists `A.PY`, and then reads it as JavaScript.
    paths::has_extension(name, &["ts", "tsx", "js", "jsx", "py"]).then_some(Language::JavaScript)
}

fn in_test_folder(path: &str) -> bool {
    paths::passes_through(path, &["test", "tests", "__tests__"])
}

fn is_test_path(path: &str) -> bool {
    if in_test_folder(path) {
        return true;
    }
    let Some((stem, extension)) = paths::file_name(path).rsplit_once('.') else { return false };
    let is_python_test = extension == "py" && (stem.starts_with("test_") || stem.ends_with("_test"));
    is_python_test || stem.ends_with(".test") || stem.ends_with(".spec")
}
