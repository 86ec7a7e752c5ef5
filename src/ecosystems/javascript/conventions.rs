//! JavaScript's files and folders, by their names.

use std::path::Path;

use super::JavaScript;
use super::layout::{self, aliases, npm, runner_config};
use crate::ecosystems::Runner;
use crate::workspace::conventions::{Conventions, FileKind, Installed};
use crate::workspace::layout::packages::{PackageId, Packages};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Survey;
use crate::workspace::layout::unseen::ToolFiles;
use crate::workspace::paths;
use crate::workspace::read::{self, read_text};

#[rustfmt::skip]
const TOOL_FOLDERS: &[&str] = &[
    "node_modules", ".yarn", ".npm", ".pnpm", ".pnpm-store", ".turbo", ".nx", ".nyc_output", ".stryker-tmp",
    ".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".angular", ".docusaurus", ".expo", ".vite", ".vercel",
    ".netlify", ".wrangler",
];

#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml",
    "bun.lock", "bun.lockb", "lerna.json", ".npmrc", ".nvmrc", ".node-version", ".swcrc", ".yarnrc.yml",
];

/// How the names of a package's build scripts start.
const BUILD_SCRIPTS: &[&str] = &["build", "bundle", "compile", "package", "prepare", "prepack", "prepublish", "dist"];

const TOOL_FILES: &[ToolFiles] = &[
    ToolFiles { tools: &["eslint", "@eslint"], names: &[".eslintrc*", ".eslintignore", "eslint.config.*"] },
    ToolFiles { tools: &["prettier"], names: &[".prettierrc*", ".prettierignore", "prettier.config.*"] },
    ToolFiles { tools: &["stylelint"], names: &[".stylelintrc*", ".stylelintignore", "stylelint.config.*"] },
    ToolFiles { tools: &["biome", "@biomejs"], names: &["biome.json", "biome.jsonc"] },
    ToolFiles { tools: &["oxlint", "oxfmt"], names: &[".oxlintrc*", ".oxfmtrc*"] },
    ToolFiles { tools: &["dprint", "@dprint"], names: &["dprint.json", ".dprint.json"] },
    ToolFiles { tools: &["jshint", "tslint"], names: &[".jshintrc", ".jshintignore", "tslint.json"] },
    ToolFiles { tools: &["knip"], names: &["knip.json", "knip.jsonc", "knip.config.*"] },
    ToolFiles { tools: &["commitlint", "@commitlint"], names: &[".commitlintrc*", "commitlint.config.*"] },
    ToolFiles { tools: &["lint-staged"], names: &[".lintstagedrc*", "lint-staged.config.*"] },
    ToolFiles { tools: &["semantic-release", "release-it"], names: &[".releaserc*", ".release-it.*"] },
    ToolFiles { tools: &["typedoc"], names: &["typedoc.json"] },
    ToolFiles { tools: &["npm", "pnpm", "yarn"], names: &[".npmignore"] },
];

