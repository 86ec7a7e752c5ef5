"""A pytest plugin: tells the tracer which test is running, reports outcomes, and keeps to the cases asked for.

It has no asserts, so pytest can save itself the time: PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import gapscan_children
import gapscan_trace as trace
import gapscan_trim
import pytest

NARROWING_FLAGS = ("-k", "-m", "--deselect", "--sw", "--stepwise", "--splits", "--testmon")


def file_of(node: Any) -> str:
    return trace.project_path(str(getattr(node, "path", None) or node.fspath))


def name_of(item: pytest.Item) -> str:
    name = item.nodeid.partition("::")[2]
    # xdist adds `@group` to an id, which pytest would not take back.
    start, own_name, _ = name.rpartition(item.name + "@")
    return start + item.name if own_name and not name.endswith(item.name) else name


def id_of(item: pytest.Item) -> str:
    """It does not depend on pytest's rootdir."""
    return f"{file_of(item)}::{name_of(item)}"


def chooser(items: list[pytest.Item]) -> Callable[[], bool]:
    """What it returns keeps the cases that gapscan lists, in its order, and says whether it has found them.

    If their ids differ between processes, it keeps all cases of the files.
    """
    ids = [trace.encodable(id_of(item)) for item in items]
    by_id: dict[str, list[pytest.Item]] = {}
    for case, item in zip(ids, items):
        by_id.setdefault(case, []).append(item)

    def choose() -> bool:
        wanted = trace.listed("cases")
        has_found_all = all(case in by_id for case in wanted)
        if not wanted or not has_found_all:
            files = trace.requested_files() if trace.is_served else {""}
            starts = tuple(start for file in files for start in ((f"{file}::", f"{file}/") if file else ("",)))
            wanted = [case for case in by_id if case.startswith(starts)]
        items[:] = [item for case in wanted if case not in trace.cases_left_out for item in by_id[case]]
        return has_found_all

    return choose


def leave_cases_out(items: list[pytest.Item]) -> None:
    kept = [item for item in items if not trace.is_left_out(file_of(item), name_of(item))]
    for file in set(map(file_of, items)) - set(map(file_of, kept)):
        trace.emit("left_alone", file=file)
    items[:] = kept


class FixtureOwner:
    """Whose doing a fixture is that outlives its case: that of the file, or if it is shared, of all tests."""

    def __init__(self, scope: str) -> None:
        serves_all = scope in ("session", "package")
        self.test, self.is_shared = trace.test, trace.shared or trace.IS_MUTATING or serves_all
        self.file = "" if serves_all else trace.test.partition("::")[0]
        self.around = trace.test, trace.shared, trace.case
        self.file_around = ""

    def enter(self) -> None:
        self.around = trace.test, trace.shared, trace.case
        trace.enter(self.test, self.is_shared)
        if trace.outside:
            self.file_around, trace.outside.fixture_file = trace.outside.fixture_file, self.file

    def leave(self) -> None:
        trace.enter(*self.around)
        if trace.outside:
            trace.outside.fixture_file = self.file_around


def is_ignored(session: pytest.Session, file: str) -> bool:
    path, config = Path(file).absolute(), session.config
    try:
        inside = [it for it in (path, *path.parents) if config.rootpath in it.parents]
        return any(session.gethookproxy(it).pytest_ignore_collect(collection_path=it, config=config) for it in inside)
    except Exception:  # noqa: BLE001 - the hook has other parameters in older versions
        return False


