"""Follows tests into the children to which they give an environment of their own, and says which cases start any."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from types import FrameType
from typing import Any

import gapscan_trace as trace

SHIMS = os.path.dirname(__file__)
INTERPRETER = re.compile(r"(python|pypy|(ba|da|z)?sh$|uv$|make$)")
# Programs that only pass on or edit the text that they are given, and start no others.
FILTERS = {"cat", "less", "more", "echo", "true", "false", "sleep", "sed", "head", "tail", "tr", "wc", "sort", "uname"}
# The standard library asks the system about itself by starting programs.
INQUIRERS = {"ctypes.util", "platform", "uuid"}
SHELL_SYNTAX = re.compile(r"[;&|`$(<\n]")
# Tests may clear the environment itself.
AT_START = {name: value for name, value in os.environ.items() if name.startswith("GAPSCAN_")}


def may_run_python(command: Any, has_shell: bool) -> bool:
    if has_shell:
        return True
    program = os.fsdecode(command if isinstance(command, (str, bytes, os.PathLike)) else command[0])
    if INTERPRETER.match(os.path.basename(program)):
        return True
    with open(shutil.which(program) or program, "rb") as script:
        return script.read(2) == b"#!"


def is_filter(command: Any) -> bool:
    """Whether a command surely neither runs nor reads the project's code."""
    words = [command] if isinstance(command, (str, bytes, os.PathLike)) else command
    # Any other kind of iterable could be read only once.
    line = " ".join(map(os.fsdecode, words if isinstance(words, (list, tuple)) else []))
    return not SHELL_SYNTAX.search(line) and ".py" not in line and os.path.basename(line.split()[0]) in FILTERS


def is_inquiry() -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") in (__name__, "gapscan_outside", "subprocess"):
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in INQUIRERS


def report_start(command: Any) -> None:
    """A child may use the project's code where gapscan does not see it, as a built copy or a container does."""
    if trace.IS_MEASURING and not trace.IS_CHILD:
        try:
            if is_inquiry() or is_filter(command):
                return
        except (TypeError, LookupError):
            pass  # What is not understood is reported.
        trace.emit("spawned", test="" if trace.shared else trace.test, case=trace.case)


def report_starts_by(name: str) -> None:
    original = getattr(os, name)

    @functools.wraps(original)
    def start(*arguments: Any, **named: Any) -> Any:
        report_start(arguments)
        return original(*arguments, **named)

    setattr(os, name, start)


def with_tracing(environment: Mapping[str, str]) -> dict[str, str]:
    ours = {**AT_START, **trace.owner_variables(), "PYTHONDONTWRITEBYTECODE": "1"}
    folders = [it for it in environment.get("PYTHONPATH", "").split(os.pathsep) if it and it != SHIMS]
    return {**environment, **ours, "PYTHONPATH": os.pathsep.join([SHIMS, *folders])}


def has_tracing(environment: Mapping[str, str]) -> bool:
    return "GAPSCAN_WORK" in environment and SHIMS in environment.get("PYTHONPATH", "")


@functools.lru_cache(maxsize=None)  # It is done once.
def follow() -> None:
    original = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(self: Any, args: Any, *more: Any, **named: Any) -> None:
        report_start(args)
        environment = os.environ if named.get("env") is None else named["env"]
        try:
            if not has_tracing(environment) and may_run_python(args, named.get("shell", False)):
                named["env"] = with_tracing(environment)
        except (OSError, TypeError, LookupError):
            pass  # Popen itself says what is wrong with the command.
        original(self, args, *more, **named)

    subprocess.Popen.__init__ = start  # type: ignore[method-assign]
    if trace.IS_MEASURING and not trace.IS_CHILD:
        trace.emit("watches_spawns")
        for name in ("system", "forkpty"):
            if hasattr(os, name):
                report_starts_by(name)
