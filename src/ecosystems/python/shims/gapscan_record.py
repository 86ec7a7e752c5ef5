"""Gathers the functions and lines that run while measuring, and reports them as the doing of the present case.

They are noted by gapscan_monitor from Python 3.12 on, and before that by the probes that gapscan_load puts in.
"""

from __future__ import annotations

import atexit
import os
import sys
from _thread import get_ident
from importlib.machinery import SourceFileLoader

import gapscan_survivors as survivors
import gapscan_trace as trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType, ModuleType
    from typing import Any

POSITION_BITS = 24
# A function's position is its first line, followed by this many bits for its name. See ../positions.rs.
NAME_BITS = 5
# The code that lies within a function and may run long after that has returned.
NAMELESS = ("<lambda>", "<genexpr>")
IS_FUNCTION = 1

FILE_NUMBERS = {path: number for number, path in enumerate(trace.listed("sources")) if path}


class Marks(dict):  # type: ignore[type-arg]
    """A set of places in the sources. A probe holds it as a constant of its code, so it must be hashable."""

    name: str
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __reduce__(self) -> tuple[object, ...]:
        """A function that is pickled by value reports to the process that runs it, if gapscan watches that."""
        stand_in = "type('Marks', (dict,), {'__hash__': object.__hash__, 'passing': lambda _, mark, value: value})()"
        return eval, (f"getattr(__import__('sys').modules.get('{__name__}'), '{self.name}', {stand_in})", {})

    def take(self) -> list[int]:
        """Empties it, without losing what another thread adds meanwhile."""
        marks = list(self)
        list(map(self.pop, marks, marks))
        return marks

    def passing(self, mark: int, value: object) -> object:
        """A probe within an expression."""
        self[mark] = None
        return value


class EagerMarks(Marks):
    """Reports each mark at once, for a process that may end without warning."""

    def __setitem__(self, mark: int, _: None) -> None:
        if mark not in self:
            self.setdefault(mark)
            try:
                report(calls=[mark] if self is CALLS else [], lines=[mark] if self is LINES else [])
            except:  # noqa: E722 - the stack may be full, or the interpreter so far shut down that no name is left
                self.pop(mark, None)


CALLS, LINES = Marks(), Marks()
CALLS.name, LINES.name = "CALLS", "LINES"

# By the name in a code object, the mark of its file's line 0, or None if that is no source.
file_marks: dict[str, int | None] = {}
# Lines are reported once for each test file.
reported_lines: set[int] = set()
# How many modules are being imported. Each runs only for the first test that needs it, and later ones rely on that.
imports_under_way = 0
shares_rest_of_case = False
is_eager = False
is_fork_of_case = False
# Makes the watcher report again what it has reported before: all calls, and with True the lines too.
watch_anew: Callable[[bool], None]


def file_mark(filename: str) -> int | None:
    if filename not in file_marks:
        number = FILE_NUMBERS.get(trace.project_path(filename))
        file_marks[filename] = None if number is None else number << POSITION_BITS
    return file_marks[filename]


def function_position(first_line: int, name: str) -> int:
    checksum = 0 if name in NAMELESS else 1 + sum(name.encode("utf-8", "replace")) % (2**NAME_BITS - 1)
    position = first_line << NAME_BITS | checksum
    return 0 if position >> POSITION_BITS else position


def call_mark(code: CodeType) -> int | None:
    """None for a module, a class's body, and all that lies in no source."""
    file = file_mark(code.co_filename)
    if file is None or not code.co_flags & IS_FUNCTION:
        return None
    return file + function_position(code.co_firstlineno, code.co_name)


def note_module(file: int, frame: FrameType) -> None:
    """Notes that a source starts to run. If a loader of the project's own imports it, nothing tells when that ends."""
    global shares_rest_of_case
    name = frame.f_globals.get("__name__")
    if not imports_under_way and name != "__main__" and name in sys.modules:
        flush()
        shares_rest_of_case = True
    LINES[file] = None


