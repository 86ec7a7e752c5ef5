"""Runs tests again and again by forking, so that starting the runner, or even loading the tests, is paid for once.

Each line on stdin asks for a run, and gets its exit status as a line on stdout. The first line says "ready".
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

import gapscan_trace as trace

# The mutant cannot be put in this way, and needs a slower path.
UNFIT = 77
# A child took a short cut that led nowhere, and asks to be replaced by one that takes none.
AGAIN = 78

requests, replies = os.fdopen(os.dup(0)), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
takes_short_cuts = True


def status_of(child: int) -> int:
    status = os.waitpid(child, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -1


def has_threads() -> bool:
    """A fork would lack them."""
    return "threading" in sys.modules and sys.modules["threading"].active_count() > 1


def serve(before: Callable[[], object] = object, after: Callable[[], object] = object) -> None:
    """Returns in a child for each request. The server calls `before` and `after` around each."""
    global takes_short_cuts
    if has_threads():
        after()
        os._exit(UNFIT)
    gc.freeze()
    after()
    os.write(replies, b"ready\n")
    for _ in requests:
        before()
        for takes_short_cuts in (True, False):  # noqa: B007 - the child reads it
            child = os.fork()
            if child == 0:
                trace.read_request()
                return
            status = status_of(child)
            if status != AGAIN:
                break
        after()
        os.write(replies, b"%d\n" % status)
    os._exit(0)


def finish(status: int) -> NoReturn:
    """Ends a run without the runner's summary, which nobody reads."""
    trace.emit("finished")
    os._exit(status)
