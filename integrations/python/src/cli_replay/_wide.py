"""Gives each fixture that outlives a test a scenario of its own."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

import pytest

from ._fixture import check_settings, temporary_folders
from ._scenario import Settings, fixture_path, record_mode, settings_of
from ._scope import Scope


class WideFixtures:
    """A plugin."""

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes
        self._item: pytest.Item | None = None
        self._users: dict[str, list[pytest.Item]] = defaultdict(list)
        self._scopes: dict[str, Scope] = {}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        for name in getattr(item, "fixturenames", []):
            self._users[name].append(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._item = item

    def have_made_calls(self, item: pytest.Item) -> bool:
        names = self._scopes.keys() & getattr(item, "fixturenames", [])
        reports = [each for name in names for each in self._scopes[name].reports()]
        return any(report["calls"] for report in reports)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, Any, None]:
        settings = settings_of(self._item) if self._item else None
        is_pytests = fixturedef.func.__module__.startswith("_pytest.")
        if settings is None or is_pytests or request.scope == "function":
            yield
            return
        scope = self._scopes[fixturedef.argname] = Scope(
            request.config, temporary_folders(request)
        )
        has_failed = True

        def finish() -> None:
            try:
                if is_kept and not has_failed:
                    scope.finish()
            finally:
                scope.cancel(is_excused=True)
                self._notes += scope.notes

        is_kept = self._start(
            scope, fixture_path(fixturedef, request), request, settings
        )
        # The fixture's own clean-up comes between these two finalizers.
        request.addfinalizer(finish)
        has_failed = (yield).excinfo is not None
        scope.inside.leave()
        request.addfinalizer(scope.inside.resume)
        if has_failed:
            print(scope.diagnostic(), file=sys.stderr)

    def _start(
        self,
        scope: Scope,
        file: Path,
        request: pytest.FixtureRequest,
        settings: Settings,
    ) -> bool:
        """Tells whether the session is to be verified or saved."""
        assert self._item
        users = [self._item, *self._users[request.fixturename or ""]]
        commands = [name for user in users for name in _named_commands(user)]
        check_settings(tuple(commands), settings.options)
        commands = sorted({*commands, *_scenario_commands(scope, self._item, settings)})
        mode = record_mode(request.config) if settings.commands else "none"
        options = {"record": mode, **settings.options}
        # A test that is being recorded needs the real thing, and the others their old one.
        selected = set(request.session.items)
        is_borrowed = (
            options["record"] == "missing"
            and file.exists()
            and any(_lacks_scenario(user) for user in users if user in selected)
        )
        if is_borrowed:
            options["record"] = "all"
        if commands:
            scope.inside.enter(scope.start_optional(file, commands, options))
        return not is_borrowed


def _named_commands(item: pytest.Item) -> tuple[str, ...]:
    settings = settings_of(item)
    return settings.commands if settings else ()


def _lacks_scenario(item: pytest.Item) -> bool:
    settings = settings_of(item)
    if not settings or not settings.commands or isinstance(settings.scenario, Mapping):
        return False
    return not (item.path.parent / settings.scenario).exists()


def _scenario_commands(
    scope: Scope, item: pytest.Item, settings: Settings
) -> list[str]:
    """A marker need not repeat the commands that its scenario has."""
    if settings.commands:
        return []
    scenario = settings.scenario
    if not isinstance(scenario, Mapping):
        scenario = item.path.parent / scenario
    trial = Scope(scope.config, {"tmp_path": scope.config.rootpath, **scope.folders})
    commands = trial.start(scenario, [], settings.options).commands
    trial.cancel(is_excused=True)
    return commands
