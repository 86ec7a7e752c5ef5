//! What well-known distributions do for tests besides being imported.

use crate::analysis::dependencies::fits_any;

/// Linters, formatters, type checkers and their stubs, and tools for releases and docs. Some go by the names of their
/// sections in `pyproject.toml` too.
const UNSEEN: &str = "\
    ruff black isort flake8 flake8-* pyflakes pycodestyle pydocstyle pylint pylint-* autopep8 autoflake yapf pyupgrade \
    docformatter bandit vulture codespell typos interrogate deptry pip-audit safety djlint yamllint pre-commit prek \
    mypy pyright basedpyright pyrefly ty pytype types-* *-stubs twine check-manifest check-wheel-contents towncrier \
    bumpversion bump2version bump-my-version bumpver tbump commitizen python-semantic-release semantic-release scriv \
    git-cliff cibuildwheel pip-tools sphinx sphinx-* sphinxcontrib-* sphinxext-* *-sphinx-theme *-sphinx-themes furo \
    myst-parser mkdocs mkdocs-* mkdocstrings mkdocstrings-* pdoc";

/// pytest, its parts, and the plugins that it loads once they are installed.
const OF_PYTEST: &str = "pytest pytest-* pluggy syrupy typeguard";

/// Plugins that only offer fixtures and marks, each with the word by which a test asks for one.
const FIXTURES: [(&str, &str); 7] = [
    ("anyio", "anyio"),
    ("faker", "faker"),
    ("pyfakefs", "fs"),
    ("requests-mock", "requests_mock"),
    ("respx", "respx"),
    ("time-machine", "time_machine"),
    ("inline-snapshot", "snapshot"),
];

/// These are loaded for any test, or by a name in settings: runners, database drivers, data for the standard library.
const LOADED_UNSEEN: &str = "\
    coverage nose nose2 green psycopg psycopg-* psycopg2 psycopg2-* asyncpg pg8000 mysqlclient pymysql aiomysql asyncmy \
    mysql-connector-python mariadb aiosqlite pysqlite3* pyodbc pymssql oracledb cx-oracle";

/// Distributions that are often imported directly, each with well-known ones that depend on it.
const DEPENDENTS: [(&str, &str); 17] = [
    ("numpy", "pandas scipy matplotlib scikit-* torch* tensorflow* jax* xarray numba opencv-* pyarrow shapely seaborn"),
    ("scipy", "scikit-* statsmodels jax*"),
    ("pandas", "seaborn xarray statsmodels geopandas"),
    ("pillow", "matplotlib scikit-image imageio torchvision reportlab qrcode weasyprint"),
    ("python-dateutil", "pandas matplotlib boto3 botocore arrow freezegun celery"),
    ("pydantic", "fastapi sqlmodel openai anthropic langchain* django-ninja"),
    ("starlette", "fastapi"),
    ("httpx", "starlette fastapi openai anthropic respx"),
    ("urllib3", "requests boto3 botocore sentry-sdk selenium minio"),
    ("requests", "responses docker stripe twilio apprise google-*"),
    ("botocore", "boto3 moto"),
    ("werkzeug", "flask flask-*"),
    ("jinja2", "flask flask-* starlette fastapi"),
    ("click", "flask typer celery uvicorn"),
    ("sqlalchemy", "alembic sqlmodel"),
    ("django", "djangorestframework* drf-* channels wagtail"),
    ("cryptography", "pyjwt pyopenssl paramiko authlib fido2"),
];

pub fn is_unseen(name: &str) -> bool {
    fits_any(UNSEEN, name) && !is_of_pytest(name)
}

pub fn is_of_pytest(name: &str) -> bool {
    fits_any(OF_PYTEST, name)
}

pub fn fixture_of(name: &str) -> Option<&'static str> {
    FIXTURES.iter().find(|(plugin, _)| *plugin == name).map(|(_, word)| *word)
}

pub fn is_loaded_unseen(name: &str) -> bool {
    fits_any(LOADED_UNSEEN, name)
}

/// Whether one distribution is known to depend on another, or is named after it as `flask-login` is.
pub fn depends_on(dependent: &str, name: &str) -> bool {
    dependent.split('-').any(|word| word == name)
        || DEPENDENTS.iter().any(|(needed, dependents)| *needed == name && fits_any(dependents, dependent))
}
