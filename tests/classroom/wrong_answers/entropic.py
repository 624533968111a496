"""Plausible mistakes in the exercises of chapter 3."""

import numpy as np


def entropic_row(cost_row, phi_i, psi, a_i, b, reg):
    """Multiplies the kernel by the scalings, which overflow."""
    return a_i * np.exp(phi_i / reg) * np.exp(-cost_row / reg) * b * np.exp(psi / reg)


def effective_partners(plan):
    """Takes the logarithm of zero."""
    shares = plan / plan.sum(axis=0)
    return np.exp(-(shares * np.log(shares)).sum(axis=0))


def soft_minimum(x, b, reg):
    """Shifts by the largest x, whose exponent is the smallest."""
    return x.max() - reg * np.log(b @ np.exp(-(x - x.max()) / reg))


def round_to_plan(matrix, a, b):
    """Takes one more sweep, which leaves the rows wrong again."""
    plan = matrix * (a / matrix.sum(axis=1))[:, None]
    return plan * b / plan.sum(axis=0)
