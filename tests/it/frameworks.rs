//! Selection by function through Django's URL tables, templates and commands, and through pytest's fixtures.

use crate::project::Project;

const MANAGE: &str = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')
from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";

const SETTINGS: &str = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nROOT_URLCONF = 'urls'\nSTATIC_URL = '/static/'
TEMPLATES = [{'BACKEND': 'django.template.backends.django.DjangoTemplates', 'APP_DIRS': True}]\n";

const ROOT_URLS: &str = "from django.urls import include, path
urlpatterns = [path('shop/', include(('shop.urls', 'shop')))]\n";

const URLS: &str = r"from django.urls import include, path, re_path
from . import views
item_urls = [path('', views.item, name='item'), path('price/', views.price)]
urlpatterns = [
    path('', views.home),
    path('items/<int:id>/', include(item_urls)),
    re_path(r'^years/(?P<year>\d{4})/$', views.year),
    path('old/', include([path('home/', views.moved)])),
    path('pages/<slug:name>/', views.page),
    path('unasked/', views.unasked),
]
";

const VIEWS: &str = "from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control
def home(request):
    return render(request, 'shop/home.html', {'at': 'in home'})
def item(request, id):
    return render(request, 'shop/item.html', {'at': 'in item'})
@cache_control(private=True)
def price(request, id):
    return HttpResponse('in price')
def year(request, year):
    return HttpResponse('in year')
def moved(request):
    return redirect('/shop/', permanent=not 'in moved')
def page(request, name):
    return render(request, f'pages/{name}.html')
def unasked(request):
    return HttpResponse('in unasked')
";

const BASE: &str = "from django.test import SimpleTestCase
class Base(SimpleTestCase):
    def setUp(self):
        self.item_url = '/shop/items/%d/' % 1
";

const COMMAND: &str = "from django.core.management import BaseCommand
LIMIT = 1
def helper():
    return 'in helper'
class Command(BaseCommand):
    def handle(self, **options):
        helper()
";

/// A site with a test file for each name, which has a case for each line of its body.
fn site(tests: &[(&str, &str)]) -> Project {
    let project = Project::new(&[
        (".gitignore", ".venv"),
        ("manage.py", MANAGE),
        ("settings.py", SETTINGS),
        ("urls.py", ROOT_URLS),
        ("base.py", BASE),
        ("shop/__init__.py", ""),
        ("shop/urls.py", URLS),
        ("shop/views.py", VIEWS),
        ("shop/management/commands/restock.py", COMMAND),
        ("shop/management/commands/purge.py", COMMAND),
        (
            "shop/templates/shop/frame.html",
            "{% load static %}{% static 'shop.css' %} frame {% block a %}{% endblock %}",
        ),
        ("shop/templates/shop/home.html", "{% extends 'shop/frame.html' %}"),
        (
            "shop/templates/shop/item.html",
            "{% extends 'shop/frame.html' %}{% block a %}{% include 'shop/tag.html' %}{% endblock %}",
        ),
        ("shop/templates/shop/tag.html", "tag"),
        ("shop/templates/shop/unnamed.txt", "unnamed"),
        ("shop/templates/pages/about.html", "about"),
        ("shop/templates/pages/terms.html", "terms"),
        ("shop/templates/404.html", "missing"),
        ("shop/static/shop.css", "a {}"),
    ]);
    for (name, body) in tests {
        let mut text = String::from("from django.core.management import call_command\n");
        text += "from django.urls import reverse\nfrom base import Base\nclass T(Base):\n";
        for (number, line) in body.lines().enumerate() {
            text += &format!("    def test_{number}(self):\n        {line}\n");
        }
        project.write(&format!("test_{name}.py"), text);
    }
    project.commit();
    project
}

/// What an edit selects, without the parts that all names share. The edit is then undone.
fn selected(project: &Project, by: &str, file: &str, text: &str) -> String {
    let before = project.read(file);
    project.edit(file, text, &format!("{text}2"));
    let tests = project.affected(&["--by", by]).join(" ");
    project.write(file, before);
    tests.replace("test_", "").replace(".py", "").replace(".T.", ":")
}

/// The views whose edit selects a test with this body.
fn views_reached_by(body: &str) -> String {
    let everywhere = "self.client.get(input())";
    let project = site(&[("it", body), ("other", everywhere)]);
    let mut views = vec!["home", "item", "price", "year", "moved"];
    views.retain(|view| selected(&project, "function", "shop/views.py", &format!("in {view}")) == "it other");
    views.join(" ")
}

