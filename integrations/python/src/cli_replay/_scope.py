"""The sessions of one test, of one wider fixture, or of one module's import."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest

from ._inside import Inside
from ._protocol import Report, Session, SessionError
from ._scenario import as_flags
from ._starts import watch_starts

TO_RECORD = "run pytest with --cli-record=missing"


class CliReplayWarning(UserWarning):
    """Something that did not fail a test, but may make it worth less than it seems."""


class Scope:
    def __init__(self, config: pytest.Config, folders: Mapping[str, Path]) -> None:
        self.config = config
        self.folders = folders
        self.inside = Inside()
        self.running: list[Session] = []
        self.notes: list[str] = []
        # The session of a scenario that is saved only if it gets a call.
        self._optional: Session | None = None
        self._advice = ""
        self._files: dict[Session, str] = {}
        # These recordings want another run of the test, by their files.
        self.checks: dict[str, Session] = {}

    def start(
        self,
        scenario: Path | Mapping[str, Any],
        commands: Sequence[str],
        options: Mapping[str, object],
    ) -> Session:
        """`options` are flags of `cli-replay session`."""
        settings: dict[str, object] = {"command": commands, "record": "none"}
        if not os.environ.get("CLI_REPLAY_STATE_DIR"):
            settings["state_dir"] = self.config.rootpath / ".cli-replay"
        file, first_line = str(scenario), None
        if isinstance(scenario, Mapping):
            file, first_line = "-", json.dumps(dict(scenario), default=os.fspath)
        flags = as_flags({"dir": self.folders}) + as_flags({**settings, **options})
        watch_starts()
        try:
            session = Session([*flags, "--", file], first_line)
        except SessionError as error:
            fail(str(error))
        self.running.append(session)
        self._files[session] = file
        return session

    def start_optional(
        self, file: Path, commands: Sequence[str], options: Mapping[str, object]
    ) -> Session:
        """Most tests and fixtures make no call, and need no file to say so."""
        if file.exists():
            return self.start(file, commands, options)
        if options.get("record", "none") == "none":
            self._advice = f"There is no scenario {file}\nTo record it, {TO_RECORD}"
            self._optional = self.start_empty(file.stem, commands, options)
        else:
            self._optional = self.start(file, commands, options)
        return self._optional

    def start_empty(
        self, name: str, commands: Sequence[str], options: Mapping[str, object]
    ) -> Session:
        """Any call fails it."""
        empty = {"meta": {"name": name, "intercept": list(commands)}}
        self._optional = self.start(empty, commands, options)
        return self._optional

    def reports(self) -> list[Report]:
        return [session.report() for session in self.running]

    def diagnostic(self) -> str:
        """What is wrong so far."""
        try:
            return self.problems(self.reports())
        except SessionError as error:
            return str(error)

    def problems(self, reports: list[Report]) -> str:
        texts = [report["text"] for report in reports if not report["passed"]]
        if texts and self._advice:
            texts.append(self._advice)
        return "\n".join(self.inside.refused + texts)

    def lacks_scenario(self) -> bool:
        return bool(self._advice and self.diagnostic())

    def finish(self) -> None:
        if self.inside.refused:
            fail(self.problems([]))
        # A test that fails in one scenario must not save the recording of another.
        for session in sorted(self.running, key=lambda each: each.recording):
            self.running.remove(session)
            if session is self._optional and _is_unused(session.report()):
                session.cancel(is_excused=True)
            else:
                self.conclude(self._files[session], session, session.finish())

    def conclude(self, file: str, session: Session, report: Report | None) -> None:
        if report is None:
            self.checks[file] = session
        elif not report["passed"]:
            is_check = file in self.checks
            fail(session.notes if is_check else self.problems([report]))
        elif session.notes and (session.recording or file in self.checks):
            self.notes.append(session.notes)
        else:
            for warning in report.get("warnings", []):
                warnings.warn(warning, CliReplayWarning, stacklevel=1)

    def cancel(self, is_excused: bool = False) -> None:
        self.inside.close()
        while self.running:
            self.running.pop().cancel(is_excused)


def _is_unused(report: Report) -> bool:
    return report["passed"] and not report["calls"]


def fail(message: str) -> NoReturn:
    # The cause is in the scenario or the calls, so a traceback would add nothing.
    raise pytest.fail.Exception(message, pytrace=False) from None
