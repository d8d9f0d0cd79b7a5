"""PL-SVM: a margin between the best candidate and the best other class."""

import numpy as np

from coarselearn.baselines.shared.linear import LinearLearner
from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Positive


class PLSVM(LinearLearner):
    """Minimise (α/2) ‖W‖² + the mean of max(0, 1 − best candidate's score + best other score).

    The solver is the paper's: projected subgradient steps of length 1 / (α t).

    Parameters
    ----------
    alpha : float
        The ridge penalty α, the paper's λ. It covers the intercepts too.
    n_steps : int
        How many steps to take, each over all rows.

    Attributes
    ----------
    classes_, coef_, intercept_
        As in `PLLOG`.

    References
    ----------
    Nguyen and Caruana 2008.

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [1.0], [2.0]]
    >>> PLSVM().fit(X, ["a", {"a", "b"}, {"b", "c"}, "b"]).predict(X).tolist()
    ['a', 'a', 'b', 'b']
    """

    def __init__(self, *, alpha: Positive = 0.03, n_steps: Count = 500) -> None:
        self.alpha = alpha
        self.n_steps = n_steps

    def _solve(self, X: Array, mask: Mask) -> tuple[Array, Array]:
        centre = X.mean(axis=0)
        telling = ~mask.all(axis=1)  # a full set has no other class to beat
        design = np.vstack([(X[telling] - centre).T, np.ones(telling.sum())])
        inside = np.ascontiguousarray(mask[telling].T)
        barriers = np.where([inside, ~inside], 0, -np.inf)
        weights = np.zeros((mask.shape[1], len(design)))
        for step in range(1, self.n_steps + 1):
            push = hinge_descent(weights @ design, barriers) @ design.T / len(X)
            weights += (push / self.alpha - weights) / step
            weights /= max(1, np.sqrt(self.alpha) * np.linalg.norm(weights))
        return weights[:, :-1], weights[:, -1] - weights[:, :-1] @ centre


def hinge_descent(scores: Array, barriers: Array) -> Array:
    """Minus a subgradient of each row's hinge in its scores, both (classes, rows).

    `barriers` (2, classes, rows) is −∞ outside each set, then inside it, and otherwise 0.
    Tied classes share the push, so that their order does not matter.
    """
    sides = scores + barriers
    best = sides.max(axis=1, keepdims=True)
    winners = sides == best
    force = (best[0] - best[1] < 1) / winners.sum(axis=1, keepdims=True, dtype=np.int32)
    np.multiply(winners, force, out=sides)
    return sides[0] - sides[1]
