"""Puts the test's own process inside its sessions, and takes it out again."""

from __future__ import annotations

import contextlib
import errno
import functools
import inspect
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from ._protocol import Session
from ._shell import code_among, programs_in

# These start a program without `Popen`, and give its path as the argument at this index.
OTHER_STARTS = {"os.exec": 0, "os.posix_spawn": 0, "os.spawn": 1}


class Inside:
    """The sessions of one test. The newest comes first on PATH."""

    def __init__(self) -> None:
        self._sessions: list[Session] = []
        self._changes: list[tuple[str, str | None, str | None]] = []
        self.refused: list[str] = []

    def enter(self, session: Session) -> None:
        wanted: dict[str, str | None] = {**dict.fromkeys(session.unset), **session.env}
        for name, value in wanted.items():
            self._changes.append((name, os.environ.get(name), value))
            _set_variable(name, value)
        self._sessions.insert(0, session)
        _watch_starts()
        if self not in _active:
            _active.append(self)

    def leave(self) -> None:
        """Fixtures may put our values back after this, so `close` does it once more."""
        if self in _active:
            _active.remove(self)
        for name, before, ours in reversed(self._changes):
            # Any other value was put back by a fixture that changed it before we did.
            if os.environ.get(name) == ours:
                _set_variable(name, before)
        folders, search_path = self._intercept_folders(), os.get_exec_path()
        others = [folder for folder in search_path if folder not in folders]
        if others != search_path:
            os.environ["PATH"] = os.pathsep.join(others)

    def close(self) -> None:
        self.leave()
        self._changes.clear()
        self._sessions.clear()

    def redirect(self, settings: dict[str, Any]) -> None:
        """Changes the arguments of a `Popen`, so that it cannot miss the intercepts."""
        folders = self._intercept_folders()
        program = _program_of(settings)
        if program is not None and os.path.dirname(program):
            path = os.path.join(os.fsdecode(settings.get("cwd") or ""), program)
            path = os.path.abspath(path)
            intercept = self._intercept_of(path)
            if intercept is not None:
                settings["executable"] = intercept
                # A recording runs the next tool of that name on PATH.
                if any(session.recording for session in self._sessions):
                    folders.append(os.path.dirname(path))
        cwd = os.fsdecode(settings.get("cwd") or "")
        self.check_shell_code("a shell", _shell_code_of(settings), cwd)
        env = settings.get("env")
        if (search_path := _path_behind(folders, env)) is not None:
            settings["env"] = _with_path(env, search_path)

    def keep_intercepts_first(self) -> None:
        """The test may have changed PATH, and only `Popen` can be given another one."""
        if (search_path := _path_behind(self._intercept_folders(), None)) is not None:
            os.environ["PATH"] = search_path

    def check_shell_code(self, starter: str, code: str, cwd: str = "") -> None:
        for program in programs_in(code):
            if os.path.dirname(program):
                # A shell reports a program that is not there, and goes on.
                with contextlib.suppress(FileNotFoundError):
                    self.refuse_if_intercepted(starter, os.path.join(cwd, program))

    def refuse_if_intercepted(self, starter: str, program: str) -> None:
        if self._intercept_of(os.path.abspath(program)) is None:
            return
        message = (
            f"cli-replay: {starter} was about to run the real {program}; "
            "start it by name, or with subprocess and no shell"
        )
        # The test fails even if it hides the error.
        self.refused.append(message)
        raise PermissionError(errno.EACCES, message)

    def _intercept_folders(self) -> list[str]:
        return [folder for each in self._sessions for folder in each.intercepts]

    def _intercept_of(self, path: str) -> str | None:
        if os.path.dirname(path) in self._intercept_folders():
            return None
        for session in self._sessions:
            resolution = session.resolve(path)
            if resolution["absent"]:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
            if resolution["intercept"] is not None:
                return resolution["intercept"]
        return None


_active: list[Inside] = []


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _path_behind(folders: list[str], env: Mapping[Any, Any] | None) -> str | None:
    """The PATH of `env` with these folders first, unless it has them there."""
    search_path = os.get_exec_path(env)
    if search_path[: len(folders)] == folders:
        return None
    others = [folder for folder in search_path if folder not in folders]
    return os.pathsep.join(folders + others)


def _with_path(env: Mapping[Any, Any] | None, search_path: str) -> dict[Any, Any]:
    given = os.environ if env is None else env
    others = {name: given[name] for name in given if os.fsdecode(name) != "PATH"}
    return {**others, "PATH": search_path}


def _program_of(settings: dict[str, Any]) -> str | None:
    if settings.get("executable") is not None:
        return os.fsdecode(settings["executable"])
    words = _words_of(settings)
    return words[0] if words and not settings.get("shell") else None


def _shell_code_of(settings: dict[str, Any]) -> str:
    words = _words_of(settings)
    return words[0] if words and settings.get("shell") else code_among(words)


def _words_of(settings: dict[str, Any]) -> list[str]:
    if isinstance(settings["args"], (str, bytes, os.PathLike)):
        return [os.fsdecode(settings["args"])]
    # An iterator can be read only once.
    settings["args"] = list(settings["args"])
    return [os.fsdecode(word) for word in settings["args"]]


@functools.cache
def _watch_starts() -> None:
    """An audit hook cannot be removed, so both of these stay, and idle between tests."""
    original = subprocess.Popen.__init__
    signature = inspect.signature(original)

    @functools.wraps(original)
    def start(process: subprocess.Popen[Any], *given: Any, **named: Any) -> None:
        if not _active:
            return original(process, *given, **named)
        call = signature.bind(process, *given, **named)
        args = call.arguments["args"]
        _active[-1].redirect(call.arguments)
        original(*call.args, **call.kwargs)
        process.args = args

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if not _active:
            return
        if event == "os.system":
            _active[-1].check_shell_code(event, os.fsdecode(arguments[0]))
            _active[-1].keep_intercepts_first()
        elif event in OTHER_STARTS:
            program = arguments[OTHER_STARTS[event]]
            if not isinstance(program, int) and os.path.dirname(program):
                _active[-1].refuse_if_intercepted(event, os.fsdecode(program))
            _active[-1].keep_intercepts_first()

    subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]
    sys.addaudithook(audit)
