//! Selection by function for changes to manifests and lock files. The files in fixtures/locks were written by npm 11,
//! pnpm 7, 8 and 10, Yarn 1 and 4, uv and Poetry 2, and only their registries' addresses were replaced.

use crate::project::{Project, fixture};

/// A committed project, in which each check makes some edits and then takes them back.
struct Repository(Project);

/// A file, some of its text, and what replaces that wherever it occurs.
type Edit<'e> = (&'e str, &'e str, &'e str);

impl Repository {
    fn new(files: &[&[(&str, &str)]]) -> Self {
        let project = Project::new(&files.concat());
        project.commit();
        Self(project)
    }

    /// `expected` are the words in the names of the selected tests. Returns the reasons.
    #[track_caller]
    fn selects(&self, edits: &[Edit], expected: &str) -> String {
        for (path, old, new) in edits {
            assert!(self.0.read(path).contains(old), "{path} lacks {old}");
            self.0.write(path, self.0.read(path).replace(old, new));
        }
        let answer = self.0.json(&["affected", "--by", "function"]);
        let names =
            answer["tests"].as_array().unwrap().iter().map(|it| it.as_str().unwrap().rsplit('/').next().unwrap());
        let mut words: Vec<_> = names.map(|it| it.trim_start_matches("test_").split('.').next().unwrap()).collect();
        words.sort_unstable();
        let reasons = answer["reasons"].to_string();
        assert_eq!(words.join(" "), expected, "{edits:?}\n{reasons}");
        self.0.git(&["checkout", "-q", "."]);
        reasons
    }
}

fn lock(name: &str) -> String {
    std::fs::read_to_string(fixture("locks").join(name)).unwrap()
}

