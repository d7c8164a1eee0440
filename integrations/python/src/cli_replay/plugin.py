"""The hooks and fixtures that pytest loads."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from ._check import SCOPE, run_and_check
from ._fixture import CliReplay, TestScope
from ._run import Run
from ._scenario import note_twins, record_mode, settings_of
from ._wide import WideFixtures

RUN = pytest.StashKey[Run]()
WIDE_FIXTURES = pytest.StashKey[WideFixtures]()
# The reports that are made while this is set are those of subtests.
IS_RUNNING = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cli-replay")
    group.addoption(
        "--cli-record",
        choices=["none", "missing", "all"],
        default="none",
        help="which scenarios to record, by running the real tools (default: none)",
    )
    group.addoption(
        "--cli-check",
        action="store_true",
        help="run each test again after recording it, and learn which values vary",
    )
    parser.addini(
        "cli_replay_commands",
        type="args",
        help="record and replay these commands for every test, fixture and import",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _begin_run(early_config)


def _begin_run(config: pytest.Config) -> Run:
    if RUN not in config.stash:
        # A test that changes folder must not send its verdict to another database.
        if results := os.environ.get("CLI_REPLAY_RESULTS"):
            os.environ["CLI_REPLAY_RESULTS"] = os.path.abspath(results)
        try:
            config.stash[RUN] = Run(config)
        except pytest.fail.Exception as failure:
            raise pytest.UsageError(f"cli_replay_commands: {failure}") from None
    return config.stash[RUN]


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("cli_check") and record_mode(config) == "none":
        raise pytest.UsageError("--cli-check is for recordings, and needs --cli-record")
    run = _begin_run(config)
    config.stash[WIDE_FIXTURES] = WideFixtures(run.notes)
    config.pluginmanager.register(run)
    config.pluginmanager.register(config.stash[WIDE_FIXTURES])
    config.addinivalue_line(
        "markers",
        "cli_replay(*commands, scenario=None, **options): "
        "replay and verify these commands from scenarios/MODULE/TEST.yaml",
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    """This sees all the tests of a class or module, also if only one is to run."""
    report: pytest.CollectReport = (yield).get_result()
    note_twins(report.result)


@pytest.fixture
def cli_replay(request: pytest.FixtureRequest) -> CliReplay:
    """Starts scenarios with `use(path_or_dict)`, and lists the intercepted `calls`."""
    scope = request.node.stash[SCOPE] = TestScope(request)
    # Ctrl-C skips the hooks that end a test.
    request.config.add_cleanup(scope.cancel)
    return CliReplay(scope)


@pytest.fixture(autouse=True)
def _cli_replay_marker(request: pytest.FixtureRequest) -> Iterator[None]:
    """Is set up before the fixtures that a test asks for, and cleaned up after them."""
    item = request.node
    if settings := settings_of(item):
        request.getfixturevalue("cli_replay")
        # A test with no file counts as new, for which its wider fixtures run for real.
        needs_file = settings.is_marked or (
            record_mode(item.config) != "none"
            and item.config.stash[WIDE_FIXTURES].have_made_calls(item)
        )
        item.stash[SCOPE].use(
            settings.scenario, settings.commands, settings.options, not needs_file
        )
    yield
    if SCOPE in item.stash:
        item.stash[SCOPE].inside.leave()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> Any:
    if not item.config.getoption("cli_check"):
        return None
    item.config.stash[RUN].notes += run_and_check(item, nextitem)
    return True


@pytest.hookimpl(hookwrapper=True, specname="pytest_runtest_call")
def pytest_runtest_call_around(item: pytest.Item) -> Generator[None, Any, None]:
    item.stash[IS_RUNNING] = True
    yield
    item.stash[IS_RUNNING] = False


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """This runs only if the test has raised nothing, and fails it as if it had."""
    if SCOPE in item.stash:
        item.stash[SCOPE].verify_test()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> None:
    """This runs only if no fixture has failed to clean up."""
    scope = item.stash.get(SCOPE, None)
    if scope and scope.has_passed and not scope.has_failed:
        scope.finish()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report: pytest.TestReport = (yield).get_result()
    scope = item.stash.get(SCOPE, None)
    if scope is None:
        return
    is_xfail = report.skipped and hasattr(report, "wasxfail")
    if is_xfail and (scope.is_broken or scope.lacks_scenario()):
        report.outcome, is_xfail = "failed", False
        del report.wasxfail
    scope.has_failed |= report.failed
    if not item.stash.get(IS_RUNNING, False):
        # A test that fails as it is meant to needs its recording, to do so again.
        is_recorded_xfail = is_xfail and any(it.recording for it in scope.running)
        scope.has_passed |= report.when == "call" and (
            report.passed or is_recorded_xfail
        )
        scope.is_skipped |= report.skipped
    if report.when == "teardown":
        scope.cancel(is_excused=scope.is_skipped and not scope.has_failed)
        item.config.stash[RUN].notes += scope.notes
        scope.notes.clear()
    elif report.failed:
        diagnostic = scope.diagnostic()
        if diagnostic.strip() not in report.longreprtext:
            report.sections.append(("cli-replay", diagnostic))
