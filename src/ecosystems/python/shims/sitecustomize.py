"""Starts gapscan's tracing in every Python process of a test run, and then the environment's own sitecustomize."""

import os
import sys
from importlib.machinery import PathFinder


def chain() -> None:
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


chain()
if "GAPSCAN_WORK" in os.environ:
    import gapscan_trace

    gapscan_trace.start()
