"""Keeps unittest, or Django's runner, loaded between mutants."""

from __future__ import annotations

import os
import runpy
import sys
from typing import Any

import gapscan_django as django
import gapscan_fork as fork
import gapscan_preload as preload
import gapscan_trace as trace
import gapscan_unittest as watcher
from gapscan_patch import Patcher


def labels() -> list[str]:
    """What the runner must be given in order to load the files of the present request."""
    pairs = trace.listed("labels")
    label_of = dict(zip(pairs[::2], pairs[1::2]))
    return list(dict.fromkeys(label_of[file] for file in trace.listed("files")))


def serve_loaded_tests(suite: Any) -> None:
    if any(watcher.is_stand_in(case) and "Failed" in type(case).__name__ for case in watcher.cases_of(suite)):
        os._exit(fork.UNFIT)
    patcher = Patcher()
    if trace.IS_DJANGO:
        databases = django.KeptDatabases()

        def prepare() -> None:
            patcher.prepare()
            databases.put_back()

        fork.serve(before=prepare, after=django.remove_files)
    else:
        fork.serve(before=patcher.prepare)
    if not patcher.put_mutant_in():
        os._exit(fork.UNFIT)
    watcher.after_suite = lambda result: os._exit(0 if result.wasSuccessful() else 1)


def run_scout(_suite: Any) -> None:
    django.remove_files()
    preload.report_back()


def refuse_database_servers() -> None:
    """A database on a server would be shared by all forks, and be left behind when they are killed."""
    if django.has_database_server():
        if preload.is_scout:
            preload.report_back()
        os._exit(fork.UNFIT)


def main(mode: str, runner: str, options: list[str]) -> None:
    trace.is_served = True
    if mode == "collected":
        watcher.before_suite = serve_loaded_tests
    else:
        preload.preload()
        if preload.is_scout:
            watcher.before_suite = run_scout
        else:
            fork.serve()
    if mode == "collected" or preload.is_scout:
        django.before_databases = refuse_database_servers
    sys.argv = [runner, *options, *labels()]
    watcher.keep_to(trace.requested_files())
    if runner == "unittest":
        runpy.run_module(runner, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(runner))
        runpy.run_path(runner, run_name="__main__")
