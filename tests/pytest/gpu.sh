#!/bin/bash
# pytest --racetape on Triton and PyTorch, in one process and under xdist.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
python3 -c 'import pytest, triton, xdist' || skip "this machine lacks pytest, Triton or xdist"
export PATH=${racetape%/*}:$PATH PYTHONPATH=$tests/../python PYTEST_PLUGINS=racetape.plugin
export PYTHONDONTWRITEBYTECODE=1

judges() {
    cp "$tests/pytest/test_gpu.py" .
    expect 1 python3 -m pytest --racetape --junit-xml=junit.xml "$@"
    python3 "$tests/pytest/outcomes.py" junit.xml >outcomes
    has outcomes '^test_racy failure: racetape: race .*test_gpu.py:15 '
    has outcomes '^test_streams failure: racetape: .*between launches'
    has out ' 2 failed, 2 passed in '
}

side_by_side judges 'judges -n 2'
