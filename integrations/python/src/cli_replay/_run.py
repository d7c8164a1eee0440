"""The calls that belong to no test: those of imports, hooks and leftover threads."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Generator
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import pytest

from ._inside import ACTIVE
from ._protocol import Session, Surroundings
from ._scenario import commands_of_suite, import_path, record_mode
from ._scope import Scope
from ._starts import ROUTERS, owner_of_this_thread

LEFTOVERS = "threads that their tests left running"
PROBLEMS = "cli_replay_problems"


class Run:
    """A plugin. It also chooses the sessions for each program that is started."""

    def __init__(self, config: pytest.Config) -> None:
        self.notes: list[str] = []
        self._config = config
        self._commands = commands_of_suite(config)
        self._problems: list[str] = []
        self._lock = threading.RLock()
        self._imports: dict[Path, Scope] = {}
        # These last until the end.
        self._others: dict[object, Scope] = {}
        self._outer_imports = _modules_being_imported()
        ROUTERS.append(self._sessions_here)
        # With this, the commands look installed everywhere, and none is within reach.
        self._guard = Scope(config, {})
        if self._commands:
            guard = self._guard.start_empty("outside any test", self._commands, {})
            self._guard.inside.enter(guard)
        config.add_cleanup(self._close)

    def _sessions_here(self) -> list[Surroundings]:
        with self._lock:
            return self._choose()

    def _choose(self) -> list[Surroundings]:
        guard, owner = self._guard.inside, owner_of_this_thread()
        if guard in ACTIVE:
            for module in _modules_being_imported():
                if module not in self._outer_imports:
                    return self._recorded(
                        self._imports, import_path(self._config, module)
                    )
        active = ACTIVE[-1] if ACTIVE else guard
        sessions = [] if active is guard else list(active.sessions)
        if owner and owner not in (active, guard):
            sessions += (
                self._refusing(owner.sessions) if owner.has_ended else owner.sessions
            )
        if sessions or guard not in ACTIVE:
            return sessions
        return self._recorded(
            self._others, self._config.rootpath / "scenarios/hooks.yaml"
        )

    def _recorded(self, scopes: dict[Any, Scope], file: Path) -> list[Surroundings]:
        options = {"record": record_mode(self._config)}
        return self._once(
            scopes, file, lambda it: it.start_optional(file, self._commands, options)
        )

    def _refusing(self, ended: list[Surroundings]) -> list[Surroundings]:
        commands = sorted({name for session in ended for name in session.commands})
        return self._once(
            self._others,
            tuple(commands),
            lambda it: it.start_empty(LEFTOVERS, commands, {}),
        )

    def _once(
        self, scopes: dict[Any, Scope], key: object, start: Callable[[Scope], Session]
    ) -> list[Surroundings]:
        if key not in scopes:
            scope = Scope(self._config, {})
            start(scope)
            scopes[key] = scope
        return list(scopes[key].running)

    def _finish(self, scopes: dict[Any, Scope], has_failed: bool = False) -> str:
        """Gives what was wrong. The import that has failed must not be saved."""
        problems = []
        with self._lock:
            while scopes:
                _, scope = scopes.popitem()
                try:
                    if has_failed:
                        problems.append(scope.diagnostic())
                    else:
                        scope.finish()
                except pytest.fail.Exception as failure:
                    problems.append(str(failure))
                scope.cancel()
                self.notes += scope.notes
        return "\n".join(filter(None, problems))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        self._fail_for_imports((yield).get_result())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        self._fail_for_imports((yield).get_result())

    def _fail_for_imports(
        self, report: pytest.CollectReport | pytest.TestReport
    ) -> None:
        problems = self._finish(self._imports, report.failed)
        if problems and report.failed:
            report.sections.append(("cli-replay", problems))
        elif problems:
            report.outcome, report.longrepr = "failed", problems

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        # The workers of xdist have sessions of their own, and must not be inside these.
        if self._config.pluginmanager.has_plugin("dsession"):
            self._finish_all()

    def _finish_all(self) -> None:
        for scopes in (self._imports, self._others, {"guard": self._guard}):
            if problems := self._finish(scopes):
                self._problems.append(problems)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._finish_all()
        output = getattr(self._config, "workeroutput", {})
        output[PROBLEMS] = [self._problems, self.notes]
        if self._problems and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        problems, notes = getattr(node, "workeroutput", {}).get(PROBLEMS, [[], []])
        self._problems += problems
        self.notes += notes

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if texts := dict.fromkeys(self.notes + self._problems):
            terminalreporter.section("cli-replay")
            terminalreporter.line("\n".join(texts))

    def _close(self) -> None:
        """The router stays, since a leftover thread may outlive pytest."""
        for scopes in (self._imports, self._others):
            if problems := self._finish(scopes, has_failed=True):
                print(problems, file=sys.stderr)
        self._guard.cancel(is_excused=True)
        # This was a run inside a test of another run.
        if len(ROUTERS) > 1:
            ROUTERS.remove(self._sessions_here)


def _modules_being_imported() -> list[ModuleType]:
    """The innermost comes first."""
    modules = []
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "<module>":
            module = sys.modules.get(frame.f_globals.get("__name__", ""))
            if (
                module
                and vars(module) is frame.f_globals
                and "__file__" in vars(module)
            ):
                modules.append(module)
        frame = frame.f_back
    return modules
