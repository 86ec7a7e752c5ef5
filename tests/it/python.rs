//! What Python's runners collect, and how Django and entry points join tests to code.

use serde_json::json;

use crate::project::{Project, column};

const MANAGE: &str = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.settings')\n";
const CASE: &str = "def test_it(): pass\n";

/// The runner and the tests of a project, as a change to everything shows them.
fn collected(files: &[(&str, &str)]) -> (String, Vec<String>) {
    let project = Project::new(files);
    let answer = project.json(&["affected", "data.bin"]);
    let runner = column(&answer["packages"], "runner")[0].as_str().unwrap().to_owned();
    (runner, project.affected(&["data.bin"]))
}

#[test]
fn manage_py_is_the_runner_unless_pytest_is_set_up() {
    let django = [
        ("web/manage.py", MANAGE),
        ("web/shop/tests.py", CASE),
        ("web/shop/test_cart.py", CASE),
        ("web/settings/test.py", ""),
    ];
    let (runner, tests) = collected(&django);
    assert_eq!(json!([runner, tests]), json!(["django", ["web/shop/test_cart.py", "web/shop/tests.py"]]));
    for set_up in [
        ("web/pytest.ini", ""),
        ("setup.cfg", "[tool:pytest]\nxfail_strict = true"),
        ("web/shop/conftest.py", ""),
        ("requirements/dev.txt", "pytest-django==4.9"),
        ("web/manage.py", "from flask_script import Manager"),
    ] {
        assert_eq!(collected(&[&django[..], &[set_up]].concat()).0, "pytest", "{set_up:?}");
    }
}

#[test]
fn pytest_collects_what_its_settings_say() {
    let all = ["build/test_a.py", "checks/deep/b.py", "smoke.py", "test_c.py", "unit/test_d.py"];
    for (settings, expected) in [
        ("", &["test_c.py", "unit/test_d.py"][..]),
        ("norecursedirs = unit", &["build/test_a.py", "test_c.py"]),
        ("python_files = checks/*.py", &["checks/deep/b.py"]),
        ("testpaths = smoke.py unit build", &["build/test_a.py", "smoke.py", "unit/test_d.py"]),
        ("testpaths = gone", &["test_c.py", "unit/test_d.py"]),
        ("addopts = --ignore-glob=*_d.py", &["test_c.py"]),
    ] {
        let config = format!("[pytest]\n{settings}");
        let mut files = all.map(|path| (path, CASE)).to_vec();
        files.push(("pytest.ini", &config));
        assert_eq!(collected(&files).1, expected, "{settings}");
    }
}

/// A Django project with one app, one test that makes a request, and one that does not.
fn site() -> Project {
    let settings = "OWN_APPS = ['shop']\nINSTALLED_APPS = ['django.contrib.auth'] + OWN_APPS\n\
        ROOT_URLCONF = 'urls'\nMIDDLEWARE = ['shop.layers.Timer']\nAUTHENTICATION_BACKENDS = ['shop.keys.Key']\n\
        from .local import *\n";
    let views = "from django.views import View\nfrom shop.guards import guard\n\
        def index(request):\n    return Basket()\n\
        @guard\ndef secret(request):\n    return 2\n\
        class Page(View):\n    def get(self, request):\n        return 3\n\
        def dead_view(request):\n    return 4\n\
        class Basket:\n    def total(self):\n        return 5\n    def dead_sum(self):\n        return 6\n";
    let urls = "from django.urls import path\nfrom . import views\n\
        urlpatterns = [path('', views.index), path('s', views.secret), path('p', views.Page.as_view())]\n";
    let command = |name: &str| {
        format!(
            "from django.core.management import BaseCommand\nclass {name}(BaseCommand):\n    def handle(self):\n        return 1\n"
        )
    };
    let case =
        |body: &str| format!("from django.test import TestCase\nclass T(TestCase):\n    def test(self): {body}\n");
    Project::new(&[
        ("manage.py", MANAGE),
        ("site_/__init__.py", ""),
        ("site_/settings.py", settings),
        ("urls.py", "from django.urls import include, path\nurlpatterns = [path('', include('shop.urls'))]\n"),
        ("shop/__init__.py", ""),
        ("shop/urls.py", urls),
        ("shop/views.py", views),
        ("shop/guards.py", "def guard(view):\n    return view\n"),
        ("shop/layers.py", "class Timer:\n    def process_view(self, request):\n        return None\n"),
        ("shop/keys.py", "class Key:\n    def authenticate(self):\n        return None\n"),
        (
            "shop/models.py",
            "from django.db import models\nclass Item(models.Model):\n    def clean(self):\n        return 1\ndef dead_helper():\n    return 2\n",
        ),
        (
            "shop/migrations/0001_first.py",
            "from django.db import migrations\ndef fill(apps, editor):\n    return 1\nclass Migration(migrations.Migration):\n    operations = [migrations.RunPython(fill)]\n",
        ),
        (
            "shop/templatetags/money.py",
            "from django import template\nregister = template.Library()\n@register.filter\ndef cents(n):\n    return n\n",
        ),
        ("shop/templates/base.html", "{{ basket.total|cents }} basket.dead_sum"),
        ("shop/management/commands/restock.py", &command("Command")),
        ("shop/management/commands/purge.py", &command("DeadCommand")),
        ("shop/test_page.py", &case("self.client.get('/')")),
        ("shop/test_stock.py", &case("call_command('restock'); self.client.logout(); print('base.html')")),
    ])
}

