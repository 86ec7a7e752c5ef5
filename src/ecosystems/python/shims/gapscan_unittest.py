"""Tells the tracer which test is running, and reports outcomes, under unittest and the runners built on it."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from time import perf_counter
from types import ModuleType
from typing import Any
from unittest import TestCase, TestLoader, TestResult, TestSuite, TextTestRunner

import gapscan_trace as trace

run_case = TestCase.run
run_suite = TextTestRunner.run
load_module = TestLoader.loadTestsFromModule
set_up_module = TestSuite._handleModuleFixture  # type: ignore[attr-defined]
tear_down_module = TestSuite._handleModuleTearDown  # type: ignore[attr-defined]
set_up_class = TestSuite._handleClassSetUp  # type: ignore[attr-defined]
tear_down_class = TestSuite._tearDownPreviousClass  # type: ignore[attr-defined]

is_in_case = False
is_in_suite = False
# The file of the case before this one, whose class and module may still have to be torn down.
previous_file = ""
# Each case that a whole module gave, as its file and its id.
loaded: set[tuple[str, str]] = set()
# The only files to load, for a server.
served_files: set[str] | None = None
# A server puts its own functions here. They are given the suite, and its result.
before_suite: Callable[[Any], object] = id
after_suite: Callable[[Any], object] = id


def is_nested() -> bool:
    """pytest reports its own cases, and a test of a test framework runs cases within itself."""
    return is_in_case or "gapscan_pytest" in sys.modules


def cases_of(suite: Any) -> Iterator[Any]:
    if isinstance(suite, TestCase):
        yield suite
    elif hasattr(suite, "__iter__"):
        for inner in suite:
            yield from cases_of(inner)


def file_of_module(module: ModuleType | None) -> str:
    return trace.project_path(getattr(module, "__file__", None) or "<none>")


def is_stand_in(case: Any) -> bool:
    """The loader puts a case of its own in the place of a module that fails, or is skipped, on import."""
    return type(case).__module__ == "unittest.loader"


def file_of(case: Any) -> str:
    if is_stand_in(case):
        ending = "/" + case._testMethodName.replace(".", "/") + ".py"
        return next((file for file in served_files or trace.listed("wanted") if ("/" + file).endswith(ending)), "")
    return getattr(case, "_gapscan_file", None) or file_of_module(sys.modules.get(type(case).__module__))


def name_of(case: Any) -> str:
    return case.id() if isinstance(case, TestCase) and not is_stand_in(case) else ""


def enter_case(file: str, name: str) -> None:
    trace.enter(f"{file}::{name}" if trace.IS_MUTATING else file, False, name)


def leave_cases_out(suite: Any) -> None:
    if not trace.cases_left_out or trace.MODE == "mutant":
        return
    files = {file_of(case) for case in cases_of(suite)}
    drop_cases(suite)
    for file in files - {file_of(case) for case in cases_of(suite)}:
        trace.emit("left_alone", file=file)


def drop_cases(suite: Any) -> None:
    if isinstance(suite, TestSuite):
        suite._tests[:] = [it for it in suite._tests if not trace.is_left_out(file_of(it), name_of(it))]
        for inner in suite:
            drop_cases(inner)


def load(self: TestLoader, module: ModuleType, *arguments: Any, **named: Any) -> TestSuite:
    if is_nested():
        return load_module(self, module, *arguments, **named)
    file = file_of_module(module)
    if trace.IS_DJANGO and trace.IS_MUTATING:
        import gapscan_django

        gapscan_django.watch()
    is_unwanted = file in UNWANTED if served_files is None else file not in served_files
    if is_unwanted and not hasattr(module, "__path__"):
        return self.suiteClass([])
    if self.testNamePatterns:
        trace.emit("partial")
    suite = load_module(self, module, *arguments, **named)
    for case in cases_of(suite):
        # A case belongs to the file that collects it, wherever its class is defined.
        vars(case).setdefault("_gapscan_file", file)
    leave_cases_out(suite)
    cases = list(cases_of(suite))
    loaded.update((file_of(case), case.id()) for case in cases)
    if not hasattr(module, "__path__") and (not cases or trace.MODE == "list"):
        trace.emit("planned", file=file, cases=len(cases))
    if trace.MODE == "list":
        return self.suiteClass([])
    return suite


def follow_children() -> None:
    # It is imported only now, as most processes never run a test.
    import gapscan_children

    gapscan_children.follow()


def enter_file(file: str) -> None:
    """What sets a module or a class up, or tears it down, is the doing of the whole file that needs it."""
    if not is_nested():
        trace.enter(file, not file)


def end_class(self: TestSuite, next_case: Any, result: TestResult) -> None:
    if type(next_case) is not getattr(result, "_previousTestClass", None):
        enter_file(previous_file)
    tear_down_class(self, next_case, result)


def end_module(self: TestSuite, result: TestResult) -> None:
    next_file = trace.test
    enter_file(previous_file)
    tear_down_module(self, result)
    enter_file(next_file)
    if trace.recorder and not is_nested():
        # This may be the last that a worker of Django's runner does.
        trace.recorder.flush()


def begin_module(self: TestSuite, case: Any, result: TestResult) -> None:
    if type(case) is not getattr(result, "_previousTestClass", None):
        # A worker that Django's runner has spawned starts here.
        follow_children()
        enter_file(file_of(case))
    set_up_module(self, case, result)


def begin_class(self: TestSuite, case: Any, result: TestResult) -> None:
    """The case starts right after this. Django does some of its work for a case before `run`, and some after it."""
    global previous_file
    set_up_class(self, case, result)
    if not is_nested():
        previous_file = file_of(case)
        enter_case(previous_file, name_of(case))


def counts(result: Any) -> tuple[int, int]:
    """How many failures and skips a result has seen."""
    if not hasattr(getattr(result, "failures", ()), "__len__"):
        # A worker of Django's runner keeps only a list of the calls to make in the first process.
        calls = Counter(event[0] for event in result.events)
        failed = sum(calls[it] for it in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"))
        return failed, calls["addSkip"]
    failed = sum(len(getattr(result, kind, ())) for kind in ("failures", "errors", "unexpectedSuccesses"))
    return failed, len(getattr(result, "skipped", ()))


def run(self: TestCase, result: TestResult | None = None) -> TestResult | None:
    global is_in_case
    if is_nested():
        return run_case(self, result)
    file, name, before, started = file_of(self), name_of(self), counts(result), perf_counter()
    enter_case(file, name)
    if trace.MODE == "mutant" and result is not None:
        # Nobody reads the traceback.
        vars(result)["_exc_info_to_string"] = lambda *_: "failed"
    is_in_case = True
    try:
        returned = run_case(self, result)
    finally:
        is_in_case = False
    failed, skipped = (now > then for now, then in zip(counts(result), before))
    outcome = "failed" if failed else "skipped" if skipped else "passed"
    trace.emit("case", file=file, name=name, outcome=outcome, seconds=perf_counter() - started)
    return returned


def report_errors_outside_cases(result: TestResult, planned: dict[tuple[str, str], None]) -> set[str]:
    """Returns the files that had one. A fixture's error is described as `setUpClass (module.Class)`."""
    files: set[str] = set()
    for case, _ in result.errors:
        if isinstance(case, TestCase):
            if not is_stand_in(case) and (file_of(case), case.id()) in planned:
                trace.emit("failed_around", file=file_of(case), name=case.id())
            continue
        owner = re.sub(r".*\((.*)\)", r"\1.", case.id())
        concerned = [(file, name) for file, name in planned if name.startswith(owner)]
        if trace.MODE == "mutant" and concerned:
            # Running this case alone would show the error again.
            trace.emit("case", file=concerned[0][0], name=concerned[0][1], outcome="failed", seconds=0)
        for file in {file for file, _ in concerned} or {""}:
            trace.emit("failed_around", file=file, name=case.id())
            files.add(file)
    return files


