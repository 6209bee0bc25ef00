"""The pytest plugin of racetape. See racetape-python(7)."""
