//! Files that no test sees, the keys of gapscan.toml that narrow a selection, and `--verify`.

use crate::project::Project;

const MANIFEST: &str = r#"{"name": "shop", "workspaces": ["packages/*"], "devDependencies": {"vitest": "3"}}"#;

/// The tests that writing a file selects by function, by the words in their names.
fn selected_by_writing(project: &Project, path: &str) -> String {
    project.write(path, "// changed\n");
    let answer = project.json(&["affected", "--by", "function"]);
    let tests = answer["tests"].as_array().unwrap();
    assert!(!tests.is_empty() || answer["reasons"].to_string().contains(path), "{path}: {answer}");
    project.git(&["checkout", "."]);
    project.git(&["clean", "-fd"]);
    let word = |test: &serde_json::Value| test.as_str().unwrap().rsplit('/').next().unwrap().replace(".test.js", "");
    tests.iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn files_that_no_test_sees_select_nothing_and_unknown_ones_widen() {
    let project = Project::new(&[
        ("package.json", MANIFEST),
        ("a.test.js", "test('a', () => {})"),
        ("e2e.test.js", "import { execSync } from 'node:child_process'\ntest('a', () => execSync('shop'))"),
    ]);
    project.commit();
    let unseen = ".github/workflows/ci.yml .vscode/settings.json .editorconfig .prettierrc eslint.config.js ruff.toml \
                  LICENSE-MIT docs/intro.mdx README.md renovate.json .claude/settings.json docker/Dockerfile";
    for path in unseen.split(' ') {
        assert_eq!(selected_by_writing(&project, path), "", "{path}");
    }
    let seen = ".env .babelrc .browserslistrc .npmrc .coveragerc .postcssrc .gitattributes rates.xyz \
                test/.eslintrc fixtures/Dockerfile fixtures/.github/ci.yml";
    for path in seen.split(' ') {
        assert_eq!(selected_by_writing(&project, path), "a e2e", "{path}");
    }
    project.write(".editorconfig", "[*]\n");
    assert_eq!(project.affected(&["--by", "file"]).len(), 2);
}

#[test]
fn a_file_that_no_test_sees_still_selects_its_readers() {
    let core = "export function add() { return 1 }\n\
                export function scaffold() { return ['README.md', 'settings.json', 'main.yml'] }\n";
    let project = Project::new(&[
        ("package.json", MANIFEST),
        ("gapscan.toml", "[[depends]]\ntests = 'declared.test.js'\non = 'netlify.toml'\n"),
        ("packages/core/package.json", r#"{"name": "core"}"#),
        ("packages/core/index.js", core),
        ("packages/core/add.test.js", "import { add } from './index.js'\ntest('a', () => add())"),
        ("packages/core/scaffold.test.js", "import { scaffold } from './index.js'\ntest('a', () => scaffold())"),
        ("packages/site/package.json", r#"{"name": "site"}"#),
        ("packages/site/intro.mdx", "# Intro\n"),
        ("packages/site/imports.test.js", "import Intro from './intro.mdx'\ntest('a', () => Intro)"),
        ("declared.test.js", "test('a', () => {})"),
        ("docker.test.js", "import { execSync } from 'child_process'\ntest('a', () => execSync('docker build .'))"),
        ("format.test.js", "import prettier from 'prettier'\ntest('a', () => prettier.resolveConfig('a'))"),
        ("glob.test.js", "test('a', () => glob('docs/**/*.md'))"),
        ("licence.test.js", "test('a', () => read(root, 'LICENSE'))"),
        ("workflows.test.js", "test('a', () => list('.github/workflows'))"),
    ]);
    project.commit();
    for (path, selected) in [
        (".vscode/settings.json", ""),
        (".github/dependabot.yml", ""),
        (".github/workflows/main.yml", "workflows"),
        ("packages/site/README.md", ""),
        // A test that starts a process may call any function.
        ("packages/core/README.md", "docker scaffold"),
        ("README.md", "docker scaffold"),
        ("packages/site/intro.mdx", "imports"),
        ("netlify.toml", "declared"),
        ("Dockerfile", "docker"),
        (".prettierrc", "format"),
        ("docs/guide/start.md", "glob"),
        ("LICENSE", "licence"),
    ] {
        assert_eq!(selected_by_writing(&project, path), selected, "{path}");
    }
    project.git(&["rm", "packages/site/intro.mdx"]);
    assert_eq!(project.affected(&["--by", "function"]), ["packages/site/imports.test.js"]);
}
