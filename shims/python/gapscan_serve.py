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
from collections.abc import Generator, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gapscan_trace as trace
import pytest

# The mutant cannot be put in this way, and needs a slower path.
UNFIT = 77
requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)


def serve() -> None:
    """Returns in a child for each request."""
    if threading.active_count() > 1:
        os._exit(UNFIT)
    gc.freeze()
    print("ready", file=replies)
    for _ in requests:
        child = os.fork()
        if child == 0:
            return
        status = os.waitpid(child, 0)[1]
        print(os.WEXITSTATUS(status) if os.WIFEXITED(status) else -1, file=replies)
    os._exit(0)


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
        self.live: dict[str, list[FunctionType]] = {}
        for it in gc.get_objects():
            if type(it) is FunctionType and trace.project_path(it.__code__.co_filename) in trace.TARGETS:
                self.live.setdefault(it.__code__.co_filename, []).append(it)
        self.places: dict[str, dict[CodeType, str]] = {}
        for filename in self.live:
            with open(filename, "rb") as source:
                original = compile(source.read(), filename, "exec", dont_inherit=True)
            self.places[filename] = {code: place for place, code in nested(original)}

    def put_mutant_in(self) -> None:
        for filename, functions in self.live.items():
            mutant = trace.swapped(filename)
            if mutant:
                new = dict(nested(mutant))
                for function in functions:
                    code = new[self.places[filename][function.__code__]]
                    if code.co_freevars != function.__code__.co_freevars:
                        raise ValueError("its closure differs")
                    function.__code__ = code

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        if session.testsfailed:
            os._exit(UNFIT)
        self.find_functions()
        serve()
        try:
            self.put_mutant_in()
        except (KeyError, ValueError):
            os._exit(UNFIT)
        sys.modules["gapscan_pytest"].choose(session.items)
        outcome = yield
        os._exit(1 if session.testsfailed or outcome.excinfo else 0)


def preload(options: list[str]) -> None:
    """Imports what collecting needs of the standard library and of pytest, as a child finds out."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        pytest.main([*options, "--collect-only", *trace.listed("files")])
        home = os.path.dirname(os.__file__)
        for name, module in list(sys.modules.items()):
            file = str(vars(module).get("__file__")) if isinstance(module, ModuleType) else ""
            if name.startswith("_pytest.") or (file.startswith(home) and "-packages" not in file):
                os.write(writer, f"{name}\n".encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as names:
        for name in names.read().split():
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
    os.wait()


def main() -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    mode, *options = sys.argv[1:]
    if mode == "fresh":
        preload(options)
        serve()
    os._exit(pytest.main([*options, *trace.listed("files")], plugins=[Collected()] if mode == "collected" else []))


main()
