"""The sessions of one test."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import pytest

from ._inside import Inside
from ._protocol import Call, Report, Session, SessionError
from ._scenario import as_flags


class CliReplayWarning(UserWarning):
    """Something that did not fail a test, but may make it worth less than it seems."""


class CliReplay:
    """What the `cli_replay` fixture gives to a test."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def use(
        self,
        scenario: str | os.PathLike[str] | Mapping[str, Any],
        *commands: str,
        **options: object,
    ) -> None:
        """Replays a scenario for the rest of the test, and verifies it at the end.

        A path counts from the test's folder. `--cli-record` records it only if
        `commands` names what to intercept. Each option is a flag of `cli-replay session`.
        """
        self._sessions.start(scenario, commands, options)

    @property
    def calls(self) -> list[Call]:
        """The intercepted calls so far, scenario by scenario."""
        return [call for each in self._sessions.reports() for call in each["calls"]]

    @property
    def recording(self) -> bool:
        """Whether the real tools run."""
        return any(session.recording for session in self._sessions.running)


class Sessions:
    """What the plugin keeps about a test."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._item: pytest.Item = request.node
        self._folders = _temporary_folders(request)
        self.inside = Inside()
        self.running: list[Session] = []
        self.has_passed = False
        self.has_failed = False
        # The test was skipped, or failed as it was meant to.
        self.is_excused = False
        self.notes: list[str] = []

    def start(
        self,
        scenario: str | os.PathLike[str] | Mapping[str, Any],
        commands: tuple[str, ...],
        options: Mapping[str, object],
    ) -> None:
        _check_settings(commands, options)
        config = self._item.config
        settings: dict[str, object] = {"command": commands, "record": "none"}
        if not os.environ.get("CLI_REPLAY_STATE_DIR"):
            settings["state_dir"] = config.rootpath / ".cli-replay"
        if isinstance(scenario, Mapping):
            file, first_line = "-", json.dumps(dict(scenario), default=os.fspath)
        else:
            file, first_line = str(self._item.path.parent / scenario), None
            if commands:
                settings["record"] = config.getoption("cli_record")
        settings.update(options)
        if first_line is None and settings["record"] == "none":
            _require_file(file, can_record=bool(commands))
        flags = as_flags({"dir": self._folders}) + as_flags(settings)
        try:
            session = Session([*flags, "--", file], first_line)
        except SessionError as error:
            _fail(str(error))
        self.running.append(session)
        self.inside.enter(session)

    def reports(self) -> list[Report]:
        return [session.report() for session in self.running]

    def diagnostic(self) -> str:
        """What is wrong so far, for a test that has failed by itself."""
        try:
            return self._problems(self.reports())
        except SessionError as error:
            return str(error)

    def verify_test(self) -> None:
        """The clean-up of the fixtures is still to come."""
        problems = self._problems([each.begin_teardown() for each in self.running])
        if problems:
            _fail(problems)

    def finish(self) -> None:
        if self.inside.refused:
            _fail(self._problems([]))
        # A test that fails in one scenario must not save the recording of another.
        for session in sorted(self.running, key=lambda each: each.recording):
            self.running.remove(session)
            report = session.finish()
            if not report["passed"]:
                _fail(report["text"])
            if session.recording:
                self.notes.append(session.notes)
            else:
                for warning in report.get("warnings", []):
                    warnings.warn(warning, CliReplayWarning, stacklevel=1)

    def cancel(self) -> None:
        self.inside.close()
        while self.running:
            self.running.pop().cancel(self.is_excused)

    def _problems(self, reports: list[Report]) -> str:
        texts = [report["text"] for report in reports if not report["passed"]]
        return "\n".join(self.inside.refused + texts)


def _temporary_folders(request: pytest.FixtureRequest) -> dict[str, Path]:
    """A test may ask for these later on. Its scenario keeps only those that it uses."""
    if not request.config.pluginmanager.has_plugin("tmpdir"):
        return {}
    return {
        "tmp_path": request.getfixturevalue("tmp_path"),
        "tmp_root": request.getfixturevalue("tmp_path_factory").getbasetemp(),
    }


def _check_settings(
    commands: tuple[object, ...], options: Mapping[str, object]
) -> None:
    for command in commands:
        if not isinstance(command, str):
            _fail(f"give each command as a string of its own, not as {command!r}")
    if options.get("record", "none") != "none":
        _fail(
            'record can only be "none" here, since only --cli-record starts real tools'
        )


def _require_file(file: str, can_record: bool) -> None:
    if os.path.exists(file):
        return
    advice = "run pytest with --cli-record=missing"
    if not can_record:
        advice = f"name the commands to intercept, and {advice}"
    _fail(f"there is no scenario {file}\nTo record it, {advice}")


def _fail(message: str) -> NoReturn:
    # The cause is in the scenario or the calls, so a traceback would add nothing.
    raise pytest.fail.Exception(message, pytrace=False) from None
