"""One dual solver for support vector classification and regression on a given kernel matrix.

libsvm has no warm start and no tube per row, and costs a millisecond a call through scikit-learn.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from coarselearn.common.arrays import Array
from coarselearn.common.jit import njit

_MAX_STEPS = 2_000_000


def fit_svc(
    kernel: Array,
    signs: Array,
    bounds: Array | float,
    start: Array | None = None,
    tol: float = 1e-3,
) -> tuple[Array, float, Array]:
    """Minimise ½‖w‖² + Σ boundᵢ · max(0, 1 − signᵢ fᵢ), with f = kernel @ coef + intercept.

    Returns coef (n,), the intercept and f (n,). `start` may be the coef of any like problem.

    >>> x = np.array([[0.0], [2.0]])
    >>> fit_svc(x @ x.T, np.array([-1.0, 1.0]), 10.0)
    (array([-0.5,  0.5]), -1.0, array([-1.,  1.]))
    """
    low, high = np.minimum(signs * bounds, 0.0), np.maximum(signs * bounds, 0.0)
    coef = (
        np.zeros(len(signs))
        if start is None
        else _balanced(signs * np.minimum(np.abs(start), bounds))
    )
    return _solve(kernel, signs, np.zeros(len(signs)), low, high, coef, tol)


def fit_svr(
    kernel: Array, targets: Array, tubes: Array, bounds: Array, tol: float = 1e-3
) -> tuple[Array, float, Array]:
    """Minimise ½‖w‖² + Σ boundᵢ · max(0, |fᵢ − targetᵢ| − tubeᵢ); returns as `fit_svc` does."""
    tubes, bounds = tubes.astype(float), bounds.astype(float)
    return _solve(kernel, targets, tubes, -bounds, bounds, np.zeros(len(targets)), tol)


def _balanced(coef: Array) -> Array:
    """Make the sum zero by emptying the smallest coefficients of the heavier class.

    Shrinking them all would take each off its bound, and cost a step each to put back.
    """
    side = np.sign(coef.sum())
    heavier = np.flatnonzero(side * coef > 0)
    heavier = heavier[np.argsort(side * coef[heavier])]
    weights = side * coef[heavier]
    coef[heavier] = side * np.clip(weights.cumsum() - abs(coef.sum()), 0, weights)
    return coef


def _solve(
    kernel: Array, targets: Array, tubes: Array, low: Array, high: Array, coef: Array, tol: float
) -> tuple[Array, float, Array]:
    """Minimise ½ cᵀKc − targets·c + tubes·|c|, for low ≤ c ≤ high and Σc = 0."""
    residuals = targets - kernel @ coef
    least, most = _descend(np.ascontiguousarray(kernel), residuals, tubes, low, high, coef, tol)
    if least - most > tol:
        message = "The support vector solver did not converge. Scale the features, or lower C."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    # With only one class, the intercept is bounded on one side alone.
    intercept = most if np.isinf(least) else least if np.isinf(most) else (least + most) / 2
    return coef, intercept, targets - residuals + intercept


@njit(nogil=True, error_model="numpy")
def _descend(
    kernel: Array, residuals: Array, tubes: Array, low: Array, high: Array, coef: Array, tol: float
) -> tuple[float, float]:
    """Move weight between the best pair of rows, in place (Fan, Chen and Lin 2005).

    Returns the least and the most that the intercept may be; they cross until the end.
    """
    n = len(coef)
    diagonal = np.empty(n)
    # Added to a residual, these give the gain of raising a coefficient and the cost of lowering it.
    up, down = np.empty(n), np.empty(n)
    for k in range(n):
        diagonal[k] = kernel[k, k]
        up[k], down[k] = _slopes(coef[k], tubes[k], low[k], high[k])
    for _ in range(_MAX_STEPS):
        i, least = 0, -np.inf
        for k in range(n):
            if residuals[k] + up[k] > least:
                i, least = k, residuals[k] + up[k]
        j, most, best, best_curvature = 0, np.inf, 0.0, 1.0
        for k in range(n):
            cost = residuals[k] + down[k]
            most = min(most, cost)
            gap = max(least - cost, 0.0)
            curvature = max(diagonal[i] + diagonal[k] - 2 * kernel[i, k], 1e-12)
            if gap * gap * best_curvature > best * best * curvature:
                j, best, best_curvature = k, gap, curvature
        if not least - most > tol:
            break
        # A step stops at zero, where the slope of |c| changes.
        ceiling = high[i] if coef[i] >= 0 else 0.0
        floor = low[j] if coef[j] <= 0 else 0.0
        step = min(best / best_curvature, ceiling - coef[i], coef[j] - floor)
        coef[i] = ceiling if step == ceiling - coef[i] else coef[i] + step
        coef[j] = floor if step == coef[j] - floor else coef[j] - step
        for k in (i, j):
            up[k], down[k] = _slopes(coef[k], tubes[k], low[k], high[k])
        for k in range(n):
            residuals[k] -= step * (kernel[i, k] - kernel[j, k])
    return least, most


@njit()
def _slopes(coef: float, tube: float, low: float, high: float) -> tuple[float, float]:
    up = -np.inf if coef >= high else -tube if coef >= 0 else tube
    down = np.inf if coef <= low else tube if coef <= 0 else -tube
    return up, down
