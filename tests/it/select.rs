//! Which tests a change selects.

use serde_json::json;

use crate::project::{Project, column};

const NONE: [&str; 0] = [];

/// Asserts that a change to `changed` selects the files whose names start with `hit`, and no bystander.
#[track_caller]
fn selects_hit(changed: &str, files: &[(&str, &str)]) {
    let project = Project::new(files);
    project.write("far/idle.test.js", "import 'node:assert'\ntest('idle', () => {})\n");
    project.write("far/test_idle.py", "def test_idle(): pass\n");
    if !project.root.join(changed).exists() {
        project.write(changed, "");
    }
    let is_hit = |path: &&str| path.rsplit('/').next().unwrap().trim_start_matches("test_").starts_with("hit");
    let mut expected: Vec<_> = files.iter().map(|file| file.0).filter(is_hit).collect();
    expected.sort_unstable();
    assert!(!expected.is_empty());
    assert_eq!(project.affected(&[changed]), expected, "{files:?}");
}

#[test]
fn every_form_of_javascript_import_is_followed() {
    for import in [
        "import './lib/a'",
        "import type { T } from './lib/a.js'",
        "export * as a from './lib/a'",
        "import a = require('./lib/a')",
        "type T = typeof import('./lib/a')",
        "require('./lib/a')",
        "await import(`./lib/${name}.js`)",
        "import.meta.glob('./lib/*.ts')",
        "new Worker(new URL('./lib/a.ts', import.meta.url))",
        "vi.mock('./lib/a')",
        "import './lib/a.ts?raw'",
        "import a from './lib/a'\nlet broken = ;",
    ] {
        selects_hit("lib/a.ts", &[("hit.test.ts", import)]);
    }
    for component in ["A.vue", "A.svelte"] {
        let script = "<p>x</p>\n<script lang=\"ts\">\nimport { a } from './lib/a'\n</script>";
        selects_hit("lib/a.ts", &[(component, script), ("hit.test.ts", &format!("import A from './{component}'"))]);
    }
}

