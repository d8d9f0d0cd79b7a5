"""How much each column matters for some targets. Only differences beyond chance count."""

import numpy as np
from scipy import sparse

from coarselearn.common.arrays import Array

_EDGES = np.array([-1.15, -0.67, -0.32, 0, 0.32, 0.67, 1.15])  # a standard normal's octiles


def marginal_relevance(scores: Array, targets: Array) -> Array:
    """The variance of targets (n, c) that each column of normal scores (n, d) explains by itself.

    The result is positive, with mean 1. The columns come out alike if none stands out.
    """
    centred = targets - targets.mean(axis=0)
    covariance = centred.T @ centred / len(centred) + 1e-12
    outputs = covariance.trace() ** 2 / (covariance**2).sum()
    deviations = 1 + np.sqrt(2 * np.log(scores.shape[1]))  # beyond the luckiest of d columns
    explained = []
    for column in scores.T:
        bins = np.searchsorted(_EDGES, column)
        member = sparse.csc_array((np.ones(len(bins)), bins, np.arange(len(bins) + 1)))
        counts = np.bincount(bins)
        between = ((member @ centred) ** 2).sum(axis=1) @ (1 / np.maximum(counts, 1))
        freedom = np.count_nonzero(counts) - 1
        # By chance, the ratio has the mean `freedom` and the variance 2 freedom / outputs.
        chance = freedom + deviations * np.sqrt(2 * freedom / outputs)
        explained.append(between / covariance.trace() - chance)
    relevance = np.maximum(explained, 0) + 1
    return relevance / relevance.mean()


def gradient_relevance(
    points: Array, some: Array, slopes: Array, coefficients: Array, shuffled: tuple[Array, Array]
) -> Array:
    """How steeply a kernel expansion varies along each column of points (n, d), the median being 1.

    `slopes` (k, n) are the kernel's derivatives in the squared distance from the k points `some`,
    and `coefficients` (n, c) the expansion's. Two fits to shuffled targets show how much is chance.
    Weighting by that would let each row's label shape its own held-out score.
    """
    logs, first, second = (
        np.log(_squared_gradients(points, some, slopes, fit) + 1e-20)
        for fit in (coefficients, *shuffled)
    )
    logs -= np.median(logs)
    chance = 0.6 * np.std(first - second) * np.sqrt(np.log(len(logs)))
    return np.exp(logs - np.clip(logs, -chance, chance))


def _squared_gradients(points: Array, some: Array, slopes: Array, coefficients: Array) -> Array:
    squares = np.zeros(points.shape[1])
    for output in coefficients.T:
        pulls = slopes * output
        gradients = pulls.sum(axis=1)[:, None] * points[some] - pulls @ points
        squares += (gradients**2).sum(axis=0)
    return squares
