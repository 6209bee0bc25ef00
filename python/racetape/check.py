"""Runs the command racetape."""

from __future__ import annotations

import argparse
import importlib.metadata
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from . import rerun
from .naming import TEST_VARIABLE

Report = dict[str, Any]  # As `racetape report --format json` prints it.


def find_command() -> str:
    """The one that was installed with this plugin, even if its environment is not active."""
    for distribution in importlib.metadata.distributions(name="racetape"):
        for file in distribution.files or ():
            if file.match("bin/racetape") and os.access(file.locate(), os.X_OK):
                return str(file.locate())
    command = shutil.which("racetape")
    if not command:
        raise pytest.UsageError("--racetape: the command racetape is not on PATH")
    return command


def _path_setting(config: pytest.Config, name: str) -> Path | None:
    """A relative path starts at the configuration file if it is written there."""
    if typed := config.getoption(name):
        return config.invocation_params.dir / os.path.expanduser(str(typed))
    if saved := config.getini(name):
        directory = config.inipath.parent if config.inipath else config.invocation_params.dir
        return directory / os.path.expanduser(str(saved))
    return None


def _split_options(config: pytest.Config) -> list[str]:
    text = f"{config.getini('racetape_options')} {config.getoption('racetape_options') or ''}"
    try:
        return shlex.split(text)
    except ValueError as error:
        raise pytest.UsageError(f"--racetape-options: {error}") from error


def _triage_options(options: list[str]) -> list[str]:
    """Those among the options of `check` that decide what a report shows."""
    parser = argparse.ArgumentParser(add_help=False)
    for name in ("suppressions", "baseline", "fail-on"):
        parser.add_argument(f"--{name}", dest=name)
    for name in ("include-libraries", "show-infos", "allow-unchecked"):
        parser.add_argument(f"--{name}", dest=name, action="store_true")
    given = vars(parser.parse_known_args(options)[0]).items()
    return [f"--{name}" + ("" if value is True else f"={value}") for name, value in given if value]


def _wait_for(process: subprocess.Popen[bytes]) -> bytes:
    """Its output. A signal goes to the tests, so that what they have done is still judged."""

    def pass_on(number: int, _frame: object) -> None:
        if number != signal.SIGINT or not os.isatty(2):  # Ctrl-C has reached them already.
            process.send_signal(number)

    earlier = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        return process.communicate()[0]
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class Check:
    """One `racetape check` of pytest, with its files in the directory `work`."""

    def __init__(self, config: pytest.Config, work: Path) -> None:
        self.journal = work / "journal"
        self._invocation = config.invocation_params
        self._command = find_command()
        output = _path_setting(config, "racetape_output")
        self._is_kept = output is not None
        self._database = (output or work) / "run.db"
        self._options = _split_options(config)
        if suppressions := _path_setting(config, "racetape_suppressions"):
            self._options.append(f"--suppressions={suppressions}")
        if baseline := _path_setting(config, "racetape_baseline"):
            if baseline.is_file() and baseline.resolve() == self._database.resolve():
                baseline = shutil.copyfile(baseline, work / "baseline.db")  # The run replaces it.
            self._options.append(f"--baseline={baseline}")

    def run(self, import_path: list[str]) -> Report | None:
        """None if racetape has failed, and said why."""
        self.journal.touch()
        stdout = os.dup(1)
        variables = {
            TEST_VARIABLE: "",
            rerun.JOURNAL_VARIABLE: str(self.journal),
            rerun.PATH_VARIABLE: os.pathsep.join(import_path),
            rerun.STDOUT_VARIABLE: str(stdout),
        }
        process = subprocess.Popen(
            [self._command, "check", *self._options, "--format=json", "--force"]
            + [f"--output={self._database.parent}", "--", sys.executable, "-m", rerun.__name__]
            + [os.fspath(argument) for argument in self._invocation.args],
            cwd=self._invocation.dir,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            pass_fds=[stdout],
        )
        os.close(stdout)
        try:
            report: Report = json.loads(_wait_for(process))
        except ValueError:
            return None
        return report

    def describe_tests(self, report: Report) -> dict[str, str]:
        """The text report of each test that fails, by its name."""
        names = [test["name"] for test in report["tests"] if test["failing"] or test["unchecked"]]
        text = self.describe("--each-test") if names else ""
        before, *texts = re.split("(?m)^(?=Summary: )", text)
        if before or len(texts) != len(names):  # racetape has failed, and said why.
            return dict.fromkeys(names, "".join(re.findall("(?m)^racetape: .*\n", text)))
        return dict(zip(names, texts, strict=True))

    def describe(self, *options: str) -> str:
        """The text report."""
        text = subprocess.run(
            [self._command, "report", str(self._database), *_triage_options(self._options)]
            + list(options),
            cwd=self._invocation.dir,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ).stdout
        if self._is_kept:
            return text
        return text.replace(
            f": racetape explain {self._database}",
            ", add --racetape-output=DIR and then: racetape explain DIR/run.db",
        )
