"""Logistic regression that knows the labels only through their products with the features."""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.numerics.optimise import Inverse, converge, lbfgs
from coarselearn.numerics.whitening import Whitening


def fit_logistic(
    space: Whitening, operator: Array, C: float, start: Array | None = None
) -> tuple[Array, float]:
    """Minimise the log loss plus the ridge that scikit-learn has for the same `C`.

    Row k of the mean `operator` (classes, features) is the mean of design · [label is k].
    Returns the weights (classes, features) for `space.design`, and the objective per row.
    """
    design = space.design
    n_rows = design.shape[1]
    # With two classes the weights are ±w/2, and scikit-learn penalises w.
    ridge = space.penalty * (2 if len(operator) == 2 else 1) / (C * n_rows)
    bend = np.einsum("ij,ij->i", design, design) / (2 * len(operator) * n_rows) + ridge

    def loss(weights: Array) -> tuple[float, Array]:
        scores = weights @ design
        top = scores.max(axis=0)
        odds = np.exp(scores - top)
        total = odds.sum(axis=0)
        value = np.mean(top + np.log(total)) + np.vdot(weights, ridge / 2 * weights - operator)
        return float(value), (odds / total) @ design.T / n_rows + ridge * weights - operator

    def curvature(_: Array) -> Inverse:
        return lambda gradient: gradient / bend

    first = np.zeros_like(operator) if start is None else start
    weights, _ = converge(lbfgs(loss, curvature, first), tol=1e-8, max_iter=2000)
    return weights, loss(weights)[0]
