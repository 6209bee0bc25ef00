"""The program that `racetape check` runs: pytest with the user's arguments, and a journal."""

import io
import os
import sys

JOURNAL_VARIABLE = "RACETAPE_PYTEST_JOURNAL"
PATH_VARIABLE = "RACETAPE_PYTEST_PATH"
STDOUT_VARIABLE = "RACETAPE_PYTEST_STDOUT"


def main() -> int:
    # The standard output of `racetape check` is for its report alone.
    stdout = int(os.environ.pop(STDOUT_VARIABLE))
    os.dup2(stdout, 1)
    os.close(stdout)
    if os.isatty(1) and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    sys.path[:] = os.environ.pop(PATH_VARIABLE).split(os.pathsep)

    import pytest

    from .journal import Journal

    return pytest.main(plugins=[Journal(os.environ.pop(JOURNAL_VARIABLE))])


if __name__ == "__main__":
    sys.exit(main())