impl Conventions for JavaScript {
    fn title(&self) -> &'static str {
        "JavaScript"
    }

    fn title_with_dialects(&self) -> &'static str {
        "JavaScript or TypeScript"
    }

    fn is_declaration_file(&self, path: &str) -> bool {
        paths::split_extension(path).0.ends_with(".d")
    }

    fn installed_as(&self, path: &str) -> Option<Installed> {
        path.contains("node_modules/").then_some(Installed::Dependency)
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        if paths::has_extension(path, &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"]) {
            return Some(FileKind::Plain);
        }
        paths::has_extension(path, &["vue", "svelte"]).then_some(FileKind::Embedded)
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        TOOL_FOLDERS
    }

    fn has_build_step(&self, project: &Path) -> bool {
        if read::exists(&project.join("tsconfig.json")) {
            return true;
        }
        let Ok(text) = read_text(&project.join("package.json")) else { return false };
        let manifest = npm::json(&text).unwrap_or_default();
        let Some(scripts) = manifest["scripts"].as_object() else { return false };
        scripts.keys().any(|name| BUILD_SCRIPTS.iter().any(|start| name.starts_with(start)))
    }

    fn is_workspace_root(&self, folder: &Path) -> bool {
        read::exists(&folder.join("pnpm-workspace.yaml"))
            || read_text(&folder.join("package.json")).is_ok_and(|text| text.contains("\"workspaces\""))
    }

    fn test_folders(&self) -> &'static [&'static str] {
        &["__tests__", "__mocks__"]
    }

    /// The extension does not matter, since a test's data is often named after it, as `a.test.json`.
    fn is_test_name(&self, stem: &str, _extension: &str) -> bool {
        stem.split('.').skip(1).any(|part| matches!(part, "test" | "spec" | "test-d" | "spec-d"))
    }

    fn is_settings_file(&self, path: &str) -> bool {
        let name = paths::file_name(path);
        let is_babel = name.starts_with(".babelrc") || name.starts_with("babel.config.");
        is_babel || layout::is_tsconfig(name) || runner_config::runner_of(name).is_some() || SETTINGS.contains(&name)
    }

    fn snapshot_owner(&self, name: &str) -> Option<String> {
        let (test, extension) = paths::split_extension(name);
        matches!(extension, ".snap" | ".snapshot").then(|| test.to_owned())
    }

    fn tool_files(&self) -> &'static [ToolFiles] {
        TOOL_FILES
    }

    fn is_layout_file(&self, name: &str) -> bool {
        npm::FILES.contains(&name) || aliases::BABEL_FILES.contains(&name) || runner_config::runner_of(name).is_some()
    }

    fn read_layout(&self, survey: &mut Survey) -> Vec<Suite> {
        layout::read(survey)
    }

    fn needs(&self, packages: &Packages, package: PackageId) -> Vec<PackageId> {
        layout::dependencies::needs(packages, package)
    }

    fn complete_suite(&self, suite: &mut Suite, packages: &Packages) {
        aliases::load_stubs_first(suite, packages);
    }

    fn collects_by_default(&self, runner: Runner, path: &str) -> bool {
        let stem = paths::split_extension(paths::file_name(path)).0;
        let mark = stem.rsplit_once('.').map(|(_, last)| last);
        // A file such as `a.d.ts` only declares types.
        if mark == Some("d") {
            return false;
        }
        let is_spec = matches!(mark, Some("test" | "spec"));
        match runner {
            Runner::Vitest | Runner::Playwright => is_spec,
            Runner::Jest => is_spec || stem == "test" || stem == "spec" || paths::passes_through(path, &["__tests__"]),
            Runner::Node => is_node_test_name(stem) || paths::passes_through(path, &["test"]),
            Runner::Mocha => paths::parent(path) == "test",
            Runner::Cypress => mark == Some("cy"),
            _ => (mark.is_some() && is_marked_as_test(stem)) || is_placed_as_test(path, stem),
        }
    }

    fn is_usual_test(&self, path: &str) -> bool {
        self.collects_by_default(Runner::Unknown, path)
    }

    fn skips_dot_folders(&self, runner: Option<Runner>) -> bool {
        matches!(runner, Some(Runner::Node | Runner::Mocha))
    }
}

/// The names that `node --test` collects in any folder.
fn is_node_test_name(stem: &str) -> bool {
    stem == "test" || stem.starts_with("test-") || [".test", "-test", "_test"].iter().any(|end| stem.ends_with(end))
}

fn is_marked_as_test(stem: &str) -> bool {
    stem.split('.').skip(1).any(|part| matches!(part, "test" | "spec" | "test-d" | "cy"))
}

/// Whether some runner would collect it for its folder or its name, and it does not lie among fixtures or mocks.
fn is_placed_as_test(path: &str, stem: &str) -> bool {
    (is_node_test_name(stem) || paths::passes_through(path, &["test", "__tests__"]))
        && !paths::passes_through(path, &["fixtures", "__fixtures__", "__mocks__"])
}
