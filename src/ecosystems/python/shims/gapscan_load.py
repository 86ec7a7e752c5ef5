"""Loads the project's sources with probes, on a Python without `sys.monitoring`, where a tracer slows all code down.

A source that gets compiled in some other way is left to gapscan_fallback.
"""

from __future__ import annotations

import gc
import marshal
import os
import runpy
import sys
from _ast import PyCF_ONLY_AST
from _io import FileIO
from importlib.machinery import PathFinder, SourceFileLoader
from marshal import dumps, loads
from os import getpid, replace
from types import CodeType

import gapscan_fallback as fallback
import gapscan_probes as probes
import gapscan_record as record
import gapscan_trace as trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MARKS = {probes.CALLS: record.CALLS, probes.LINES: record.LINES}
# These compile a file only in order to run it. They are given a `compile` of their own that adds the probes.
COMPILERS = ("coverage.execfile", "_pytest.assertion.rewrite")
get_plain_code = SourceFileLoader.get_code
source_to_code = SourceFileLoader.source_to_code

# The code of each module that has probes, by its id.
probed_modules: dict[int, CodeType] = {}
allows_probes: bool | None = None


def may_probe() -> bool:
    """Numba compiles the bytecode of any function that it is handed, and would not understand a probe."""
    global allows_probes
    if allows_probes is None:
        allows_probes = PathFinder.find_spec("numba") is None
    return allows_probes


def compile_with_probes(source: bytes, filename: str, file_mark: int, tree: Any = None) -> CodeType:
    # A tree is many objects and no garbage.
    collects_garbage = gc.isenabled()
    gc.disable()
    try:
        tree = tree or compile(source, filename, "exec", PyCF_ONLY_AST, dont_inherit=True)
        probes.Prober(source, file_mark).module(tree)
        code: CodeType = compile(tree, filename, "exec", dont_inherit=True)
        return code
    finally:
        if collects_garbage:
            gc.enable()


def compile_once(source: bytes, filename: str, file_mark: int) -> CodeType:
    """The processes of a run share their work, through the work folder."""
    path = f"{trace.WORK}{os.sep}probed-{file_mark}-{sys.implementation.cache_tag}-{sys.flags.optimize}"
    try:
        kept_source, kept = loads(trace.read(path))
        if kept_source == source and isinstance(kept, CodeType) and kept.co_filename == filename:
            return kept
    except (OSError, EOFError):
        pass
    code = compile_with_probes(source, filename, file_mark)
    with FileIO(f"{path}-{getpid()}", "w") as file:
        file.write(dumps((source, code)))
    replace(f"{path}-{getpid()}", path)
    return code


def connected(code: CodeType) -> CodeType:
    """The same code, with the real sets of marks in the place of their stand-ins."""
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if isinstance(constant, CodeType):
            constants[index] = connected(constant)
        elif isinstance(constant, str) and constant in MARKS:
            constants[index] = MARKS[constant]
    return code.replace(co_consts=tuple(constants))


def probed(filename: str, source: bytes | None = None, tree: Any = None) -> CodeType | None:
    """A source's code with probes. None for any other file, and if that fails, which the usual way will then show."""
    file_mark = record.file_mark(filename)
    if file_mark is None or not may_probe():
        return None
    try:
        source = trace.read(filename) if source is None else source
        if tree:
            code = connected(compile_with_probes(source, filename, file_mark, tree))
        else:
            code = connected(compile_once(source, filename, file_mark))
    except Exception:  # noqa: BLE001 - bad syntax, deep nesting, a warning made an error, or a test's double
        return None
    probed_modules[id(code)] = code
    record.LINES[file_mark] = None
    return code


def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    if fullname in COMPILERS and fullname in sys.modules:
        vars(sys.modules[fullname])["compile"] = compile_file
    code = None
    # A loader that compiles in its own way must be left to do so.
    if type(self).source_to_code is source_to_code and record.file_mark(self.path) is not None:
        code = probed(self.path, self.get_data(self.path))
    return code or get_plain_code(self, fullname)


def compile_file(source: Any, filename: Any, mode: str, **_: object) -> Any:
    tree = None if isinstance(source, (str, bytes)) else source
    return probed(os.fspath(filename), tree=tree) or compile(source, filename, mode, dont_inherit=True)


def without_probes(code: CodeType) -> CodeType:
    """The code as it would be without gapscan. Only that can be marshalled."""
    if not has_probes(code):
        return code
    record.report_unwatched(code)
    pending = [compile(trace.read(code.co_filename), code.co_filename, "exec", dont_inherit=True)]
    for plain in pending:
        if (plain.co_name, plain.co_firstlineno) == (code.co_name, code.co_firstlineno):
            return plain
        pending += [inner for inner in plain.co_consts if isinstance(inner, CodeType)]
    return code


def has_probes(code: CodeType) -> bool:
    return any(isinstance(it, record.Marks) or (isinstance(it, CodeType) and has_probes(it)) for it in code.co_consts)


def marshallable(value: Any) -> Any:
    if isinstance(value, CodeType):
        return without_probes(value)
    if type(value) in (tuple, list):
        return type(value)(map(marshallable, value))
    if type(value) is dict:
        return {key: marshallable(inner) for key, inner in value.items()}
    return value


def marshal_to_bytes(value: Any, *version: int) -> bytes:
    try:
        return dumps(value, *version)
    except ValueError:
        return dumps(marshallable(value), *version)


def marshal_to_file(value: Any, file: Any, *version: int) -> Any:
    return file.write(marshal_to_bytes(value, *version))


def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    """Hears of every module and script just before it runs, however it was compiled."""
    if event != "exec":
        if event == "cpython.run_file":
            # Tracers must see a script that runs within this hook. They must not see the hook at any other time.
            vars(on_audit)["__cantrace__"] = True
        return
    vars(on_audit).pop("__cantrace__", None)
    code = arguments[0]
    if not isinstance(code, CodeType) or id(code) in probed_modules or record.file_mark(code.co_filename) is None:
        return
    is_script = sys._getframe().f_back is None and not sys.flags.inspect
    script = probed(code.co_filename) if is_script else None
    if script:
        run_instead(script)
    fallback.watch(code.co_filename)


def run_instead(script: CodeType) -> None:
    """Python reads a script without any loader. So this runs it, and ends the process before Python does so again."""
    try:
        exec(script, vars(sys.modules["__main__"]))  # noqa: S102 - it is the script
    except Exception as error:  # noqa: BLE001 - it is shown as Python would show it
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(own_frames), own_frames)
        raise SystemExit(1) from None
    raise SystemExit


def skip_bytecode_of_sources(rewrite: Any) -> None:
    """pytest keeps the modules whose asserts it rewrites as bytecode, which has no probes."""
    read_bytecode = getattr(rewrite, "_read_pyc", None)

    def read_unless_source(path: Any, *more: object) -> object:
        return read_bytecode(path, *more) if read_bytecode and record.file_mark(str(path)) is None else None

    rewrite._read_pyc = read_unless_source


def trace_early_modules() -> None:
    """A `.pth` file or the environment's own sitecustomize may have imported a source before gapscan began."""
    for module in list(sys.modules.values()):
        filename = getattr(module, "__file__", None)
        if isinstance(filename, str) and record.file_mark(filename) is not None:
            fallback.watch(filename)


def watch_anew(_with_lines: bool) -> None:
    """Probes are never switched off."""
    fallback.arm()


def start() -> None:
    trace_early_modules()
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    vars(runpy)["compile"] = compile_file
    marshal.dumps, marshal.dump = marshal_to_bytes, marshal_to_file
    sys.addaudithook(on_audit)
