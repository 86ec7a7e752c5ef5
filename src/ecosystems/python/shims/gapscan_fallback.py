"""Traces the sources that run without probes, on a Python without `sys.monitoring`. It slows the whole process down."""

from __future__ import annotations

import sys
from sys import gettrace, settrace

import gapscan_record as record
import gapscan_trace as trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# The names that their code has for the files.
filenames: set[str] = set()


def watch(filename: str) -> None:
    filenames.add(filename)
    arm()


def arm() -> None:
    """Debuggers and doctests take the tracer away, so it is set again for each case."""
    if not filenames:
        return
    import threading

    if trace.MODE == "calls-beside":
        threading.setprofile(on_profile)
        sys.setprofile(on_profile)
    else:
        threading.settrace(on_call)
        settrace(on_call)


def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
    code = frame.f_code
    if code.co_filename not in filenames:
        return None
    mark = record.call_mark(code)
    if mark is not None:
        record.CALLS[mark] = None
    elif code.co_name == "<module>":
        record.note_module(record.file_mark(code.co_filename) or 0, frame)
    return on_line


def on_line(frame: FrameType, event: str, _argument: object) -> Any:
    if event == "line":
        record.LINES[(record.file_mark(frame.f_code.co_filename) or 0) + frame.f_lineno] = None
    return on_line


class SharedTracer:
    """Tells both gapscan and the user's own tracer of what happens in one frame."""

    def __init__(self, frame: FrameType) -> None:
        self.theirs = frame.f_trace
        self.they_want_lines = frame.f_trace_lines

    def __call__(self, frame: FrameType, event: str, argument: object) -> Any:
        on_line(frame, event, argument)
        if self.theirs and (self.they_want_lines or event != "line"):
            self.theirs = self.theirs(frame, event, argument) or self.theirs
        return self


def ignore(_frame: FrameType, _event: str, _argument: object) -> None:
    pass


def on_profile(frame: FrameType, event: str, argument: object) -> None:
    """There is only one tracer, and it may be the user's. So this hears of calls, and joins it in just these frames."""
    if event == "call" and on_call(frame, event, argument):
        if not isinstance(frame.f_trace, SharedTracer):
            frame.f_trace, frame.f_trace_lines = SharedTracer(frame), True
    elif event != "return" or not frame.f_back or frame.f_back.f_code.co_filename not in filenames:
        return
    # A tracer in C bypasses `f_trace` from its next call on, until it is set again from Python.
    settrace(gettrace() or ignore)
