"""The file in which the recorded pytest hands on its reports: one JSON array on each line."""

from __future__ import annotations

import json
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

Location = tuple[str, int | None, str]


class Journal:
    """The plugin that writes it. That pytest shows its progress, but no results, since they are not
    final."""

    def __init__(self, path: str) -> None:
        self._path = path

    def _write(self, *entry: object) -> None:
        with open(self._path, "a", encoding="ascii") as file:
            print(json.dumps(entry, default=str, skipkeys=True), file=file)

    def _write_report(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        data = self._config.hook.pytest_report_to_serializable(config=self._config, report=report)
        data.pop("node", None)  # xdist's connection to a worker.
        self._write("report", data)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        self._config = config
        config.option.xmlpath = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._write_report(report)

    def pytest_runtest_logstart(self, nodeid: str, location: Location) -> None:
        self._write("start", nodeid, location)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._write_report(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("recorded", "r", "RECORDED") if report.when == "call" and report.passed else None

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        yield
        self._write("status", int(session.exitstatus))
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal:
            _hide_outcomes(terminal.stats)


def _hide_outcomes(categories: dict[str, list[Any]]) -> None:
    """Other plugins read the terminal's reports, so all stay, in categories that it only counts."""
    for category in ("passed", "failed", "error", "skipped", "xfailed", "xpassed"):
        for report in categories.pop(category, []):
            is_call = getattr(report, "when", None) == "call"
            categories.setdefault("recorded" if is_call else "", []).append(report)


@dataclass
class Test:
    nodeid: str
    location: Location
    reports: list[pytest.TestReport] = field(default_factory=list)


@dataclass
class Run:
    collection: list[pytest.CollectReport] = field(default_factory=list)
    tests: dict[str, Test] = field(default_factory=dict)
    status: int | None = None  # None if pytest did not come to its end.


def read_journal(path: Path, config: pytest.Config) -> Run:
    run = Run()
    # What follows the last newline is empty, or was cut short.
    for line in path.read_text(encoding="ascii").split("\n")[:-1]:
        match json.loads(line):
            case ["status", status]:
                run.status = status
            case ["start", nodeid, location]:
                run.tests.setdefault(nodeid, Test(nodeid, tuple(location)))
            case ["report", data]:
                _add_report(run, data, config)
    return run


def _add_report(run: Run, data: dict[str, Any], config: pytest.Config) -> None:
    for name in ("location", "longrepr"):  # pytest insists on tuples, which JSON lacks.
        if isinstance(data.get(name), list):
            data[name] = tuple(data[name])
    report = config.hook.pytest_report_from_serializable(config=config, data=data)
    if isinstance(report, pytest.CollectReport):
        run.collection.append(report)
    else:
        test = run.tests.setdefault(report.nodeid, Test(report.nodeid, report.location))
        test.reports.append(report)
