"""Plausible mistakes in the exercises on the reduction."""

import numpy as np
from scipy.spatial.distance import cdist

from extda.transport import solve


def lift_table(plan, X_source, X_target):
    i, j = plan.nonzero()
    return np.column_stack([X_target[j], plan[i, j]])  # Takes the target's common features too.


def spread_of_extras(plan, extras):
    averages = len(plan) * plan @ extras  # Assumes equal masses.
    return np.sum(plan * cdist(averages, extras, "sqeuclidean"))


def full_value(copies, labels, masses, X_target, y_pred, alpha):
    cost = cdist(copies, X_target, "sqeuclidean") + alpha * (labels[:, None] != y_pred)
    return solve(cost, masses).value
