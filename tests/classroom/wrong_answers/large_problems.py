"""Plausible mistakes in chapter 10's exercises."""

import numpy as np


def offenders_by_column(cost, phi, psi):
    """Takes every offending edge, not just the worst of each column."""
    return set(zip(*np.nonzero(cost - phi[:, None] - psi < -1e-9), strict=True))


def column_minima_in_blocks(rows_of, phi, size):
    """Starts the running minimum from zero."""
    lowest = 0
    for start in range(0, len(phi), size):
        block = rows_of(start, start + size) - phi[start : start + size, None]
        lowest = np.minimum(lowest, block.min(axis=0))
    return lowest


def jdot_factors(u, y, v, losses, alpha):
    """Scales the loss by alpha too."""
    A = np.column_stack([-2 * u, (u**2).sum(axis=1), np.ones(len(u)), np.eye(losses.shape[1])[y]])
    return alpha * A, np.column_stack([v, np.ones(len(v)), (v**2).sum(axis=1), losses])
