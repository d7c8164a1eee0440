"""The sessions of one test, and what its fixture gives to it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from ._protocol import Call, Session, SessionError
from ._scenario import record_mode
from ._scope import TO_RECORD, Scope, fail

# While a test runs again, these are the recordings that it runs for, by their files.
CHECKS = pytest.StashKey[dict[str, Session]]()


class CliReplay:
    """What the `cli_replay` fixture gives to a test."""

    def __init__(self, scope: TestScope) -> None:
        self._scope = scope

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
        self._scope.use(scenario, commands, options)

    @property
    def calls(self) -> list[Call]:
        """The intercepted calls so far, scenario by scenario."""
        sessions = self._scope.running + self._scope.checking
        return [call for session in sessions for call in session.report()["calls"]]

    @property
    def recording(self) -> bool:
        """Whether the real tools run."""
        return any(session.recording for session in self._scope.running)


class TestScope(Scope):
    def __init__(self, request: pytest.FixtureRequest) -> None:
        super().__init__(request.config, temporary_folders(request))
        self._item: pytest.Item = request.node
        self.checking: list[Session] = []
        self.has_passed = False
        self.has_failed = False
        self.is_skipped = False
        # Its scenario could not be started, which no `xfail` means.
        self.is_broken = False

    def use(
        self,
        scenario: str | os.PathLike[str] | Mapping[str, Any],
        commands: tuple[str, ...],
        options: Mapping[str, object],
        is_optional: bool = False,
    ) -> None:
        self.is_broken = True
        check_settings(commands, options)
        if isinstance(scenario, Mapping):
            session = self.start(scenario, commands, options)
        else:
            file = self._item.path.parent / scenario
            session = self._start_file(file, commands, options, is_optional)
        self.inside.enter(session)
        self.is_broken = False

    def _start_file(
        self,
        file: Path,
        commands: tuple[str, ...],
        options: Mapping[str, object],
        is_optional: bool,
    ) -> Session:
        checks = self._item.stash.get(CHECKS, None)
        if checks and (session := checks.get(str(file))):
            try:
                session.enter_again(self.folders)
            except SessionError as error:
                fail(str(error))
            self.checking.append(session)
            return session
        mode = record_mode(self.config) if commands and checks is None else "none"
        is_checked = mode != "none" and self.config.getoption("cli_check")
        options = {"record": mode, "check": is_checked, **options}
        if is_optional:
            return self.start_optional(file, commands, options)
        if options["record"] == "none" and not file.exists():
            naming = "" if commands else "name the commands to intercept, and "
            fail(f"there is no scenario {file}\nTo record it, {naming}{TO_RECORD}")
        return self.start(file, commands, options)

    def verify_test(self) -> None:
        """The clean-up of the fixtures is still to come."""
        problems = self.problems([each.begin_teardown() for each in self.running])
        if problems:
            fail(problems)


def temporary_folders(request: pytest.FixtureRequest) -> dict[str, Path]:
    """A test may ask for these later on. Its scenario keeps only those that it uses."""
    if not request.config.pluginmanager.has_plugin("tmpdir"):
        return {}
    folders = {}
    if request.scope == "function":
        folders["tmp_path"] = request.getfixturevalue("tmp_path")
    folders["tmp_root"] = request.getfixturevalue("tmp_path_factory").getbasetemp()
    return folders


def check_settings(commands: tuple[object, ...], options: Mapping[str, object]) -> None:
    for command in commands:
        if not isinstance(command, str):
            fail(f"give each command as a string of its own, not as {command!r}")
    if options.get("record", "none") != "none":
        fail(
            'record can only be "none" here, since only --cli-record starts real tools'
        )
