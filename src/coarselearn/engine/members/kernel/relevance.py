"""How much each column matters for some soft labels. Only differences beyond chance count."""

import numpy as np
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.engine.members.kernel.regression import Training
from coarselearn.engine.rounds import expected_logits
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.ridge import inverse
from coarselearn.numerics.scaling import Scaling
from coarselearn.numerics.simplex import normalised, softmax
from coarselearn.numerics.views import View

_EDGES = np.array([-1.15, -0.67, -0.32, 0, 0.32, 0.67, 1.15])  # a standard normal's octiles
_RIDGE = 0.1
_ROUNDS = 3
_GRADIENT_ROWS = 300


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


def steepness(
    ranks: Scaling, relevance: Array, data: Training, random: np.random.RandomState
) -> tuple[Array, Array]:
    """The log of how steeply a quick fit varies along each column (d,), and of two shuffled fits.

    It finds columns that matter only together.
    """
    view = View(ranks, np.sqrt(relevance), "euclidean").stretched(data.X, 1)
    points, labels = view.embed(data.X), data.labels
    solver = inverse(view.kernel(points, points), data.ridges(_RIDGE))
    for _ in range(_ROUNDS):
        scores = labels - solver @ (labels - labels.mean()) / solver.diagonal()[:, None]
        labels = normalised(softmax(expected_logits(scores)) * data.labels)
    some, targets = sample_rows(len(points), _GRADIENT_ROWS, random), labels - labels.mean()
    distances = view.distances(points[some], points)
    slopes = np.exp(-distances) / distances  # the kernel's, in the squared distance

    def log_squares(targets: Array) -> Array:
        squares = np.full(points.shape[1], 1e-20)
        for coefficients in (solver @ targets).T:
            pulls = slopes * coefficients
            squares += ((pulls.sum(axis=1)[:, None] * points[some] - pulls @ points) ** 2).sum(
                axis=0
            )
        return np.log(squares)

    shuffled = np.array([log_squares(random.permutation(targets)) for _ in range(2)])
    return log_squares(targets), shuffled


def beyond_chance(logs: Array, shuffled: Array) -> Array:
    """Factors (d,) for the columns, the median being 1, from `steepness`.

    Weighting by what is mere chance would let each row's label shape its own held-out score.
    """
    logs = logs - np.median(logs)
    chance = 0.6 * np.std(shuffled[0] - shuffled[1]) * np.sqrt(np.log(len(logs)))
    return np.exp(logs - np.clip(logs, -chance, chance))
