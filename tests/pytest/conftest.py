"""In the example tests, a sample that is replayed stands for work on a GPU."""

import os
import subprocess

import pytest


def replay(sample, *options):
    return [os.environ["REPLAY"], *options, f"{os.environ['SAMPLES']}/{sample}.tape"]


def launch(sample):
    subprocess.run(replay(sample), check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def racy_fixture():
    launch("loop_carried_scalar")


def pytest_terminal_summary(terminalreporter):
    """Reads all reports, as plugins such as that of Hypothesis do."""
    reports = [report for group in terminalreporter.stats.values() for report in group]
    ended = [report for report in reports if vars(report).get("when") == "teardown"]
    terminalreporter.write_line(f"{len(ended)} tests were reported")
