"""What Q-GP and its repair share: a fuzzy SVM for each group, and their vote."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags

from coarselearn.baselines.shared.expansion import MAX_SQUARE
from coarselearn.common.arrays import Array
from coarselearn.learners.shares import TwoClassLearner
from coarselearn.numerics.kernels import squared_distances
from coarselearn.numerics.svm import fit_svc
from coarselearn.predictors.kernels import MachineVote
from coarselearn.predictors.links import TwoSided
from coarselearn.predictors.records import on_dense
from coarselearn.proportions.membership import rows_of_groups
from coarselearn.proportions.target import GroupShares


@dataclass
class Group:
    """A group of both classes, scaled so that the similarity is exp(−distances)."""

    row_numbers: Array
    positives: float
    rows: Array
    distances: Array
    kernel: Array


# Gives a group's rows their signs and memberships, or None if it cannot.
Labeller = Callable[[Group], tuple[Array, Array] | None]


class GroupVote(TwoClassLearner):
    """Base of `QGP` and `RankedQGP`, which differ in how they label a group's rows.

    The decision function is the mean vote of the groups, each +1 for the second class or −1.

    Attributes
    ----------
    scales_ : array (machines, features)
        Each SVM's factors for the features: its group's scaling, divided by σ.
    support_ : array (vectors, features)
        The scaled support vectors of one SVM after another.
    dual_coef_ : array (vectors,)
    n_support_, intercept_ : array (machines,)
    fixed_votes_ : float
        The sum of the votes that do not depend on the row, and half a vote for the commoner class.
    n_groups_ : int
    """

    C: float
    sigma: float | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on plain labels every vote is constant
        return tags

    def _fit_data(self, X: Any, y: Any) -> tuple[Array, GroupShares]:
        X, target = super()._fit_data(X, y)
        self._refuse_above(MAX_SQUARE, target.sizes.max(), "rows in one group")
        return X, target

    def _fit_machines(self, X: Array, target: GroupShares, label: Labeller) -> None:
        shares = target.clipped[:, 1]
        constant = np.sign(np.round(shares - 0.5, 12))
        scales, support, coefs, intercepts = [], [X[:0]], [np.empty(0)], []
        for index, numbers in enumerate(rows_of_groups(target.member)):
            positives = shares[index] * len(numbers)
            if not 0 < round(positives) < len(numbers):
                continue
            scale = _scale(X[numbers], self.sigma)
            if not scale.any():
                continue
            rows = X[numbers] * scale
            distances = squared_distances(rows, rows)
            group = Group(numbers, positives, rows, distances, np.exp(-distances))
            if (labelled := label(group)) is None:
                continue
            signs, memberships = labelled
            coef, intercept, _ = fit_svc(group.kernel, signs, self.C * memberships)
            constant[index] = 0
            scales.append(scale)
            support.append(rows[coef != 0])
            coefs.append(coef[coef != 0])
            intercepts.append(intercept)
        self.scales_ = np.reshape(scales, (-1, X.shape[1]))
        self.support_, self.dual_coef_ = np.concatenate(support), np.concatenate(coefs)
        self.n_support_ = np.array([len(coef) for coef in coefs[1:]], dtype=np.intp)
        self.intercept_ = np.array(intercepts)
        self.fixed_votes_ = float(constant.sum() + (0.5 if target.overall[1] > 0.5 else -0.5))
        self.n_groups_ = len(shares)
        machines = self.scales_, self.support_, self.dual_coef_, self.n_support_, self.intercept_
        vote = MachineVote(*machines, self.fixed_votes_, self.n_groups_)
        self.predictor_ = on_dense(vote, TwoSided())


def _scale(rows: Array, sigma: float | None) -> Array:
    """Factors (d,) that give each column the range 1 / σ, and drop the constant ones."""
    ranges = np.ptp(rows, axis=0)
    scale = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0)
    mean_squared_distance = 2 * (rows * scale).var(axis=0).sum()
    return scale / (sigma or np.sqrt(mean_squared_distance) or 1)
