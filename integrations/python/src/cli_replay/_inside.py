"""Puts the test's own process inside its sessions, and takes it out again."""

from __future__ import annotations

import os

from ._protocol import Surroundings, path_outside


class Inside:
    """The sessions of one test, fixture or import. The newest comes first on PATH."""

    def __init__(self) -> None:
        self.sessions: list[Surroundings] = []
        self.refused: list[str] = []
        self.has_ended = False
        self._changes: list[tuple[str, str | None, str | None]] = []

    def enter(self, session: Surroundings) -> None:
        self.sessions.insert(0, session)
        self._apply(session, session.env["PATH"])

    def resume(self) -> None:
        """A fixture comes back for its clean-up, and PATH may have changed since."""
        for session in reversed(self.sessions):
            self._apply(session, os.environ.get("PATH"))

    def leave(self) -> None:
        """Fixtures may put our values back after this, so `close` does it once more."""
        if self in ACTIVE:
            ACTIVE.remove(self)
        for name, before, ours in reversed(self._changes):
            # Any other value was put back by a fixture that changed it before we did.
            if os.environ.get(name) == ours:
                _set_variable(name, before)
        if self._changes:
            put_first_on_path(ACTIVE[-1].sessions if ACTIVE else [])

    def close(self) -> None:
        self.leave()
        self._changes.clear()
        self.has_ended = True

    def _apply(self, session: Surroundings, path: str | None) -> None:
        wanted: dict[str, str | None] = {**dict.fromkeys(session.unset), **session.env}
        wanted["PATH"] = path_inside(self.sessions, {"PATH": path} if path else {})
        for name, value in wanted.items():
            self._changes.append((name, os.environ.get(name), value))
            _set_variable(name, value)
        if self not in ACTIVE:
            ACTIVE.append(self)


# Only the last of these gets calls.
ACTIVE: list[Inside] = []


def folders_of(sessions: list[Surroundings]) -> list[str]:
    return [folder for session in sessions for folder in session.intercepts]


def path_inside(sessions: list[Surroundings], env: dict[str, str] | None) -> str:
    return os.pathsep.join(folders_of(sessions) + path_outside(env))


def put_first_on_path(sessions: list[Surroundings]) -> None:
    path = path_inside(sessions, None)
    if path != os.pathsep.join(os.get_exec_path()):
        os.environ["PATH"] = path


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
