"""Pictures of a fitted model, and of how the fit went."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from extda.plots.drawing import (
    Colouring,
    as_table,
    axes_or_new,
    choose_columns,
    label_axes,
    literal,
)
from extda.validation import check_count, check_matrix


def plot_decision_boundary(
    model: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    features: Sequence[Any] = (0, 1),
    resolution: int = 120,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Shade the plane by a model's prediction, and draw the rows on top.

    Columns other than the two drawn are held at their medians. The shading is then one slice
    through the model, and a row may be predicted differently from the shade beneath it.

    Parameters
    ----------
    model : fitted classifier or single-output regressor
    X : array or DataFrame of shape (n_rows, n_features)
        Rows that ``model.predict`` accepts.
    y : array-like of shape (n_rows,), optional
        Labels that colour the rows. Without them the rows are grey.
    features : sequence
        Two columns of ``X``, by name or position.
    resolution : int
        The number of grid points along each axis.
    legend : bool
        Whether to explain the colours.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = as_table(X, "X")
    columns = choose_columns(table, features)
    if len(set(columns)) != 2:
        raise ValueError(f"A decision boundary needs two different features, not {features!r}.")
    check_count(resolution, "resolution")
    points = check_matrix(table[columns], "X")
    margin = 0.06 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    across, up = np.meshgrid(*np.linspace(low, high, resolution).T)

    grid = pd.DataFrame(table.median().to_dict(), index=range(across.size))
    grid[columns] = np.column_stack([across.ravel(), up.ravel()])
    named = isinstance(X, pd.DataFrame)
    predicted = np.asarray(model.predict(grid if named else grid.to_numpy()))

    ax = axes_or_new(ax)
    colouring = Colouring(predicted, y, getattr(model, "classes_", None))
    shades = colouring.colours(predicted, len(grid)).reshape(resolution, resolution, 4)
    ax.imshow(
        shades,
        extent=(low[0], high[0], low[1], high[1]),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
        alpha=0.2 if colouring.scale is None else 0.6,
    )
    colouring.scatter(ax, points, y)
    label_axes(ax, *(columns if named else [f"feature {column + 1}" for column in columns]))
    if legend:
        colouring.explain(ax)
    return ax


def plot_convergence(result: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a fit's objective against the iteration, which is counted from zero.

    Parameters
    ----------
    result : result of :func:`extda.solve_jdot`, or an estimator's ``result_``
    label : str, optional
        The curve's name, for a later ``ax.legend()`` when several share the Axes.
        It is shown as typed, with no mathtext.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = axes_or_new(ax)
    objectives = [step.objective for step in result.history]
    ax.plot(objectives, marker="o", label=None if label is None else literal(str(label)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="iteration $m$", ylabel="objective $J_m$")
    return ax
