"""Turns racetape's report into the outcomes of tests. No failure ever becomes a pass."""

from __future__ import annotations

from typing import Any

import pytest

from .check import Check, Report
from .journal import Run, Test
from .naming import name_of

Hazard = dict[str, Any]


def judge(run: Run, report: Report | None, check: Check) -> None:
    """Changes the reports of the run's tests, and adds a failed test for faults of no other."""
    hazards = {hazard["id"]: hazard for hazard in report["hazards"]} if report else {}
    results = {result["name"]: result for result in report["tests"]} if report else {}
    may_lack_work = not report or _may_lack_work(report)
    texts = check.describe_tests(report) if report else {}
    for test in run.tests.values():
        if run.status is None and not any(r.failed or r.when == "teardown" for r in test.reports):
            _fail(test, "pytest died during this test")
        name = name_of(test.nodeid)
        result = results.get(name, {"hazards": [], "failing": [], "unchecked": 0})
        _judge_test(test, result, hazards, may_lack_work, texts.get(name, ""))
    if not report:
        _fail_run(run, "racetape failed, so nothing was checked; see its message above")
    elif faults := _faults_of_run(run, report):
        _fail_run(run, f"{'; '.join(faults)}\n\n{check.describe()}")


def _may_lack_work(report: Report) -> bool:
    summary = report["summary"]
    return bool(summary["incomplete"] and (not summary["whole"] or summary["stopped_at_limit"]))


def _judge_test(
    test: Test, result: Any, hazards: dict[int, Hazard], may_lack_work: bool, text: str
) -> None:
    classes = getattr(test.reports[0], "racetape_expects", None) if test.reports else None
    expected = {
        hazard["id"]
        for hazard in map(hazards.__getitem__, result["hazards"])
        if classes is not None
        and (not classes or hazard["class"] in classes)
        and (hazard["severity"] != "info" or hazard["failing"])
    }
    failing = [hazards[id] for id in result["failing"] if id not in expected]
    has_passed = any(report.when == "call" and report.passed for report in test.reports)
    if failing or result["unchecked"]:
        fault = _headline(failing) if failing else "a kernel was not checked"
        _fail(test, f"{fault}\n\n{text}")
    elif has_passed and may_lack_work:
        _skip(test, "racetape could not check all of the run")
    elif has_passed and classes is not None and not expected:
        _fail(test, f"the expected {' or '.join(classes) or 'hazard'} was not found")


def _faults_of_run(run: Run, report: Report) -> list[str]:
    names = {name_of(nodeid) for nodeid in run.tests}
    summary = report["summary"]
    faults = []
    outside = [h for h in report["hazards"] if h["failing"] and names.isdisjoint(h["tests"])]
    if outside:
        faults.append(f"outside all tests: {_headline(outside)}")
    if run.status is None or summary["exit_status"] != run.status or summary["timed_out"]:
        faults.append(f"pytest {summary['failure'] or 'ended early'}")
    is_in_a_test = any(test["unchecked"] and test["name"] in names for test in report["tests"])
    is_empty = not run.tests and not summary["launches"]  # pytest has a status for that.
    if _may_lack_work(report) or (summary["incomplete"] and not is_in_a_test and not is_empty):
        faults.append("not all was checked" if summary["launches"] else "no kernel was recorded")
    return faults


def _headline(hazards: list[Hazard]) -> str:
    first = hazards[0]
    place = f" at {first['file1']}:{first['line1']}" if first["file1"] else ""
    return f"{first['class']} ({first['kind']}){place}"


def _place_of(test: Test) -> tuple[str, int]:
    return test.location[0], (test.location[1] or 0) + 1


def _deciding_report(test: Test) -> pytest.TestReport:
    """That of the last call, or of the setup that kept it from happening."""
    reports = [report for report in test.reports if report.when != "teardown"]
    if reports and (reports[-1].when != "setup" or not reports[-1].passed):
        return reports[-1]
    test.reports.append(pytest.TestReport(test.nodeid, test.location, {}, "passed", None, "call"))
    return test.reports[-1]


def _fail(test: Test, text: str) -> None:
    report = _deciding_report(test)
    if not report.failed:
        call = pytest.CallInfo.from_call(lambda: pytest.fail(f"racetape: {text}"), "call")
        assert call.excinfo
        failure = report.longrepr = call.excinfo.getrepr(style="value")
        if failure.reprcrash:  # For --tb=line. pytest 7 has none.
            failure.reprcrash.path, failure.reprcrash.lineno = _place_of(test)
    elif add_section := getattr(report.longrepr, "addsection", None):
        add_section("racetape", text)
    else:
        report.longrepr = f"{report.longrepr}\n\nracetape: {text}"
    report.outcome = "failed"
    vars(report).pop("wasxfail", None)


def _skip(test: Test, reason: str) -> None:
    report = _deciding_report(test)
    if report.passed:
        report.outcome = "skipped"
        report.longrepr = (*_place_of(test), reason)
        vars(report).pop("wasxfail", None)


def _fail_run(run: Run, text: str) -> None:
    test = Test("racetape::run", ("racetape", None, "run"))
    _fail(test, text)
    run.tests[test.nodeid] = test
