"""Spares pytest work that cannot change an outcome, for the many runs that mutants take.

Each cut leans on pytest's insides, and is left out where those differ.
"""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any

import gapscan_trace as trace
import pytest

# These only tell a reader about each case, or remember it for another run.
OBSERVERS = ("terminalreporter", "lfplugin", "nfplugin")
HOOKS_OF_CASES = ("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish")
HOOKS_OF_COLLECTION = ("pytest_collectreport", "pytest_collection_finish", "pytest_make_collect_report")


def leave_asserts_plain() -> None:
    """Rewriting a test's asserts takes longer than most tests do, and only makes their messages better.

    A file that may look at such a message is still rewritten, as are the helpers that tests import.
    """
    hook: Any = getattr(sys.modules.get("_pytest.assertion.rewrite"), "AssertionRewritingHook", None)
    original: Any = getattr(hook, "_should_rewrite", None)
    tests = trace.requested_files() if trace.is_served else set(trace.listed("wanted"))

    def should_rewrite(self: object, name: str, filename: str, *more: object) -> object:
        if trace.project_path(filename) in tests and b"AssertionError" not in trace.read(filename):
            return False
        return original(self, name, filename, *more)

    # Optimizing takes plain asserts away.
    if original and not sys.flags.optimize:
        hook._should_rewrite = should_rewrite


def silence_observers(config: pytest.Config) -> None:
    observers = [config.pluginmanager.get_plugin(name) for name in OBSERVERS]
    for name in HOOKS_OF_CASES + HOOKS_OF_COLLECTION:
        hook = getattr(config.hook, name)
        for implementation in hook.get_hookimpls():
            if any(implementation.plugin is it for it in observers) and hasattr(hook, "_remove_plugin"):
                hook._remove_plugin(implementation.plugin)


def lighten_cases(session: pytest.Session) -> None:
    """Called once all is collected, when no more conftest.py is loaded."""
    vars(session)["gethookproxy"] = functools.lru_cache(maxsize=None)(session.gethookproxy)
    for item in session.items:
        # Finding the line of a case is a tenth of what a short one takes.
        vars(item).setdefault("location", (item.nodeid.partition("::")[0], 0, item.name))
        if trace.MODE == "mutant":
            # Nobody reads the traceback, and it takes longer to make than most tests take to run.
            vars(item)["_repr_failure_py"] = lambda *_, **__: "failed"


def remember_own_fixtures() -> None:
    """Each session looks for fixtures among all the names in pytest's own plugins. A server does that once."""
    # By the id of a module or a class.
    known: dict[int, list[str]] = {}

    def is_fixture(value: object) -> bool:
        return "Fixture" in type(value).__name__ or "_pytestfixturefunction" in getattr(value, "__dict__", ())

    def names_in(holder: object) -> list[str]:
        owner = holder if isinstance(holder, (type, ModuleType)) else type(holder)
        return known[id(owner)] if id(owner) in known else dir(holder)

    for name, module in list(sys.modules.items()):
        if name.startswith("_pytest."):
            classes = [it for it in vars(module).values() if isinstance(it, type) and it.__module__ == name]
            for owner in (module, *classes):
                known[id(owner)] = [it for it in dir(owner) if is_fixture(getattr(owner, it, None))]
    vars(sys.modules["_pytest.fixtures"])["dir"] = names_in
