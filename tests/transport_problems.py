"""Independent answers to transport problems, from SciPy alone."""

import math

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


def scipy_optimum(cost, row_counts=None, column_counts=None):
    """Return the optimal value at mass one, by an assignment between whole units of mass."""
    cost = np.asarray(cost, dtype=float)
    row_counts = np.ones(cost.shape[0], int) if row_counts is None else np.asarray(row_counts)
    column_counts = np.ones(cost.shape[1], int) if column_counts is None else column_counts
    units = math.lcm(int(sum(row_counts)), int(sum(column_counts)))
    expanded = cost.repeat(row_counts * units // sum(row_counts), axis=0).repeat(
        np.asarray(column_counts) * units // sum(column_counts), axis=1
    )
    return expanded[linear_sum_assignment(expanded)].mean()


def clouds(n_source=50, n_target=50, n_features=2, seed=0):
    """Return two Gaussian clouds, one unit apart in each feature."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_source, n_features)), rng.normal(1, size=(n_target, n_features))


def squared(source, target):
    return cdist(np.asarray(source, float), np.asarray(target, float), "sqeuclidean")


def assert_marginals(plan, a, b):
    plan = sparse.csr_array(plan)
    np.testing.assert_allclose(plan.sum(axis=1), a, rtol=0, atol=1e-9 * np.sum(a))
    np.testing.assert_allclose(plan.sum(axis=0), b, rtol=0, atol=1e-9 * np.sum(a))
    assert plan.min() >= 0
