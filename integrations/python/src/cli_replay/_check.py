"""Runs a test again, for as long as the check of its new recording asks."""

from __future__ import annotations

import pytest
from _pytest.runner import runtestprotocol

from ._fixture import CHECKS, TestScope
from ._protocol import Session

SCOPE = pytest.StashKey[TestScope]()


def run_and_check(item: pytest.Item, nextitem: pytest.Item | None) -> list[str]:
    """Only the first run is reported. Gives the notes on the recordings."""
    hook = item.ihook
    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = _run(item)
    scope = item.stash.get(SCOPE, None)
    notes = []
    if scope and scope.checks:
        checks = scope.checks
        checked = pytest.CallInfo.from_call(lambda: _check(item, scope, checks), "call")
        notes = scope.notes
        if checked.excinfo:
            reports[1].outcome, reports[1].longrepr = (
                "failed",
                str(checked.excinfo.value),
            )
    state = item.session._setupstate
    ended = pytest.CallInfo.from_call(
        lambda: state.teardown_exact(nextitem), "teardown"
    )
    if ended.excinfo:
        reports[-1] = pytest.TestReport.from_item_and_call(item, ended)
    for report in reports:
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return notes


def _run(item: pytest.Item) -> list[pytest.TestReport]:
    # With the test's parent as what comes next, its wider fixtures stay for the next run.
    return runtestprotocol(item, log=False, nextitem=item.parent)  # type: ignore[arg-type]


def _check(item: pytest.Item, first: TestScope, checks: dict[str, Session]) -> None:
    waiting = item.stash[CHECKS] = dict(checks)
    try:
        while waiting:
            has_passed = not any(report.failed for report in _run(item))
            for file, session in list(waiting.items()):
                if report := session.finish(has_passed):
                    del waiting[file]
                    first.conclude(file, session, report)
    finally:
        del item.stash[CHECKS]
        for session in waiting.values():
            session.cancel()