/// The workspace for which the JavaScript lock files were written. Only `b` has a `debug` of its own.
const WORKSPACE: &[(&str, &str)] = &[
    (
        "package.json",
        r#"{"name":"shop","workspaces":["packages/*"],"dependencies":{"debug":"^4.3.0","colors":"npm:picocolors@1.0.0"}}"#,
    ),
    (
        "packages/a/package.json",
        r#"{"name":"a","version":"1.0.0","dependencies":{"use-sync-external-store":"1.2.0","react":"18.2.0"}}"#,
    ),
    ("packages/b/package.json", r#"{"name":"b","version":"1.0.0","dependencies":{"a":"1.0.0","debug":"2.6.9"}}"#),
    ("packages/a/index.js", "export const a = 1"),
    ("packages/a/hoisted.test.js", "import 'debug'"),
    ("packages/a/store.test.js", "import 'use-sync-external-store/shim'"),
    ("packages/b/own.test.js", "import 'debug'"),
    ("packages/b/sibling.test.js", "import 'a'"),
    ("alias.test.js", "import 'colors'"),
    ("undeclared.test.js", "import 'js-tokens'"),
];
const ALL_OF_WORKSPACE: &str = "alias hoisted own sibling store undeclared";

#[test]
fn every_javascript_lock_selects_the_importers_of_what_changed() {
    for (path, name) in [
        ("package-lock.json", "npm-1.json"),
        ("npm-shrinkwrap.json", "npm-2.json"),
        ("package-lock.json", "npm-3.json"),
        ("pnpm-lock.yaml", "pnpm-5.yaml"),
        ("pnpm-lock.yaml", "pnpm-6.yaml"),
        ("pnpm-lock.yaml", "pnpm-9.yaml"),
        ("yarn.lock", "yarn-1.txt"),
        ("yarn.lock", "yarn-4.yaml"),
    ] {
        println!("{name}");
        let text = lock(name);
        let repository = Repository::new(&[WORKSPACE, &[(path, &text)]]);
        let reasons = repository.selects(&[(path, "2.1.3", "2.1.4")], "hoisted");
        assert!(reasons.contains(&format!("{path} changes ms from 2.1.3 to 2.1.4 below debug")), "{reasons}");
        repository.selects(&[(path, "2.0.0", "2.0.1")], "own");
        let checksum = if name == "yarn-4.yaml" { "20a5b249" } else { "1fygroTL" };
        repository.selects(&[(path, checksum, "00000000")], "alias");
        // It lies below react, which is a peer of the store. Where a lock has no peers, all that loads `a` counts.
        let has_peers = !matches!(name, "npm-1.json" | "yarn-1.txt");
        let expected = if has_peers { "store undeclared" } else { "hoisted sibling store undeclared" };
        repository.selects(&[(path, "4.0.0", "4.0.1")], expected);
        repository.selects(&[(path, "\n", "\r\n")], "");
        let raised = [("package.json", "^4.3.0", "^4.4.0"), (path, "^4.3.0", "^4.4.0")];
        // The first version of npm's lock does not repeat the project's ranges.
        repository.selects(if name == "npm-1.json" { &raised[..1] } else { &raised }, "");
        repository.selects(&[(path, &text[text.len() / 2..], "\n<<<<<<< HEAD\n{")], ALL_OF_WORKSPACE);
    }
}

#[test]
fn a_lock_of_an_unknown_version_or_a_deleted_one_widens() {
    for (path, name, old, new) in [
        ("package-lock.json", "npm-3.json", "Version\": 3", "Version\": 4"),
        ("pnpm-lock.yaml", "pnpm-9.yaml", "'9.0'", "'10.0'"),
        ("yarn.lock", "yarn-1.txt", "lockfile v1", "lockfile v2"),
        ("yarn.lock", "yarn-4.yaml", "version: 10", "version: 99"),
    ] {
        let repository = Repository::new(&[WORKSPACE, &[(path, &lock(name))]]);
        assert!(repository.selects(&[(path, old, new)], ALL_OF_WORKSPACE).contains(path));
        repository.0.git(&["rm", "-q", path]);
        repository.selects(&[], ALL_OF_WORKSPACE);
    }
}

#[test]
fn pnpm_patches_documents_and_workspace_settings() {
    let (path, settings) = ("pnpm-lock.yaml", "pnpm-workspace.yaml");
    let first = "---\nlockfileVersion: '9.0'\nimporters:\n  .:\n    configDependencies:\n      hooks: {version: 7.7.7}\n    \
                 packageManagerDependencies:\n      pnpm: {version: 11.8.8}\n\n---\n";
    let repository = Repository::new(&[
        WORKSPACE,
        &[
            (path, &(first.to_owned() + &lock("pnpm-9.yaml"))),
            (settings, "packages: [packages/*]\ncatalog:\n  debug: ^2.6.0\nallowBuilds:\n  esbuild: true\n"),
            ("packages/b/package.json", r#"{"name":"b","dependencies":{"a":"workspace:*","debug":"catalog:"}}"#),
        ],
    ]);
    repository.selects(&[(path, "2.0.0", "2.0.1")], "own");
    repository.selects(&[(path, "11.8.8", "11.9.9")], "");
    repository.selects(&[(path, "7.7.7", "8.8.8")], ALL_OF_WORKSPACE);
    repository.selects(&[(path, "\nsettings:", "\npatchedDependencies:\n  ms@2.0.0: abc\nsettings:")], "own");

    repository.selects(&[(settings, "catalog:", "minimumReleaseAge: 60\ncatalog:")], "");
    repository.selects(&[(settings, "^2.6.0", "^2.6.5")], "");
    repository.selects(&[(settings, "^2.6.0", "^3.0.0")], "own");
    repository.selects(&[(settings, "esbuild: true", "esbuild: true\n  sharp: true")], "");
    repository.selects(&[(settings, "esbuild: true", "esbuild: false")], ALL_OF_WORKSPACE);
    repository.selects(&[(settings, "catalog:", "nodeLinker: hoisted\ncatalog:")], ALL_OF_WORKSPACE);
    let overrides = (settings, "catalog:", "overrides: {ms: 2.0.1}\ncatalog:");
    repository.selects(&[overrides], ALL_OF_WORKSPACE);
    repository.selects(&[overrides, (path, "2.0.0", "2.0.1")], "own");
}

#[test]
fn a_release_and_a_range_that_the_lock_does_not_meet() {
    let lerna = ("lerna.json", r#"{"version": "1.0.0", "packages": ["packages/*"]}"#);
    let repository = Repository::new(&[WORKSPACE, &[lerna, ("package-lock.json", &lock("npm-3.json"))]]);
    let (a, b) = ("packages/a/package.json", "packages/b/package.json");
    repository.selects(&[(a, "1.0.0", "2.0.0"), (b, "1.0.0", "2.0.0"), (lerna.0, "1.0.0", "2.0.0")], "");
    repository.selects(&[(b, r#""a":"1.0.0""#, r#""a":"0.9.0""#)], "sibling");
    repository.selects(&[(lerna.0, "packages/*", "*/*")], ALL_OF_WORKSPACE);
    repository.selects(&[(b, "2.6.9", "^2.6.0")], "");
    repository.selects(&[(b, "2.6.9", "^3.0.0")], "own");
    repository.selects(&[(b, r#","debug":"2.6.9""#, "")], "own");
}

const APP: &[(&str, &str)] = &[
    (
        "package.json",
        r#"{"name": "app", "version": "1.0.0", "type": "module", "packageManager": "pnpm@10.1.0", "prettier": {"semi": true},
            "exports": {"import": "./a.js", "default": "./b.js"},
            "scripts": {"test": "npm run seed && run-s unit:*", "seed": "node seed.js", "unit:all": "vitest", "lint": "eslint ."},
            "devDependencies": {"vitest": "1", "jsdom": "1", "eslint": "1", "dates": "1", "@types/dates": "1", "pg": "1",
              "knex": "1", "matchers": "1", "plugin": "1", "log-format": "1", "mystery": "1", "seeds": "1", "chai": "1",
              "chai-http": "1", "charts": "1", "typescript": "1", "unloaded": "1"}}"#,
    ),
    (
        "vitest.config.js",
        "import plugin from 'plugin'\nconst { exports } = JSON.parse(read('package.json')).exports
         export default { plugins: [plugin()], test: { projects: [
           { test: { include: ['dom/*.test.js'], environment: 'jsdom', setupFiles: ['./setup.js'] } },
           { test: { include: ['node/*.test.js'] } }] } }",
    ),
    ("setup.js", "import 'matchers'"),
    ("seed.js", "import 'seeds'"),
    ("release.js", "import 'unloaded'"),
    ("dom/page.test.js", "import 'charts'"),
    ("node/pragma.test.js", "// @vitest-environment jsdom\nimport 'chai-http'"),
    ("node/date.test.js", "import 'dates'\nimport 'chai'\nimport { version } from '../package.json'"),
    ("node/db.test.js", "import 'knex'\nlogger({ target: 'log-format' })\nread(`${root}/package.json`)"),
    ("node/types.test-d.ts", "import type { Day } from 'dates'"),
];
const ALL_OF_APP: &str = "date db page pragma";

#[test]
fn the_keys_of_a_package_json() {
    let repository = Repository::new(&[APP]);
    for (old, new) in
        [("1.0.0", "1.0.1"), ("eslint .", "eslint src"), ("true", "false"), ("10.1.0", "10.2.0"), (", ", ",")]
    {
        repository.selects(&[("package.json", old, new)], "date db");
    }
    for (old, new) in [
        ("module", "commonjs"),
        ("node seed.js", "node seed.js --all"),
        (r#""unit:all": "vitest""#, r#""unit:all": "vitest", "unit:more": "node more.js""#),
        (r#""lint""#, r#""pretest""#),
        (r#""import": "./a.js", "default": "./b.js""#, r#""default": "./b.js", "import": "./a.js""#),
        (r#""prettier""#, r#""unheardOf""#),
        ("pnpm@10", "pnpm@11"),
        ("}}", "}"),
    ] {
        repository.selects(&[("package.json", old, new)], ALL_OF_APP);
    }
    let config = APP[1].1.replace(".exports", ".exports.version");
    Repository::new(&[APP, &[(APP[1].0, &config)]]).selects(&[("package.json", "1.0.0", "1.0.1")], ALL_OF_APP);
}

#[test]
fn what_each_kind_of_javascript_package_serves() {
    let repository = Repository::new(&[
        APP,
        &[
            ("node/date.test.js", "import 'dates'\nimport 'chai'"),
            ("node/db.test.js", "import 'knex'\nlogger({ target: 'log-format' })"),
            (".gitignore", "node_modules"),
            ("node_modules/charts/package.json", r#"{"peerDependencies": {"dates": "*"}}"#),
        ],
    ]);
    for (name, expected) in [
        ("eslint", ""),
        ("unloaded", ""),
        ("@types/dates", "types"),
        ("dates", "date page types"),
        ("chai", "date pragma"),
        ("jsdom", "page pragma"),
        ("matchers", "page"),
        ("vitest", ALL_OF_APP),
        ("plugin", ALL_OF_APP),
        ("seeds", ALL_OF_APP),
        ("typescript", ALL_OF_APP),
        ("log-format", ALL_OF_APP),
        ("pg", ALL_OF_APP),
        ("mystery", ALL_OF_APP),
    ] {
        let edit = ("package.json", &*format!(r#""{name}": "1""#), &*format!(r#""{name}": "2""#));
        let reasons = repository.selects(&[edit], expected);
        assert!(expected.is_empty() || reasons.contains(&format!("package.json changes {name}")), "{reasons}");
    }
}

/// The project for which the Python lock files were written.
const PYTHON: &[(&str, &str)] = &[
    (
        "pyproject.toml",
        "[project]\nname = 'shop'\nversion = '1.0.0'\ndependencies = ['python-dateutil>=2.8', 'tomli-w']\n\
         [dependency-groups]\ndev = ['pyflakes', 'iniconfig']\n[tool.ruff]\nline-length = 80\n\
         [tool.pytest.ini_options]\npythonpath = ['.']\n",
    ),
    ("dates.py", "from dateutil.parser import parse"),
    ("tests/test_date.py", "import dates\ndef test_it(): pass"),
    ("tests/test_toml.py", "import tomli_w\ndef test_it(): pass"),
    ("tests/test_about.py", "from importlib import metadata\ndef test_it(): metadata.version('shop')"),
];
const ALL_OF_PYTHON: &str = "about date toml";

#[test]
fn every_python_lock_selects_the_importers_of_what_changed() {
    for (path, name) in [("uv.lock", "uv.toml"), ("poetry.lock", "poetry.toml"), ("requirements.txt", "uv-export.txt")]
    {
        println!("{name}");
        let repository = Repository::new(&[PYTHON, &[(path, &lock(name))]]);
        let reasons = repository.selects(&[(path, "2026.6", "2026.7")], "date");
        assert!(reasons.contains(&format!("{path} changes tzdata from 2026.6 to 2026.7 below python-dateutil")));
        repository.selects(&[(path, "1.2.0", "1.3.0")], "toml");
        repository.selects(&[(path, "4.1.0", "4.2.0")], "");
        repository.selects(&[(path, "\n", "\r\n")], "");
        let reasons = repository.selects(&[(path, "2.3.1", "2.4.0")], ALL_OF_PYTHON);
        assert!(reasons.contains("changes iniconfig from 2.3.1 to 2.4.0, which no code imports"), "{reasons}");
        repository.selects(&[(path, "tzdata", "\n<<<<<<< HEAD\n")], ALL_OF_PYTHON);
    }
    let poetry = Repository::new(&[PYTHON, &[("poetry.lock", &lock("poetry.toml"))]]);
    poetry.selects(&[("poetry.lock", "\"2.1\"", "\"3.0\"")], ALL_OF_PYTHON);
}

#[test]
fn the_keys_of_a_pyproject() {
    let (path, repository) = ("pyproject.toml", Repository::new(&[PYTHON, &[("uv.lock", &lock("uv.toml"))]]));
    repository.selects(&[(path, "1.0.0", "1.1.0"), ("uv.lock", "\"1.0.0\"", "\"1.1.0\"")], "about");
    repository.selects(&[(path, "= 80", "= 100 # Wider.")], "");
    repository.selects(&[(path, ">=2.8", ">=3")], "about");
    repository.selects(&[(path, ">=2.8", ">=5")], "about date");
    repository.selects(&[(path, "'tomli-w'", "'tomli-w; os_name == \"nt\"'")], "about toml");
    repository.selects(&[(path, "['.']", "['src']")], ALL_OF_PYTHON);
    repository.selects(&[(path, "tool.ruff", "tool.unheard-of")], ALL_OF_PYTHON);
    repository.selects(&[(path, "[tool.ruff]", "[project.scripts]\nshop = 'dates:parse'\n[tool.ruff]")], ALL_OF_PYTHON);
    repository.selects(&[("uv.lock", "version = 1\n", "version = 2\n")], ALL_OF_PYTHON);
    repository.selects(&[("uv.lock", ">=3.11", ">=3.12")], ALL_OF_PYTHON);

    let poetry =
        "[tool.poetry]\nname = 'shop'\n[tool.poetry.dependencies]\npython = '^3.11'\ntomli-w = {version = '^1.1'}\n";
    let unlocked = Repository::new(&[PYTHON, &[(path, poetry)]]);
    unlocked.selects(&[(path, "^1.1", "^1.2")], "about toml");
    unlocked.selects(&[(path, "^3.11", "^3.12")], ALL_OF_PYTHON);
    unlocked.selects(
        &[(path, "[tool.poetry]", "[tool.poetry.group.lint.dependencies]\nruff = '*'\n[tool.poetry]")],
        "about",
    );
}

#[test]
fn what_each_kind_of_python_distribution_serves() {
    let list = "-r base.txt\nPyYAML==1\nPillow==1 ; os_name == 'posix'  # Images.\ngoogle-cloud-storage==1\nnumpy==1\n\
                pytest-cov==1\npsycopg==1\nrequests-mock==1\nruff==1\nmypy==1\ntypes-PyYAML==1\nmystery==1\nodd-name==1\n\
                inner==1  # via pyyaml\n";
    let (path, installed) = ("requirements-dev.txt", ".venv/lib/python3.12/site-packages/odd_name-1.dist-info");
    let repository = Repository::new(&[&[
        (path, list),
        ("tests/test_yaml.py", "import yaml\ndef test_it(): pass"),
        ("tests/test_image.py", "from PIL import Image\ndef test_it(requests_mock): pass"),
        ("tests/test_cloud.py", "from google.cloud import storage\nimport pandas\ndef test_it(): pass"),
        ("tests/test_lint.py", "import subprocess, numpy\ndef test_it(): subprocess.run('python -m ruff check')"),
        ("tests/test_odd.py", "import unlike\ndef test_it(): pass"),
        (".gitignore", ".venv"),
        (&format!("{installed}/RECORD"), "unlike/__init__.py,,\n"),
        (&format!("{installed}/METADATA"), "Name: odd-name\nRequires-Dist: pillow>=1\n"),
    ]]);
    let all = "cloud image lint odd yaml";
    for (name, expected) in [
        ("\nPyYAML", "yaml"),
        ("inner", "yaml"),
        ("Pillow", "image odd"),
        ("google-cloud-storage", "cloud"),
        ("numpy", "cloud lint"),
        ("odd-name", "odd"),
        ("requests-mock", "image"),
        ("ruff", "lint"),
        ("mypy", ""),
        ("types-PyYAML", ""),
        ("pytest-cov", all),
        ("psycopg", all),
        ("mystery", all),
    ] {
        repository.selects(&[(path, &format!("{name}==1"), &format!("{name}==2"))], expected);
    }
    repository.selects(&[(path, "posix", "nt")], "image odd");
    repository.selects(&[(path, "# Images.", ""), (path, "mystery==1", "Mystery == 1 \\\n  --hash=sha256:00")], "");
    repository.selects(&[(path, "base.txt", "other.txt")], all);
}

#[test]
fn an_app_that_djangos_settings_name_serves_all_tests() {
    let repository = Repository::new(&[&[
        ("requirements.txt", "django-compressor==4.5\nsegno==1.6\n"),
        ("manage.py", "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')"),
        ("shop/__init__.py", ""),
        ("shop/settings.py", "SECRET_KEY = 'a'\nINSTALLED_APPS = ['compressor', 'shop']"),
        ("shop/test_code.py", "import segno, compressor\ndef test_it(): pass"),
        ("shop/test_page.py", "def test_it(): pass"),
    ]]);
    repository.selects(&[("requirements.txt", "1.6", "1.7")], "code");
    let reasons = repository.selects(&[("requirements.txt", "4.5", "4.6")], "code page");
    assert!(reasons.contains("which shop/settings.py names"), "{reasons}");
}
