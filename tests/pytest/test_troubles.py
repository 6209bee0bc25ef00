"""Examples for plugin.sh of runs that must not pass."""

import os
import signal
import subprocess

import pytest
from conftest import launch, replay

if "AT_IMPORT" in os.environ:
    launch(os.environ["AT_IMPORT"])


@pytest.mark.racetape_expect("uninit")
def test_expects():
    launch("uninit_shared_read")


def test_no_kernel():
    pass


def test_loses_work():
    with subprocess.Popen(replay("loop_carried_scalar", "-H"), stdout=subprocess.PIPE) as process:
        assert b"hanging\n" in process.stdout
        process.kill()


def test_dies():
    os.kill(os.getpid(), signal.SIGKILL)
