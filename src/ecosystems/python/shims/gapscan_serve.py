"""Starts a server: `python -m gapscan_serve MODE RUNNER OPTIONS`, where the runner is a module or a script.

`collected` forks once the tests are loaded, and puts the mutant into the live functions. `fresh` forks before any of
the project is.
"""

from __future__ import annotations

import sys


def main() -> None:
    mode, runner, *options = sys.argv[1:]
    if runner == "pytest":
        import gapscan_serve_pytest

        gapscan_serve_pytest.main(mode, options)
    else:
        import gapscan_serve_unittest

        gapscan_serve_unittest.main(mode, runner, options)


main()
