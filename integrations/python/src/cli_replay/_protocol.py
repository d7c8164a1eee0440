"""Talks to `cli-replay session`."""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict, cast


class SessionError(Exception):
    """The session did not start, or ended before its time."""


class _EveryCall(TypedDict):
    argv: list[str]
    cwd: str
    outcome: Literal["matched", "unexpected", "passthrough"]


class Call(_EveryCall, total=False):
    """One intercepted call, as the JSON report has it."""

    step: int
    stub: int
    exit: int
    stdin: str
    error: str


class Report(TypedDict, total=False):
    passed: bool
    text: str
    warnings: list[str]
    calls: list[Call]


class Resolution(TypedDict):
    intercept: str | None
    absent: bool


@functools.cache
def program() -> str:
    """The program of this wheel, whose environment need not be on PATH."""
    for file in importlib.metadata.files("cli-replay") or []:
        if file.name in ("cli-replay", "cli-replay.exe"):
            return os.path.abspath(file.locate())
    raise SessionError("the cli-replay program is missing; install the wheel again")


@dataclass(eq=False)
class Surroundings:
    """What puts a program inside a session. It can be sent to another process."""

    env: dict[str, str]
    unset: list[str]
    intercepts: list[str]
    commands: list[str]
    launcher: list[str] | None
    recording: bool

    def resolve(self, path: str) -> Resolution:
        intercept = os.path.join(self.intercepts[0], os.path.basename(path))
        is_intercepted = os.path.lexists(intercept)
        return {"intercept": intercept if is_intercepted else None, "absent": False}

    def copy(self) -> Surroundings:
        return Surroundings(*(getattr(self, it.name) for it in fields(Surroundings)))


# These are the folders that any session of this process has put on PATH.
INTERCEPT_FOLDERS: set[str] = set()


def path_outside(env: Mapping[Any, Any] | None = None) -> list[str]:
    """The PATH of `env`, without the folders of our sessions."""
    return [it for it in os.get_exec_path(env) if it not in INTERCEPT_FOLDERS]


class Session(Surroundings):
    """A running `cli-replay session`."""

    def __init__(self, arguments: Sequence[str], first_line: str | None) -> None:
        self._lock = threading.Lock()
        self._owner = os.getpid()
        # A pipe could fill, since nothing reads it before the end. `_close` closes it.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.notes = ""
        self._process = subprocess.Popen(
            [program(), "session", *arguments],
            env={**os.environ, "PATH": os.pathsep.join(path_outside())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._greet(first_line)

    def _greet(self, request: str | None) -> None:
        greeting = self._ask(request)
        super().__init__(*(greeting[field.name] for field in fields(Surroundings)))
        INTERCEPT_FOLDERS.update(self.intercepts)

    def enter_again(self, folders: Mapping[str, object]) -> None:
        """Begins the run that a check has asked for."""
        named = [f"{name}={folder}" for name, folder in folders.items()]
        self._greet("enter " + json.dumps(named))

    def report(self) -> Report:
        return cast(Report, self._ask("report"))

    def begin_teardown(self) -> Report:
        return cast(Report, self._ask("teardown"))

    def resolve(self, path: str) -> Resolution:
        # A forked copy of this process would take the answers of the original.
        if os.getpid() != self._owner or self._log.closed:
            return super().resolve(path)
        return cast(Resolution, self._ask("resolve " + _json_path(path)))

    def finish(self, has_passed: bool = True) -> Report | None:
        """There is no report yet if a check wants another run of the test."""
        reply = self._ask("finish" if has_passed else "failed")
        if reply.get("rerun"):
            return None
        self._close()
        return cast(Report, reply)

    def cancel(self, is_excused: bool = False) -> None:
        with contextlib.suppress(SessionError):
            self._ask("withdraw" if is_excused else "cancel")
        self._close()

    def _ask(self, request: str | None) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with self._lock:
            reply = b""
            if not replies.closed:
                with contextlib.suppress(BrokenPipeError):
                    if request is not None:
                        requests.write(request.encode() + b"\n")
                        requests.flush()
                    reply = replies.readline()
            if not reply:
                self._close()
                raise SessionError(self.notes or "cli-replay ended unexpectedly")
        return json.loads(reply)

    def _close(self) -> None:
        if self._log.closed:
            return
        with contextlib.suppress(BrokenPipeError):
            self._process.communicate()
        self._process.wait()
        with self._log:
            self._log.seek(0)
            self.notes = self._log.read().decode(errors="replace").strip()


def _json_path(path: str) -> str:
    return json.dumps(os.fsencode(path).decode(errors="replace"))