#[test]
fn aliases_and_packages_resolve_with_nothing_installed() {
    let paths = r#"{"compilerOptions": {"baseUrl": ".", "paths": {"~/*": ["lib/*"]}}}"#;
    let exports = r#"{"name": "me", "exports": {"./*": {"types": "./dist/*.d.ts", "import": "./dist/esm/*.mjs"}}}"#;
    let vite = "export default defineConfig({resolve: {alias: {'~': path.resolve(__dirname, 'lib')}}, test: {}})";
    for (specifier, changed, config) in [
        ("~/a", "lib/a.ts", ("tsconfig.json", paths)),
        ("lib/a", "lib/a.ts", ("jsconfig.json", paths)),
        ("~/a", "lib/a.ts", ("vitest.config.ts", vite)),
        (
            "~/a",
            "lib/a.ts",
            ("jest.config.js", "module.exports = {moduleNameMapper: {'^~/(.*)$': '<rootDir>/lib/$1'}}"),
        ),
        ("~/a", "lib/a.ts", ("gapscan.toml", "aliases = { '~' = 'lib' }")),
        ("#a", "lib/a.ts", ("package.json", r##"{"imports": {"#*": "./lib/*.js"}}"##)),
        ("me/a", "src/a.ts", ("package.json", exports)),
    ] {
        let other = changed.replace("a.ts", "b.ts");
        let (hit, miss) = (format!("import '{specifier}'"), format!("import '{}b'", specifier.trim_end_matches('a')));
        selects_hit(changed, &[config, ("hit.test.ts", &hit), ("miss.test.ts", &miss), (&other, "")]);
    }
}

#[test]
fn every_form_of_python_import_is_followed() {
    for import in [
        "import shop.tax.vat",
        "from shop.tax import vat",
        "def test_x():\n    from shop.tax.vat import *",
        "importlib.import_module(f'shop.tax.{name}')",
        "mock.patch('shop.tax.vat.RATE')",
        "pytest_plugins = ['shop.tax.vat']",
        "from shop.tax import vat\ndef broken(:",
    ] {
        let manifest = ("lib/pyproject.toml", "[project]\nname = 'shop'");
        selects_hit(
            "lib/src/shop/tax/vat.py",
            &[manifest, ("lib/src/shop/__init__.py", ""), ("app/test_hit.py", import)],
        );
    }
    selects_hit("p/__init__.py", &[("p/a.py", ""), ("test_hit.py", "import p.a")]);
    selects_hit("db.py", &[("t/conftest.py", "import db"), ("t/u/conftest.py", ""), ("t/u/test_hit.py", "")]);
    selects_hit("x/y/db.py", &[("pytest.ini", "[pytest]\npythonpath = x/y"), ("t/test_hit.py", "import db")]);
}

#[test]
fn changes_that_are_no_imports_count() {
    selects_hit("a/__snapshots__/hit.test.js.snap", &[("a/hit.test.js", ""), ("a/miss.test.js", "")]);
    selects_hit("q/all.sql", &[("db.py", "open('q/all.sql')"), ("test_hit.py", "import db")]);
    selects_hit("GUIDE.md", &[("test_hit.py", "open('GUIDE.md')")]);
    selects_hit(
        "schema/a.proto",
        &[("gapscan.toml", "[[depends]]\ntests = 'test_hit.py'\non = 'schema'"), ("test_hit.py", "")],
    );
    selects_hit("cli.js", &[("hit.test.js", "import 'node:child_process'")]);
    let workspace = [
        ("package.json", r#"{"workspaces": ["p/*"]}"#),
        ("p/a/package.json", r#"{"name": "a"}"#),
        ("p/a/hit.test.js", ""),
        ("p/b/package.json", r#"{"name": "b", "dependencies": {"a": "*"}}"#),
        ("p/b/hit.test.js", ""),
        ("p/c/package.json", r#"{"name": "c"}"#),
        ("p/c/miss.test.js", ""),
    ];
    for changed in ["p/a/package.json", "p/a/native.c", "p/a/test/fixtures/loose.js"] {
        selects_hit(changed, &workspace);
    }
    let project = Project::new(&workspace);
    assert_eq!(project.json(&["affected", "Makefile"])["run_all"], true);
    assert_eq!(project.affected(&["docs/guide.md"]), NONE);
    assert_eq!(project.affected(&["p/a", "--packages"]), ["p/a", "p/b"]);
}

#[test]
fn what_does_not_resolve_widens_the_answer_and_says_so() {
    let project = Project::new(&[("a.test.js", "import '~/gone'"), ("b.test.js", "import 'left-pad'"), ("c.js", "")]);
    let answer = project.json(&["affected", "c.js"]);
    assert_eq!(answer["tests"], json!(["a.test.js"]));
    assert!(answer["reasons"][0].as_str().unwrap().contains("a.test.js:1 imports `~/gone`"));
    assert!(project.text(&["doctor"]).contains("aliases = { \"~\""));
    assert!(project.text(&["explain", "c.js", "--test", "a.test.js"]).contains("unresolved import, which may be c.js"));

    project.write("tsconfig.json", "{ broken");
    let answer = project.json(&["affected", "c.js"]);
    assert_eq!(answer["tests"], json!(["a.test.js", "b.test.js"]));
    assert_eq!(column(&answer["diagnostics"], "file"), ["tsconfig.json"]);
}

#[test]
fn git_gives_commits_edits_moves_and_untracked_files() {
    let project = Project::new(&[]);
    for name in ["a", "b", "c", "d", "e"] {
        project.write(&format!("-{name}.js"), format!("export const {name} = 1"));
        project.write(&format!("{name}.test.js"), format!("import './-{name}.js'"));
    }
    project.fails(&["affected"], 1, &["git", "name the files"]);
    project.commit();
    project.fails(&["affected", "--since", "main"], 0, &["Nothing differs", "main"]);
    project.git(&["checkout", "-qb", "topic"]);
    project.git(&["mv", "--", "-a.js", "moved.js"]);
    project.commit();
    project.git(&["checkout", "-q", "main"]);
    project.write("-e.js", "");
    project.commit();
    project.git(&["checkout", "-q", "topic"]);
    project.write("-b.js", "");
    project.git(&["add", "-A"]);
    std::fs::remove_file(project.root.join("-c.js")).unwrap();
    project.write("new.test.js", "");
    assert_eq!(project.json(&["affected"])["changed"], json!(["-b.js", "-c.js", "new.test.js"]));
    let reasons = &project.json(&["affected", "--since", "main"])["reasons"];
    assert_eq!(*reasons, json!(["No test loads moved.js."]), "the import of its old name still resolves");
    assert_eq!(project.affected(&["--since", "main"]), ["a.test.js", "b.test.js", "c.test.js", "new.test.js"]);

    project.fails(&["affected", "--since=--output=written"], 1, &["--output=written", "fetch"]);
    assert!(!project.root.join("written").exists());
    project.fails(&["affected", "../elsewhere.js"], 1, &["outside the project"]);
    let origin = format!("file://{}", project.root.display());
    project.git(&["clone", "-q", "--depth=1", "--no-single-branch", &origin, "../shallow"]);
    project.fails(
        &["affected", "--root", "../shallow", "--since", "origin/main"],
        1,
        &["shallow", "git fetch --unshallow"],
    );
}

#[test]
fn shards_and_runners_split_the_list_without_loss() {
    let project = Project::new(&[("test_a.py", "")]);
    (0..12).for_each(|number| project.write(&format!("t{number}.test.js"), ""));
    let shards = ["1/3", "2/3", "3/3"].map(|shard| project.affected(&["data.bin", "--shard", shard]));
    assert!(shards.iter().all(|shard| shard.len() < 13));
    let mut all = shards.concat();
    all.sort();
    assert_eq!(all, project.affected(&["data.bin"]));
    assert_eq!(project.affected(&["data.bin", "--runner", "pytest"]), ["test_a.py"]);
    project.fails(&["affected", "--shard", "0/3"], 2, &["I/N"]);
}

#[test]
fn by_function_follows_calls_and_widens_where_it_cannot() {
    let source = "RATE = 2\nclass A:\n    def run(self):\n        return 'a'\nclass B:\n    def run(self):\n        return 'b'\n";
    let project = Project::new(&[
        ("jobs.py", source),
        ("test_a.py", "from jobs import A\ndef test_a(): A().run()"),
        ("test_b.py", "import jobs\ndef test_b(): jobs.B().run()"),
        ("test_made.py", "from jobs import A\ndef test_made(): A()"),
        ("test_spawn.py", "import subprocess"),
    ]);
    project.commit();
    let all = ["test_a.py", "test_b.py", "test_made.py", "test_spawn.py"];
    for (old, new, expected) in [
        ("'a'", "'x'\n        pass", &["test_a.py", "test_spawn.py"][..]),
        ("\n", "\r\n", &[]),
        ("RATE = 2", "RATE = 3", &["test_spawn.py"]),
        ("run(self)", "run(self, x=1)", &["test_a.py", "test_b.py", "test_spawn.py"]),
        ("'a'", "(", &all),
    ] {
        project.write("jobs.py", source.replace(old, new));
        assert_eq!(project.affected(&["--by", "function"]), expected, "{new}");
    }
    project.write("jobs.py", source);
    assert_eq!(project.affected(&["jobs.py:7"]), ["test_b.py", "test_spawn.py"]);
    assert_eq!(project.affected(&["jobs.py:1"]), all);
}

#[test]
fn the_graph_shows_cycles_and_keeps_names_as_text() {
    let project = Project::new(&[
        ("a.ts", "import './b'\nimport './gone'"),
        ("b.ts", "import './a'\nimport './q\"]x.ts'"),
        ("q\"]x.ts", "import type { A } from './a'"),
    ]);
    let graph = project.json(&["graph"]);
    assert_eq!(graph["cycles"], json!([["a.ts", "b.ts"]]));
    assert_eq!(graph["unresolved"], json!([{"file": "a.ts", "line": 2, "specifier": "./gone"}]));
    assert_eq!(graph["resolved"], 80.0);
    assert!(project.text(&["graph", "--format", "mermaid"]).contains("n2[\"q#34;#93;x.ts\"]\n  n0 --> n1"));
    assert!(project.text(&["graph", "--format", "dot"]).contains("n2 [label=\"q&#34;&#93;x.ts\"];"));
    project.fails(&["scan", "--format", "dot"], 2, &["text, json"]);
}

/// The tests and the joined reasons for a change to one file or line.
fn answer(project: &Project, changed: &str) -> (serde_json::Value, String) {
    let answer = project.json(&["affected", changed]);
    (answer["tests"].clone(), answer["reasons"].to_string())
}

#[test]
fn code_without_a_known_test_selects_nothing_or_its_package_and_says_why() {
    let project = Project::new(&[
        ("a/pyproject.toml", "[project]\nname = 'a'"),
        ("a/lone.py", "def lone():\n    return 1\n"),
        ("a/test_a.py", ""),
        ("b/pyproject.toml", "[project]\nname = 'b'"),
        ("b/test_b.py", ""),
    ]);
    for changed in ["a/lone.py", "a/lone.py:2"] {
        let (tests, reasons) = answer(&project, changed);
        assert!(tests == json!([]) && reasons.contains("a/lone.py"), "{tests} {reasons}");
    }
    for (loader, text) in [
        ("a/loader.py", "importlib.import_module(name)"),
        ("a/loader.py", "entry_points(group='a')"),
        ("a/manage.py", "execute_from_command_line(sys.argv)"),
    ] {
        project.write(loader, text);
        for changed in ["a/lone.py", "a/lone.py:2"] {
            let (tests, reasons) = answer(&project, changed);
            assert!(tests == json!(["a/test_a.py"]) && reasons.contains(loader), "{text}: {tests} {reasons}");
        }
        std::fs::remove_file(project.root.join(loader)).unwrap();
    }
}

#[test]
fn a_method_that_no_call_leads_to_selects_the_tests_of_its_class() {
    let project = Project::new(&[
        ("step.py", "class Step:\n    def fit(self):\n        return 1\n"),
        ("test_idle.py", "import step"),
        ("test_pipe.py", "from step import Step\nlibrary.train(Step())"),
    ]);
    let (tests, reasons) = answer(&project, "step.py:3");
    assert!(tests == json!(["test_pipe.py"]) && reasons.contains("Step.fit"), "{tests} {reasons}");
}

#[test]
fn selecting_every_test_names_the_file_to_blame() {
    let project = Project::new(&[
        ("vitest.config.js", "export default { test: { setupFiles: ['./boot.js'] } }"),
        ("boot.js", "import { start } from './clock.js'\nstart()"),
        ("clock.js", "export function start() {\n  return 1\n}"),
        ("a.test.js", "import './shared.js'"),
        ("b.test.js", "import './shared.js'"),
        ("shared.js", "import './deep.js'"),
        ("deep.js", ""),
    ]);
    for (changed, blamed) in [("clock.js", "boot.js"), ("clock.js:2", "boot.js"), ("deep.js", "shared.js")] {
        let (tests, reasons) = answer(&project, changed);
        assert!(tests == json!(["a.test.js", "b.test.js"]) && reasons.contains(blamed), "{tests} {reasons}");
    }
}

#[test]
fn a_computed_name_behind_an_alias_selects_for_the_files_that_fit() {
    let tsconfig = ("tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#);
    let hit = ("hit.test.ts", "await import(`@/pages/${name}.ts`)");
    let other = ("other.test.ts", "await import(`@/locales/${name}.ts`)");
    selects_hit("src/pages/a.ts", &[tsconfig, ("src/locales/en.ts", ""), hit, other]);
}

#[test]
fn a_computed_name_in_a_package_means_any_of_its_files_only_if_the_package_is_the_project_s() {
    selects_hit(
        "packages/icons/a.js",
        &[
            ("package.json", r#"{"workspaces": ["packages/*"]}"#),
            ("packages/icons/package.json", r#"{"name": "icons"}"#),
            ("packages/app/package.json", r#"{"name": "app", "dependencies": {"icons": "*", "dayjs": "1"}}"#),
            ("packages/app/hit.test.js", "await import(`icons/${name}.js`)"),
            ("packages/app/other.test.js", "await import(`dayjs/locale/${name}.js`)"),
        ],
    );
}

#[test]
fn a_local_dependency_that_is_not_found_may_be_a_package_whose_manifest_is_broken() {
    selects_hit(
        "packages/icons/logo.svg",
        &[
            ("package.json", r#"{"workspaces": ["packages/*"]}"#),
            ("packages/icons/package.json", "{,"),
            ("packages/app/package.json", r#"{"name": "app", "dependencies": {"icons": "workspace:*"}}"#),
            ("packages/app/hit.test.js", ""),
            ("packages/other/package.json", r#"{"name": "other"}"#),
            ("packages/other/other.test.js", ""),
        ],
    );
}

#[test]
fn a_source_that_is_not_listed_selects_nothing_if_it_is_gone_and_its_package_if_it_is_ignored() {
    let project =
        Project::new(&[(".gitignore", "local.py\n"), ("local.py", ""), ("test_a.py", "def test_a(): pass\n")]);
    project.commit();
    assert_eq!(project.affected(&["local.py"]), ["test_a.py"]);
    assert_eq!(project.affected(&["gone.py"]), NONE);
    project.fails(&["affected", "gone.py"], 0, &["gone.py does not exist, and nothing imports it"]);
}

#[test]
fn before_the_first_commit_every_file_is_a_change() {
    let project = Project::new(&[("a.py", ""), ("test_a.py", "import a\ndef test_a(): pass\n")]);
    project.git(&["init", "-q"]);
    assert_eq!(project.json(&["affected"])["changed"], json!(["a.py", "test_a.py"]));
}

#[test]
fn a_test_in_a_dot_folder_is_run_only_if_the_assumed_runner_looks_there() {
    let project =
        Project::new(&[(".ci/a.test.js", "test('a', () => {})\n"), (".ci/test_a.py", "def test_a(): pass\n")]);
    assert_eq!(project.affected(&[".ci"]), [".ci/a.test.js"]);
}

#[test]
fn a_computed_list_of_apps_loads_every_folder_that_looks_like_one() {
    let project = Project::new(&[
        ("manage.py", "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n"),
        ("settings.py", "import os\nINSTALLED_APPS = os.environ['APPS'].split()\n"),
        ("shop/__init__.py", ""),
        ("shop/models.py", ""),
        ("tools/__init__.py", ""),
        ("tools/export.py", ""),
    ]);
    assert_eq!(
        project.json(&["graph", "settings.py"])["files"][0]["imports"],
        json!(["shop/__init__.py", "shop/models.py"])
    );
}
