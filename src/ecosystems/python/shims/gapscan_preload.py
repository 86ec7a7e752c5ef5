"""Imports the libraries that the tests need before a server forks, so that a run has only the project to import.

A scout finds out which they are. A library is left out if importing it early could make a difference: if it imports the
project, reads a variable that the project sets, or starts a thread.
"""

from __future__ import annotations

import marshal
import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

import gapscan_fork as fork
import gapscan_trace as trace

# These change the standard library, and must do so before others import it.
PATCHERS = ("gevent", "eventlet")
STANDARD_LIBRARY = os.path.dirname(os.__file__)

is_scout = False
to_server = -1
environment_before: dict[str, str] = {}


class Refused(BaseException):
    """It is no Exception, so that a library does not take it for a missing option and carry on."""


class Guard:
    """Keeps the imports within it from some modules and variables."""

    def __init__(self, modules: set[str], variables: set[str]) -> None:
        self.modules, self.variables = modules, variables

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.modules:
            raise Refused

    def __enter__(self) -> None:
        self.get_variable = get_variable = type(os.environ).__getitem__

        def guarded(environment: Any, name: str) -> Any:
            # Copying all variables is no use of any.
            if name in self.variables and sys._getframe(1).f_code.co_name not in ("__iter__", "copy"):
                raise Refused
            return get_variable(environment, name)

        type(os.environ).__getitem__ = guarded  # type: ignore[method-assign]
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        type(os.environ).__getitem__ = self.get_variable  # type: ignore[method-assign]
        sys.meta_path.remove(self)


def file_of(module: object) -> str:
    # Asking a lazy module for an attribute would load it.
    return str(object.__getattribute__(module, "__dict__").get("__file__") or "") if is_module(module) else ""


def is_module(module: object) -> bool:
    return issubclass(type(module), ModuleType)


def has_loaded_a_target() -> bool:
    return any(trace.project_path(file_of(it) or "<none>") in trace.TARGETS for it in list(sys.modules.values()))


def send(findings: Any) -> NoReturn:
    with os.fdopen(to_server, "wb") as pipe:
        pipe.write(marshal.dumps(findings))
    os._exit(0)


def ask_a_child() -> Any:
    """Forks. Returns what the child sends, which is nothing if it fails; and None in the child."""
    global to_server
    reader, to_server = os.pipe()
    child = os.fork()
    if child == 0:
        return None
    os.close(to_server)
    with os.fdopen(reader, "rb") as pipe:
        findings = pipe.read()
    fork.status_of(child)
    return marshal.loads(findings) if findings else []


def report_back() -> NoReturn:
    """Called in the scout once it has loaded the tests."""
    libraries, refused = {}, set()
    is_patched = any(name in sys.modules for name in PATCHERS)
    for name, module in list(sys.modules.items()):
        file = file_of(module)
        is_standard = file.startswith(STANDARD_LIBRARY) and "-packages" not in file
        is_rewritten = bool(file) and "@pytest_ar" in vars(module)
        if not is_module(module) or is_rewritten or (file and trace.project_path(file)):
            refused.add(name)
        elif file and (is_standard or not is_patched):
            libraries[name] = file
    names = {*os.environ, *environment_before}
    send([libraries, refused, {it for it in names if os.environ.get(it) != environment_before.get(it)}])


def harmless(libraries: dict[str, str], guard: Guard) -> list[str]:
    """Tries each import. A failed one leaves a mess, so this is for a child to do."""
    passed: list[str] = []
    with guard:
        for name, file in libraries.items():
            try:
                is_the_same = file_of(import_module(name)) == file
            except BaseException:  # noqa: BLE001, S112 - it is left to the runs
                continue
            if fork.has_threads():
                break
            if is_the_same:
                passed.append(name)
    return passed


def preload() -> None:
    """Also returns in the scout, which is to load the tests and then call `report_back`."""
    global is_scout, environment_before
    environment_before = dict(os.environ)
    findings = ask_a_child()
    if not findings:
        is_scout = findings is None
        return
    libraries, refused, variables = findings
    libraries = {name: file for name, file in libraries.items() if name not in sys.modules}
    guard = Guard(refused, variables)
    names = ask_a_child()
    if names is None:
        send(harmless(libraries, guard))
    try:
        with guard:
            for name in names:
                import_module(name)
    except BaseException:  # noqa: BLE001 - a library is half imported
        os._exit(fork.UNFIT)
