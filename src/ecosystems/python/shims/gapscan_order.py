"""Keeps a suite of unittest to the cases that a mutant is to meet, as nearly in gapscan's order as is safe and quick."""

from __future__ import annotations

import sys
from typing import Any
from unittest import TestCase, TestSuite

import gapscan_trace as trace
from gapscan_unittest import cases_of, file_of, is_stand_in, name_of


def is_plain(suite: Any) -> bool:
    """A suite of any other class may set up what its cases need, so they must stay in it."""
    return isinstance(suite, TestCase) or (type(suite) is TestSuite and all(map(is_plain, suite)))


def keep_only(suite: Any, kept: set[int]) -> None:
    if isinstance(suite, TestSuite) and hasattr(suite, "_tests"):
        suite._tests[:] = [it for it in suite._tests if not isinstance(it, TestCase) or id(it) in kept]
        for inner in suite:
            keep_only(inner, kept)


def spoils_the_database(case: TestCase) -> bool:
    """Django runs these last, as they empty the tables that its migrations have filled."""
    django: Any = sys.modules.get("django.test.testcases")
    return bool(django) and isinstance(case, django.TransactionTestCase) and not isinstance(case, django.TestCase)


def in_groups(cases: list[TestCase]) -> list[TestCase]:
    """The cases of a class stay together, and those of a module that is set up, so that either is set up once."""
    first: dict[object, int] = {}
    ranks = {}
    for position, case in enumerate(cases):
        module = sys.modules.get(type(case).__module__)
        group = module if hasattr(module, "setUpModule") or hasattr(module, "tearDownModule") else type(case)
        places = first.setdefault(group, position), first.setdefault(type(case), position)
        ranks[id(case)] = spoils_the_database(case), places
    return sorted(cases, key=lambda case: ranks[id(case)])


class Chooser:
    """What a server can do once is done in making it."""

    def __init__(self, suite: Any) -> None:
        self.suite, self.is_plain = suite, is_plain(suite)
        # Each tells of a file that could not be imported, or skipped itself.
        self.stand_ins = [case for case in cases_of(suite) if is_stand_in(case)]
        self.by_id: dict[str, list[TestCase]] = {}
        for case in cases_of(suite):
            if not is_stand_in(case):
                self.by_id.setdefault(trace.encodable(f"{file_of(case)}::{name_of(case)}"), []).append(case)

    def choose(self) -> dict[tuple[str, str], None]:
        """Returns the file and the name of each case that is left, in order."""
        wanted = trace.listed("cases")
        if not wanted or not all(case in self.by_id for case in wanted):
            starts = tuple(f"{file}::" for file in trace.requested_files()) if trace.is_served else ("",)
            wanted = [case for case in self.by_id if case.startswith(starts)]
        cases = [case for name in wanted if name not in trace.cases_left_out for case in self.by_id[name]]
        cases = self.stand_ins + in_groups(cases)
        if self.is_plain:
            self.suite._tests[:] = cases
        else:
            keep_only(self.suite, set(map(id, cases)))
        return dict.fromkeys((file_of(case), case.id()) for case in cases)