#[test]
fn a_request_reaches_the_views_that_its_address_fits() {
    for (body, views) in [
        ("self.client.get('/shop/?next=/shop/old/home/')", "home"),
        ("self.client.post(self.item_url + 'price/')", "price"),
        ("url = f'/shop/years/{2000 + 1}/'; self.client.get(url)", "year"),
        ("self.client.get(reverse('shop:item', args=[1]))", "item"),
        ("self.client.get('http://testserver/shop/items/1/price/')", "price"),
        ("self.assertRedirects(self.client.get('/shop/old/home/'), '/shop/')", "home moved"),
        ("self.assertRedirects(self.client.get('/shop/old/home/'), '/shop/', fetch_redirect_response=False)", "moved"),
        ("self.client.logout()", ""),
    ] {
        assert_eq!(views_reached_by(body), views, "{body}");
    }
}

#[test]
fn a_request_that_cannot_be_followed_reaches_every_view() {
    for body in [
        "self.client.get('/shop/old/home/', follow=True)",
        "self.client.get(self.client.get('/shop/old/home/')['Location'])",
        "self.client.get(self.unknown_url)",
        "self.client.get(reverse('admin:login'))",
        "self.client.get('/served/in/another/way/')",
        "self.client.generic('GET', '/shop/')",
        "url = '/shop/'; url += input(); self.client.get(url)",
    ] {
        assert_eq!(views_reached_by(body), "home item price year moved", "{body}");
    }
}

#[test]
fn a_table_that_is_included_in_an_unknown_way_may_be_anywhere() {
    let project =
        site(&[("de", "self.client.get('/de/items/1/price/')"), ("year", "self.client.get('/de/years/2001/')")]);
    project.write("urls.py", "from shop.urls import urlpatterns as shop\nurlpatterns = translated(shop)\n");
    project.commit();
    assert_eq!(selected(&project, "function", "shop/views.py", "in price"), "de");
}

fn shop() -> Project {
    site(&[
        ("home", "self.client.get('/shop/')"),
        ("item", "self.client.get('/shop/items/1/')\nself.client.get('/shop/items/1/price/')"),
        ("pages", "self.client.get('/shop/pages/about/')\nself.client.get('/shop/pages/terms/')"),
        ("stock", "call_command('restock')"),
        ("terms", "self.client.get('/shop/pages/terms/')"),
    ])
}

#[test]
fn a_template_selects_the_tests_that_may_render_it() {
    let project = shop();
    for (file, text, tests) in [
        ("templates/shop/tag.html", "tag", "item"),
        ("templates/shop/frame.html", " frame", "home item"),
        ("templates/pages/about.html", "about", "pages terms"),
        ("templates/shop/unnamed.txt", "unnamed", "home item pages stock terms"),
        ("templates/404.html", "missing", "home item pages stock terms"),
        ("static/shop.css", "a", ""),
    ] {
        assert_eq!(selected(&project, "function", &format!("shop/{file}"), text), tests, "{file}");
    }
    project.write("shop/templates/pages/terms.html", "{% include which %}");
    project.write("shop/templates/shop/tag.html", "tag {% inline 'shop.css' %}");
    project.commit();
    assert_eq!(selected(&project, "function", "shop/templates/shop/tag.html", "tag"), "item pages terms");
    assert_eq!(selected(&project, "function", "shop/static/shop.css", "a"), "item pages terms");
}

#[test]
fn code_that_no_test_asks_for_selects_only_what_could() {
    let project = shop();
    assert_eq!(selected(&project, "function", "shop/views.py", "in unasked"), "home item pages terms");
    for text in ["in helper", "LIMIT = 1"] {
        assert_eq!(selected(&project, "function", "shop/management/commands/restock.py", text), "stock");
        assert_eq!(selected(&project, "function", "shop/management/commands/purge.py", text), "");
    }
}

#[test]
fn a_constant_in_an_installed_app_concerns_only_its_users() {
    let project = site(&[("rate", "from shop.rates.models import RATE; print(RATE)"), ("other", "pass")]);
    project.edit("settings.py", "['shop']", "['shop', 'shop.rates']");
    project.write("shop/rates/__init__.py", "");
    project.write("shop/rates/models.py", "RATE = 1\n");
    project.commit();
    assert_eq!(selected(&project, "function", "shop/rates/models.py", "RATE = 1"), "rate");
}

#[test]
fn a_constant_among_views_concerns_only_the_views_that_read_it() {
    let project = shop();
    project.edit("shop/views.py", "def home(request):\n", "SIZE = 1\ndef home(request):\n    print(SIZE)\n");
    assert_eq!(project.affected(&["--by", "function"]), ["test_home.py"]);
}

