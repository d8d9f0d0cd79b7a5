"""PL-AGGD: kernel ridge regression, alternated with an adaptive graph and label confidences."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from coarselearn.candidates.target import Mask, even_shares
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.common.parameters import Count, NonNegative, Positive
from coarselearn.learners.candidates import CandidateLearner
from coarselearn.numerics.chunks import row_slices
from coarselearn.numerics.kernels import gaussian_kernel, squared_distances
from coarselearn.numerics.neighbours import as_graph, convex_weights, nearest
from coarselearn.predictors.kernels import Expansion, KernelValues
from coarselearn.predictors.records import UnitLength, on_dense

MAX_ROWS = 20_000
_MAX_STEPS = 300
_SETTLED = 1e-4


class PLAGGD(CandidateLearner):
    """Minimise ‖F − f(X)‖² + ridge·‖f‖² + label_weight·‖F − SF‖² + feature_weight·‖X − SX‖².

    The confidences F are distributions over each row's candidates, the graph S has a distribution
    over each row's neighbours, and f is a Gaussian-kernel model as wide as the mean distance
    between rows. It holds a rows × rows matrix, and takes at most 20,000 rows.

    Parameters
    ----------
    n_neighbors : int
        How many rows rebuild each row.
    ridge, label_weight, feature_weight : float
        The weights above.
    n_rounds : int
        How often to solve for S, F and f in turn.

    Attributes
    ----------
    classes_ : (classes,)
    rows_ : (rows, features), the training rows
    gamma_ : float, of the kernel exp(−γ ‖a − b‖²)
    dual_coef_ : (rows, classes)
    intercept_ : (classes,)

    References
    ----------
    Wang, Li and Zhang 2019.

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [1.0], [2.0]]
    >>> PLAGGD().fit(X, ["a", {"a", "b"}, {"a", "b"}, "b"]).predict(X).tolist()
    ['a', 'a', 'b', 'b']
    """

    def __init__(
        self,
        *,
        n_neighbors: Count = 10,
        ridge: Positive = 0.05,
        label_weight: Positive = 1.0,
        feature_weight: NonNegative = 1.0,
        n_rounds: Count = 10,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.ridge = ridge
        self.label_weight = label_weight
        self.feature_weight = feature_weight
        self.n_rounds = n_rounds

    def fit(self, X: Any, y: Any) -> "PLAGGD":
        """Learn from `y`: labels, collections of labels, or a rows × classes indicator."""
        X, mask = self._fit_data(X, y)
        if len(X) > MAX_ROWS:
            raise InputError(
                f"PLAGGD holds a rows × rows matrix and takes at most {MAX_ROWS:,} rows, not "
                f"{len(X):,}. Use a sample, or CandidateClassifier."
            )
        self.rows_ = X.copy()
        self.gamma_ = 1 / (2 * (_mean_distance(X) or 1) ** 2)
        regress = _kernel_ridge(gaussian_kernel(X, X, self.gamma_), self.ridge)

        unit = UnitLength()(X)
        _, neighbours = nearest(unit, self.n_neighbors)
        graph = as_graph(convex_weights(unit, neighbours), neighbours)
        belief = even_shares(mask)
        belief = smooth_confidences(graph, mask, belief, outputs=belief, trust=0)
        dual, intercept = regress(belief)
        balance = np.sqrt(self.feature_weight / self.label_weight)
        for _ in range(self.n_rounds):
            weights = convex_weights(np.hstack([balance * unit, belief]), neighbours)
            graph = as_graph(weights, neighbours)
            outputs = belief - self.ridge * dual
            belief = smooth_confidences(graph, mask, belief, outputs, 1 / self.label_weight)
            dual, intercept = regress(belief)
        self.dual_coef_, self.intercept_ = dual, intercept
        kernel = KernelValues("squared", self.rows_, self.gamma_)
        self.predictor_ = on_dense(Expansion(kernel, dual, intercept))
        return self


def smooth_confidences(
    graph: sparse.csr_array, mask: Mask, start: Array, outputs: Array, trust: float
) -> Array:
    """The F (rows, classes) with the least ‖F − graph·F‖² + trust·‖F − outputs‖².

    Accelerated projected gradient descent, with a step for each row that Gershgorin's bound allows.
    """
    gap = sparse.eye_array(len(mask), format="csr") - graph
    gap_transposed = gap.T.tocsr()
    step = 1 / (2 * (1 + graph.sum(axis=0)) + trust)[:, None]
    open_rows = np.flatnonzero(mask.sum(axis=1) > 1)
    belief = ahead = start
    for count in range(_MAX_STEPS):
        moved = ahead - step * (gap_transposed @ (gap @ ahead) + trust * (ahead - outputs))
        previous, belief = belief, start.copy()
        belief[open_rows] = _onto_simplex(moved[open_rows], mask[open_rows])
        if np.abs(belief - ahead).max() < _SETTLED:
            break
        ahead = belief + count / (count + 3) * (belief - previous)
    return belief


def _onto_simplex(points: Array, mask: Mask) -> Array:
    """The nearest distribution over each row's candidates."""
    points = np.where(mask, points, -np.inf)
    totals = np.cumsum(np.sort(points, axis=1).T[::-1], axis=0)
    level = ((totals - 1) / np.arange(1, len(totals) + 1)[:, None]).max(axis=0)
    return np.maximum(points - level[:, None], 0)


def _kernel_ridge(kernel: Array, ridge: float) -> Callable[[Array], tuple[Array, Array]]:
    """Factorise in place, once. The function maps targets to dual coefficients and intercepts."""
    kernel[np.diag_indices_from(kernel)] += ridge
    factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
    of_ones = cho_solve(factor, np.ones(len(kernel)), check_finite=False)

    def regress(targets: Array) -> tuple[Array, Array]:
        intercept = of_ones @ targets / of_ones.sum()
        return cho_solve(factor, targets - intercept, check_finite=False), intercept

    return regress


def _mean_distance(X: Array) -> float:
    n = len(X)
    total = sum(np.sqrt(squared_distances(X[rows], X)).sum() for rows in row_slices(n, n))
    return float(total) / (n * (n - 1))
