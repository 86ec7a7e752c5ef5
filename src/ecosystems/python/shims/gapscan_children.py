"""Follows tests into the children to which they give an environment of their own."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from typing import Any

import gapscan_trace as trace

SHIMS = os.path.dirname(__file__)
INTERPRETER = re.compile(r"(python|pypy|(ba|da|z)?sh$|uv$|make$)")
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
        environment = os.environ if named.get("env") is None else named["env"]
        try:
            if not has_tracing(environment) and may_run_python(args, named.get("shell", False)):
                named["env"] = with_tracing(environment)
        except (OSError, TypeError, LookupError):
            pass  # Popen itself says what is wrong with the command.
        original(self, args, *more, **named)

    subprocess.Popen.__init__ = start  # type: ignore[method-assign]
