"""Plausible mistakes in the exercises of chapter 2."""

import cvxpy as cp
import numpy as np


def is_coupling(plan, a, b):
    """Forgets the signs."""
    return np.allclose(plan.sum(axis=1), a) and np.allclose(plan.sum(axis=0), b)


def north_west_corner(a, b):
    """Forgets what each column has already received."""
    plan = np.zeros((len(a), len(b)))
    for i, j in np.ndindex(plan.shape):
        plan[i, j] = min(a[i] - plan[i].sum(), b[j])
    return plan


def highest_bill(cost, psi, a, b):
    """Takes the loosest constraint of each row for the tightest."""
    return a @ (cost - psi).max(axis=1) + b @ psi


def courier_prices(cost, a, b):
    """Allows no negative price."""
    phi, psi = cp.Variable(len(a), nonneg=True), cp.Variable(len(b), nonneg=True)
    feasible = [phi[i] + psi <= cost[i] for i in range(len(a))]
    cp.Problem(cp.Maximize(a @ phi + b @ psi), feasible).solve(solver=cp.HIGHS)
    return phi.value, psi.value
