"""Plausible mistakes in the exercises on JDOT."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression

from extda import transport


def barycentric_labels(plan, y_source, n_classes):
    """Assumes that the target rows have equal masses."""
    return plan.shape[1] * plan.T @ np.eye(n_classes)[y_source]


def hinge_cost(X_source, y_source, X_target, scores, alpha):
    """Uses the labels 0 and 1 as if they were signs."""
    margins = np.outer(y_source, scores)
    return alpha * cdist(X_source, X_target, "sqeuclidean") + np.maximum(0, 1 - margins)


def regression_objectives(X_source, y_source, X_target, alpha, n_iter):
    """Charges the loss against the barycentres, which drops the spread around them."""
    moving = alpha * cdist(X_source, X_target, "sqeuclidean")
    cost, objectives = moving, []
    for _ in range(n_iter):
        plan = transport.solve(cost).plan.toarray()
        means = plan.T @ y_source / plan.sum(axis=0)
        predictions = LinearRegression().fit(X_target, means).predict(X_target)
        cost = moving + (y_source[:, None] - predictions) ** 2
        objectives.append(np.sum(plan * moving) + np.mean((means - predictions) ** 2))
    return objectives
