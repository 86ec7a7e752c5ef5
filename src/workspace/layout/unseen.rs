//! The files that no test's process reads of its own accord: those for people, editors, linters, CI and deployment.
//!
//! A file is listed only if that is known. One that a runner, compiler or library may read by convention is not.

use super::kinds;
use crate::workspace::languages::Languages;
use crate::workspace::{paths, test_names};

/// Files that only certain tools read.
pub struct ToolFiles {
    /// The tools' names as programs or libraries. Code that starts or imports one may read the files through it.
    pub tools: &'static [&'static str],
    /// The files' names, in any case. A `*` at the start or the end stands for anything.
    pub names: &'static [&'static str],
}

/// Folders that hold nothing but the files of a CI service, an editor, a bot or an agent.
#[rustfmt::skip]
const FOLDERS: &[&str] = &[
    ".github", ".gitlab", ".gitea", ".forgejo", ".circleci", ".buildkite", ".woodpecker", ".azure-pipelines",
    ".vscode", ".idea", ".zed", ".devcontainer", ".husky", ".githooks", ".changeset",
    ".claude", ".cursor", ".codex", ".gemini", ".windsurf", ".agents",
];

#[rustfmt::skip]
const OF_ANY_LANGUAGE: &[ToolFiles] = &[
    // CI services and bots.
    ToolFiles { tools: &[], names: &[
        ".gitlab-ci.yml", ".travis.yml", "appveyor.yml", ".appveyor.yml", "azure-pipelines.yml", ".cirrus.yml",
        ".drone.yml", ".woodpecker.yml", "bitbucket-pipelines.yml", "jenkinsfile", "codecov.yml", ".codecov.yml",
        "codecov.yaml", ".coveralls.yml", ".codeclimate.yml", "sonar-project.properties", "renovate.json",
        "renovate.json5", ".renovaterc*", ".mergify.yml", ".kodiak.toml", ".coderabbit.yaml", ".coderabbit.yml",
        ".all-contributorsrc", "release-please-config.json", ".release-please-manifest.json", "crowdin.yml",
        ".readthedocs.yml", ".readthedocs.yaml",
    ] },
    // Editors, agents and git.
    ToolFiles { tools: &[], names: &[
        "*.code-workspace", "*.sublime-project", ".gitpod.yml", ".cursorrules", ".cursorignore", ".windsurfrules",
        ".clinerules", ".mcp.json", ".mailmap", ".git-blame-ignore-revs", ".gitignore",
    ] },
    ToolFiles { tools: &["editorconfig", "prettier"], names: &[".editorconfig"] },
    // Linters.
    ToolFiles { tools: &["pre-commit", "lefthook"], names: &[".pre-commit-config.yaml", "lefthook.yml"] },
    ToolFiles { tools: &["markdownlint"], names: &[".markdownlint*"] },
    ToolFiles { tools: &["yamllint"], names: &[".yamllint*"] },
    ToolFiles { tools: &["cspell", "codespell", "typos", "vale"], names: &[
        "cspell.json", ".cspell.json", ".codespellrc", "_typos.toml", ".typos.toml", ".vale.ini",
    ] },
    ToolFiles { tools: &["shellcheck", "hadolint"], names: &[".shellcheckrc", ".hadolint.yaml"] },
    // Containers and deployment.
    ToolFiles { tools: &["docker", "podman", "dockerode", "testcontainers"], names: &[
        "dockerfile", "dockerfile.*", "*.dockerfile", "containerfile", "*.dockerignore", "docker-compose*",
        "compose.yml", "compose.yaml",
    ] },
    ToolFiles { tools: &["vercel", "netlify", "flyctl", "heroku"], names: &[
        "vercel.json", ".vercelignore", "netlify.toml", "fly.toml", "render.yaml", "procfile", "heroku.yml",
    ] },
    // Licences and credits, besides those that are prose.
    ToolFiles { tools: &[], names: &[
        "license-mit", "license-apache", "license.mit", "license.apache", "license.bsd", "unlicense", "copying.lesser",
        "citation.cff", "funding.json",
    ] },
];

/// What is known of a file that no test sees by convention.
pub struct Unseen<'p> {
    /// See [`ToolFiles::tools`].
    pub tools: &'static [&'static str],
    /// The name of the tool's own folder, if it lies in one.
    pub folder: Option<&'p str>,
}

/// `None` if a test may read the file without naming it.
pub fn unseen(languages: Languages, path: &str) -> Option<Unseen<'_>> {
    if test_names::is_test_path(path) || kinds::in_data_folder(path) || languages.settings_of(path).is_some() {
        return None;
    }
    let folder = paths::parent(path).split('/').find(|name| FOLDERS.contains(name));
    let name = paths::file_name(path).to_ascii_lowercase();
    let is_listed = |files: &&ToolFiles| files.names.iter().any(|pattern| fits(pattern, &name));
    let mut of_languages = languages.iter().flat_map(|language| language.ecosystem().tool_files());
    if let Some(files) = of_languages.find(is_listed) {
        return Some(Unseen { tools: files.tools, folder });
    }
    // Only its own language can tell that a file of code is a tool's settings.
    if languages.of(path).is_some() {
        return None;
    }
    if let Some(files) = OF_ANY_LANGUAGE.iter().find(is_listed) {
        return Some(Unseen { tools: files.tools, folder });
    }
    (folder.is_some() || kinds::is_prose(path) || is_page(path)).then_some(Unseen { tools: &[], folder })
}

/// Prose with components in it, of which a site's framework may make a page.
pub fn is_page(path: &str) -> bool {
    paths::has_extension(path, &["mdx"])
}

fn fits(pattern: &str, name: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => name == pattern,
    }
}
