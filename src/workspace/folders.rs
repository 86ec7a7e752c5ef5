//! Which folders hold no code of the project's own, even if nothing ignores them.

use std::path::Path;
use std::sync::LazyLock;

use super::{paths, read};
use crate::ecosystems::Language;

/// What version control, editors, and the tools that serve any language keep for themselves.
#[rustfmt::skip]
const OF_COMMON_TOOLS: &[&str] = &[
    ".git", ".hg", ".svn", ".jj", ".sl", ".gapscan", ".gapproof", ".idea", ".history", ".vscode-test",
    ".direnv", ".devenv", ".terraform", ".serverless", ".aws-sam",
];

static TOOL_FOLDERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let of_languages = Language::USUAL.iter().flat_map(|language| language.ecosystem().tool_folders());
    OF_COMMON_TOOLS.iter().chain(of_languages).copied().collect()
});

static ENVIRONMENT_MARKERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    Language::USUAL.iter().flat_map(|language| language.ecosystem().environment_markers()).copied().collect()
});

/// The usual name for a build's output. Some projects keep sources under it.
pub const DIST: &str = "dist";

pub fn belongs_to_a_tool(name: &str) -> bool {
    TOOL_FOLDERS.contains(&name) || (name.starts_with('.') && name.ends_with("cache"))
}

/// Whether an entry of this name shows that `folder` is an environment, a cache or another checkout.
pub fn marks_as_foreign(folder: &str, name: &str) -> bool {
    match name {
        // Submodules have a `.git` too, but worktrees are what people keep in dot-folders.
        "CACHEDIR.TAG" | ".git" => paths::in_dot_folder(&paths::join(folder, name)),
        _ => ENVIRONMENT_MARKERS.contains(&name),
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
    let project = root.join(parent);
    let ecosystems = Language::ALL.map(Language::ecosystem);
    if ecosystems.iter().any(|ecosystem| ecosystem.is_source_folder(&project.join(DIST))) {
        return Dist::Source;
    }
    // Built files are left out even if they are committed, so that an import of one leads to its source.
    let has_sources = ["src", "source"].iter().any(|name| read::exists(&project.join(name)));
    if has_sources || ecosystems.iter().any(|ecosystem| ecosystem.has_build_step(&project)) {
        return Dist::Built;
    }
    if paths::file_name(parent) == "src" { Dist::Source } else { Dist::Unclear }
}
