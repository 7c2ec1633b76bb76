"""Exchange with CuPy, PyTorch, JAX and Numba on a GPU. The checks are in support/."""

import json
from importlib.util import find_spec

import pytest
from support import jax_checks, torch_checks
from support.libraries import CHECKS, LIBRARIES

IMPORTS = f"import {jax_checks.__name__}, {torch_checks.__name__}; "


# All of a library's checks share a process, since most of their time goes into imports.
@pytest.mark.parametrize("first", ["cudawrap", "library"])
@pytest.mark.parametrize("name", LIBRARIES)
def test_exchange(gpu, run_script, name, first):
    if not find_spec(name):
        pytest.skip(f"{name} is not installed")
    report = f"from support.libraries import report; report({name!r}, {first == 'cudawrap'})"
    outcomes = json.loads(run_script(IMPORTS + report, timeout=100).stdout.splitlines()[-1])
    assert outcomes.keys() == {title for title, (_, names) in CHECKS.items() if name in names}
    if failures := [f"{title}:\n{failure}" for title, failure in outcomes.items() if failure]:
        pytest.fail("\n".join(failures), pytrace=False)
