"""Knows which test is running, and loads mutants in the place of their files.

What the shims report is described in src/execution/events.rs. Measuring is left to gapscan_record, and the
run without mutants to gapscan_lines and gapscan_outside.
It is loaded into the user's interpreter, so it needs nothing but the standard library of Python 3.8.
"""

from __future__ import annotations

import builtins
import io
import os
import sys
from _io import FileIO
from _json import encode_basestring_ascii  # json itself would be in the way of a project's own module
from _thread import _local
from importlib.machinery import SourceFileLoader
from os import O_APPEND, O_CREAT, O_WRONLY, close, getcwd, write
from os import open as open_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

ROOT = os.environ["GAPSCAN_ROOT"] + os.sep
WORK = os.environ["GAPSCAN_WORK"]
# "calls", "calls-beside" when the command may have a tracer of its own, "lines", "mutant", or "list" for no tracing.
MODE = os.environ["GAPSCAN_MODE"]
# A test started this process, so all that runs in it is that test's doing.
IS_CHILD = "GAPSCAN_TEST" in os.environ
START = getcwd() if MODE == "mutant" and not IS_CHILD else ""
EVENTS = os.path.join(WORK, "events")
IS_FUNCTION = 1
IS_MEASURING = MODE.startswith("calls")
IS_MUTATING = MODE in ("lines", "mutant")
IS_DJANGO = "GAPSCAN_DJANGO" in os.environ and not IS_CHILD
# Systems limit the length of a variable, and a case's name may hold all of its parameters.
MAX_CASE_IN_ENVIRONMENT = 10_000

test = os.environ.get("GAPSCAN_TEST", "")
# The name of the case within the test. A child knows it only in the form in which it is reported.
case = ""
case_as_json = os.environ.get("GAPSCAN_CASE", '""') if test else '""'
shared = not test
# The process is a server, or one of its runs.
is_served = False
opened: set[str] = set()
paths: dict[str, str] = {}
busy = _local()
# The modules gapscan_record and gapscan_reads, while measuring.
recorder: Any = None
reads: Any = None
# The modules gapscan_lines and gapscan_outside, in the run without mutants.
lines: Any = None
outside: Any = None


def encodable(text: str) -> str:
    """A name as gapscan gets to know it: without the lone surrogates that UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def quoted(text: str) -> str:
    return encode_basestring_ascii(encodable(text))


def append(text: str, path: str = EVENTS) -> None:
    file = open_file(path, O_WRONLY | O_APPEND | O_CREAT)
    write(file, text.encode())
    close(file)


def read(path: str) -> bytes:
    """It does without `open`, which a test may have replaced."""
    with FileIO(path) as file:
        return file.readall()


def emit(kind: str, **fields: str | float) -> None:
    if recorder and kind in ("case", "finished"):
        # A run may be ended at any time, and what has an outcome must have its evidence.
        recorder.flush()
    if outside and kind == "finished":
        outside.finish()
    text = ",".join(f'"{key}":{quoted(it) if isinstance(it, str) else str(it).lower()}' for key, it in fields.items())
    append(f'{{"{kind}":{{{text}}}}}\n')


def project_path(filename: str) -> str:
    """The path within the project, or nothing."""
    if filename not in paths:
        paths[filename] = ""
        # Tests patch what realpath calls, and their doubles are traced too.
        if not getattr(busy, "resolving", False) and not filename.startswith("<"):
            busy.resolving = True
            try:
                real = os.path.realpath(filename)
            except Exception:  # noqa: BLE001 - a double may raise anything
                real = filename
            busy.resolving = False
            if real.startswith(ROOT) and "site-packages" not in real[len(ROOT) :]:
                paths[filename] = real[len(ROOT) :].replace(os.sep, "/")
    return paths[filename]


def is_shared() -> bool:
    """A module runs only for the first test that imports it, and every later one relies on what it did."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not shared:
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            return project_path(frame.f_code.co_filename) != test
        frame = frame.f_back
    return shared


class Opener:
    """Stands in for `open`, to note the data that tests read. An audit hook would slow every traced call."""

    def __init__(self, original: Callable[..., object]) -> None:
        self.__wrapped__ = original

    def __getattr__(self, name: str) -> object:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> str:
        return "open"

    def __call__(self, file: Any, *arguments: Any, **named: Any) -> object:
        stream = self.__wrapped__(file, *arguments, **named)
        name = getattr(stream, "name", None)
        if isinstance(name, str) and not name.endswith(".py") and "r" in str(getattr(stream, "mode", "")):
            note_read(name)
        return stream


def note_read(name: str) -> None:
    try:
        path = project_path(name if name.startswith(os.sep) else getcwd() + os.sep + name)
    except OSError:
        return
    if path and reads:
        reads.note_opened(path)
    elif path and path not in opened:
        opened.add(path)
        emit("read", file=path, test="" if shared else test)


