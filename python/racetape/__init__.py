"""The pytest plugin of racetape, as racetape-python(7) describes it.

A trace can be judged only once its processes have ended. So `pytest --racetape` runs no test itself
(session.py). It starts a second pytest under `racetape check` (check.py, rerun.py), which names
each test to the recorder (naming.py) and writes its reports to a file (journal.py). The first
pytest adds racetape's findings to those reports (verdicts.py), and hands them to the terminal and
to JUnit XML.

PYTEST_DONT_REWRITE, since the second pytest imports this package before it starts.
"""
