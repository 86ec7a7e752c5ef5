"""Finds the child processes that outlive the case which started them, as the workers of a pool may.

Later cases may use such a child, and it cannot know. So all that it ran is reported again, as shared.
"""

from __future__ import annotations

import os
from binascii import crc32
from os import F_OK, access, getpid

import gapscan_trace as trace

PREFIX = "children-"
registered_process = 0


def list_of_children() -> str:
    """The file that lists the children of the present case."""
    return f"{trace.WORK}{os.sep}{PREFIX}{crc32((trace.quoted(trace.test) + trace.case_as_json).encode())}"


def register() -> int:
    """Called in the child of a case whenever it has run some of the project. Returns the id of its process."""
    global registered_process
    if registered_process != getpid():
        trace.append(f"{getpid()}\n", list_of_children())
        registered_process = getpid()
    return registered_process


def processes_in(path: str) -> list[int]:
    return [int(line) for line in trace.read(path).split()]


def may_be_alive(process: int) -> bool:
    # On Windows, this way of asking would end the process.
    if os.name != "posix":
        return True
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def forget_ended_children() -> None:
    """Called as a case ends. A list that stays, or that is only begun later, has a survivor in it."""
    path = list_of_children()
    if access(path, F_OK) and not any(map(may_be_alive, processes_in(path))):
        os.unlink(path)


def share_their_work() -> None:
    """Called once all cases have run."""
    lists = [os.path.join(trace.WORK, name) for name in os.listdir(trace.WORK) if name.startswith(PREFIX)]
    starts = tuple(f'{{"ran":{{"process":{process},' for path in lists for process in processes_in(path))
    if not starts:
        return
    theirs = [line for line in trace.read(trace.EVENTS).decode().splitlines(keepends=True) if line.startswith(starts)]
    trace.append("".join(line.replace('"shared":false', '"shared":true') for line in theirs if line.endswith("\n")))
