"""Spares a server's runs the making of Django's test databases, where those are SQLite's.

The run without mutants keeps a copy of each database as its migrations left it, and lists the files that those may
depend on. Unless the mutant is in one of these, a server starts from the copy. Django then finds nothing to migrate,
and does all else as ever.
"""

from __future__ import annotations

import builtins
import os
import sys
from binascii import crc32
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from typing import Any

import gapscan_trace as trace

# By the name of each module of the project, those that its import statements have named.
imports: dict[str, set[str]] = {}
plain_import = builtins.__import__
is_watching = False
# The test databases that are files.
files: list[str] = []
# A server may put its own function here.
before_databases: Callable[[], object] = object


def noting_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    module = plain_import(name, globals, locals, fromlist, level)
    if globals and trace.project_path(globals.get("__file__") or "<none>"):
        whole = getattr(module, "__name__", name) if fromlist else name
        imports.setdefault(globals.get("__name__"), set()).update([whole, *(f"{whole}.{it}" for it in fromlist or ())])
    return module


def note_imports() -> None:
    # Python leaves the frames of this file out of tracebacks, and out of the count of a warning's `stacklevel`.
    noting_import.__code__ = noting_import.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    builtins.__import__ = noting_import


def files_imported_by(names: list[str]) -> set[str]:
    """With their own, and however indirectly."""
    found = set(names)
    for name in names:
        more = {*imports.get(name, ()), name.rpartition(".")[0]} - found
        found |= more
        names += more
    return {trace.project_path(getattr(sys.modules.get(name), "__file__", None) or "<none>") for name in found}


def copy_of(alias: str) -> str:
    """All of a job's runs start in one folder, and share the folder of the shims."""
    key = crc32(f"{os.getcwd()} {os.environ.get('DJANGO_SETTINGS_MODULE')} {alias}".encode(errors="replace"))
    return os.path.join(os.path.dirname(__file__), f"database-{key}")


def keep_copy(executor: Any) -> None:
    import sqlite3

    apps = sys.modules["django.apps"].apps
    # The tables of an app without migrations are made from its models as they are now.
    if any(list(apps.get_app_config(label).get_models()) for label in executor.loader.unmigrated_apps):
        return
    modules = [type(migration).__module__ for migration in executor.loader.disk_migrations.values()]
    modules += ["__main__", os.environ.get("DJANGO_SETTINGS_MODULE", "")]
    path = copy_of(executor.connection.alias)
    with closing(sqlite3.connect(path)) as copy:
        executor.connection.connection.backup(copy)
    with open(f"{path}.needs", "w", encoding="utf-8") as file:
        file.write("\0".join(files_imported_by(modules) | trace.lines.files_run))
    # A later run without mutants would learn nothing from migrating again.
    if not trace.lines.files_run and not trace.outside.reported:
        trace.append("", f"{path}.quiet")


def can_use_copy(alias: str) -> bool:
    path = copy_of(alias)
    if trace.lines:
        return os.path.exists(f"{path}.quiet")
    if not os.path.exists(f"{path}.needs"):
        return False
    return not any(map(trace.is_mutated, trace.read(f"{path}.needs").decode().split("\0")))


def start_from_copy(connection: Any) -> None:
    import sqlite3

    if connection.vendor == "sqlite" and can_use_copy(connection.alias):
        connection.ensure_connection()
        with closing(sqlite3.connect(copy_of(connection.alias))) as copy:
            copy.backup(connection.connection)


def connections() -> list[Any]:
    return list(sys.modules["django.db"].connections.all())


def has_database_server() -> bool:
    return any(it.vendor not in ("sqlite", "unknown") for it in connections())


def watch() -> None:
    """Called as the tests are loaded, which is after Django's start and before it makes the databases."""
    global is_watching
    if is_watching or "django.test.runner" not in sys.modules:
        return
    is_watching = True
    runner: Any = sys.modules["django.test.runner"]
    command: Any = import_module("django.core.management.commands.migrate").Command
    executor: Any = import_module("django.db.migrations.executor").MigrationExecutor
    set_up, handle, migrate = runner._setup_databases, command.handle, executor.migrate

    def handle_from_copy(self: Any, *arguments: Any, **options: Any) -> Any:
        start_from_copy(sys.modules["django.db"].connections[options["database"]])
        return handle(self, *arguments, **options)

    def migrate_and_copy(self: Any, *arguments: Any, **options: Any) -> Any:
        trace.lines.forget_files()
        state = migrate(self, *arguments, **options)
        if self.connection.vendor == "sqlite" and not can_use_copy(self.connection.alias):
            keep_copy(self)
        return state

    def set_up_databases(*arguments: Any, **options: Any) -> Any:
        before_databases()
        if trace.lines:
            executor.migrate = migrate_and_copy
            if has_database_server():
                trace.outside.report("the test database", is_for_all=True)
        if trace.lines or trace.is_served:
            command.handle = handle_from_copy
        try:
            made = set_up(*arguments, **options)
        finally:
            # Tests that migrate get no help.
            command.handle, executor.migrate = handle, migrate
            if builtins.__import__ is noting_import:
                builtins.__import__ = plain_import
        # Only those that were made are listed. Any other has kept the name of the real database.
        for connection, _, is_own in made:
            if is_own and connection.vendor == "sqlite" and not connection.is_in_memory_db():
                files.append(os.path.abspath(connection.settings_dict["NAME"]))
        return made

    runner._setup_databases = set_up_databases


def remove_files() -> None:
    for path in files:
        for ending in ("", "-journal", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.remove(path + ending)


class KeptDatabases:
    """A fork gets a copy of a database in memory. One in a file is written anew for each run, and removed after it."""

    def __init__(self) -> None:
        for connection in connections():
            # This leaves those in memory open.
            connection.close()
        self.contents = {path: trace.read(path) for path in files}

    def put_back(self) -> None:
        for path, content in self.contents.items():
            with open(path, "wb") as file:
                file.write(content)
