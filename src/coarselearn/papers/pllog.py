"""PLLOG and PLLOG-NB: logistic regression on the best candidate of each set."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from coarselearn.baselines.shared.linear import LogisticLearner
from coarselearn.baselines.shared.set_objective import SetLoss, working_type
from coarselearn.candidates.target import Mask, even_shares
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.common.parameters import Count, NonNegative, Positive
from coarselearn.numerics.optimise import converge, lbfgs, newton
from coarselearn.numerics.whitening import Whitening

Power = Annotated[float, Field(ge=1, le=1e6)]
Solver = Literal["lbfgs", "newton"]

MAX_NEWTON_UNKNOWNS = 10_000
# The solution at p = 1 is only a start, so it need not be as exact as the answer.
_START_SLACK = 100
_PATIENCE = 3


class PLLOG(LogisticLearner):
    """Logistic regression that maximises the probability of each row's best candidate.

    The objective is not concave, so the solver goes to p = 1 first and on from there.
    The features are not scaled: standardise them first.

    Parameters
    ----------
    rho : float
        The ridge penalty on the coefficients; 1/C in scikit-learn's terms.
    p : float
        How sharp the smoothed maximum over the candidates is. At 1 it is their sum.
    solver : {"lbfgs", "newton"}
        Preconditioned L-BFGS, or the paper's damped Newton method with bisection.
    tol : float
        Stop when three steps together gain less than this share of the objective, or of the number
        of rows if that is larger.
    max_iter : int
        The most steps at each value of p.

    Attributes
    ----------
    classes_ : (classes,)
    coef_ : (classes, features)
    intercept_ : (classes,), −∞ for a class that is no row's candidate
    n_iter_ : int

    References
    ----------
    Zhou Yu and Gu Hong, "Partial label learning algorithm for imbalanced data based on logistic
    regression".

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [1.0], [2.0]]
    >>> PLLOG().fit(X, ["a", {"a", "b"}, {"a", "b"}, "b"]).predict(X).tolist()
    ['a', 'a', 'b', 'b']
    """

    def __init__(
        self,
        *,
        rho: Positive = 0.1,
        p: Power = 50.0,
        solver: Solver = "lbfgs",
        tol: Positive = 1e-5,
        max_iter: Count = 2000,
    ) -> None:
        self.rho = rho
        self.p = p
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter

    def _class_weights(self, mask: Mask) -> Array:
        return np.ones(mask.shape[1])

    def _solve(self, X: Array, mask: Mask) -> tuple[Array, Array]:
        # In terms of v = r·w, the class weights r leave the likelihood and change only the ridge.
        r = self._class_weights(mask)
        by_newton = self.solver == "newton"
        if by_newton:
            _refuse_large_newton(len(r) * (min(X.shape) + 1))
        white = Whitening(X, float if by_newton else working_type(self.tol))
        loss = SetLoss(white.design, mask, self.rho / r**2, white.penalty)
        solver = newton if by_newton else lbfgs
        curvature = loss.newton_curvature if by_newton else loss.rough_curvature

        stages = [(self.p, self.tol)]
        if self.p > 1 and np.count_nonzero(mask) > len(mask):
            stages.insert(0, (1.0, _START_SLACK * self.tol))
        v = np.zeros_like(loss.ridge)
        self.n_iter_ = 0
        for loss.power, tol in stages:
            # Where classes lie apart the objective nears 0, and a share of it would mean little.
            path = solver(loss, curvature, v)
            v, steps = converge(path, tol, self.max_iter, floor=len(X), patience=_PATIENCE)
            self.n_iter_ += steps
        # The likelihood leaves the intercepts' level open, but v / r depends on it.
        v[:, -1] -= v[:, -1].mean()
        return white.restore(v / r[:, None])


class PLLOGNB(PLLOG):
    """PLLOG for imbalanced classes: training scales each class's score by a weight r, prediction
    does not.

    r = 1 / (1 + γ exp(−share)), where a class's share of the rows counts each row's candidates
    equally.

    Parameters
    ----------
    gamma : float
        How much the weights differ. At 0 this is PLLOG.
    rho, p, solver, tol, max_iter
        As in `PLLOG`, whose attributes and reference it shares.

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [-1.5], [2.0]]
    >>> PLLOGNB().fit(X, ["a", {"a", "b"}, "a", "b"]).predict(X).tolist()
    ['a', 'a', 'a', 'b']
    """

    def __init__(
        self,
        *,
        rho: Positive = 0.1,
        gamma: NonNegative = 1.0,
        p: Power = 50.0,
        solver: Solver = "lbfgs",
        tol: Positive = 1e-5,
        max_iter: Count = 2000,
    ) -> None:
        super().__init__(rho=rho, p=p, solver=solver, tol=tol, max_iter=max_iter)
        self.gamma = gamma

    def _class_weights(self, mask: Mask) -> Array:
        return 1 / (1 + self.gamma * np.exp(-even_shares(mask).mean(axis=0)))


def _refuse_large_newton(unknowns: int) -> None:
    if unknowns > MAX_NEWTON_UNKNOWNS:
        raise InputError(
            f"solver='newton' takes at most {MAX_NEWTON_UNKNOWNS:,} coefficients (classes × "
            f"features), not {unknowns:,}. Use solver='lbfgs'."
        )
