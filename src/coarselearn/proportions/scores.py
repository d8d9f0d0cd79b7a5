"""Scores that need no true label: how well the shares of held-out groups are predicted.

They validate totals, not rows. `share_r2` and `neg_share_error` are scikit-learn scorers; the
`_of` functions score stored probabilities (rows, classes), in the order of `y.classes`.
"""

from typing import Any

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.proportions.membership import quoted
from coarselearn.proportions.target import GroupShares, read_shares


def share_error_of(proba: Array, y: GroupShares) -> float:
    """The share of people who would have to change class for every group's shares to be met."""
    misses = share_misses(y.averaging @ proba, y)
    return float(np.average(np.abs(misses).sum(axis=1) / 2, weights=y.people))


def share_r2_of(proba: Array, y: GroupShares) -> float:
    """1 if all shares are met, 0 if no better than the overall share; NaN if they do not vary."""
    return group_r2(y.averaging @ proba, y)


def group_r2(predicted: Array, y: GroupShares) -> float:
    """The same, from predicted shares (groups, classes)."""
    error = y.people @ (share_misses(predicted, y) ** 2).sum(axis=1)
    spread = y.people @ (share_misses(y.overall, y) ** 2).sum(axis=1)
    return float(1 - error / spread) if spread > 1e-12 else np.nan


def neg_share_error(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Minus `share_error_of` a fitted learner's predictions, so that higher is better."""
    return -share_error_of(*_predicted(estimator, X, y, sample_weight))


def share_r2(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """`share_r2_of` a fitted learner's predictions."""
    return share_r2_of(*_predicted(estimator, X, y, sample_weight))


def share_misses(predicted: Array, y: GroupShares) -> Array:
    """Predicted minus given shares, (groups, classes); inside a range there is no miss."""
    return predicted - np.clip(predicted, y.low, y.high)


def _predicted(estimator: Any, X: Any, y: Any, weights: Any) -> tuple[Array, GroupShares]:
    """Probabilities, or else counted predictions, and the target, over the classes of both."""
    known = estimator.classes_
    if hasattr(estimator, "predict_proba"):
        proba = estimator.predict_proba(X)
    else:
        proba = np.asarray(estimator.predict(X))[:, None] == known
    target = read_shares(y, len(proba), weights)
    given = target.classes
    if isinstance(y, GroupShares) and set(known).isdisjoint(given):
        raise InputError(f"y has the classes {quoted(given)}, but the model has {quoted(known)}.")
    # A fold of plain labels may lack a class on either side.
    target = target.over(np.union1d(known, given))
    return proba @ (known[:, None] == target.classes).astype(float), target
