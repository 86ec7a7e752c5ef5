"""Reports the data files and templates that each case uses, while measuring.

A file that is kept once it is read is opened only for the first test that needs it. So each use of a template of Django
or Jinja is reported, and any other read that may fill a cache is reported as shared.
"""

from __future__ import annotations

import sys

import gapscan_record as record
import gapscan_trace as trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# The packages that open a file for their caller, and keep nothing of it.
GO_BETWEENS = (
    *("pathlib", "codecs", "configparser", "filecmp", "shutil", "pkgutil", "importlib"),
    *("zipfile", "tarfile", "gzip", "bz2", "lzma", "gapscan_trace", "gapscan_reads"),
)
# The modules of libraries that open a file anew for each use, or whose templates are watched.
TEMPLATE_LOADERS = ("django.template.loaders.filesystem", "jinja2.loaders")
KNOWN_OPENERS = (*TEMPLATE_LOADERS, "django.core.management.commands.loaddata")
# Jinja runs a template that others import only once.
MAKES_JINJA_MODULE = ("_get_default_module", "_get_default_module_async")

# What has been reported since the present case began.
reported: set[str] = set()
reported_for = ("", "")
watched_engines: set[str] = set()


def stack() -> list[FrameType]:
    """The innermost frame comes first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_kept_by_library(frames: list[FrameType]) -> bool:
    """A library may keep what it opens, as gettext does, and so may one whose loader the project has extended."""
    callers = [frame for frame in frames if module_of(frame).partition(".")[0] not in GO_BETWEENS]
    if not callers or not trace.project_path(callers[0].f_code.co_filename):
        return not callers or module_of(callers[0]) not in KNOWN_OPENERS
    return any(module_of(frame).startswith(("django.template.loaders", "jinja2.loaders")) for frame in callers)


def may_fill_a_cache(frame: FrameType) -> bool:
    code = frame.f_code
    if record.call_mark(code) is None:
        return code.co_name in MAKES_JINJA_MODULE or module_of(frame) == "django.templatetags.cache"
    return any("cache" in name.lower() or "memo" in name.lower() for name in (code.co_name, *code.co_names))


def report(path: str, frames: list[FrameType], is_kept: bool) -> None:
    global reported_for
    is_on_import = bool(record.imports_under_way or record.shares_rest_of_case)
    shared = is_kept or trace.shared or is_on_import or any(map(may_fill_a_cache, frames))
    calls = sorted({mark for mark in (record.call_mark(frame.f_code) for frame in frames) if mark is not None})
    test = "" if trace.shared else trace.test
    owner = f'"test":{trace.quoted(test)},"case":{trace.case_as_json},"shared":{str(shared).lower()}'
    line = f'{{"read":{{"file":{trace.quoted(path)},{owner},"calls":{calls}}}}}\n'
    if reported_for != (test, trace.case_as_json):
        reported_for = (test, trace.case_as_json)
        reported.clear()
    if line not in reported:
        reported.add(line)
        trace.append(line)


def note_opened(path: str) -> None:
    # An engine cannot have kept a template before it has opened one, so this is early enough.
    watch_engines()
    frames = stack()
    report(path, frames, is_kept_by_library(frames))


def note_template(filename: object) -> None:
    path = trace.project_path(filename) if isinstance(filename, str) else ""
    if path:
        report(path, stack(), False)


def after(owner: Any, method: str, note: Callable[[Any, Any], None]) -> None:
    """Has `note` called with the object and the result of each call of a method, even of one that raises."""
    original = getattr(owner, method)

    def watched(self: object, *arguments: object, **named: object) -> object:
        __tracebackhide__ = True
        result = None
        try:
            result = original(self, *arguments, **named)
        finally:
            note(self, result)
        return result

    watched.__wrapped__ = original  # type: ignore[attr-defined]
    setattr(owner, method, watched)


def note_django_template(template: object) -> None:
    note_template(getattr(getattr(template, "origin", None), "name", None))


def watch_engines() -> None:
    django = sys.modules.get("django.template.engine")
    if django and hasattr(django, "Engine") and "django" not in watched_engines:
        watched_engines.add("django")
        after(django.Engine, "find_template", lambda _, found: note_django_template(found and found[0]))
        after(django.Template, "render", lambda template, _: note_django_template(template))
    jinja = sys.modules.get("jinja2.environment")
    if jinja and hasattr(jinja, "Template") and "jinja" not in watched_engines:
        watched_engines.add("jinja")
        after(jinja.Environment, "_load_template", lambda _, found: note_template(getattr(found, "filename", None)))
        after(jinja.Template, "new_context", lambda template, _: note_template(template.filename))
