"""The naive model: every row takes its group's shares as a soft label."""

from typing import Any, Self

import numpy as np

from coarselearn.baselines.shared.logistic import fit_logistic
from coarselearn.common.parameters import Positive
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.shares import ShareLearner
from coarselearn.numerics.whitening import Whitening
from coarselearn.predictors.links import Softmax
from coarselearn.predictors.records import Linear, on_dense


class SoftLogistic(ShareLearner, Probabilistic):
    """Logistic regression on soft labels: a row's label is the mean of its groups' shares.

    Parameters
    ----------
    C : float
        The inverse of the ridge, as in scikit-learn's `LogisticRegression`.

    Attributes
    ----------
    coef_ : array (classes, features)
    intercept_ : array (classes,)

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> SoftLogistic().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(self, *, C: Positive = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        grouped = target.member.sum(axis=0) > 0
        space, soft = Whitening(X[grouped]), np.asarray(target)[grouped]
        weights, _ = fit_logistic(space, (space.design @ soft).T / len(soft), self.C)
        self.coef_, self.intercept_ = space.restore(weights)
        self.predictor_ = on_dense(Linear(self.coef_.T, self.intercept_), Softmax())
        return self
