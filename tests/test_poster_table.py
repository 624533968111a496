"""`solve_jdot` reproduces the 36 transport cells of the poster's table on the real gas data."""

from itertools import permutations

import pytest
from sklearn.svm import SVC

from extda import solve_jdot
from extda.datasets import Domains, load_gas_domains, load_poster_table

pytestmark = pytest.mark.usefixtures("gas_data")

PROBLEMS = {
    "jdot_no_extra": Domains.without_extras,
    "proposed": lambda domains: domains,
    "jdot_ideal": Domains.with_source_extras,
}


@pytest.mark.parametrize("column", PROBLEMS)
@pytest.mark.parametrize(("source", "target"), list(permutations([1, 2, 3, 4], 2)))
def test_a_transport_cell_matches_the_poster(source, target, column):
    data = PROBLEMS[column](load_gas_domains(source, target, normalise=True))
    result = solve_jdot(
        data.X_source,
        data.y_source,
        data.X_target,
        SVC(C=10),
        alpha=10,
        loss="hinge",
        labels="hard",
        progress=False,
    )
    accuracy = 100 * result.model.score(data.X_target, data.y_target)
    # One row is worth over 0.1 in every target, so this asks for the same count of right answers.
    assert accuracy == pytest.approx(load_poster_table().loc[(source, target), column], abs=0.02)