#[test]
fn a_run_tells_which_cases_use_a_template_though_django_keeps_it() {
    let project = shop().with_python();
    project.text(&["run"]);
    let terms = "shop/templates/pages/terms.html";
    assert_eq!(selected(&project, "function", "shop/templates/pages/about.html", "about"), "pages");
    assert_eq!(selected(&project, "case", terms, "terms"), "pages:1 terms:0");
    assert_eq!(selected(&project, "case", "shop/templates/shop/frame.html", " frame"), "home:0 item:0");

    // The cases that used an edited template may now use others, until they are run again.
    project.write(terms, "{% include 'pages/about.html' %}");
    project.commit();
    assert_eq!(selected(&project, "function", "shop/templates/pages/about.html", "about"), "pages terms");
}

#[test]
fn a_run_tells_which_cases_read_data_unless_it_is_kept() {
    let store = "import functools\ndef load(name):\n    return open(f'rates/{name}.csv').read()
@functools.cache\ndef once(name):\n    return load(name)\n";
    let test = |first: &str, second: &str| {
        format!("from store import *\ndef test_0():\n    {first}\ndef test_1():\n    {second}\n")
    };
    let project = Project::new(&[
        (".gitignore", ".venv"),
        ("store.py", store),
        ("rates/eu.csv", "1"),
        ("rates/uk.csv", "1"),
        ("rates/us.csv", "1"),
        ("test_a.py", &test("load('eu')", "once('us')")),
        ("test_b.py", &test("load('uk')", "once('us')")),
    ]);
    project.commit();
    let project = project.with_python();
    assert_eq!(selected(&project, "case", "rates/eu.csv", "1"), "a b");
    project.text(&["run"]);
    assert_eq!(selected(&project, "case", "rates/eu.csv", "1"), "a::0");
    assert_eq!(selected(&project, "case", "rates/us.csv", "1"), "a b");
}

#[test]
fn a_fixture_selects_the_tests_that_ask_for_it_in_any_way() {
    let conftest = "import pytest\nfrom shared import clock, library_config, rate_limit, zone
pytest_plugins = ['plugin']\nRATE = 'of rate'
@pytest.fixture\ndef rate():\n    return RATE
@pytest.fixture\ndef price(rate):\n    return 'of price'
@pytest.fixture(params=['of params'])\ndef size(request):\n    return request.param
@pytest.fixture(name='renamed')\ndef make():\n    return 'of renamed'\n";
    let shared = "import pytest
@pytest.fixture\ndef zone():\n    return 'of zone'
@pytest.fixture\ndef clock(zone):\n    return 'of clock'
@pytest.fixture\ndef rate_limit():\n    return 'of config'
@pytest.fixture\ndef library_config(library_config):\n    return 'of library'\n";
    let all = "sub/below argument asked computed marked override";
    let project = Project::new(&[
        ("conftest.py", conftest),
        ("shared.py", shared),
        ("plugin.py", "import pytest\n@pytest.fixture\ndef offered():\n    return 'of plugin'\n"),
        ("pytest.ini", "[pytest]\nusefixtures = rate_limit\n"),
        ("sub/conftest.py", "import pytest\n@pytest.fixture(autouse=True)\ndef always():\n    return 'of always'\n"),
        ("sub/test_below.py", "def test(): pass\n"),
        ("test_argument.py", "def test(price, renamed): pass\n"),
        ("test_asked.py", "def test(request): request.getfixturevalue('size')\n"),
        ("test_computed.py", "import os\ndef test(request): request.getfixturevalue(os.environ['F'])\n"),
        ("test_marked.py", "import pytest\n@pytest.mark.usefixtures('clock')\ndef test(): pass\n"),
        ("test_override.py", "import pytest\n@pytest.fixture\ndef rate(rate): return rate\ndef test(rate): pass\n"),
    ]);
    project.commit();
    for (file, text, tests) in [
        ("conftest.py", "of rate", "argument computed override"),
        ("conftest.py", "of price", "argument computed"),
        ("conftest.py", "of params", "asked computed"),
        ("conftest.py", "of renamed", all),
        ("shared.py", "of config", all),
        ("shared.py", "of library", all),
        ("shared.py", "of zone", "computed marked"),
        ("shared.py", "of clock", "computed marked"),
        ("plugin.py", "of plugin", all),
        ("sub/conftest.py", "of always", "sub/below"),
    ] {
        assert_eq!(selected(&project, "function", file, text), tests, "{text}");
    }
}
