"""Cases for a test that is too slow to run on all of them in `make test`."""

import pytest


def sweep(cases, *, quick):
    """Parameters for all the cases. Those in `quick` run in `make test`, and the others in `make sweep`."""
    cases = list(cases)
    assert all(case in cases for case in quick), "a quick case is not among the cases"
    parameters = []
    for case in cases:
        values = case if isinstance(case, tuple) else (case,)
        parameters.append(pytest.param(*values, marks=() if case in quick else pytest.mark.sweep))
    return parameters
