"""Examples for plugin.sh, which has their outcomes."""

import subprocess
import sys

import pytest
from conftest import launch

RACY = "loop_carried_scalar"
CORRECT = "loop_carried_scalar.fixed"
UNINIT = "uninit_shared_read"
UNCHECKED = "stream_host_function"


def test_racy():
    launch(RACY)


def test_correct(record_property):
    record_property("anything", {1, 2})
    launch(CORRECT)


@pytest.mark.parametrize("name", ["größe <'a' & \"b\">"])
def test_named_größe(name):
    launch(UNINIT)


def test_fails_anyway():
    launch(RACY)
    assert 1 + 1 == 3


@pytest.mark.xfail
def test_known_to_fail():
    launch(RACY)
    assert 1 + 1 == 3


def test_in_fixture(racy_fixture):
    pytest.skip("too late")


def test_unchecked():
    launch(UNCHECKED)


@pytest.mark.racetape_skip("slow")
def test_left_out():
    launch(RACY)


@pytest.mark.racetape_expect
def test_expects_any():
    launch(RACY)


@pytest.mark.racetape_expect("race")
def test_expects_in_vain():
    launch(CORRECT)


@pytest.mark.racetape_expect("race")
def test_expects_too_little():
    launch(RACY)
    launch(UNINIT)


def test_starts_pytest():
    command = [sys.executable, "-m", "pytest", "-q", "--racetape", f"{__file__}::test_racy"]
    subprocess.run(command, check=True)
