//! Writes and edits a random project. It has few names and many ways to use them, so that edits act across files.

use std::path::Path;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::project::Project;

pub const FUNCTIONS: &[&str] = &["load", "save", "price", "total", "render", "parse", "check", "ship", "audit", "pack"];
const CLASSES: &[&str] = &["Cart", "Order", "Store", "Base"];
const FIXTURES: &[&str] = &["db", "user", "basket"];

const PYTHON_FOLDERS: &[&str] = &["py/shop", "py/shop", "py/shop/core", "py/lib", "py/tests", "py/tests/deep"];
const SCRIPT_FOLDERS: &[&str] = &["web/src", "web/src", "web/src/ui", "web/tests", "packages/kit/src", "packages/new"];
const STEMS: &[&str] = &["cart", "order", "util", "core", "models"];

/// Files that are not generated, each with its versions. A project starts with the first.
#[rustfmt::skip]
const SETTINGS: &[(&str, &[&str])] = &[
    (".gitignore", &["*.log\nbuilt/\n", "*.log\nutil.*\n", "core/\nui/\n"]),
    ("web/.gitignore", &["", "order.ts\n", "!util.ts\n"]),
    ("gapscan.toml", &["", "exclude = ['py/lib']\n", "tests = ['**/models.*']\n", "no toml"]),
    ("py/pyproject.toml", &[
        "[project]\nname = 'shop'\n[tool.pytest.ini_options]\npythonpath = ['.']\n",
        "[project]\nname = 'shop'\n[tool.pytest.ini_options]\npythonpath = ['.', 'lib']\ntestpaths = ['tests/deep']\n",
        "[project]\nname = 'shop'\n[project.scripts]\nshop = 'shop.cart:ship'\n",
        "[tool.pytest.ini_options]\naddopts = '--doctest-glob=*.md'\n",
    ]),
    ("py/README.md", &["Prose.\n", ">>> from shop.cart import load\n>>> load()\n"]),
    ("py/manage.py", &["import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')
from django.core.management import execute_from_command_line\nexecute_from_command_line()\n"]),
    ("py/settings.py", &[
        "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nROOT_URLCONF = 'shop.urls'\n",
        "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop', 'lib']\nROOT_URLCONF = 'shop.urls'\nMIDDLEWARE = ['shop.cart.Cart']\n",
        "SECRET_KEY = 'x'\nINSTALLED_APPS = []\nROOT_URLCONF = 'shop.core.urls'\n",
    ]),
    ("py/shop/urls.py", &[
        "from django.urls import path\nfrom . import views\nurlpatterns = [path('a/', views.home, name='home'), path('b/', views.about)]\n",
        "from django.urls import path\nfrom . import views\nurlpatterns = [path('b/', views.home), path('a/', views.about, name='home')]\n",
        "from django.urls import include, path\nurlpatterns = [path('', include('shop.core.urls'))]\n",
    ]),
    ("py/shop/core/urls.py", &[
        "from django.urls import path\nfrom shop import cart\nurlpatterns = [path('a/', cart.price)]\n",
        "from django.urls import path\nfrom shop import order\nurlpatterns = [path('b/', order.Order.as_view())]\n",
    ]),
    ("py/shop/views.py", &["from django.shortcuts import render\nfrom shop.cart import *\n
def home(request):\n    return render(request, 'shop/home.html', {'cart': Cart()})\n
def about(request):\n    return total()\n"]),
    ("py/shop/templates/shop/home.html", &["{{ cart.total }}", "{{ cart.price }}{% include 'shop/part.html' %}", "{% load tags %}"]),
    ("py/shop/templates/shop/part.html", &["{{ cart.ship }}", "{% url 'home' %}{{ cart.audit }}"]),
    ("py/shop/templatetags/tags.py", &["from django import template\nregister = template.Library()\n
@register.filter\ndef money(value):\n    return value\n"]),
    ("py/tests/data/rates.json", &["{}", "[]"]),
    ("package.json", &[
        r#"{"name": "all", "workspaces": ["web", "packages/*"], "devDependencies": {"vitest": "3"}}"#,
        r#"{"name": "all", "devDependencies": {"jest": "29"}}"#,
    ]),
    ("vitest.config.ts", &[
        "import { include } from './web/patterns';\nexport default { test: { include } };\n",
        "export default { test: { projects: ['packages/*', 'web'] } };\n",
        "export default { test: { setupFiles: ['./web/src/util.ts'] } };\n",
    ]),
    ("web/patterns.ts", &["export const include = ['**/*.test.ts'];\n", "export const include = ['web/tests/*.ts'];\n"]),
    ("web/package.json", &[r#"{"name": "web", "dependencies": {"kit": "*"}}"#, r#"{"name": "web"}"#, "{"]),
    ("web/tsconfig.json", &[
        r#"{"extends": "./paths.json"}"#,
        r#"{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/ui/*"]}}}"#,
    ]),
    ("web/paths.json", &[
        r#"{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}"#,
        r#"{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["../packages/kit/src/*"]}}}"#,
    ]),
    ("packages/kit/package.json", &[r#"{"name": "kit", "main": "src/index.ts"}"#, r#"{"name": "kit", "main": "src/util.ts"}"#]),
];

/// Files that a project starts without.
const STRAYS: &[&str] = &[
    "debug.log",
    "web/built/cart.js",
    "web/src/dist/cart.js",
    "web/src/look.css",
    "py/lib/pyvenv.cfg",
    "web/node_modules/kit/index.js",
    "py/tests/data/more.json",
];

#[rustfmt::skip]
const FIRST_CODE: &[&str] = &[
    "py/shop/__init__.py", "py/shop/cart.py", "py/shop/order.py", "py/shop/core/__init__.py", "py/shop/core/util.py",
    "py/lib/models.py", "py/tests/conftest.py", "py/tests/test_cart.py", "py/tests/test_order.py",
    "py/tests/deep/test_util.py", "web/src/cart.ts", "web/src/order.ts", "web/src/util.ts", "web/src/index.ts",
    "web/src/ui/core.ts", "web/tests/cart.test.ts", "web/src/order.test.ts", "packages/kit/src/index.ts",
    "packages/kit/src/util.ts", "packages/kit/src/util.test.ts",
];

// In these, `@f` stands for a function's name, `@C` a class's, `@x` a fixture's, `@m` a module and `@e` an expression.
#[rustfmt::skip]
const PYTHON_IMPORTS: &[&str] = &[
    "from @m import @f, @f, @C", "from @m import @f, @C, @C", "from @m import *", "from @m import *", "import @m as mod",
    "from @m import @f as @f", "from . import cart as mod", "from .util import @f", "import missing",
];
#[rustfmt::skip]
const PYTHON_CODE: &[&str] = &[
    "def @f():\n    return @e", "def @f():\n    return @e", "def @f(it):\n    if it:\n        return it.@f()\n    return @e",
    "class @C:\n    def @f(self):\n        return @e\n    def @f(self):\n        return self.@f()",
    "class @C(@C):\n    def __init__(self):\n        self.it = @C()\n    def @f(self):\n        return super().@f()",
    "TABLE = {'a': @f}", "__all__ = ['@f', '@C']", "@f()", "def broken(:",
];
#[rustfmt::skip]
const PYTHON_TESTS: &[&str] = &[
    "def test_@f():\n    return @e", "def test_@f(@x):\n    return @e", "def test_@f(@x):\n    return @x.@f()",
    "def test_@f(client):\n    return client.get('/a/')", "def test_@f(client):\n    return client.get('/b/')",
    "def test_@f():\n    return open('data/rates.json')", "class Test@C(@C):\n    def test_it(self):\n        return @e",
];
#[rustfmt::skip]
const PYTHON_FIXTURES: &[&str] = &[
    "import pytest\n@pytest.fixture\ndef @x():\n    return @e", "import pytest\n@pytest.fixture\ndef @x(@x):\n    return @C()",
    "import pytest\n@pytest.fixture(autouse=True)\ndef always():\n    return @e", "pytest_plugins = ['@m']",
];
#[rustfmt::skip]
const PYTHON_EXPRESSIONS: &[&str] =
    &["@f()", "@f(@f())", "@C().@f()", "mod.@f()", "@C()", "1", "TABLE['a']()", "__import__('@m')", "'@m.@f'"];

#[rustfmt::skip]
const SCRIPT_IMPORTS: &[&str] = &[
    "import { @f, @C } from '@m';", "import { @f, @C } from '@m';", "import * as mod from '@m';", "import @f from '@m';",
    "import { @f } from '@/util';", "import { @f, @C } from 'kit';", "import '@m';", "import type { @C } from '@m';",
];
#[rustfmt::skip]
const SCRIPT_BARRELS: &[&str] =
    &["export * from '@m';", "export { @f } from '@m';", "export { @f as @f, @C } from '@m';", "export * as mod from '@m';"];
#[rustfmt::skip]
const SCRIPT_CODE: &[&str] = &[
    "export function @f() {\n    return @e\n}", "export function @f() {\n    return @e\n}", "function @f() {\n    return @e\n}",
    "export default function () {\n    return @e\n}", "export const @f = (it) => {\n    return it.@f()\n};", "@f();",
    "export class @C {\n  @f() {\n    return @e\n  }\n  @f() {\n    return this.@f()\n  }\n}",
    "export class @C extends @C {\n  @f() {\n    return super.@f()\n  }\n}",
];
#[rustfmt::skip]
const SCRIPT_TESTS: &[&str] =
    &["test('it', () => {\n    return @e\n});", "test('two', () => {\n    return @e\n});", "vi.mock('@m');"];
const SCRIPT_EXPRESSIONS: &[&str] = &["@f()", "@f(@f())", "new @C().@f()", "mod.@f()", "new @C()", "1", "import('@m')"];

pub struct Writer<'p> {
    project: &'p Project,
    random: TestRng,
}

impl<'p> Writer<'p> {
    /// Fills an empty project.
    pub fn start(project: &'p Project, seed: u64) -> Self {
        let mut writer =
            Self { project, random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)) };
        SETTINGS.iter().for_each(|(path, versions)| project.write(path, versions[0]));
        // All are there before any is written, so that each may import any other.
        FIRST_CODE.iter().for_each(|path| project.write(path, ""));
        FIRST_CODE.iter().for_each(|path| writer.write_code(path));
        writer
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Sorted, and with those that are ignored.
    pub fn files(&self) -> Vec<String> {
        let mut walk = ignore::WalkBuilder::new(&self.project.root);
        walk.standard_filters(false).sort_by_file_path(Path::cmp).filter_entry(|entry| entry.file_name() != ".git");
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files.map(|file| file.path().strip_prefix(&self.project.root).unwrap().to_str().unwrap().into()).collect()
    }

    /// Any file with this ending, or the name of one if none is left.
    pub fn file(&mut self, ending: &str) -> String {
        let mut files = self.files();
        let is_config = |path: &str| ["config.ts", "patterns.ts", "manage.py"].iter().any(|name| path.ends_with(name));
        files.retain(|path| path.ends_with(ending) && !is_config(path));
        if files.is_empty() { format!("lost{ending}") } else { self.pick(&files) }
    }

    pub fn code_file(&mut self) -> String {
        let ending = self.pick(&[".py", ".ts"]);
        self.file(ending)
    }

    /// How the file at `path` would import some source.
    fn module(&mut self, path: &str) -> String {
        let ending = if path.ends_with(".py") { ".py" } else { ".ts" };
        let tries = [(); 3].map(|()| self.file(ending));
        let other = tries.iter().find(|other| !other.contains("test")).unwrap_or(&tries[0]).trim_end_matches(ending);
        if ending == ".py" {
            return other.trim_start_matches("py/").trim_end_matches("/__init__").replace('/', ".");
        }
        format!("./{}{}", "../".repeat(path.matches('/').count()), other.trim_end_matches("/index"))
    }

    fn fill(&mut self, path: &str, template: &str) -> String {
        let mut pieces = template.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (mark, rest) = piece.split_at(1);
            text += &match mark {
                "f" => self.pick(FUNCTIONS).into(),
                "C" => self.pick(CLASSES).into(),
                "x" => self.pick(FIXTURES).into(),
                "m" => self.module(path),
                "e" => {
                    let expression =
                        self.pick(if path.ends_with(".py") { PYTHON_EXPRESSIONS } else { SCRIPT_EXPRESSIONS });
                    self.fill(path, expression)
                }
                _ => format!("@{mark}"),
            };
            text += rest;
        }
        text
    }

    /// An import or a declaration that suits the file.
    fn block(&mut self, path: &str, is_import: bool) -> String {
        let name = path.rsplit('/').next().unwrap();
        let templates = match (name.ends_with(".py"), is_import) {
            (true, true) => PYTHON_IMPORTS,
            (true, false) if name == "conftest.py" => PYTHON_FIXTURES,
            (true, false) if name.starts_with("test_") => PYTHON_TESTS,
            (true, false) if name == "__init__.py" => PYTHON_IMPORTS,
            // The last does not parse, which should be rare.
            (true, false) => &PYTHON_CODE[..PYTHON_CODE.len() - usize::from(self.below(4) > 0)],
            (false, _) if name == "index.ts" => SCRIPT_BARRELS,
            (false, true) => SCRIPT_IMPORTS,
            (false, false) if name.contains(".test.") => SCRIPT_TESTS,
            (false, false) => SCRIPT_CODE,
        };
        let template = self.pick(templates);
        self.fill(path, template)
    }

    fn write_code(&mut self, path: &str) {
        let blocks: Vec<_> = (0..4 + self.below(3)).map(|at| self.block(path, at < 2)).collect();
        self.project.write(path, blocks.join("\n\n"));
    }

    fn new_path(&mut self, is_python: bool) -> String {
        let (folder, stem) = (self.pick(if is_python { PYTHON_FOLDERS } else { SCRIPT_FOLDERS }), self.pick(STEMS));
        let names: &[_] = if is_python {
            &["@.py", "@.py", "test_@.py", "test_@.py", "conftest.py", "__init__.py", "@/__init__.py"]
        } else {
            &["@.ts", "@.ts", "@.test.ts", "index.ts", "@/index.ts", "__mocks__/@.ts"]
        };
        format!("{folder}/{}", self.pick(names).replace('@', stem))
    }

    /// Makes one change, and says which.
    pub fn change(&mut self) -> String {
        let (root, path) = (self.project.root.clone(), self.code_file());
        match self.below(40) {
            0..=9 => self.edit_body(&path),
            10..=21 => self.edit_blocks(&path),
            22..=26 => {
                let path = self.new_path(path.ends_with(".py"));
                self.write_code(&path);
                format!("wrote {path}")
            }
            27..=28 => {
                let path = if self.below(3) == 0 { self.file("") } else { path };
                _ = std::fs::remove_file(root.join(&path));
                format!("removed {path}")
            }
            29..=30 => {
                let target = self.new_path(path.ends_with(".py"));
                std::fs::create_dir_all(root.join(&target).parent().unwrap()).unwrap();
                _ = std::fs::rename(root.join(&path), root.join(&target));
                format!("moved {path} to {target}")
            }
            31..=32 => {
                let folders = if path.ends_with(".py") { PYTHON_FOLDERS } else { SCRIPT_FOLDERS };
                let (from, to) = (self.pick(&folders[2..]), format!("{}/{}", self.pick(folders), self.pick(STEMS)));
                // It fails if the one is gone or the other is there.
                if self.below(4) == 0 {
                    return format!("removed {from}: {:?}", std::fs::remove_dir_all(root.join(from)));
                }
                format!("moved {from} to {to}: {:?}", std::fs::rename(root.join(from), root.join(&to)))
            }
            33 => {
                let path = self.pick(STRAYS);
                if std::fs::remove_file(root.join(path)).is_err() {
                    self.project.write(path, "function load() {}");
                }
                format!("made or removed {path}")
            }
            34 if root.join(".git").exists() => {
                self.project.git(&["add", self.pick(&["--all", "--force"]), "."]);
                self.project.git(&["commit", "--allow-empty", "-qm", "change"]);
                "committed".into()
            }
            _ => {
                let (path, versions) = self.pick(SETTINGS);
                let version = self.below(versions.len());
                self.project.write(path, versions[version]);
                format!("wrote version {version} of {path}")
            }
        }
    }

    fn text(&self, path: &str) -> String {
        std::fs::read_to_string(self.project.root.join(path)).unwrap_or_default()
    }

    fn edit_body(&mut self, path: &str) -> String {
        let text = self.text(path);
        let starts: Vec<_> = text.match_indices("    return ").map(|(at, words)| at + words.len()).collect();
        if starts.is_empty() {
            return self.edit_blocks(path);
        }
        let (before, rest) = text.split_at(self.pick(&starts));
        let after = &rest[rest.find('\n').unwrap_or(rest.len())..];
        let expression = self.fill(path, "@e");
        self.project.write(path, format!("{before}{expression}{after}"));
        format!("made a function of {path} return {expression}")
    }

    /// Adds, removes or replaces an import or a declaration.
    fn edit_blocks(&mut self, path: &str) -> String {
        let mut blocks: Vec<_> = self.text(path).split("\n\n").map(str::to_owned).collect();
        let (at, how) = (self.below(blocks.len()), self.below(4));
        let removed = (how < 2).then(|| blocks.remove(at));
        let mut added = (how > 0).then(|| self.block(path, at < 2));
        if how == 3 {
            // A name that is new to the project, or that only a test has so far.
            added = added.map(|block| block.replace(self.pick(FUNCTIONS), self.pick(&["rare", "odd", "scarce"])));
        }
        blocks.splice(at..at, added.clone());
        self.project.write(path, blocks.join("\n\n"));
        format!("replaced {removed:?} with {added:?} in {path}")
    }
}