#[test]
fn django_reaches_what_its_settings_and_conventions_name() {
    let project = site();
    let dead = ["DeadCommand.handle", "dead_helper", "dead_view", "Basket.dead_sum"];
    assert_eq!(project.functions(|it| it["gap"] == true), dead);
    let both = ["shop/test_page.py", "shop/test_stock.py"];
    for everywhere in
        ["shop/migrations/0001_first.py", "shop/keys.py:3", "shop/models.py:4", "shop/templates/base.html"]
    {
        assert_eq!(project.affected(&[everywhere]), both, "{everywhere}");
    }
    let reasons = project.json(&["affected", "shop/views.py"])["reasons"].to_string();
    assert!(reasons.contains("the runner loads site_/settings.py"), "{reasons}");
}

#[test]
fn django_views_wait_for_a_request_and_commands_for_their_name() {
    let project = site();
    for served in ["shop/views.py:4", "shop/views.py:7", "shop/views.py:10", "shop/layers.py:3"] {
        assert_eq!(project.affected(&[served]), ["shop/test_page.py"], "{served}");
    }
    assert_eq!(project.affected(&["shop/management/commands/restock.py"]), ["shop/test_stock.py"]);
}

#[test]
fn pytest_finds_the_settings_of_django_wherever_they_are_named() {
    for config in ["DJANGO_SETTINGS_MODULE = site_.settings", "addopts = --ds=site_.settings", ""] {
        let project = site();
        std::fs::remove_file(project.root.join("manage.py")).unwrap();
        project.write("pytest.ini", format!("[pytest]\n{config}"));
        assert_eq!(project.affected(&["shop/views.py:4"]), ["shop/test_page.py"], "{config}");
    }
}

#[test]
fn entry_points_lead_from_their_loader_to_their_plugins() {
    for manifest in [
        ("pyproject.toml", "[project.entry-points.'pen.inks']\nred = 'pen.red:draw'"),
        ("pyproject.toml", "[tool.poetry.plugins.'pen.inks']\nred = 'pen.red:draw'"),
        ("setup.cfg", "[options.entry_points]\npen.inks =\n    red = pen.red:draw [extra]\n"),
        ("setup.py", "setup(entry_points={'console_scripts': ['p = pen:main'], 'pen.inks': ['red = pen.red:draw']})"),
        ("setup.py", "setup(entry_points='''\n  [pen.inks]\n  red=pen.red:draw\n''')"),
    ] {
        let project = Project::new(&[
            manifest,
            ("pen/__init__.py", ""),
            ("pen/red.py", "def draw():\n    return 1\n"),
            ("pen/inks.py", "GROUP = 'pen.inks'\ndef load():\n    return entry_points(group=GROUP)\n"),
            ("test_direct.py", "from pen.red import draw\ndraw()"),
            ("test_idle.py", CASE),
            ("test_loaded.py", "from pen.inks import load\nload()"),
        ]);
        for changed in ["pen/red.py", "pen/red.py:2"] {
            assert_eq!(project.affected(&[changed]), ["test_direct.py", "test_loaded.py"], "{manifest:?}");
        }
    }
}

#[test]
fn a_pytest_plugin_is_loaded_before_every_test() {
    let project = Project::new(&[
        ("pyproject.toml", "[project.entry-points.pytest11]\nclock = 'clock'"),
        ("clock.py", ""),
        ("test_direct.py", "import clock"),
        ("test_other.py", CASE),
    ]);
    assert_eq!(project.affected(&["clock.py"]), ["test_direct.py", "test_other.py"]);
}

#[test]
fn libraries_discover_modules_by_place_and_by_config() {
    for (found, loader) in [
        ("app/mail/tasks.py", "celery.autodiscover_tasks()"),
        ("app/hooks/audit.py", "from app import hooks\npkgutil.iter_modules(hooks.__path__)"),
        ("app/db/versions/first.py", "from alembic import command\ncommand.upgrade(config, 'head')"),
        ("app/handlers.py", "logging.config.fileConfig('logging.ini')"),
    ] {
        let direct = format!("from {} import work\nwork()", found.trim_end_matches(".py").replace('/', "."));
        let project = Project::new(&[
            ("app/__init__.py", ""),
            ("app/start.py", loader),
            (found, "def work():\n    return 1\n"),
            ("logging.ini", "[handler_main]\nclass = app.handlers.work\n"),
            ("test_direct.py", &direct),
            ("test_idle.py", CASE),
            ("test_start.py", "import app.start"),
        ]);
        for changed in [found.to_owned(), format!("{found}:2")] {
            assert_eq!(project.affected(&[&changed]), ["test_direct.py", "test_start.py"], "{changed}");
        }
    }
}

