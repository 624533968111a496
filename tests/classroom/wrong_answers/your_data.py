"""Plausible mistakes in the chapter on your own data."""

import numpy as np
import pandas as pd

from extda.theory import certify


def read_export(file):
    """Lets pandas take the class None for a missing value."""
    options = {"sep": ";", "decimal": ",", "thousands": ".", "na_values": ["-999"]}
    return pd.read_csv(file, skiprows=1, dtype={"fruit": str}, **options).set_index("fruit")


def rival_error_range(first, second, first_error):
    """Counts the rows that differ, and not their share."""
    d = np.sum(first != second)
    return max(first_error - d, 0), min(first_error + d, 1)


def choose_by_audit(candidates, labels, delta):
    """Spends the whole of delta on each model."""
    audited = candidates.loc[labels.index]
    limits = {name: certify(labels, audited[name], delta=delta).upper for name in audited}
    return min(limits.items(), key=lambda item: item[1])


def reversed_pairs(X_source, X_target):
    """Counts any change of sign, however weak the correlation."""
    names = list(X_source.columns)
    flipped = X_source.corr() * X_target[names].corr() < 0
    return [(a, b) for i, a in enumerate(names) for b in names[i + 1 :] if flipped.loc[a, b]]
