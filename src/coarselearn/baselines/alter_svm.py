"""alter-∝SVM: an SVM and the unknown labels, optimised in turn."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from coarselearn.baselines.shared.expansion import KernelName
from coarselearn.baselines.shared.grouped_rows import GroupedRows
from coarselearn.baselines.shared.kernel_learner import KernelLearner
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Positive, Seed
from coarselearn.numerics.svm import fit_svc

_FIRST_FRACTION, _GROWTH = 1e-5, 1.5
_LEAST_GAIN = 1e-4


def best_signs(scores: Array, grouped: GroupedRows, share_cost: float) -> Array:
    """The ±1 labels that minimise Σ hinge + share_cost · Σ |labelled share − given share|.

    Turning a group's rows positive from the highest score down gains ever less and costs ever
    more, so each row can be judged by its rank alone.
    """
    gains = _hinge(-scores) - _hinge(scores)
    surplus = grouped.ranks(gains) - grouped.positives[grouped.group]
    costs = share_cost * (np.abs(surplus + 1) - np.abs(surplus)) / grouped.sizes[grouped.group]
    return np.where(gains > costs, 1.0, -1.0)


def anneal(
    kernel: Array, signs: Array, grouped: GroupedRows, C: float, C_p: float
) -> tuple[float, Array, float]:
    """Alternate from some first labels while C rises: the objective, coef and intercept."""
    cost, coef = _FIRST_FRACTION * C, np.zeros(len(signs))
    while cost < C:
        cost, objective = min(_GROWTH * cost, C), np.inf
        coef *= _GROWTH
        while True:
            # Scores are proportional to a small cost, so the tolerance has to be too.
            coef, intercept, scores = fit_svc(kernel, signs, cost, coef, 1e-3 * min(1, 10 * cost))
            fitted, signs = signs, best_signs(scores, grouped, C_p / cost)
            misses = np.abs(np.add.reduceat(signs > 0, grouped.starts) - grouped.positives)
            before = objective
            objective = coef @ (scores - intercept) / 2 + cost * _hinge(signs * scores).sum()
            objective += C_p * (misses / grouped.sizes).sum()
            if before - objective < _LEAST_GAIN or np.array_equal(signs, fitted):
                break
    return objective, coef, intercept


def _hinge(margins: Array) -> Array:
    return np.maximum(1 - margins, 0)


class AlterSVM(KernelLearner):
    """The labels and SVM with the widest margin that fit the shares (Yu and others 2013).

    Parameters
    ----------
    C : float
        The cost of the hinge loss, raised to this from 0.00001 C in steps of 1.5 times.
    C_p : float
        The cost of the gap between a group's labelled and given share.
    kernel : "gaussian" or "linear"
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / features.
    n_restarts : int
        Runs from random labels, of which the one with the lowest objective is kept.
    random_state : int, RandomState or None

    Attributes
    ----------
    expansion_ : Expansion
        The decision function.
    objective_ : float

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> AlterSVM().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 1.0,
        C_p: Positive = 100.0,
        kernel: KernelName = "gaussian",
        gamma: Positive | None = None,
        n_restarts: Count = 10,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.C_p = C_p
        self.kernel = kernel
        self.gamma = gamma
        self.n_restarts = n_restarts
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        rows, kernel = self._rows_and_kernel(X, target)
        grouped, random = GroupedRows(target), check_random_state(self.random_state)
        starts = random.choice([-1.0, 1.0], (self.n_restarts, len(rows)))
        runs = (anneal(kernel, signs, grouped, self.C, self.C_p) for signs in starts)
        self.objective_, coef, intercept = min(runs, key=lambda run: run[0])
        self._keep(rows, coef, intercept)
        return self
