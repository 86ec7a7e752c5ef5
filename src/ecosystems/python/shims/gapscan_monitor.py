"""Notes the functions and lines that run, through `sys.monitoring`. The project's code stays as it is."""

from __future__ import annotations

import sys

import gapscan_record as record
from gapscan_record import CALLS, LINES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

monitoring: Any = vars(sys)["monitoring"]
DISABLE = monitoring.DISABLE
# Python reserves the ids 0, 1, 2 and 5 for debuggers, coverage tools, profilers and optimizers.
TOOL = 3
# An event that was switched off only comes back with all others, which costs about as much as this many calls do.
# So the calls of a short case are all heard, and a long one switches each function off once it has been noted.
CALLS_WORTH_HEARING = 20_000

# By the id of a function's code. The code objects are kept so that their ids stay theirs.
call_marks: dict[int, int] = {}
kept: list[CodeType] = []
calls_left = CALLS_WORTH_HEARING
# The code in which a line has been noted, and so switched off, by its id.
with_silenced_lines: dict[int, CodeType] = {}


def on_start(code: CodeType, _offset: int) -> object:
    global calls_left
    mark = call_marks.get(id(code))
    if mark is None:
        return on_first_start(code)
    CALLS[mark] = None
    calls_left -= 1
    return DISABLE if calls_left < 0 else None


def on_first_start(code: CodeType) -> object:
    file = record.file_mark(code.co_filename)
    if file is None:
        return DISABLE
    monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
    mark = record.call_mark(code)
    if mark is not None:
        kept.append(code)
        call_marks[id(code)] = mark
        CALLS[mark] = None
    elif code.co_name == "<module>":
        record.note_module(file, sys._getframe(2))
    return None


def on_throw(code: CodeType, _offset: int, _error: BaseException) -> None:
    """A generator is also resumed by an exception that is thrown into it. This event cannot be switched off."""
    if id(code) in call_marks:
        CALLS[call_marks[id(code)]] = None


def on_line(code: CodeType, line: int) -> object:
    with_silenced_lines[id(code)] = code
    LINES[(record.file_marks[code.co_filename] or 0) + line] = None
    return DISABLE


def watch_anew(with_lines: bool) -> None:
    global calls_left
    if calls_left < 0:
        with_silenced_lines.clear()
        monitoring.restart_events()
    calls_left = CALLS_WORTH_HEARING
    while with_lines and with_silenced_lines:
        # This brings back the lines of one code object, and spares all the others.
        _, code = with_silenced_lines.popitem()
        monitoring.set_local_events(TOOL, code, 0)
        monitoring.set_local_events(TOOL, code, monitoring.events.LINE)


def start() -> None:
    events = monitoring.events
    monitoring.use_tool_id(TOOL, "gapscan")
    monitoring.register_callback(TOOL, events.PY_START, on_start)
    monitoring.register_callback(TOOL, events.PY_RESUME, on_start)
    monitoring.register_callback(TOOL, events.PY_THROW, on_throw)
    monitoring.register_callback(TOOL, events.LINE, on_line)
    monitoring.set_events(TOOL, events.PY_START | events.PY_RESUME | events.PY_THROW)
