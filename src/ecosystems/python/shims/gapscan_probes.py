"""Puts probes into the syntax tree of a source. Each stores a mark in a constant, so the code gains no names.

A probe has the line of the code that it stands before, so that tracebacks and coverage tools see nothing new.
"""

from __future__ import annotations

import _ast as ast  # `ast` itself would be in the way of a project's own module
import sys

from gapscan_record import function_position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Only plain values can be compiled. These stand for the sets of marks until the code is loaded.
CALLS, LINES = "\0gapscan calls", "\0gapscan lines"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
BLOCKS = ("body", "orelse", "finalbody")
CLAUSES = ("handlers", "cases")
# Walking every expression would take long. Only those on a line with one of these words can need a probe.
WORDS_OF_LATER_CODE = (b"yield", b"await", b"lambda", b"for")
LOAD, STORE = ast.Load(), ast.Store()


def place(line: int) -> dict[str, Any]:
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


def probe(marks: str, mark: int, line: int) -> ast.stmt:
    """`marks[mark] = None`"""
    at = place(line)
    key: Any = ast.Constant(mark, **at)
    if sys.version_info < (3, 9):
        key = ast.Index(key)
    return ast.Assign([ast.Subscript(ast.Constant(marks, **at), key, STORE, **at)], ast.Constant(None, **at), **at)


def passing(marks: str, mark: int, value: ast.expr) -> ast.expr:
    """`marks.passing(mark, value)`, which gives the value."""
    at = place(value.lineno)
    method = ast.Attribute(ast.Constant(marks, **at), "passing", LOAD, **at)
    return ast.Call(method, [ast.Constant(mark, **at), value], [], **at)


def before(marks: str, mark: int, value: ast.expr) -> ast.expr:
    """As `passing`, but the mark is stored even if the value raises."""
    at = place(value.lineno)
    return ast.BoolOp(ast.Or(), [passing(marks, mark, ast.Constant(None, **at)), value], **at)


def first_line(statement: Any) -> int:
    decorators = getattr(statement, "decorator_list", None)
    line: int = (decorators[0] if decorators else statement).lineno
    return line


def has_docstring(body: list[Any]) -> bool:
    value = body[0].value if body and isinstance(body[0], ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


class Function:
    """The function around the statements that are being probed."""

    def __init__(self, mark: int, may_suspend: bool) -> None:
        self.mark = mark
        # It may be resumed by a later case than the one that started it, so each of its statements tells of it.
        self.may_suspend = may_suspend
        self.has_probe = False


class Prober:
    def __init__(self, source: bytes, file_mark: int) -> None:
        self.source_lines = source.splitlines()
        self.file_mark = file_mark

    def text(self, first: int, last: int) -> bytes:
        return b"".join(self.source_lines[first - 1 : last])

    def module(self, tree: Any) -> None:
        """Nothing may stand before the docstring and the imports from `__future__`."""
        start = end = int(has_docstring(tree.body))
        while end < len(tree.body) and is_future_import(tree.body[end]):
            end += 1
        futures = tree.body[start:end]
        late = [probe(LINES, self.file_mark + it.lineno, futures[-1].lineno) for it in futures]
        tree.body[end:] = late + self.block(tree.body[end:], None, False)

    def block(self, statements: list[Any], function: Function | None, is_local: bool) -> list[Any]:
        """`is_local` says that they are directly in the function, and not in a class within it."""
        probed = []
        for statement in statements:
            is_bare_annotation = isinstance(statement, ast.AnnAssign) and statement.simple and not statement.value
            if not isinstance(statement, (ast.Global, ast.Nonlocal)) and not (is_local and is_bare_annotation):
                line = first_line(statement)
                if function and (function.may_suspend or not function.has_probe):
                    function.has_probe = True
                    probed.append(probe(CALLS, function.mark, line))
                for part in (*getattr(statement, "decorator_list", ()), statement):
                    probed.append(probe(LINES, self.file_mark + part.lineno, line))
                self.statement(statement, function, is_local)
            probed.append(statement)
        return probed

    def statement(self, statement: Any, function: Function | None, is_local: bool) -> None:
        if function:
            body = getattr(statement, "body", None)
            own_text = self.text(first_line(statement), body[0].lineno if body else statement.end_lineno)
            if any(map(own_text.__contains__, WORDS_OF_LATER_CODE)):
                self.expressions_in(statement, function.mark)
        if isinstance(statement, FUNCTIONS):
            self.function(statement)
        elif isinstance(statement, ast.ClassDef):
            start = int(has_docstring(statement.body))
            statement.body[start:] = self.block(statement.body[start:], function, False)
        elif hasattr(statement, "cases"):
            self.match(statement, function, is_local)
        elif hasattr(statement, "body"):
            for name in BLOCKS:
                if hasattr(statement, name):
                    setattr(statement, name, self.block(getattr(statement, name), function, is_local))
            for handler in getattr(statement, "handlers", ()):
                self.handler(handler, function, is_local)

    def function(self, node: Any) -> None:
        mark = self.file_mark + function_position(first_line(node), node.name)
        may_suspend = isinstance(node, ast.AsyncFunctionDef) or b"yield" in self.text(node.lineno, node.end_lineno)
        function = Function(mark, may_suspend)
        start = int(has_docstring(node.body))
        node.body[start:] = self.block(node.body[start:], function, True)
        if not function.has_probe:
            node.body.append(probe(CALLS, mark, first_line(node)))

    def handler(self, handler: Any, function: Function | None, is_local: bool) -> None:
        """An `except` line has run once an exception was compared with it."""
        mark = self.file_mark + handler.lineno
        handler.body = self.block(handler.body, function, is_local)
        if handler.type:
            handler.type = before(LINES, mark, handler.type)
        else:
            handler.body.insert(0, probe(LINES, mark, handler.lineno))

    def match(self, statement: Any, function: Function | None, is_local: bool) -> None:
        """A `case` line has run once its pattern was tried. A case that never matches goes before it to say so."""
        nodes: Any = ast
        cases = []
        for case in statement.cases:
            at = place(case.pattern.lineno)
            guard = passing(LINES, self.file_mark + case.pattern.lineno, ast.Constant(False, **at))
            case.body = self.block(case.body, function, is_local)
            cases += [nodes.match_case(nodes.MatchAs(**at), guard, [ast.Pass(**at)]), case]
        statement.cases = cases

    def expressions_in(self, node: Any, mark: int) -> None:
        for name in node._fields:
            # An annotation may be kept as text.
            if name in ("annotation", "returns") or name in CLAUSES:
                continue
            value = getattr(node, name, None)
            if isinstance(value, list):
                value[:] = [self.expression(it, mark) for it in value]
            elif isinstance(value, ast.AST):
                setattr(node, name, self.expression(value, mark))

    def expression(self, node: Any, mark: int) -> Any:
        """Probes the places where a function's text goes on running later: each resumption, lambda and generator."""
        if not isinstance(node, ast.AST) or isinstance(node, ast.stmt):
            return node
        self.expressions_in(node, mark)
        if isinstance(node, (ast.Yield, ast.YieldFrom, ast.Await)):
            return passing(CALLS, mark, node)
        if isinstance(node, ast.Lambda):
            node.body = before(CALLS, mark, node.body)
        elif isinstance(node, ast.GeneratorExp):
            loop = node.generators[0]
            loop.ifs.insert(0, passing(CALLS, mark, ast.Constant(True, **place(loop.target.lineno))))
        return node
