"""Learners that score each class by a linear function of the features."""

from typing import Any

import numpy as np

from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.candidates import CandidateLearner
from coarselearn.predictors.links import Softmax
from coarselearn.predictors.records import Chain, Linear, Predictor, on_dense


class LinearLearner(CandidateLearner):
    """A subclass gives `_solve`, which sees only the classes that are some row's candidate."""

    def fit(self, X: Any, y: Any) -> "LinearLearner":
        """Learn from `y`: labels, collections of labels, or a rows × classes indicator."""
        X, mask = self._fit_data(X, y)
        named = mask.any(axis=0)
        self.coef_ = np.zeros((mask.shape[1], X.shape[1]))
        self.intercept_ = np.full(mask.shape[1], -np.inf)
        self.coef_[named], self.intercept_[named] = self._solve(X, mask[:, named])
        self.predictor_ = self._predictor()
        return self

    def _solve(self, X: Array, mask: Mask) -> tuple[Array, Array]:
        """Return the coefficients (classes, features) and the intercepts (classes,)."""
        raise NotImplementedError

    def _predictor(self) -> Predictor:
        return on_dense(Linear(self.coef_.T, self.intercept_))


class LogisticLearner(LinearLearner, Probabilistic):
    """A linear learner whose scores are logits."""

    def _predictor(self) -> Predictor:
        return Chain([super()._predictor(), Softmax()])
