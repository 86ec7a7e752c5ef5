//! What well-known packages do for tests besides being imported.

use crate::analysis::dependencies::fits_any;
use crate::ecosystems::Runner;
use crate::workspace::paths;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It concerns the code that imports or names it.
    Library,
    /// It declares types, and holds no code.
    Types,
    /// A linter, a formatter, or a tool for releases or docs. Tests see it only if they import or start it.
    Unseen,
    /// It serves the tests whose suite or comment asks for it.
    Environment,
    /// A runner, or a part of one.
    PartOf(Runner),
    /// It compiles or runs any code.
    Compiler,
}

const UNSEEN: &str = "\
    eslint eslint-* eslint_d @eslint/* @eslint-community/* *-eslint @*/eslint-plugin @*/eslint-config \
    @typescript-eslint/* @stylistic/* oxlint* oxfmt @biomejs/* xo standard tslint* jshint stylelint* markdownlint* \
    prettier prettier-* pretty-quick dprint cspell knip depcheck ts-prune publint @arethetypeswrong/* sherif syncpack \
    @manypkg/cli npm-check-updates taze sort-package-json husky lint-staged nano-staged simple-git-hooks lefthook \
    commitlint @commitlint/* commitizen cz-* lerna @lerna-lite/* @changesets/* semantic-release @semantic-release/* \
    release-it @release-it/* np bumpp standard-version changelogen changelogithub conventional-changelog* \
    auto-changelog pkg-pr-new all-contributors-cli typedoc typedoc-* jsdoc vitepress* vuepress* @docusaurus/* doctoc \
    size-limit @size-limit/* bundlewatch codecov coveralls @vitest/ui";

/// How tools' plugins and shared configs are named within a scope.
const UNSEEN_IN_SCOPE: &str =
    "eslint-plugin* eslint-config* prettier-plugin* prettier-config* stylelint-* commitlint-*";

pub const COVERAGE_PROVIDERS: &str = "@vitest/coverage-*";

const ENVIRONMENTS: &str = "jsdom happy-dom @edge-runtime/vm jest-environment-* vitest-environment-*";

const COMPILERS: &str = "\
    node bun deno typescript tslib ts-node tsx tsconfig-paths esbuild-register @swc/register @swc-node/* @swc/helpers \
    @swc/plugin-* @babel/core @babel/register @babel/node @babel/runtime* @babel/preset-* @babel/plugin-* \
    babel-preset-* babel-plugin-* core-js regenerator-runtime @tsconfig/* nyc c8 \
    ava tap uvu karma karma-* jasmine jasmine-core qunit borp @web/test-runner* react-scripts";

const RUNNERS: [(Runner, &str); 5] = [
    (Runner::Vitest, "vitest vite vite-node vite-plus @vitest/* sass sass-embedded less stylus"),
    (
        Runner::Jest,
        "jest jest-cli jest-circus jest-jasmine2 jest-runner* jest-preset-* jest-expo @jest/* *-jest @swc/jest",
    ),
    (Runner::Mocha, "mocha ts-mocha"),
    (Runner::Playwright, "@playwright/test"),
    (Runner::Cypress, "cypress"),
];

pub fn kind_of(name: &str) -> Kind {
    let in_scope = name.split_once('/').map_or("", |(_, rest)| rest);
    if name.starts_with("@types/") {
        Kind::Types
    } else if fits_any(UNSEEN, name) || fits_any(UNSEEN_IN_SCOPE, in_scope) {
        Kind::Unseen
    } else if fits_any(ENVIRONMENTS, name) {
        Kind::Environment
    } else if fits_any(COMPILERS, name) {
        Kind::Compiler
    } else {
        RUNNERS
            .iter()
            .find(|(_, names)| fits_any(names, name))
            .map_or(Kind::Library, |&(runner, _)| Kind::PartOf(runner))
    }
}

/// Whether a package loads one of its dependencies whenever it runs. Vitest loads some only when it is asked to.
pub fn always_loads(package: &str, dependency: &str) -> bool {
    let is_on_demand = package == "vitest"
        && ["@vitest/ui", COVERAGE_PROVIDERS, ENVIRONMENTS].iter().any(|it| fits_any(it, dependency));
    !is_on_demand && !dependency.starts_with("@types/")
}

pub fn is_runner_command(word: &str) -> bool {
    let runners = "\
        vitest vitest.mjs jest jest.js mocha _mocha mocha.js --test playwright cypress ava tap tape uvu karma jasmine \
        qunit borp wtr";
    fits_any(runners, paths::file_name(word))
}

/// The command by which scripts call a package.
pub fn command_of(name: &str) -> &str {
    match name {
        "typescript" => "tsc",
        "npm-run-all" | "npm-run-all2" => "run-s",
        _ => name.strip_suffix("/cli").or(name.strip_suffix("-cli")).unwrap_or(name).trim_start_matches('@'),
    }
}

/// The extensions of the files whose compiled code imports a package, though their text does not.
pub fn compiled_into(name: &str) -> &'static [&'static str] {
    match name {
        "react" | "preact" | "solid-js" | "@emotion/react" | "hono" => &["jsx", "tsx"],
        "vue" | "@vue/compiler-sfc" | "pug" => &["vue"],
        "svelte" => &["svelte"],
        _ => &[],
    }
}

/// Libraries that load a database's driver by a name from their settings.
pub const DATABASE_LIBRARIES: &str = "knex sequelize sequelize-typescript @sequelize/core typeorm @nestjs/typeorm";
pub const DATABASE_DRIVERS: &str = "pg pg-* mysql mysql2 mariadb sqlite3 better-sqlite3 sql.js tedious mssql oracledb";

/// Configs that a runner or its transforms find by themselves, so that no import leads to them.
pub const FOUND_CONFIGS: &str =
    "babel.config.* .babelrc.* postcss.config.* .postcssrc.* tailwind.config.* svelte.config.* .mocharc.*";
