"""Reports which case runs which line of the mutated files, in the run without mutants.

A tracer would slow all code down. So these files are loaded with a probe before each statement, and the tracer is only
for one that gets compiled in some other way.
"""

from __future__ import annotations

import _ast as ast  # `ast` itself would be in the way of a project's own module
import builtins
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from types import CodeType

import gapscan_trace as trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# A name among the builtins, so that probed code can still be marshalled.
PROBE = "__gapscan_line__"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
get_plain_code = SourceFileLoader.get_code
source_to_code = SourceFileLoader.source_to_code

# The code of each module that has probes, by its id.
probed_modules: dict[int, CodeType] = {}
# The names that their code has for the files without probes.
traced_files: set[str] = set()
# The mutated files of which a line has run.
files_run: set[str] = set()
# A module has started to run since the present case did. Only then is the stack worth a look.
may_be_importing = True


def mark_of(path: str, line: int, in_function: bool) -> str:
    return f"{line} {in_function:d} {path}"


class Seen(dict):  # type: ignore[type-arg]
    """The lines that have been reported. A probe only looks its own up, which is quick from the second time on."""

    def __missing__(self, mark: str) -> None:
        self[mark] = None
        line, in_function, path = mark.split(" ", 2)
        files_run.add(path)
        try:
            inside, shared = in_function == "1", trace.is_shared() if may_be_importing else trace.shared
            trace.emit("line", file=path, line=int(line), in_function=inside, test=trace.test, shared=shared)
        except RecursionError:
            self.pop(mark, None)


SEEN = Seen()


def begin_case() -> None:
    global may_be_importing
    may_be_importing = False
    SEEN.clear()


def forget_files() -> None:
    files_run.clear()
    SEEN.clear()


def place(line: int) -> dict[str, Any]:
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


def is_preamble(statement: ast.stmt, is_first: bool) -> bool:
    """Nothing may stand before a docstring or an import from `__future__`."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return is_first and isinstance(statement.value.value, str)
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


class Prober:
    def __init__(self, path: str) -> None:
        self.path = path

    def probe(self, line: int, in_function: bool) -> ast.expr:
        """An expression that gives None."""
        at = place(line)
        key: Any = ast.Constant(mark_of(self.path, line, in_function), **at)
        if sys.version_info < (3, 9):
            key = ast.Index(key)
        return ast.Subscript(ast.Name(PROBE, ast.Load(), **at), key, ast.Load(), **at)

    def before(self, value: ast.expr, line: int, in_function: bool) -> ast.expr:
        return ast.BoolOp(ast.Or(), [self.probe(line, in_function), value], **place(line))

    def block(self, statements: list[Any], in_function: bool) -> list[Any]:
        probed: list[Any] = []
        for statement in statements:
            if not is_preamble(statement, not probed):
                for part in (*getattr(statement, "decorator_list", ()), statement):
                    probed.append(ast.Expr(self.probe(part.lineno, in_function), **place(part.lineno)))
                self.visit(statement, in_function)
            probed.append(statement)
        return probed

    def visit(self, node: Any, in_function: bool) -> None:
        for name in node._fields:
            value = getattr(node, name, None)
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                setattr(node, name, self.block(value, in_function or isinstance(node, FUNCTIONS)))
            # An annotation may be kept as text.
            elif name not in ("annotation", "returns"):
                for inner in value if isinstance(value, list) else [value]:
                    if isinstance(inner, ast.AST):
                        self.visit(inner, in_function)
        self.probe_later_code(node, in_function)

    def probe_later_code(self, node: Any, in_function: bool) -> None:
        """Probes what runs apart from the start of its statement, and so perhaps for another case."""
        if isinstance(node, ast.Lambda):
            node.body = self.before(node.body, node.lineno, True)
        elif isinstance(node, ast.GeneratorExp):
            node.generators[0].ifs.insert(0, self.before(ast.Constant(True, **place(node.lineno)), node.lineno, True))
        elif isinstance(node, LOOPS):
            node.body.insert(0, ast.Expr(self.probe(node.lineno, in_function), **place(node.lineno)))
        elif isinstance(node, ast.ExceptHandler) and node.type:
            node.type = self.before(node.type, node.lineno, in_function)
        elif hasattr(node, "cases"):
            # A case that never matches goes before each, to say that its pattern is tried.
            nodes: Any = ast
            for index, case in reversed(list(enumerate(node.cases))):
                line = case.pattern.lineno
                probe, nothing = self.probe(line, in_function), [ast.Pass(**place(line))]
                node.cases.insert(index, nodes.match_case(nodes.MatchAs(**place(line)), probe, nothing))


def probed(source: bytes, filename: str) -> CodeType | None:
    """None if that fails, which the usual way will then show."""
    try:
        tree: Any = compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        Prober(trace.project_path(filename)).visit(tree, False)
        code: CodeType = compile(tree, filename, "exec", dont_inherit=True)
    except Exception:  # noqa: BLE001 - bad syntax, deep nesting, or a warning made an error
        return None
    probed_modules[id(code)] = code
    return code


def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    code = None
    # A loader that compiles in its own way must be left to do so.
    if trace.project_path(self.path) in trace.TARGETS and type(self).source_to_code is source_to_code:
        code = probed(self.get_data(self.path), self.path)
    return code or get_plain_code(self, fullname)


def on_exec(code: object) -> None:
    """Hears of every module and script just before it runs, however it was compiled."""
    global may_be_importing
    if not isinstance(code, CodeType) or code.co_filename.startswith("<"):
        return
    # What this case has run before may now run for all.
    may_be_importing = True
    SEEN.clear()
    path = trace.project_path(code.co_filename)
    if path in trace.TARGETS:
        SEEN[mark_of(path, 0, False)]
        if id(code) not in probed_modules:
            traced_files.add(code.co_filename)
            arm()


def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
    return on_line if frame.f_code.co_filename in traced_files else None


def on_line(frame: FrameType, event: str, _argument: object) -> Any:
    code = frame.f_code
    if event == "line":
        SEEN[mark_of(trace.project_path(code.co_filename), frame.f_lineno, bool(code.co_flags & trace.IS_FUNCTION))]
    return on_line


def arm() -> None:
    """Debuggers and doctests take the tracer away, so it is set again for each case."""
    if traced_files:
        import threading

        threading.settrace(on_call)
        sys.settrace(on_call)


def start() -> None:
    vars(builtins)[PROBE] = SEEN
    # Numba compiles the bytecode of any function that it is handed, and would not understand a probe.
    if PathFinder.find_spec("numba") is None:
        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    # A `.pth` file may have imported a source before gapscan began.
    for module in list(sys.modules.values()):
        filename = getattr(module, "__file__", None)
        if isinstance(filename, str) and trace.project_path(filename) in trace.TARGETS:
            traced_files.add(filename)
    arm()
