"""The session of the first pytest, which only reports."""

from __future__ import annotations

import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .check import Check
from .journal import Run, read_journal
from .verdicts import judge


class CheckedSession:
    def __init__(self, config: pytest.Config, import_path: list[str]) -> None:
        self._import_path = import_path
        self._status: int | None = None
        # These are left to the pytest that runs the tests: -x, xdist and pytest-cov.
        config.option.maxfail = 0
        config.option.dist = "no"
        if coverage := config.pluginmanager.get_plugin("_cov"):
            config.pluginmanager.unregister(coverage)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Prints no header. That of the other pytest has the true settings, such as a seed."""
        option = session.config.option
        verbosity = getattr(option, "verbose", 0)
        option.verbose = -1
        yield
        option.verbose = verbosity

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        config = session.config
        _hand_over_terminal(config)
        with tempfile.TemporaryDirectory(prefix="racetape-") as work:
            check = Check(config, Path(work))
            report = check.run(self._import_path)
            run = read_journal(check.journal, config)
            judge(run, report, check)
        self._status = run.status
        _replay(run, session)
        return True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._status and self._status != pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = self._status


def _hand_over_terminal(config: pytest.Config) -> None:
    capture: Any = config.pluginmanager.get_plugin("capturemanager")
    if capture:
        capture.suspend_global_capture(in_=True)
    terminal: Any = config.pluginmanager.get_plugin("terminalreporter")
    if terminal:
        terminal.flush()


def _replay(run: Run, session: pytest.Session) -> None:
    hook = session.config.hook
    for collection in run.collection:
        hook.pytest_collectreport(report=collection)
    session.testscollected = len(run.tests)
    # By file, since xdist has mixed them.
    for test in sorted(run.tests.values(), key=lambda test: test.nodeid.partition("::")[0]):
        hook.pytest_runtest_logstart(nodeid=test.nodeid, location=test.location)
        for report in test.reports:
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=test.nodeid, location=test.location)
