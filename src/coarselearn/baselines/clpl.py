"""CLPL: convex learning from partial labels."""

import numpy as np

from coarselearn.baselines.shared.linear import LinearLearner
from coarselearn.candidates.target import Mask, even_shares
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Positive
from coarselearn.numerics.optimise import Inverse, converge, lbfgs
from coarselearn.numerics.whitening import Whitening


class CLPL(LinearLearner):
    """Minimise ½ ‖W‖² + C Σ_i [ψ(the candidates' mean score) + Σ_{other classes} ψ(−score)].

    ψ(z) = max(0, 1 − z)² is the squared hinge.

    Parameters
    ----------
    C : float
        The weight of the loss against the ridge penalty, which leaves out the intercepts.
    tol : float
        Stop when five steps together gain less than this share of the objective (or of 1).
    max_iter : int
        The most steps.

    Attributes
    ----------
    classes_, coef_, intercept_, n_iter_
        As in `PLLOG`.

    References
    ----------
    Cour, Sapp and Taskar 2011.

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [1.0], [2.0]]
    >>> CLPL().fit(X, ["a", {"a", "c"}, {"b", "c"}, "b"]).predict([[-3.0], [3.0]]).tolist()
    ['a', 'b']
    """

    def __init__(self, *, C: Positive = 0.1, tol: Positive = 1e-5, max_iter: Count = 2000) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter

    def _solve(self, X: Array, mask: Mask) -> tuple[Array, Array]:
        white = Whitening(X)
        design, ridge = white.design, white.penalty / (2 * self.C)
        shares = np.ascontiguousarray(even_shares(mask).T)
        outside = shares == 0

        def shortfalls(weights: Array) -> tuple[Array, Array]:
            scores = weights @ design
            mean = np.einsum("ci,ci->i", shares, scores)
            return np.maximum(1 - mean, 0), np.maximum(1 + scores, 0) * outside

        def loss(weights: Array) -> tuple[float, Array]:
            low, high = shortfalls(weights)
            value = low @ low + np.vdot(high, high) + np.vdot(ridge * weights, weights)
            return float(value) / 2, (high - shares * low) @ design.T + ridge * weights

        def curvature(weights: Array) -> Inverse:
            low, high = shortfalls(weights)
            diagonal = ((high > 0) + shares**2 * (low > 0)) @ design.T**2 + ridge + 0.01
            return lambda gradient: gradient / diagonal

        start = np.zeros((mask.shape[1], len(design)))
        weights, self.n_iter_ = converge(lbfgs(loss, curvature, start), self.tol, self.max_iter)
        return white.restore(weights)