#[test]
fn a_docstring_is_no_part_of_a_body() {
    let project = Project::new(&[
        ("tool.py", "def sync():\n    'Copies.'\n    return 1\n"),
        ("test_import.py", "import tool\ntool.__doc__"),
        ("test_sync.py", "from tool import sync\nsync()"),
    ]);
    project.commit();
    project.edit("tool.py", "return 1", "return 2");
    assert_eq!(project.affected(&["--by", "function"]), ["test_sync.py"]);
    project.edit("tool.py", "Copies", "Moves");
    assert_eq!(project.affected(&["--by", "function"]), ["test_import.py", "test_sync.py"]);
}

#[test]
fn a_computed_group_reaches_the_plugins_that_its_package_spells_out() {
    let plugin = |name: &str, group: &str| {
        format!("[project]\nname = '{name}'\n[project.entry-points.{group}]\n{name} = 'acme.{name}:make'")
    };
    let project = Project::new(&[
        ("core/pyproject.toml", "[project]\nname = 'core'"),
        ("core/src/acme/core.py", "def load(kind):\n    return entry_points(group=f'acme_{kind}')\nload('store')"),
        ("core/test_core.py", "import acme.core"),
        ("redis/pyproject.toml", &plugin("redis", "acme_store")),
        ("redis/src/acme/redis/__init__.py", "from redis.client import Redis"),
        ("mail/pyproject.toml", &plugin("mail", "acme_sender")),
        ("mail/src/acme/mail.py", ""),
        ("mail/test_mail.py", "import acme.mail"),
    ]);
    assert_eq!(project.affected(&["redis/src/acme/redis/__init__.py"]), ["core/test_core.py"]);
    assert_eq!(project.affected(&["mail/src/acme/mail.py"]), ["mail/test_mail.py"]);
    assert_eq!(project.json(&["graph"])["unresolved"], json!([]), "a library's namesake within a namespace");
}

#[test]
fn a_project_that_holds_django_is_followed_by_its_code_and_not_by_convention() {
    let project = site();
    let migration = "shop/migrations/0001_first.py";
    let is_filled = || project.functions(|it| it["gap"] == false).contains(&"fill".to_owned());
    project.write("django/__init__.py", "");
    assert!(is_filled(), "a folder of that name is not yet the framework");
    project.write("django/dispatch/__init__.py", "");
    assert!(!is_filled());
    assert_eq!(project.json(&["affected", migration])["run_all"], true);
}

#[test]
fn an_import_through_a_symbolic_link_leads_to_its_target() {
    let project = Project::new(&[
        ("common/money.py", "def cents(): return 1"),
        ("common/units/__init__.py", ""),
        ("app/test_money.py", "import coins\ndef test_it(): coins.cents()"),
        ("app/test_units.py", "import measures\ndef test_it(): pass"),
    ]);
    project.shell("ln -s ../common/money.py app/coins.py; ln -s ../common/units app/measures");
    assert_eq!(project.affected(&["common/money.py"]), ["app/test_money.py"]);
    assert_eq!(project.affected(&["common/units/__init__.py"]), ["app/test_units.py"]);
}

#[test]
fn calls_are_followed_into_every_portion_of_a_namespace() {
    let pkgutil = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)";
    for declaration in [None, Some(pkgutil), Some("import pkg_resources\npkg_resources.declare_namespace(__name__)")] {
        let project = Project::new(&[
            ("api/pyproject.toml", "[project]\nname = 'api'"),
            (
                "api/src/acme/trace/__init__.py",
                "def start(): work()\ndef stop(): work()\ndef flush(): work()\ndef idle(): work()",
            ),
            ("api/src/acme/send/http.py", "def post(): work()"),
            ("sdk/pyproject.toml", "[project]\nname = 'sdk'"),
            ("sdk/src/acme/sdk.py", "def build(): work()"),
            ("sdk/tests/test_both.py", "from acme import sdk, trace\ndef test_it(): sdk.build(); trace.start()"),
            ("sdk/tests/test_dotted.py", "import acme.trace\ndef test_it(): acme.trace.stop()"),
            (
                "sdk/tests/test_inner.py",
                "import acme.send.http\nfrom acme import send\ndef test_it(): send.http.post()",
            ),
            ("checks/pyproject.toml", "[project]\nname = 'checks'"),
            ("checks/test_outside.py", "import acme.trace\ndef test_it(): acme.trace.flush()"),
        ]);
        if let Some(text) = declaration {
            project.write("api/src/acme/__init__.py", text);
            project.write("sdk/src/acme/__init__.py", text);
        }
        assert_eq!(project.functions(|it| it["gap"] == true), ["idle"], "{declaration:?}");
        assert_eq!(project.affected(&["api/src/acme/send/http.py"]), ["sdk/tests/test_inner.py"], "{declaration:?}");
        assert!(project.affected(&["api/src/acme/trace/__init__.py"]).contains(&"sdk/tests/test_both.py".to_owned()));
    }
}