def run_chosen(runner: TextTestRunner, suite: Any) -> Any:
    """Runs the cases that a mutant is to meet."""
    global is_in_suite
    from gapscan_order import Chooser

    chooser = Chooser(suite)
    before_suite(suite)
    planned = chooser.choose()
    trace.emit("started")
    is_in_suite = True
    result = run_suite(runner, suite)
    is_in_suite = False
    trace.enter("", True)
    report_errors_outside_cases(result, planned)
    trace.emit("finished")
    after_suite(result)
    return result


def run_all(self: TextTestRunner, suite: Any) -> Any:
    global is_in_suite
    if is_nested() or is_in_suite:
        return run_suite(self, suite)
    follow_children()
    if trace.MODE == "mutant":
        return run_chosen(self, suite)
    leave_cases_out(suite)
    cases = list(cases_of(suite))
    planned = dict.fromkeys((file_of(case), case.id()) for case in cases)
    # Django runs a case only once, even if several files import its class.
    lacks_cases = {name for _, name in loaded} - {name for _, name in planned}
    if lacks_cases or any(not hasattr(it, "_gapscan_file") and not is_stand_in(it) for it in cases):
        trace.emit("partial")
    for file in {file for file, _ in loaded.difference(planned)}:
        trace.emit("left_alone", file=file)
    cases_by_file = Counter(file for file, _ in planned)
    trace.emit("started")
    for file, number in cases_by_file.items():
        trace.emit("planned", file=file, cases=number)
    del cases
    is_in_suite = True
    result = run_suite(self, suite)
    is_in_suite = False
    trace.enter("", True)
    if trace.recorder:
        trace.recorder.survivors.share_their_work()
    broken = report_errors_outside_cases(result, planned)
    # A class that skips itself reports none of its cases.
    for file in () if result.shouldStop else set(cases_by_file) - broken:
        trace.emit("ended", file=file, passed=True)
    trace.emit("finished")
    loaded.clear()
    return result


UNWANTED = frozenset(trace.listed("unwanted"))


def keep_to(files: set[str]) -> None:
    global served_files
    served_files = files


def watch() -> None:
    TestCase.run = run  # type: ignore[method-assign]
    TestLoader.loadTestsFromModule = load  # type: ignore[method-assign]
    TestSuite._handleModuleFixture = begin_module  # type: ignore[attr-defined]
    TestSuite._handleModuleTearDown = end_module  # type: ignore[attr-defined]
    TestSuite._handleClassSetUp = begin_class  # type: ignore[attr-defined]
    TestSuite._tearDownPreviousClass = end_class  # type: ignore[attr-defined]
    TextTestRunner.run = run_all  # type: ignore[method-assign,assignment]
