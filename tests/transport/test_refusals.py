"""Malformed and oversized transport problems get an error that names the cause."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from extda.transport import SquaredDistances, solve

COST = [[0.0, 1.0], [1.0, 0.0]]
POINTS = np.zeros((3, 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 1], [np.nan, 0]],), r"cost\[1, 0\] is missing"),
        (([[0, np.inf], [1, 0]],), r"cost\[0, 1\] is inf"),
        (([[0, "far"], [1, 0]],), r"cost\[0, 1\] is 'far'"),
        ((pd.DataFrame({"x": [0, 1], "y": [1, None]}),), "column 'y', row 1"),
        ((np.ma.masked_equal(COST, 1),), r"cost\[0, 1\] is missing"),
        (([[0, 1j], [1, 0]],), "complex"),
        (([[0, 1], [1]],), "differ in length"),
        (([0, 1],), "two dimensions"),
        ((np.zeros((0, 2)),), "no rows"),
        ((sparse.eye_array(2),), "cost is sparse"),
        ((COST, [1.5, -0.5]), r"a\[1\] is -0.5, a negative weight"),
        ((COST, None, [1.0]), "b must hold 2 weights"),
        ((COST, [0, 0], [0, 0]), "all zero"),
        ((COST, [5e-8, 5e-8], [5e-7, 5e-7]), "masses differ"),
    ],
)
def test_a_malformed_problem(arguments, message):
    with pytest.raises(ValueError, match=message):
        solve(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((POINTS, np.zeros((3, 1))), "2 features, but target has 1"),
        ((POINTS, POINTS, [0, 0, 0]), "together"),
        ((POINTS, POINTS, [0, 1, 2], np.zeros((2, 3))), "below 2"),
        ((POINTS, POINTS, [0, 1, 1], np.zeros((2, 4))), "each of the 3 target points"),
        ((POINTS + 1e200, POINTS), "overflow"),
    ],
)
def test_a_malformed_lazy_cost(arguments, message):
    with pytest.raises(ValueError, match=message):
        SquaredDistances(*arguments)


def test_an_unknown_solver_and_a_start_of_another_shape():
    with pytest.raises(ValueError, match="solver must be"):
        solve(COST, solver="emd")
    with pytest.raises(ValueError, match="start has the shape"):
        solve(COST, start=solve([[1.0]]))


UNDER_A_CAP = """
import resource
import numpy as np
from sklearn.linear_model import LogisticRegression
from extda import solve_jdot
from extda.transport import Entropic, SquaredDistances, cross_check, solve

# The cost would take 80 GB.
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
X = np.random.default_rng(0).normal(size=(100_000, 2))
fit = dict(estimator=LogisticRegression(), alpha=1, loss="zero_one")
calls = [lambda solver: cross_check(SquaredDistances(X, X))] + 3 * [
    lambda solver: solve(SquaredDistances(X, X), solver=solver),
    lambda solver: solve_jdot(X, X[:, 0] > 0, X, solver=solver, **fit),
]
for call, solver in zip(calls, ["lp", *2 * ["lp"], *2 * ["pot"], *2 * [Entropic(1)]]):
    try:
        call(solver)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap needs Linux.")
def test_oversized_problems_are_refused_before_memory_runs_out():
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    limits = [line.split("limit is ")[1].split()[0] for line in run.stdout.splitlines()]
    assert limits == 3 * ["250,000"] + 2 * ["100,000,000"] + 2 * ["25,000,000"], run.stderr
