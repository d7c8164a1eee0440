"""Changes the start of a program, so that it cannot miss the intercepts."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from ._inside import ACTIVE, folders_of
from ._protocol import Surroundings, path_outside, program
from ._shell import code_among, programs_in

SHELL = "/bin/sh"


class Redirect:
    def __init__(self, sessions: list[Surroundings]) -> None:
        self.sessions = sessions
        self._folders = folders_of(sessions)
        self._launchers = [each.launcher for each in sessions if each.launcher]

    def popen(self, settings: dict[str, Any]) -> None:
        """`settings` are the arguments of a `Popen`."""
        folders, words = list(self._folders), _words_of(settings)
        cwd = os.fsdecode(settings.get("cwd") or "")
        name = _program_of(settings, words)
        if name is not None and os.path.dirname(name):
            path = os.path.abspath(os.path.join(cwd, name))
            if (intercept := self._intercept_of(path)) is not None:
                name = settings["executable"] = intercept
                # A recording runs the next tool of that name on PATH.
                if any(session.recording for session in self.sessions):
                    folders += path_outside({"PATH": os.path.dirname(path)})
        env = settings["env"] = _with_folders(folders, settings.get("env"))
        if not self._launchers:
            code = words[0] if words and settings.get("shell") else code_among(words)
            return self.check_shell_code("a shell", code, cwd)
        if settings.get("shell"):
            name = name or SHELL
            words = [name, "-c", *words]
        if name and (sealed := self.sealed(name, words, env["PATH"], cwd)):
            settings.update(args=sealed, executable=None, shell=False)

    def sealed(
        self, name: str, argv: Sequence[Any], path: str | None = None, cwd: str = ""
    ) -> list[Any] | None:
        """The words that start a program under the seal, if it needs that.

        One that is missing is left alone, so that the caller gets the usual error.
        """
        if os.path.dirname(name):
            name = os.path.abspath(os.path.join(cwd, name))
        elif cwd and path:
            whole = [os.path.abspath(os.path.join(cwd, it)) for it in path.split(":")]
            path = os.pathsep.join(whole)
        found = shutil.which(name, path=path)
        if not (self._launchers and found and argv):
            return None
        is_ours = found in (program(), self._launchers[0][0])
        if is_ours or os.path.dirname(found) in self._folders:
            return None
        for launcher in self._launchers:
            found, argv = launcher[0], [*launcher, found, *argv]
        return list(argv)

    def check_shell_code(self, starter: str, code: str, cwd: str = "") -> None:
        for name in programs_in(code):
            if os.path.dirname(name):
                # A shell reports a program that is not there, and goes on.
                with contextlib.suppress(FileNotFoundError):
                    self.refuse_if_intercepted(starter, os.path.join(cwd, name))

    def refuse_if_intercepted(self, starter: str, name: str) -> None:
        if self._intercept_of(os.path.abspath(name)) is None:
            return
        message = (
            f"cli-replay: {starter} was about to run the real {name}; "
            "start it by name, or with subprocess and no shell"
        )
        # The test fails even if it hides the error.
        if ACTIVE:
            ACTIVE[-1].refused.append(message)
        raise PermissionError(errno.EACCES, message)

    def _intercept_of(self, path: str) -> str | None:
        if os.path.dirname(path) in self._folders:
            return None
        for session in self.sessions:
            resolution = session.resolve(path)
            if resolution["absent"]:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
            if resolution["intercept"] is not None:
                return resolution["intercept"]
        return None


def _with_folders(folders: list[str], env: Mapping[Any, Any] | None) -> dict[Any, Any]:
    given = os.environ if env is None else env
    others = {name: given[name] for name in given if os.fsdecode(name) != "PATH"}
    return {**others, "PATH": os.pathsep.join(folders + path_outside(env))}


def _program_of(settings: dict[str, Any], words: list[str]) -> str | None:
    if settings.get("executable") is not None:
        return os.fsdecode(settings["executable"])
    return words[0] if words and not settings.get("shell") else None


def _words_of(settings: dict[str, Any]) -> list[str]:
    if isinstance(settings["args"], (str, bytes, os.PathLike)):
        return [os.fsdecode(settings["args"])]
    # An iterator can be read only once.
    settings["args"] = list(settings["args"])
    return [os.fsdecode(word) for word in settings["args"]]
