"""Plausible mistakes in the exercises on the error bound."""

import numpy as np
from scipy import stats

from extda.transport import solve


def repaired_mass(plan, y_source, y_pred, y_target):
    sent = y_source[:, None]
    return np.sum(plan * (sent != y_target) * (sent != y_pred))  # Right for two classes only.


def least_transfer(y_source, y_target):
    return solve(np.abs(y_source[:, None] - y_target)).value  # Treats classes as numbers.


def audit_limit(mistakes, size, delta):
    return stats.binomtest(mistakes, size).proportion_ci(1 - delta).high  # Two-sided.
