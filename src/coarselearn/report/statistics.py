"""Tests for differences between methods that were run on the same folds."""

import numpy as np
from scipy import stats

from coarselearn.common.arrays import Array

LEVEL = 0.05


def corrected_t_test(differences: Array, folds: int) -> tuple[Array, Array]:
    """Two-sided p-values and the margins of 95% intervals; the last axis is the paired fits.

    Training folds overlap, so their scores are correlated. Nadeau and Bengio's (2003) correction
    adds the ratio of test rows to training rows to the usual 1 / fits.
    """
    fits = differences.shape[-1]
    mean = differences.mean(axis=-1)
    error = np.sqrt((1 / fits + 1 / (folds - 1)) * differences.var(axis=-1, ddof=1))
    t = np.abs(mean) / np.maximum(error, 1e-12)
    return 2 * stats.t.sf(t, fits - 1), stats.t.isf(LEVEL / 2, fits - 1) * error


def holm(p_values: Array) -> Array:
    """Holm's adjusted p-values; the first axis is the family.

    >>> holm(np.array([0.01, 0.04, 0.03])).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values, axis=0)
    remaining = np.arange(len(p_values), 0, -1)
    stepped = np.maximum.accumulate((np.sort(p_values, axis=0).T * remaining).T, axis=0)
    return np.minimum(np.take_along_axis(stepped, np.argsort(order, axis=0), axis=0), 1)


def mean_ranks(scores: Array) -> Array:
    """(data sets, methods) → (methods,); the highest score has rank 1."""
    return stats.rankdata(-scores, axis=1).mean(axis=0)


def friedman(scores: Array) -> float:
    """The p-value that all methods rank alike, from (data sets, methods)."""
    all_tied = not np.ptp(scores, axis=1).any()
    return 1.0 if all_tied else float(stats.friedmanchisquare(*scores.T).pvalue)


def critical_difference(datasets: int, methods: int) -> float:
    """The least gap in mean rank that Nemenyi's test calls significant (Demšar 2006)."""
    q = stats.studentized_range.isf(LEVEL, methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(methods * (methods + 1) / (6 * datasets)))
