"""Watches each way in which Python starts a program, a thread or a worker."""

from __future__ import annotations

import functools
import inspect
import multiprocessing.spawn
import os
import shlex
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from ._inside import ACTIVE, Inside, put_first_on_path
from ._protocol import INTERCEPT_FOLDERS, Surroundings, program
from ._redirect import SHELL, Redirect

# These start a program without `Popen`, and give its path as the argument at this index.
AUDITED_STARTS = {"os.exec": 0, "os.posix_spawn": 0, "os.spawn": 1}
# The other `exec` and `spawn` functions of `os` call these.
OS_STARTS = ["execv", "execve", "posix_spawn", "posix_spawnp"]

# The last of these gives the sessions for a program that is started now.
ROUTERS: list[Callable[[], list[Surroundings]]] = []
_owners: weakref.WeakKeyDictionary[threading.Thread, Inside]
_owners = weakref.WeakKeyDictionary()
# `Popen` may itself call `os.posix_spawn`, and a router may start a session.
_thread = threading.local()


def owner_of_this_thread() -> Inside | None:
    return _owners.get(threading.current_thread())


def _redirect() -> Redirect | None:
    is_asked = ROUTERS and not getattr(_thread, "is_in_popen", False)
    sessions = ROUTERS[-1]() if is_asked else []
    return Redirect(sessions) if sessions else None


@functools.cache
def watch_starts() -> None:
    """An audit hook cannot be removed, so all of these stay, and idle between tests."""
    _watch_popen()
    _watch_system()
    for name in OS_STARTS:
        if hasattr(os, name):
            setattr(os, name, _sealing(getattr(os, name), name.endswith("p")))
    sys.addaudithook(_audit)
    _watch_threads()
    _watch_workers()


def _watch_popen() -> None:
    original = subprocess.Popen.__init__
    signature = inspect.signature(original)

    @functools.wraps(original)
    def start(process: subprocess.Popen[Any], *given: Any, **named: Any) -> None:
        call = signature.bind(process, *given, **named)
        args = call.arguments["args"]
        is_session = isinstance(args, list) and args[:2] == [program(), "session"]
        if not is_session and (redirect := _redirect()):
            redirect.popen(call.arguments)
        _thread.is_in_popen = True
        try:
            original(*call.args, **call.kwargs)
        finally:
            _thread.is_in_popen = False
        process.args = args

    subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]


def _watch_system() -> None:
    original = os.system

    @functools.wraps(original)
    def system(command: Any) -> int:
        if redirect := _redirect():
            sealed = redirect.sealed(SHELL, ["sh", "-c", os.fsdecode(command)])
            command = shlex.join(["exec", *sealed]) if sealed else command
        return original(command)

    os.system = system


def _sealing(original: Callable[..., Any], searches_path: bool) -> Callable[..., Any]:
    @functools.wraps(original)
    def start(path: Any, argv: Sequence[Any], *given: Any, **named: Any) -> Any:
        if not isinstance(path, int) and (redirect := _redirect()):
            put_first_on_path(redirect.sessions)
            name = os.fsdecode(path)
            name = name if searches_path else os.path.abspath(name)
            if sealed := redirect.sealed(name, argv):
                path, argv = sealed[0], sealed
        return original(path, argv, *given, **named)

    return start


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    """This sees the starts that were not sealed, since it cannot be got round."""
    is_start = event == "os.system" or event in AUDITED_STARTS
    if not is_start or not (redirect := _redirect()):
        return
    if event == "os.system":
        redirect.check_shell_code(event, os.fsdecode(arguments[0]))
    else:
        path = arguments[AUDITED_STARTS[event]]
        if not isinstance(path, int) and os.path.dirname(path):
            redirect.refuse_if_intercepted(event, os.fsdecode(path))
    put_first_on_path(redirect.sessions)


def _watch_threads() -> None:
    original = threading.Thread.start

    @functools.wraps(original)
    def start(thread: threading.Thread) -> None:
        if owner := owner_of_this_thread() or (ACTIVE[-1] if ACTIVE else None):
            _owners[thread] = owner
        original(thread)

    threading.Thread.start = start  # type: ignore[assignment, method-assign]


def _watch_workers() -> None:
    """A fork server's workers have the environment of whichever test started it."""
    original = multiprocessing.spawn.get_preparation_data

    @functools.wraps(original)
    def preparation(name: str) -> dict[str, Any]:
        return {**original(name), "cli_replay": _ForWorker()}

    multiprocessing.spawn.get_preparation_data = preparation


class _ForWorker:
    """A worker that unpickles this enters the sessions of its parent."""

    def __reduce__(self) -> tuple[Any, ...]:
        sessions = [each.copy() for each in ROUTERS[-1]()] if ROUTERS else []
        return _enter_as_worker, (sessions, INTERCEPT_FOLDERS)


def _enter_as_worker(sessions: list[Surroundings], folders: set[str]) -> None:
    INTERCEPT_FOLDERS.update(folders)
    put_first_on_path(sessions)
    ROUTERS.append(lambda: sessions)
    watch_starts()
