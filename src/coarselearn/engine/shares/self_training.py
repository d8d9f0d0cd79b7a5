"""Guessing each row's class from the counts and the other rows, and learning from the guesses.

Where the counts nearly settle the labels, this does as well as learning from true labels. Where
they do not, it is too sure of itself, so the classifier gives it little weight there.
"""

import numpy as np
from scipy.special import softmax

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices
from coarselearn.proportions.matching import match_counts
from coarselearn.proportions.tallies import Tallies

RIDGES = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30])
_ROUNDS = 10
_FACTORS = 1.5 ** np.arange(-3, 6)  # by which the last logits may be scaled to calibrate them
_MATCHING_STEPS = 5
_TUNING_ROWS = 10_000


def self_train(
    features: Array, prior: Array, tallies: Tallies, proba: Array
) -> tuple[Array, Array]:
    """From first probabilities (n, classes): softmax weights, and leave-one-out probabilities.

    The features (n, 1 + width) are a one and then centred ones, with the variances `prior`.
    """
    ridge = LeaveOneOutRidge(features, np.append(0, prior))
    belief = match_counts(proba, tallies, _MATCHING_STEPS)
    overall = belief.mean(axis=0) + 0.5 / len(belief)  # the counts' own, unless some are ranges
    overall /= overall.sum()
    for _ in range(_ROUNDS):
        weights, scores = ridge.fit(belief - belief.mean(axis=0))
        # A set spread of logits keeps the guesses from fading, as they would at the likeliest one.
        slope = min(np.sqrt(proba.shape[1] - 1), 3) / (scores.std() + 1e-6)
        belief = match_counts(_proba(slope * scores, overall), tallies, _MATCHING_STEPS)
    fits = [tallies.log_likelihood(_proba(each * scores, overall)) for each in slope * _FACTORS]
    slope *= np.exp(softmax(fits) @ np.log(_FACTORS))
    weights *= slope
    weights[0] += _intercepts(slope * scores, overall)
    return weights, _proba(slope * scores, overall)


class LeaveOneOutRidge:
    """Ridge regression that picks its own penalty, and scores each row without that row."""

    def __init__(self, features: Array, prior: Array) -> None:
        parts, deviations = row_slices(*features.shape), np.sqrt(prior)
        gram = sum((features[part].T @ features[part]).astype(float) for part in parts)
        values, axes = np.linalg.eigh(gram * np.outer(deviations, deviations))
        self.features = features
        self.axes = (deviations[:, None] * axes).astype(np.float32)
        self.shrinkage = (1 / (np.maximum(values, 0) + RIDGES[:, None])).astype(np.float32)
        leverage = [(features[part] @ self.axes) ** 2 @ self.shrinkage.T for part in parts]
        self.slack = np.maximum(1 - np.vstack(leverage), 1e-3)

    def fit(self, targets: Array) -> tuple[Array, Array]:
        """Weights (width, classes) and leave-one-out scores (n, classes), for these targets."""
        along = self.axes.T @ (targets.T.astype(np.float32) @ self.features).T
        weights = self.axes @ (self.shrinkage[..., None] * along)
        residuals = _some(targets) - _some(self.features) @ weights
        best = ((residuals / _some(self.slack).T[..., None]) ** 2).sum(axis=(1, 2)).argmin()
        misses = (targets - self.features @ weights[best]) / self.slack[:, [best]]
        return weights[best], targets - misses


def _proba(logits: Array, overall: Array) -> Array:
    return softmax(logits + _intercepts(logits, overall), axis=1)


def _intercepts(logits: Array, overall: Array) -> Array:
    """The shifts (classes,) with which the rows' mean probabilities are the overall shares."""
    proba, factors = softmax(_some(logits), axis=1) + 1e-30, overall
    for _ in range(20):
        factors = overall / (1 / (proba @ factors) @ proba / len(proba))
    return np.log(factors)


def _some(rows: Array) -> Array:
    """Evenly spaced rows, enough to settle a few numbers."""
    return rows[:: 1 + len(rows) // _TUNING_ROWS]
