"""The options and markers, and the choice of what this process does."""

from __future__ import annotations

import sys

import pytest

from . import naming

# The user's, before pytest adds the folders of tests to it.
_import_path = list(sys.path)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("racetape", "CUDA race detection")
    group.addoption(
        "--racetape", action="store_true", help="fail each test whose GPU work has a hazard"
    )
    for name, value, purpose in (
        ("suppressions", "FILE", "the hazards and unchecked kernels to accept"),
        ("baseline", "DATABASE", "an earlier run, whose hazards are accepted"),
        ("output", "DIRECTORY", "where to keep run.tape and run.db"),
        ("options", "OPTIONS", "more options for 'racetape check'"),
    ):
        group.addoption(f"--racetape-{name}", metavar=value, help=purpose)
        parser.addini(f"racetape_{name}", purpose)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    for marker in (
        "racetape_skip(reason): skip this test under racetape.",
        "racetape_expect(*classes): under --racetape, this test must have a hazard.",
    ):
        config.addinivalue_line("markers", marker)
    set_test = naming.find_recorder()
    if set_test:
        config.pluginmanager.register(naming.Naming(set_test))
        if naming.is_within_test():
            return
    if config.option.racetape and not config.option.collectonly:
        _start_checking(config, is_recorded=set_test is not None)


def _start_checking(config: pytest.Config, is_recorded: bool) -> None:
    # Not imported above, where it would slow down every run of pytest.
    from .journal import Journal
    from .session import CheckedSession

    runs_tests = hasattr(config, "workerinput") or any(
        isinstance(plugin, Journal) for plugin in config.pluginmanager.get_plugins()
    )
    if runs_tests and not is_recorded:
        raise pytest.UsageError("--racetape: this process is out of the recorder's reach")
    if is_recorded and not runs_tests:
        raise pytest.UsageError("--racetape: pytest runs under racetape already; drop one of them")
    if not runs_tests:
        config.pluginmanager.register(CheckedSession(config, _import_path))