class Plugin:
    def __init__(self) -> None:
        self.outcome, self.seconds = "passed", 0.0
        self.collected_files: set[str] = set()

    def pytest_sessionstart(self) -> None:
        trace.emit("started")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A worker of xdist may finish while the others are still in their cases.
        if trace.recorder and not hasattr(session.config, "workerinput"):
            trace.recorder.survivors.share_their_work()
        trace.emit("finished")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Generator[None, Any, None]:
        yield
        # xdist's first process runs no test, and the workers that it starts are no test's children.
        if trace.MODE not in ("mutant", "list") and trace.test:
            trace.enter("", True)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        if isinstance(collector, pytest.File):
            self.collected_files.add(file_of(collector))
        if any(isinstance(it, pytest.File) for it in collector.listchain()):
            # A mutant that is put in after collection would come too late for this.
            trace.enter(file_of(collector), trace.IS_MUTATING)
        report = (yield).get_result()
        if trace.IS_MEASURING:
            # The hooks that sort and choose the cases work for all files.
            trace.enter("", True)
        if not report.passed:
            trace.emit("case", file=file_of(collector), name="", outcome=report.outcome, seconds=0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """pytest runs any file that it is given, even one that a conftest.py tells it to leave alone."""
        if "GAPSCAN_CHOSE_FILES" in os.environ:
            ignored = [it for it in session.config.args if it.endswith(".py") and is_ignored(session, it)]
            session.config.args = [it for it in session.config.args if it not in ignored]
            for file in ignored:
                trace.emit("left_alone", file=trace.project_path(os.path.abspath(file)))

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        for file in {file_of(item) for item in items}:
            trace.emit("left_alone", file=file)
        # What the project's settings leave out is never run, so only the command line makes a run partial.
        if items and any(it.startswith(NARROWING_FLAGS) for it in map(str, items[0].config.invocation_params.args)):
            trace.emit("partial")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        leaves_tests_out = any(getattr(config.option, name, False) for name in ("collectonly", "setuponly", "lf"))
        if leaves_tests_out or any("::" in argument for argument in config.args):
            trace.emit("partial")
        unwanted = set(trace.listed("unwanted"))
        items[:] = [item for item in items if file_of(item) not in unwanted] if unwanted else items
        if trace.cases_left_out and trace.MODE != "mutant":
            leave_cases_out(items)
        # A server chooses later, for each run.
        if trace.MODE == "mutant" and not trace.is_served:
            chooser(items)()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if trace.IS_MUTATING:
            gapscan_trim.lighten_cases(session)
        runs_nothing = session.config.option.collectonly or getattr(session.config.option, "setuponly", False)
        if trace.MODE == "mutant" or (runs_nothing and trace.MODE != "list"):
            return
        planned = Counter(file for file, _ in {(file_of(item), name_of(item)) for item in session.items})
        for file in self.collected_files.union(planned).difference(trace.listed("unwanted")):
            trace.emit("planned", file=file, cases=planned[file])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        # A pytest that this test starts need not find the plugin.
        if __name__ in os.environ.get("PYTEST_PLUGINS", ""):
            os.environ["PYTEST_PLUGINS"] = os.environ["PYTEST_PLUGINS"].replace(__name__, "").strip(",")
        self.outcome, self.seconds = "passed", 0.0
        trace.enter(id_of(item) if trace.IS_MUTATING else file_of(item), False, name_of(item))
        # `pytest.exit` and Ctrl-C leave a case without an outcome.
        if not (yield).excinfo and not getattr(item.config.option, "setuponly", False):
            trace.emit("case", file=file_of(item), name=name_of(item), outcome=self.outcome, seconds=self.seconds)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        owner = FixtureOwner(fixturedef.scope)
        # Finalizers run last to first, so these two enclose the fixture's teardown.
        if trace.MODE != "mutant":
            fixturedef.addfinalizer(owner.leave)
        owner.enter()
        yield
        owner.leave()
        if trace.MODE != "mutant":
            fixturedef.addfinalizer(owner.enter)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.seconds += report.duration
        if report.outcome in ("failed", "skipped") and self.outcome != "failed":
            self.outcome = report.outcome


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> Generator[None, Any, None]:
    known = early_config.known_args_namespace
    if trace.IS_MUTATING and not trace.IS_CHILD:
        gapscan_trim.leave_asserts_plain()
    # pytest-cov would take the tracer's place, and write its data into the project.
    if hasattr(known, "no_cov") and trace.MODE != "calls-beside":
        known.no_cov = True
        args.append("--no-cov")
    if hasattr(known, "numprocesses") and trace.IS_MUTATING:
        args.extend(["-n", "0"])
    yield


def pytest_configure(config: pytest.Config) -> None:
    if not trace.IS_CHILD:
        config.pluginmanager.register(Plugin())
        gapscan_children.follow()


def watch_rewritten_modules() -> None:
    """pytest imports tests, conftest.py files and plugins with a loader of its own. A plugin may be a source."""
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    if hasattr(rewrite, "AssertionRewritingHook"):
        trace.recorder.share_imports(rewrite.AssertionRewritingHook)
    if rewrite and "gapscan_load" in sys.modules:
        sys.modules["gapscan_load"].skip_bytecode_of_sources(rewrite)


if trace.recorder:
    trace.recorder.set_eager(False)
    watch_rewritten_modules()
