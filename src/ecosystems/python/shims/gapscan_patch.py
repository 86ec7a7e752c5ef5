"""Puts a mutant into the live functions of modules that are already imported."""

from __future__ import annotations
import __future__

import _ast as ast  # `ast` itself would be in the way of a project's own module
import gc
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

import gapscan_trace as trace

FUTURE_FLAGS = __future__.annotations.compiler_flag


def nested(code: CodeType, place: str = "") -> Iterator[tuple[str, CodeType]]:
    """Each code object with a name that a mutant elsewhere does not change."""
    counts: dict[str, int] = {}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            counts[inner.co_name] = counts.get(inner.co_name, 0) + 1
            name = f"{place}/{inner.co_name}#{counts[inner.co_name]}"
            yield name, inner
            yield from nested(inner, name)


class Definition:
    """A function that lies in no other. Its lines are counted from 0, and `end` is past the last."""

    def __init__(self, node: Any, classes: list[str]) -> None:
        self.name, self.classes = node.name, classes
        self.start = min(it.lineno for it in (node, *node.decorator_list)) - 1
        self.body, self.end = node.body[0].lineno - 1, node.end_lineno
        self.indent, self.body_indent = node.col_offset, node.body[0].col_offset

    def code_among(self, codes: Iterator[tuple[str, CodeType]]) -> tuple[str, CodeType]:
        return next(it for it in codes if (it[1].co_name, it[1].co_firstlineno) == (self.name, self.start + 1))

    def alone(self, lines: list[bytes], has_class_cell: bool) -> bytes:
        """A source with just these lines of the function, where they were and in classes of the same names."""
        headers = [b" " * depth + b"class %s:\n" % name.encode() for depth, name in enumerate(self.classes)]
        if self.indent and not headers:
            headers = [b"if 1:\n"]
        # The function must keep its closure, even if the mutant has taken its `super()` away.
        ending = b"\n" + b" " * self.body_indent + b"if 0: __class__\n" if has_class_cell else b""
        return b"".join([b"\n" * (self.start - len(headers)), *headers, *lines, ending])


def definitions(node: Any, classes: list[str]) -> Iterator[Definition]:
    for name in ("body", "orelse", "finalbody", "handlers"):
        for inner in getattr(node, name, ()):
            if isinstance(inner, (ast.FunctionDef, ast.AsyncFunctionDef)):
                yield Definition(inner, classes)
            else:
                yield from definitions(inner, [*classes, inner.name] if isinstance(inner, ast.ClassDef) else classes)


class LiveFile:
    def __init__(self, filename: str, functions: list[FunctionType]) -> None:
        source = trace.read(filename)
        tree: Any = compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        code = compile(tree, filename, "exec", dont_inherit=True)
        self.filename, self.lines, self.flags = filename, source.splitlines(True), code.co_flags & FUTURE_FLAGS
        self.definitions, self.codes = list(definitions(tree, [])), list(nested(code))
        places = {code: place for place, code in self.codes}
        # A place is empty if the function's code is not the file's.
        self.functions = [(function, places.get(function.__code__, "")) for function in functions]
        self.is_all_known = all(place for _, place in self.functions)

    def by_function(self, mutant: bytes) -> list[tuple[FunctionType, CodeType]] | None:
        """Compiles only the function whose body differs. None if there is no such."""
        lines = mutant.splitlines(True)
        first = next((at for at, pair in enumerate(zip(lines, self.lines)) if pair[0] != pair[1]), -1)
        changed = next((it for it in self.definitions if it.body <= first < it.end), None)
        if not changed or not self.is_all_known:
            return None
        end = changed.end + len(lines) - len(self.lines)
        if end <= first or lines[end:] != self.lines[changed.end :]:
            return None
        try:
            place, old = changed.code_among(iter(self.codes))
            source = changed.alone(lines[changed.start : end], "__class__" in old.co_freevars)
            _, code = changed.code_among(nested(compile(source, self.filename, "exec", self.flags, dont_inherit=True)))
        except (SyntaxError, StopIteration):
            return None
        if code.co_freevars != old.co_freevars:
            return None
        new = {place: code, **dict(nested(code, place))}
        return [(function, new[at]) for function, at in self.functions if f"{at}/".startswith(f"{place}/")]

    def by_file(self, mutant: bytes) -> list[tuple[FunctionType, CodeType]]:
        new = dict(nested(compile(mutant, self.filename, "exec", dont_inherit=True)))
        return [(function, new[place]) for function, place in self.functions]


class Patcher:
    def __init__(self) -> None:
        found: dict[str, list[FunctionType]] = {}
        for it in gc.get_objects():
            if type(it) is FunctionType and trace.project_path(it.__code__.co_filename) in trace.TARGETS:
                found.setdefault(it.__code__.co_filename, []).append(it)
        self.files = [LiveFile(filename, functions) for filename, functions in found.items()]
        self.mutants: list[tuple[LiveFile, bytes]] = []
        # None if the mutant does not fit.
        self.changes: list[tuple[FunctionType, CodeType]] | None = []

    def prepare(self) -> None:
        """Called in the server, whose memory is warm and need not be copied."""
        mutants = [(file, trace.mutant_source(file.filename)) for file in self.files]
        present = [(file, mutant) for file, mutant in mutants if mutant is not None]
        if present == self.mutants:
            return
        self.mutants, self.changes = present, []
        try:
            for file, mutant in present:
                changes = file.by_function(mutant)
                self.changes += file.by_file(mutant) if changes is None else changes
        except Exception:  # noqa: BLE001 - a function is gone, the text does not compile, or a warning is an error
            self.changes = None

    def put_mutant_in(self) -> bool:
        """Called in the child. Returns whether the mutant fits."""
        if self.changes is None or any(old.__code__.co_freevars != new.co_freevars for old, new in self.changes):
            return False
        for function, code in self.changes:
            function.__code__ = code
        if self.mutants:
            trace.emit("loaded")
        return True