def report(calls: Iterable[int], lines: Iterable[int]) -> None:
    shared = "true" if trace.shared or imports_under_way or shares_rest_of_case else "false"
    owner = f'"test":{trace.quoted(trace.test)},"case":{trace.case_as_json},"shared":{shared}'
    if (trace.IS_CHILD or is_fork_of_case) and trace.case_as_json != '""':
        owner = f'"process":{survivors.register()},{owner}'
    trace.append(f'{{"ran":{{{owner},"calls":{list(calls)},"lines":{list(lines)}}}}}\n')


def report_unwatched(code: CodeType) -> None:
    """Says that the functions in `code` may run where gapscan does not see all that they do."""
    marks, pending = [], [code]
    while pending:
        code = pending.pop()
        pending += [inner for inner in code.co_consts if isinstance(inner, type(code))]
        marks.append(call_mark(code))
    trace.append(f'{{"text_taken":{{"calls":{[mark for mark in marks if mark is not None]}}}}}\n')


def flush() -> None:
    """Reports what has run since the last time."""
    if not CALLS and not LINES:
        return
    calls, lines = CALLS.take(), set(LINES.take()) - reported_lines
    if not is_eager:
        reported_lines.update(lines)
        report(calls, lines)
    watch_anew(False)


def note_other_threads() -> None:
    """A thread that an earlier case started may serve this one, from within a function that it entered long ago."""
    frames = sys._current_frames()
    frames.pop(get_ident(), None)
    for innermost in frames.values():
        frame: FrameType | None = innermost
        while frame:
            mark = call_mark(frame.f_code)
            if mark is not None:
                CALLS[mark] = None
            frame = frame.f_back


def leave(next_test: str) -> None:
    """Called just before what runs becomes another case's doing."""
    global shares_rest_of_case
    if trace.case:
        note_other_threads()
        survivors.forget_ended_children()
    flush()
    shares_rest_of_case = False
    if next_test != trace.test:
        reported_lines.clear()
    watch_anew(next_test != trace.test)
    set_eager(not next_test and is_eager)


def set_eager(wanted: bool) -> None:
    """Reports can wait only in a runner's process, which ends each case in good order or else has no evidence."""
    global is_eager
    wanted = wanted or trace.IS_CHILD or is_fork_of_case
    if wanted != is_eager:
        flush()
        is_eager = wanted
        CALLS.__class__ = LINES.__class__ = EagerMarks if wanted else Marks


def after_fork() -> None:
    global is_fork_of_case
    is_fork_of_case = is_fork_of_case or bool(trace.case)
    # What has run so far is the parent's to report.
    CALLS.clear()
    LINES.clear()
    set_eager(True)


def share_imports(loader: Any) -> None:
    """Makes all that runs while this class of loaders imports a module count as shared, unless that is the test."""
    original = loader.exec_module

    def exec_module(self: object, module: ModuleType) -> None:
        global imports_under_way
        if trace.shared or trace.project_path(getattr(module, "__file__", None) or "<none>") == trace.test:
            return original(self, module)  # type: ignore[no-any-return]
        flush()
        imports_under_way += 1
        try:
            original(self, module)
        finally:
            flush()
            imports_under_way -= 1

    # Python leaves the frames of this file out of tracebacks, and out of the count of a warning's `stacklevel`.
    exec_module.__code__ = exec_module.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    loader.exec_module = exec_module


def start() -> None:
    global watch_anew
    if sys.version_info >= (3, 12):
        import gapscan_monitor as watcher
    else:
        import gapscan_load as watcher

    watch_anew = watcher.watch_anew
    # The user's own command may start any program, so it is not known to be a runner until that speaks.
    set_eager(trace.MODE == "calls-beside")
    atexit.register(set_eager, True)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=after_fork)
    share_imports(SourceFileLoader)
    watcher.start()
