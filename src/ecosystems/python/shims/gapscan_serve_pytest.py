"""Keeps pytest loaded between mutants."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Generator
from typing import Any

import gapscan_fork as fork
import gapscan_preload as preload
import gapscan_trace as trace
import gapscan_trim as trim
import pytest
from gapscan_patch import Patcher

# pytest's plugins import a mutated file, so the server must fork before it loads them.
TOO_LATE = 79


def plugin() -> Any:
    """pytest wants to be the one to import it."""
    return sys.modules["gapscan_pytest"]


class Server:
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        trim.silence_observers(session.config)
        # Collecting makes many objects and little garbage.
        self.collects_garbage = gc.isenabled()
        gc.disable()

    def prepare(self, session: pytest.Session) -> None:
        raise NotImplementedError

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        self.prepare(session)
        gc.freeze()
        if self.collects_garbage:
            gc.enable()
        outcome = yield
        has_failed = session.testsfailed or outcome.excinfo
        # After a failure, older versions leave the fixtures of the session to this, and those may own files.
        try:
            session._setupstate.teardown_exact(None)
        except BaseException:  # noqa: BLE001, S110 - the outcome is known
            pass
        fork.finish(1 if has_failed else 0)


class Collected(Server):
    def prepare(self, session: pytest.Session) -> None:
        if session.testsfailed:
            os._exit(fork.UNFIT)
        patcher, choose = Patcher(), plugin().chooser(session.items)
        fork.serve(before=patcher.prepare)
        if not patcher.put_mutant_in():
            os._exit(fork.UNFIT)
        choose()


class Fresh(Server):
    """Forks once pytest has loaded its plugins, and before it loads the first conftest.py."""

    def __init__(self, has_forked: bool) -> None:
        self.has_forked = has_forked
        # The ids of the functions and classes to collect. None for all.
        self.wanted: set[str] | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> Generator[None, Any, None]:
        if not self.has_forked:
            if preload.has_loaded_a_target():
                os._exit(TOO_LATE)
            every_file = set(trace.listed("files"))
            preload.preload()
            if not preload.is_scout:
                trim.remember_own_fixtures()
                fork.serve()
            files = early_config.known_args_namespace.file_or_dir = trace.listed("files")
            args[:] = [it for it in args if it not in every_file] + files
        if preload.is_scout:
            self.wanted = set()
        elif fork.takes_short_cuts:
            self.wanted = owners_of(trace.listed("cases")) or None
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        """An answer keeps pytest from making the cases of a name."""
        if self.wanted is None:
            return None
        classes = collector.nodeid.split("::")[1:]
        return None if "::".join([plugin().file_of(collector), *classes, name]) in self.wanted else []

    def prepare(self, session: pytest.Session) -> None:
        if preload.is_scout:
            preload.report_back()
        has_found_all = plugin().chooser(session.items)()
        if self.wanted and not has_found_all and not session.testsfailed:
            fork.finish(fork.AGAIN)


def owners_of(cases: list[str]) -> set[str]:
    """`FILE::Class` and `FILE::Class::function` for `FILE::Class::function[parameters]`."""
    owners = set()
    for case in cases:
        owner, _, name = case.partition("::")
        for part in name.partition("[")[0].split("::"):
            owner += "::" + part
            owners.add(owner)
    return owners


def main(mode: str, options: list[str]) -> None:
    trace.is_served = True
    server = Collected() if mode == "collected" else Fresh(has_forked=False)
    child = 0 if mode == "collected" else os.fork()
    if child:
        if fork.status_of(child) != TOO_LATE:
            os._exit(fork.UNFIT)
        fork.serve()
        server = Fresh(has_forked=True)
    os._exit(pytest.main([*options, *trace.listed("files")], plugins=[server]))
