"""Reports the tests that use something which two runs at once could fight over: files, ports, databases, programs.

Each run has a temporary folder of its own, so what lies in that is safe.
"""

from __future__ import annotations

import gc
import os
import sys
from _weakref import ref
from os import getcwd, listdir, readlink
from os.path import isdir, join, realpath

import gapscan_trace as trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The temporary folder lies in gapscan's own, as do the bytecode and the runner's cache.
OWN_FOLDER = realpath(os.path.dirname(os.path.dirname(__file__))) + os.sep
TEMPORARY_FOLDER = realpath(os.environ.get("TMPDIR") or trace.WORK) + os.sep
DEVICES = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/pts/", "/dev/ptmx", "/proc/", "\\\\.\\")
CACHES = ("__pycache__", ".pytest_cache", ".hypothesis")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# They connect from C, of which nothing tells. Django's own connections are told by gapscan_django.
DRIVERS = (
    "psycopg",
    "psycopg2",
    "MySQLdb",
    "_mysql_connector",
    "mariadb",
    "pyodbc",
    "pymssql",
    "cx_Oracle",
    "oracledb",
)
DRIVERS_OF_FILES = ("duckdb", "apsw", "lmdb")

reported: set[tuple[str, str]] = set()
bound_sockets: list[Callable[[], Any]] = []
# What the present case has opened. If that stays open, later cases may use it unseen.
opened_sockets: list[tuple[Callable[[], Any], str]] = []
opened_files: set[str] = set()
# The test file whose fixture is running, if that serves no other file.
fixture_file = ""


def report(what: str, is_for_all: bool = False) -> None:
    file, _, case = trace.test.partition("::")
    if is_for_all or trace.is_shared():
        file, case = "" if is_for_all else fixture_file, ""
    if (file, case) not in reported:
        reported.add((file, case))
        trace.emit("outside", test=file, case=case, what=what)


def shared_path(name: Any) -> str:
    """The real path of a file that other runs see too, or nothing."""
    if isinstance(name, int):
        return ""
    path = join(getcwd(), os.fsdecode(name))
    if path.startswith((OWN_FOLDER, *DEVICES)):
        return ""
    path = realpath(path)
    is_own = (path + os.sep).startswith((OWN_FOLDER, TEMPORARY_FOLDER))
    return "" if is_own or any(part in CACHES for part in path.split(os.sep)) else path


def on_change(name: Any, folder: int = -1) -> None:
    if folder >= 0:
        if not isdir("/proc/self/fd"):
            return  # This is `shutil.rmtree`, which has an event of its own.
        name = join(readlink(f"/proc/self/fd/{folder}"), os.fsdecode(name))
    path = shared_path(name)
    if path:
        opened_files.add(path)
        report(f"the file {trace.project_path(path) or path}")


def on_open(name: Any, _mode: object, flags: int) -> None:
    if flags & WRITING:
        on_change(name)


def on_mkdir(name: Any, _mode: int, folder: int) -> None:
    if folder >= 0 or not isdir(name):
        on_change(name, folder)


def on_rename(old: Any, new: Any, old_folder: int, new_folder: int) -> None:
    on_change(old, old_folder)
    on_change(new, new_folder)


def on_sqlite(database: Any) -> None:
    name, _, options = os.fsdecode(database).partition("?")
    name = name[len("file:") :] if name.startswith("file:") else name
    if name not in ("", ":memory:") and "mode=memory" not in options and "mode=ro" not in options:
        on_change(name)


def weakly(socket: Any) -> Callable[[], Any]:
    try:
        return ref(socket)
    except TypeError:
        return lambda: None


def is_open(socket: Any) -> bool:
    return socket is not None and socket.fileno() >= 0


def on_address(socket: Any, address: Any) -> None:
    if isinstance(address, tuple):
        what = f"port {address[1]}"
    elif address and (os.fsdecode(address).startswith("\0") or shared_path(address)):
        what = f"the socket {os.fsdecode(address).lstrip(chr(0))}"
    else:
        return
    opened_sockets.append((weakly(socket), what))
    report(what)


def on_bind(socket: Any, address: Any) -> None:
    if isinstance(address, tuple) and address[1] == 0:
        # The system picks a port that is free.
        bound_sockets[:] = [it for it in bound_sockets if is_open(it())] + [weakly(socket)]
    else:
        on_address(socket, address)


def on_connect(socket: Any, address: Any) -> None:
    own_ports = [it.getsockname()[1] for it in (held() for held in bound_sockets) if is_open(it)]
    if not (isinstance(address, tuple) and address[1] in own_ports):
        on_address(socket, address)


def on_start(program: Any, words: Any, environment: Any) -> None:
    """A Python that loads the shims reports for itself."""
    import gapscan_children as children

    words = [words] if isinstance(words, (str, bytes)) else list(words)
    words = [os.fsdecode(word) for word in words]
    name = os.path.basename(os.fsdecode(program or words[0]))
    if name == "sh" and words[1:2] == ["-c"]:
        words = words[2:3]
    is_followed = name.startswith(("python", "pypy")) and not {"-I", "-E", "-S"}.intersection(words)
    if is_followed and children.has_tracing(os.environ if environment is None else environment):
        return
    if not children.is_inquiry() and (not children.is_filter(words) or any(">" in word for word in words)):
        report(f"the program {name}")


LISTENERS: dict[str, Callable[..., None]] = {
    "open": on_open,
    "os.mkdir": on_mkdir,
    "os.rename": on_rename,
    "os.remove": on_change,
    "os.rmdir": on_change,
    "os.truncate": lambda name, _length: on_change(name),
    "os.chmod": lambda name, _mode, folder: on_change(name, folder),
    "os.link": lambda _old, new, _old_folder, folder: on_change(new, folder),
    "os.symlink": lambda _old, new, folder: on_change(new, folder),
    "shutil.rmtree": lambda name, *_: on_change(name),
    "sqlite3.connect": on_sqlite,
    "socket.bind": on_bind,
    "socket.connect": on_connect,
    "socket.sendto": on_connect,
    "subprocess.Popen": lambda program, words, _folder, environment: on_start(program, words, environment),
    "os.posix_spawn": on_start,
    "os.exec": on_start,
    "os.system": lambda line: on_start("sh", [line], None),
}


def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in LISTENERS:
        try:
            LISTENERS[event](*arguments)
        except Exception:  # noqa: BLE001 - a test's double may raise anything, and what is not understood is reported
            report(event)
    elif event == "exec":
        trace.lines.on_exec(arguments[0])


def open_files() -> set[str]:
    """Empty where the system does not tell."""
    paths = set()
    for number in listdir("/proc/self/fd") if isdir("/proc/self/fd") else ():
        try:
            paths.add(readlink(f"/proc/self/fd/{number}"))
        except OSError:
            continue  # It was that of the listing.
    return paths


def still_open() -> list[str]:
    kept = [what for held, what in opened_sockets if is_open(held())]
    if opened_files:
        kept += [f"the file {trace.project_path(path) or path}" for path in opened_files & open_files()]
    return kept


def leave() -> None:
    """Called just before what runs becomes another case's doing."""
    if ("", "") not in reported and still_open():
        # No later case can use what only waits to be collected.
        gc.collect()
        for what in still_open():
            report(what, is_for_all=True)
    opened_sockets.clear()
    opened_files.clear()


def finish() -> None:
    for name in DRIVERS_OF_FILES if trace.IS_DJANGO else DRIVERS + DRIVERS_OF_FILES:
        if name in sys.modules:
            report(f"a database, through {name}", is_for_all=True)
