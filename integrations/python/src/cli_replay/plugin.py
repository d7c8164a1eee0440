"""The hooks and fixtures that pytest loads."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from ._fixture import CliReplay, Sessions
from ._scenario import default_path, note_twins

SESSIONS = pytest.StashKey[Sessions]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("cli-replay").addoption(
        "--cli-record",
        choices=["none", "missing", "all"],
        default="none",
        help="which scenarios to record, by running the real tools (default: none)",
    )


def pytest_configure(config: pytest.Config) -> None:
    # A test that changes folder must not send its verdict to another database.
    if results := os.environ.get("CLI_REPLAY_RESULTS"):
        os.environ["CLI_REPLAY_RESULTS"] = os.path.abspath(results)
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
    sessions = request.node.stash[SESSIONS] = Sessions(request)
    # Ctrl-C skips the hooks that end a test.
    request.config.add_cleanup(sessions.cancel)
    return CliReplay(sessions)


@pytest.fixture(autouse=True)
def _cli_replay_marker(request: pytest.FixtureRequest) -> Iterator[None]:
    """Is set up before the fixtures that a test asks for, and cleaned up after them."""
    _use_markers(request)
    yield
    if SESSIONS in request.node.stash:
        request.node.stash[SESSIONS].inside.leave()


def _use_markers(request: pytest.FixtureRequest) -> None:
    markers = list(request.node.iter_markers("cli_replay"))
    if not markers:
        return
    commands: list[str] = []
    options: dict[str, Any] = {}
    for marker in reversed(markers):
        commands += marker.args
        options.update(marker.kwargs)
    scenario = options.pop("scenario", None) or default_path(request.node)
    request.getfixturevalue("cli_replay").use(scenario, *commands, **options)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """This runs only if the test has raised nothing, and fails it as if it had."""
    if SESSIONS in item.stash:
        item.stash[SESSIONS].verify_test()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> None:
    """This runs only if no fixture has failed to clean up."""
    sessions = item.stash.get(SESSIONS, None)
    if sessions and sessions.has_passed and not sessions.has_failed:
        sessions.finish()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report: pytest.TestReport = (yield).get_result()
    sessions = item.stash.get(SESSIONS, None)
    if sessions is None:
        return
    sessions.has_passed |= report.when == "call" and report.passed
    sessions.has_failed |= not report.passed
    sessions.is_excused = report.skipped or (sessions.is_excused and report.passed)
    if report.when == "teardown":
        sessions.cancel()
        # xdist carries a report's attributes from its worker to the summary.
        vars(report)["cli_replay_notes"] = sessions.notes
    elif report.failed:
        diagnostic = sessions.diagnostic()
        if diagnostic.strip() not in report.longreprtext:
            report.sections.append(("cli-replay", diagnostic))


def pytest_terminal_summary(terminalreporter: Any) -> None:
    notes = [
        note
        for reports in terminalreporter.stats.values()
        for report in reports
        for note in getattr(report, "cli_replay_notes", [])
    ]
    if notes:
        terminalreporter.section("cli-replay")
        terminalreporter.line("\n".join(notes))
