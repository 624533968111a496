"""Plausible mistakes in the chapter on gas sensor drift."""

from itertools import product

import numpy as np


def possible_sizes(printed, sizes):
    """Rounds the count of right rows down."""
    return [n for n in sizes if abs(100 * int(printed * n / 100) / n - printed) <= 0.01]


def pooled_accuracy(accuracies, sizes):
    """Ignores the sizes."""
    return np.mean(accuracies)


def sign_flip_p_value(differences):
    """Looks at one side only."""
    signs = np.array(list(product([-1, 1], repeat=len(differences))))
    return np.mean(signs @ differences >= np.sum(differences) - 1e-9)
