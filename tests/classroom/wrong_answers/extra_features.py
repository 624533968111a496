"""Plausible mistakes in the exercises on extra features."""

import numpy as np
from scipy.spatial.distance import cdist


def repaired_and_spoiled(before, after, truth):
    """Counts every change to a wrong class as spoiling, as it would be with two classes."""
    changed = before != after
    return np.sum(changed & (after == truth)), np.sum(changed & (after != truth))


def cost_with_extras(X_source, y_source, X_target, model, alpha):
    """Pads the source with zeros, so that the extra features enter the distance."""
    padded = np.pad(X_source, [(0, 0), (0, X_target.shape[1] - X_source.shape[1])])
    losses = -np.log(model.predict_proba(X_target))
    return alpha * cdist(padded, X_target, "sqeuclidean") + losses[:, y_source].T


def labels_when_moving_is_free(y_source, scores):
    """Takes the model's predictions, and forgets the plan's marginals."""
    return (scores > 0).astype(int)
