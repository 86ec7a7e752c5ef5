//! What JavaScript runners collect, and how their configs and plugins join tests to code.

use crate::project::Project;

const JEST: (&str, &str) = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
const VITEST: (&str, &str) = ("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
const CASE: &str = "test('it', () => {})\n";

/// The tests that are selected for any change.
fn collected(files: &[(&str, &str)]) -> Vec<String> {
    Project::new(files).affected(&["package.json"])
}

/// Asserts that a change to any one of `changed` selects `test`, and not a test that imports nothing.
#[track_caller]
fn selects_only(files: &[(&str, &str)], changed: &[&str], test: &str) {
    let project = Project::new(files);
    project.write("bystander.test.js", CASE);
    for path in changed {
        if !project.root.join(path).exists() {
            project.write(path, "");
        }
    }
    for path in changed {
        assert_eq!(project.affected(&[path]), [test], "{path}");
    }
}

/// Asserts that `a.test.js` depends on a file for a reason that gapscan knows, and not by a widened answer.
#[track_caller]
fn is_loaded(files: &[(&str, &str)], path: &str) {
    let project = Project::new(files);
    project.write("a.test.js", CASE);
    project.write(path, "export const value = () => 1\n");
    let answer = project.json(&["affected", path]);
    assert_eq!(answer["tests"], serde_json::json!(["a.test.js"]), "{path}");
    assert!(answer["reasons"].to_string().contains("the runner loads"), "{answer}");
}

#[test]
fn a_platforms_variant_stands_in_for_the_plain_module() {
    let test = ("a.test.js", "require('./pad'); require('./only')");
    for config in [
        ("jest.config.js", "module.exports = { haste: { defaultPlatform: 'ios' } }"),
        ("jest.config.js", "module.exports = { preset: 'jest-expo' }"),
        ("jest.config.json", r#"{"moduleFileExtensions": ["ios.js", "js"]}"#),
        ("tsconfig.json", "{\"compilerOptions\": {\"moduleSuffixes\": [\".ios\", \"\"]}} // note"),
    ] {
        selects_only(&[JEST, config, test], &["pad.js", "pad.ios.js", "only/index.ios.js"], "a.test.js");
    }
}

#[test]
fn stylesheets_lead_to_those_that_they_use() {
    let files = [
        VITEST,
        ("a.test.js", "import './card.module.scss'; import './Tile.vue'"),
        ("card.module.scss", "@use 'sass:math';\n@use './theme';\n.a { composes: b from './base.css'; }"),
        ("theme/_index.scss", "@forward 'sizes';\n@import 'one',\n  'loaded/far';\n@use '../card.module';"),
        ("base.css", "@import url(reset.css);"),
        ("Tile.vue", "<style lang=\"less\">@import (reference) 'mixins';</style><style src=\"./tile.css\" />"),
    ];
    let used = ["theme/_sizes.scss", "theme/one.sass", "lib/loaded/_far.scss", "reset.css", "mixins.less", "tile.css"];
    selects_only(&files, &used, "a.test.js");
}

#[test]
fn aliases_replace_relative_imports_too() {
    let mapper = r#"{"moduleNameMapper": {"\\.png$": "<rootDir>/image.js", "^\\./old/(.*)$": "<rootDir>/new/$1"}}"#;
    let files = [JEST, ("jest.config.json", mapper), ("a.test.js", "require('./a.png'); require('./old/x')")];
    selects_only(&files, &["image.js", "new/x.js"], "a.test.js");
}

#[test]
fn babels_aliases_and_manual_mocks_are_followed() {
    let babel = "module.exports = function (api) {
        return { plugins: [['module-resolver', { root: ['./app'], alias: { parts: './x', '^ui-(.+)': './y/\\\\1' } }]] }
    }";
    let test = ("a.test.js", "require('parts/a'); require('ui-b'); require('c'); require('axios')");
    let changed = ["x/a.js", "y/b.js", "app/c.js", "app/__mocks__/axios.js"];
    selects_only(&[JEST, ("babel.config.js", babel), test], &changed, "a.test.js");
}

#[test]
fn every_condition_and_every_name_of_a_package_counts() {
    let files = [
        (
            "package.json",
            r##"{"imports": {"#e/*": {"a": "./a/*.js", "b": {"c": "./c/*.js", "default": "lib/d"}}},
            "dependencies": {"other": "workspace:lib@*", "third": "npm:@my/kit@1"}}"##,
        ),
        ("pnpm-workspace.yaml", "packages: ['{lib,kit}'] # both\n"),
        ("lib/package.json", r#"{"name": "lib", "exports": {".": {"x": "./x.js", "y": "./y.js"}, "./d": "./dd.js"}}"#),
        ("kit/package.json", r#"{"name": "@my/kit"}"#),
        ("a.test.js", "import '#e/f'; import 'other'; import 'third'"),
    ];
    selects_only(&files, &["a/f.js", "c/f.js", "lib/dd.js", "lib/x.js", "lib/y.js", "kit/index.js"], "a.test.js");
}

#[test]
fn set_up_is_found_in_every_format_and_flag() {
    let mocha = ("package.json", r#"{"scripts": {"test": "mocha *.test.js"}}"#);
    is_loaded(&[mocha, (".mocharc.yaml", "require:\n  - ./boot\n")], "boot.js");
    is_loaded(&[mocha, (".mocharc.jsonc", "{ // first\n\"file\": [\"./boot\"] }")], "boot.js");
    is_loaded(&[("package.json", r#"{"scripts": {"test": "NODE_OPTIONS='-r ./boot' jest"}}"#)], "boot.js");
    is_loaded(&[JEST, (".babelrc", r#"{"plugins": ["./tools/inline"]}"#)], "tools/inline.js");
    let preset = ("base/jest-preset.json", r#"{"setupFiles": ["<rootDir>/boot"]}"#);
    is_loaded(&[JEST, ("jest.config.json", r#"{"preset": "./base"}"#), preset], "boot.js");
    let changed = "const c = { test: { setupFiles: [] } }\nif (process.env.CI) c.test.setupFiles.push('./boot')\nexport default c";
    is_loaded(&[VITEST, ("vitest.config.js", changed)], "boot.js");
}

#[test]
fn what_a_plugin_imports_by_convention_is_loaded() {
    let config = "import auto from 'unplugin-auto-import/vite'\nimport parts from 'unplugin-vue-components/vite'
        export default { plugins: [auto({ dirs: ['./hooks'] }), parts()] }";
    is_loaded(&[VITEST, ("vitest.config.js", config)], "hooks/rate.js");
    is_loaded(&[VITEST, ("vitest.config.js", config)], "src/components/deep/Tile.vue");
    let nuxt = "import { defineVitestConfig } from '@nuxt/test-utils/config'\nexport default defineVitestConfig({})";
    is_loaded(&[VITEST, ("vitest.config.js", nuxt)], "app/composables/rate.js");
}

#[test]
fn jests_patterns_start_at_its_root_dir() {
    let manifest = r#"{"jest": {"testPathIgnorePatterns": ["<rootDir>/lib/"], "roots": ["<rootDir>", "../shared"],
        "testMatch": ["**/*.test.js", "!**/slow/**"]}}"#;
    let tests = ["lib/a/x.test.js", "lib/a/lib/x.test.js", "lib/a/slow/x.test.js", "lib/shared/x.test.js"];
    let mut files = vec![("package.json", "{}"), ("lib/a/package.json", manifest)];
    files.extend(tests.map(|path| (path, CASE)));
    assert_eq!(collected(&files), ["lib/a/x.test.js", "lib/shared/x.test.js"]);
}

#[test]
fn projects_collect_in_the_place_of_their_outer_config() {
    let outer =
        "export default { test: { exclude: ['**/slow.*'], projects: ['libs/*', '!libs/old', 'e2e/own.config.js',
        { extends: true, test: { include: ['unit/*.js'] } }] } }";
    let mut files = vec![
        VITEST,
        ("vitest.config.js", outer),
        ("libs/a/vitest.config.js", "export { default } from '../../vitest.config.js'"),
        ("e2e/own.config.js", "export default { test: { include: ['*.e2e.js'] } }"),
    ];
    let run = ["e2e/x.e2e.js", "libs/a/x.test.js", "libs/b/slow.test.js", "unit/x.js"];
    let left = ["x.test.js", "libs/a/test/helper.js", "libs/a/slow.test.js", "libs/old/x.test.js", "unit/slow.js"];
    files.extend(run.iter().chain(&left).map(|&path| (path, CASE)));
    assert_eq!(collected(&files), run);
}

#[test]
fn a_config_may_come_from_another_package() {
    let files = [
        ("package.json", r#"{"workspaces": ["*"]}"#),
        ("base/package.json", r#"{"name": "@my/jest-config", "main": "base.js"}"#),
        ("base/base.js", "module.exports = { testMatch: ['**/*.check.js'] }"),
        ("app/jest.config.js", "module.exports = { ...require('@my/jest-config') }"),
        ("app/a.check.js", CASE),
        ("app/a.test.js", CASE),
    ];
    assert_eq!(collected(&files), ["app/a.check.js"]);
}

#[test]
fn vitests_patterns_start_where_its_script_does() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "vitest -c conf/vitest.config.js"}}"#),
        ("conf/vitest.config.js", "export default { test: { include: ['checks/*.js'] } }"),
        ("checks/a.js", CASE),
        ("conf/checks/a.js", CASE),
    ];
    assert_eq!(collected(&files), ["checks/a.js"]);
}

#[test]
fn type_tests_are_collected_only_with_typecheck() {
    let files = [VITEST, ("a.test.ts", CASE), ("a.test-d.ts", CASE)];
    assert_eq!(collected(&files), ["a.test.ts"]);
    let config = ("vitest.config.ts", "export default { test: { typecheck: { enabled: true } } }");
    assert_eq!(collected(&[&files[..], &[config]].concat()), ["a.test-d.ts", "a.test.ts"]);
}

#[test]
fn a_config_does_not_load_the_folders_that_it_names() {
    let config = "for (const name of names) statSync(new URL(`./src/${name}`, import.meta.url))
        export default { resolve: { alias: { '@': new URL('./src', import.meta.url).pathname } } }";
    let files = [VITEST, ("vitest.config.js", config), ("a.test.js", "import '@/index'")];
    selects_only(&files, &["src/index.js"], "a.test.js");
}

#[test]
fn a_subpath_leads_to_its_source_whatever_its_bundle_is_called() {
    let exports = r#"{"name": "lib", "exports": {"./a": "./a/dist/lib-a.js", "./b": "./dist/production/bee.js"}}"#;
    let files = [
        ("package.json", r#"{"workspaces": ["lib"]}"#),
        ("lib/package.json", exports),
        ("lib/a/package.json", r#"{"main": "dist/lib-a.js"}"#),
        ("a.test.js", "import 'lib/a'; import 'lib/b'"),
    ];
    selects_only(&files, &["lib/src/a.ts", "lib/bee.ts"], "a.test.js");
    let project = Project::new(&files);
    project.write("lib/src/a.ts", "");
    project.write("lib/bee.ts", "");
    project.write("lib/src/unused.ts", "");
    assert!(project.affected(&["lib/src/unused.ts"]).is_empty(), "an import does not resolve");
}

#[test]
fn a_pragma_loads_its_module() {
    let test = "/**\n * @jest-environment ./tools/env\n * @jsxImportSource view\n */\ntest('it', () => <a />)";
    let files = [
        ("package.json", r#"{"workspaces": ["view"], "jest": {}}"#),
        ("view/package.json", r#"{"name": "view"}"#),
        ("src/a.test.js", test),
    ];
    selects_only(&files, &["tools/env.js", "view/jsx-runtime.js"], "src/a.test.js");
}

#[test]
fn a_config_is_read_through_its_helpers() {
    let config = "const { join } = require('path')\nconst { defineConfig } = require('vitest/config')
        function own(path) { return join(__dirname, path) }
        module.exports = defineConfig({ test: { setupFiles: [own('tools/boot')] } })";
    let files = [VITEST, ("vitest.config.cjs", config), ("test/helper.js", "")];
    is_loaded(&files, "tools/boot.js");
}

#[test]
fn a_custom_resolver_widens_the_answer_for_a_source_that_nothing_seems_to_load() {
    let project = Project::new(&[JEST, ("a.test.js", CASE), ("lone.js", "exports.f = () => 1\n")]);
    assert!(project.affected(&["lone.js"]).is_empty());
    project.write("jest.config.json", r#"{"resolver": "some-resolver"}"#);
    let answer = project.json(&["affected", "lone.js"]);
    assert_eq!(answer["tests"], serde_json::json!(["a.test.js"]));
    assert!(answer["reasons"].to_string().contains("uses a custom resolver"), "{answer}");
}

#[test]
fn written_declarations_do_not_hide_the_source_of_an_unbuilt_bundle() {
    for entries in [
        r#""main": "dist/lib.cjs.js", "types": "types/index.d.ts""#,
        r#""exports": {"types": "./types/index.d.ts", "default": "./dist/lib.js"}"#,
    ] {
        let manifest = format!(r#"{{"name": "lib", {entries}}}"#);
        let files = [
            ("package.json", r#"{"workspaces": ["lib"]}"#),
            ("lib/package.json", &manifest),
            ("a.test.js", "import 'lib'"),
        ];
        selects_only(&files, &["lib/src/index.js", "lib/types/index.d.ts"], "a.test.js");
    }
}

#[test]
fn a_test_that_drives_vitest_s_browser_may_run_any_of_its_package() {
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"test": "vitest run"}}"#),
        ("app.js", "export const shown = 1"),
        ("page.test.js", "import { page } from 'vitest/browser'\ntest('a', () => load('bundle'))"),
        ("unit.test.js", "test('a', () => {})"),
    ]);
    assert_eq!(project.affected(&["app.js"]), ["page.test.js"]);
}
