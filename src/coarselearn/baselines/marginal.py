"""Logistic regression by the marginal likelihood of the candidate sets."""

import numpy as np

from coarselearn.baselines.shared.linear import LogisticLearner
from coarselearn.baselines.shared.set_objective import SetLoss, soft_maximum, working_type
from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, NonNegative, Positive
from coarselearn.numerics.optimise import converge, lbfgs
from coarselearn.numerics.whitening import Whitening


class EntropyLoss(SetLoss):
    """The loss at p = 1, plus `entropy` times the entropy of each row's posterior over its set."""

    entropy = 0.0

    def of_scores(self, scores: Array) -> tuple[Array, Array]:
        if not self.entropy:
            return super().of_scores(scores)
        _, posterior = soft_maximum(scores + self._barrier)
        surprise = -np.log(posterior)
        entropies = (posterior * surprise).sum(axis=0)
        losses, slopes = super().of_scores(scores)
        slopes += self.entropy * posterior * (surprise - entropies)
        return losses + self.entropy * entropies, slopes


class MarginalLogistic(LogisticLearner):
    """Logistic regression that maximises the total probability of each row's candidates.

    Parameters
    ----------
    rho : float
        The ridge penalty on the coefficients; 1/C in scikit-learn's terms.
    entropy : float
        The weight of Grandvalet's term, which favours one clear winner in each set.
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
    Grandvalet 2002; Jin and Ghahramani 2002.

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [1.0], [2.0]]
    >>> MarginalLogistic().fit(X, ["a", {"a", "b"}, {"a", "b"}, "b"]).predict(X).tolist()
    ['a', 'a', 'b', 'b']
    """

    def __init__(
        self,
        *,
        rho: Positive = 1.0,
        entropy: NonNegative = 0.0,
        tol: Positive = 1e-5,
        max_iter: Count = 2000,
    ) -> None:
        self.rho = rho
        self.entropy = entropy
        self.tol = tol
        self.max_iter = max_iter

    def _solve(self, X: Array, mask: Mask) -> tuple[Array, Array]:
        white = Whitening(X, working_type(self.tol))
        loss = EntropyLoss(white.design, mask, np.full(mask.shape[1], self.rho), white.penalty)
        weights = np.zeros_like(loss.ridge)
        self.n_iter_ = 0
        # Entropy rewards any confident guess, so it only comes in once the likelihood has spoken.
        for loss.entropy in sorted({0.0, float(self.entropy)}):
            path = lbfgs(loss, loss.rough_curvature, weights)
            weights, steps = converge(path, self.tol, self.max_iter)
            self.n_iter_ += steps
        return white.restore(weights)
