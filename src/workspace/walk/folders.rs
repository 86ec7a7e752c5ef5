//! Which folders hold no code of the project's own, even if nothing ignores them.

use std::path::Path;

use super::read_text;

/// What version control, package managers, editors and build tools keep for themselves.
#[rustfmt::skip]
const OF_TOOLS: &[&str] = &[
    ".git", ".hg", ".svn", ".jj", ".sl", ".gapscan", ".gapproof", ".idea", ".history", ".vscode-test",
    ".venv", ".tox", ".nox", ".eggs", ".pixi", ".conda", ".direnv", ".devenv", ".hypothesis", ".ipynb_checkpoints",
    ".yarn", ".npm", ".pnpm", ".pnpm-store", ".turbo", ".nx", ".nyc_output", ".stryker-tmp", ".terraform",
    ".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".angular", ".docusaurus", ".expo", ".vite", ".vercel",
    ".netlify", ".wrangler", ".serverless", ".aws-sam",
];

pub fn belongs_to_a_tool(name: &str) -> bool {
    if !name.starts_with('.') {
        return name == "node_modules";
    }
    OF_TOOLS.contains(&name) || name.ends_with("cache")
}

/// Whether a folder on the way to `path` starts with a dot.
pub fn in_dot_folder(path: &str) -> bool {
    let folder = crate::workspace::paths::parent(path).as_bytes();
    memchr::memchr_iter(b'.', folder).any(|at| at == 0 || folder[at - 1] == b'/')
}

/// Whether an entry of this name shows that `folder` is an environment, a cache or another checkout.
pub fn marks_as_foreign(folder: &str, name: &str) -> bool {
    match name {
        "pyvenv.cfg" | "conda-meta" => true,
        // Submodules have a `.git` too, but worktrees are what people keep in dot-folders.
        "CACHEDIR.TAG" | ".git" => in_dot_folder(&crate::workspace::paths::join(folder, name)),
        _ => false,
    }
}

/// What the surroundings of a folder called `dist` say of it.
#[derive(PartialEq)]
pub enum Dist {
    Source,
    Built,
    /// It is a source folder if git tracks it.
    Unclear,
}

/// `parent` is the folder that holds `dist`, within `root`.
pub fn judge_dist(root: &Path, parent: &str) -> Dist {
    let here = root.join(parent);
    if here.join("dist/__init__.py").exists() || here.join("__init__.py").exists() {
        return Dist::Source;
    }
    // Built files are left out even if they are committed, so that an import of one leads to its source.
    let has_sources = ["src", "source", "tsconfig.json"].iter().any(|name| here.join(name).exists());
    if has_sources || has_build_script(&here.join("package.json")) {
        return Dist::Built;
    }
    if crate::workspace::paths::file_name(parent) == "src" { Dist::Source } else { Dist::Unclear }
}

fn has_build_script(manifest: &Path) -> bool {
    let Ok(text) = read_text(manifest) else { return false };
    let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    let Some(scripts) = manifest["scripts"].as_object() else { return false };
    let builds = ["build", "bundle", "compile", "package", "prepare", "prepack", "prepublish", "dist"];
    scripts.keys().any(|name| builds.iter().any(|start| name.starts_with(start)))
}
