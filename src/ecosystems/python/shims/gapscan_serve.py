"""Runs pytest again and again by forking, so that starting it, or even collecting, is paid for once.

Each line on stdin asks for a run, and gets its exit status as a line on stdout. The first line says "ready".
`collected` forks after collection and puts the mutant into the live functions; `fresh` forks before it.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gapscan_trace as trace
import pytest

# The mutant cannot be put in this way, and needs a slower path.
UNFIT = 77
requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)


def serve(prepare: Callable[[], object] = object) -> None:
    """Returns in a child for each request. What `prepare` does is kept for the later ones."""
    if threading.active_count() > 1:
        os._exit(UNFIT)
    gc.freeze()
    print("ready", file=replies)
    for _ in requests:
        prepare()
        child = os.fork()
        if child == 0:
            return
        status = os.waitpid(child, 0)[1]
        print(os.WEXITSTATUS(status) if os.WIFEXITED(status) else -1, file=replies)
    os._exit(0)


def finish(has_failed: object) -> None:
    """Ends a run without pytest's summary, which nobody reads."""
    trace.emit("finished")
    os._exit(1 if has_failed else 0)


def nested(code: CodeType, place: str = "") -> Iterator[tuple[str, CodeType]]:
    """Each code object with a name that a mutant elsewhere does not change."""
    counts: dict[str, int] = {}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            counts[inner.co_name] = counts.get(inner.co_name, 0) + 1
            name = f"{place}/{inner.co_name}#{counts[inner.co_name]}"
            yield name, inner
            yield from nested(inner, name)


class Collected:
    def find_functions(self) -> None:
        """Notes each live function of the mutated files with its place, which is empty if its code is not the file's."""
        found: dict[str, list[FunctionType]] = {}
        for it in gc.get_objects():
            if type(it) is FunctionType and trace.project_path(it.__code__.co_filename) in trace.TARGETS:
                found.setdefault(it.__code__.co_filename, []).append(it)
        self.live: dict[str, list[tuple[FunctionType, str]]] = {}
        for filename, functions in found.items():
            with open(filename, "rb") as source:
                places = {code: place for place, code in nested(trace.compiled(source.read(), filename))}
            self.live[filename] = [(function, places.get(function.__code__, "")) for function in functions]

    def compile_mutant(self) -> None:
        """A mutant runs more than once, and is compiled once."""
        with contextlib.suppress(SyntaxError):
            for filename in self.live:
                trace.mutant_of(filename)

    def put_mutant_in(self) -> None:
        for filename, functions in self.live.items():
            mutant = trace.swapped(filename)
            if mutant:
                new = dict(nested(mutant))
                for function, place in functions:
                    if new[place].co_freevars != function.__code__.co_freevars:
                        raise ValueError("its closure differs")
                    function.__code__ = new[place]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        if session.testsfailed:
            os._exit(UNFIT)
        self.find_functions()
        choose = sys.modules["gapscan_pytest"].chooser(session.items)
        serve(self.compile_mutant)
        try:
            self.put_mutant_in()
        except (KeyError, ValueError):
            os._exit(UNFIT)
        choose()
        outcome = yield
        finish(session.testsfailed or outcome.excinfo)


def file_of(module: object) -> str:
    return str(vars(module).get("__file__") or "") if isinstance(module, ModuleType) else ""


class Fresh:
    """Forks once pytest has loaded its plugins, and before it loads the first conftest.py."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> Generator[None, Any, None]:
        every_file = set(trace.listed("files"))
        serve()
        files = early_config.known_args_namespace.file_or_dir = trace.listed("files")
        args[:] = [it for it in args if it not in every_file] + files
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        outcome = yield
        finish(session.testsfailed or outcome.excinfo)


class Scout:
    def __init__(self) -> None:
        self.plugins_load_project = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        files = filter(None, map(file_of, list(sys.modules.values())))
        self.plugins_load_project = any(trace.project_path(file) in trace.TARGETS for file in files)
        yield


def preload(options: list[str]) -> bool:
    """Imports what collecting needs of the standard library and of pytest, as a child finds out.

    Returns whether pytest's plugins can be loaded without any mutated file.
    """
    reader, writer = os.pipe()
    if os.fork() == 0:
        scout, home = Scout(), os.path.dirname(os.__file__)
        pytest.main([*options, "--collect-only", *trace.listed("files")[:1]], plugins=[scout])
        for name, module in list(sys.modules.items()):
            file = file_of(module)
            if name.startswith("_pytest.") or (file.startswith(home) and "-packages" not in file):
                os.write(writer, f"{name}\n".encode())
        os._exit(scout.plugins_load_project)
    os.close(writer)
    with os.fdopen(reader) as names:
        for name in names.read().split():
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
    return os.wait()[1] == 0


def main() -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    mode, *options = sys.argv[1:]
    plugins: list[object] = [Collected()] if mode == "collected" else [Fresh()] if preload(options) else []
    if not plugins:
        serve()
    os._exit(pytest.main([*options, *trace.listed("files")], plugins=plugins))


main()