def enter(new_test: str, will_share: bool, new_case: str = "") -> None:
    """What runs from now on is the doing of `new_case`, or with none, of all cases of `new_test`.

    If it is shared, other tests may rely on its result.
    """
    global test, shared, case, case_as_json
    if IS_CHILD:
        return
    if (new_test, will_share, new_case) != (test, shared, case):
        if recorder:
            recorder.leave(new_test)
        if lines:
            outside.leave()
            lines.begin_case()
        if (new_test, will_share) != (test, shared):
            opened.clear()
        test, shared, case, case_as_json = new_test, will_share, new_case, quoted(new_case)
        os.environ.update(owner_variables())
    if lines:
        lines.arm()


def owner_variables() -> dict[str, str]:
    """They tell a child whose doing it is."""
    fits = len(case_as_json) < MAX_CASE_IN_ENVIRONMENT
    return {"GAPSCAN_TEST": "" if shared else test, "GAPSCAN_CASE": case_as_json if fits else '""'}


def is_mutated(path: str) -> bool:
    return path in TARGETS and os.path.exists(os.path.join(WORK, "swap", path))


def mutant_source(filename: str) -> bytes | None:
    path = project_path(filename)
    return read(os.path.join(WORK, "swap", path)) if is_mutated(path) else None


def swapped(filename: str) -> CodeType | None:
    """The mutant that is about to stand in for a file. No bytecode is read or written, so none can be stale."""
    source = mutant_source(filename)
    if source is None:
        return None
    code = compile(source, filename, "exec", dont_inherit=True)
    emit("loaded")
    return code


def reuse_installed_bytecode() -> None:
    """With PYTHONPYCACHEPREFIX, Python would compile all of its library and of pytest again."""
    machinery: Any = sys.modules["_frozen_importlib_external"]
    original = machinery.cache_from_source

    def cache_from_source(path: str, *options: Any, **named: Any) -> str:
        apart: str = original(path, *options, **named)
        beside = os.path.join(os.path.dirname(path), "__pycache__", os.path.basename(apart))
        return beside if os.path.exists(beside) and not project_path(os.fspath(path)) else apart

    machinery.cache_from_source = cache_from_source


def swap_on_load() -> None:
    original = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        return swapped(self.path) or original(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    script = getattr(sys, "argv", [""])[0]
    if script.endswith(".py") and project_path(script) in TARGETS:
        # Python reads a script without any loader.
        os.execv(sys.executable, [sys.executable, "-c", "import gapscan_trace as t; t.run_script()", *sys.argv])


def run_script() -> None:
    del sys.argv[0]
    script = os.path.abspath(sys.argv[0])
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    scope = vars(sys.modules["__main__"])
    scope["__file__"] = script
    exec(SourceFileLoader("__main__", script).get_code("__main__") or "", scope)  # noqa: S102 - it is the script


def listed(name: str) -> list[str]:
    """A list that gapscan left in the work folder."""
    if not os.path.exists(os.path.join(WORK, name)):
        return []
    with open(os.path.join(WORK, name), encoding="utf-8", newline="") as file:
        return file.read().split("\0")[:-1]


TARGETS = frozenset(listed("targets"))
cases_left_out: frozenset[str] = frozenset()


def read_request() -> None:
    """A server's lists change from one run to the next."""
    global cases_left_out
    cases_left_out = frozenset(listed("cases_left_out"))


def is_left_out(file: str, name: str) -> bool:
    return bool(name) and encodable(f"{file}::{name}") in cases_left_out


def requested_files() -> set[str]:
    """The test files that a server is asked to run, and the folders that stand in for some."""
    return {project_path(os.path.join(START, name)) for name in listed("files")}


def start() -> None:
    global recorder, reads, lines, outside
    # Only a runner needs the lists, and they may be long.
    if not IS_CHILD:
        read_request()
    if IS_MUTATING:
        reuse_installed_bytecode()
    if MODE == "mutant":
        swap_on_load()
    else:
        builtins.open = io.open = Opener(io.open)  # type: ignore[assignment]
    if IS_MEASURING:
        import gapscan_reads
        import gapscan_record

        recorder, reads = gapscan_record, gapscan_reads
        recorder.start()
    if MODE == "lines":
        import gapscan_lines
        import gapscan_outside

        lines, outside = gapscan_lines, gapscan_outside
        lines.start()
        sys.addaudithook(outside.on_audit)
        if IS_DJANGO:
            import gapscan_django

            gapscan_django.note_imports()
    if "GAPSCAN_UNITTEST" in os.environ and not IS_CHILD:
        import gapscan_unittest

        gapscan_unittest.watch()
