"""Tells the tracer which test is running, under unittest and the runners built on it."""

from __future__ import annotations

import sys
from time import perf_counter
from unittest import TestCase, TestResult

import gapscan_trace as trace

original = TestCase.run
is_running = False


def counts(result: TestResult | None) -> tuple[int, int]:
    failed = sum(len(getattr(result, kind, ())) for kind in ("failures", "errors", "unexpectedSuccesses"))
    return failed, len(getattr(result, "skipped", ()))


def run(self: TestCase, result: TestResult | None = None) -> TestResult | None:
    global is_running
    file = trace.project_path(getattr(sys.modules.get(type(self).__module__), "__file__", None) or "<none>")
    # pytest reports its own cases, and a test of a test framework runs cases within itself.
    if is_running or "gapscan_pytest" in sys.modules:
        return original(self, result)
    is_running, before, started = True, counts(result), perf_counter()
    trace.enter(file, False)
    try:
        return original(self, result)
    finally:
        is_running = False
        trace.enter("", True)
        failed, skipped = (now > then for now, then in zip(counts(result), before))
        outcome = "failed" if failed else "skipped" if skipped else "passed"
        trace.emit("case", file=file, name=self.id(), outcome=outcome, seconds=perf_counter() - started)


def watch() -> None:
    TestCase.run = run  # type: ignore[method-assign]
