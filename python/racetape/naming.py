"""Tells the recorder which test is running, in any pytest that runs under racetape."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Generator
from typing import Any

import pytest

TEST_VARIABLE = "RACETAPE_CURRENT_TEST"
SetTest = Callable[[bytes], object]


def find_recorder() -> SetTest | None:
    """racetape_set_test() of the preloaded library, or None outside racetape."""
    return getattr(ctypes.CDLL(None), "racetape_set_test", None)


def is_within_test() -> bool:
    """Whether a test has started this pytest. All its work then belongs to that test."""
    return bool(os.environ.get(TEST_VARIABLE))


def name_of(nodeid: str) -> str:
    """The test's name in the trace, which is UTF-8 without a NUL."""
    return nodeid.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


class Naming:
    def __init__(self, set_test: SetTest) -> None:
        self._set_test = set_test

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        for marker in item.iter_markers("racetape_skip"):
            reason = marker.args[0] if marker.args else marker.kwargs.get("reason")
            item.add_marker(pytest.mark.skip(reason=reason or "not under racetape"))
            break

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        if is_within_test():
            yield
            return
        name = name_of(item.nodeid).encode()
        self._set_test(name)
        os.environb[TEST_VARIABLE.encode()] = name  # For the test's subprocesses.
        yield
        os.environ.pop(TEST_VARIABLE, None)
        self._set_test(b"")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        outcome = yield
        marker = item.get_closest_marker("racetape_expect")
        if marker:
            outcome.get_result().racetape_expects = [str(name) for name in marker.args]
