"""The stacked picture of a bound shows that bound's numbers."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from extda.plots import plot_bounds
from extda.theory import error_bound, population_bound

BOUND = error_bound(np.eye(4) / 4, [0, 0, 1, 1], [0, 1, 1, 1], [1, 1, 1, 1])


def test_each_bar_is_as_tall_as_its_total_and_carries_its_error():
    wider = population_bound(BOUND, held_out=True)
    ax = plot_bounds({"$\\a$": BOUND, 0.1: wider}, xlabel="$\\b$", ax=Figure().subplots())
    ax.figure.draw_without_rendering()  # Mathtext would fail on these names.
    tops = [bar.get_y() + bar.get_height() for bar in ax.containers[-1]]
    assert tops == pytest.approx([0.75, wider.total])
    assert list(ax.lines[0].get_ydata()) == [0.25, 0.25]
    names = {text.get_text() for text in ax.get_legend().get_texts()}
    assert names == {"error", "fit", "transfer", "complexity", "sampling"}


@pytest.mark.parametrize(
    ("bounds", "errors", "message"),
    [
        ({}, None, "must be a dict"),
        ({"a": error_bound([[1]], [0], [0])}, None, "no total"),
        ({"a": BOUND}, [0.1, 0.2], "one for each"),
    ],
)
def test_what_cannot_be_drawn_is_refused(bounds, errors, message):
    with pytest.raises(ValueError, match=message):
        plot_bounds(bounds, errors=errors)
