"""Plausible mistakes in the chapter in which a new sensor arrives."""

import numpy as np


def best_threshold(share_worn, drift):
    """Moves the boundary towards the common class."""
    return drift + np.log(share_worn / (1 - share_worn)) / 2


def after_label_shift(probabilities, p_source, p_target):
    """Leaves the source's shares in."""
    scaled = probabilities * p_target
    return scaled / scaled.sum(axis=1, keepdims=True)


def to_old_scale(u, v):
    """Takes argsort for the ranks."""
    return np.sort(u)[np.argsort(v)]
