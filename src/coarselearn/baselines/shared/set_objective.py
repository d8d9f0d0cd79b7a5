"""The objective of PLLOG and its relatives, and its curvature.

Scores are laid out (classes, rows) here: sums over the few classes then run along whole rows of
memory, which NumPy does many times faster.
"""

from typing import Any

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve

from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices
from coarselearn.numerics.optimise import Inverse

# exp(−40) is lost in any sum that holds a one, and keeps slow subnormal numbers out of products.
_LEAST_EXPONENT = -40.0


def working_type(tol: float) -> type[np.floating[Any]]:
    """Single precision halves the work, and is good for a relative tolerance down to 1e-5."""
    return np.float32 if tol >= 1e-5 else np.float64


def soft_maximum(scores: Array, power: float = 1) -> tuple[Array, Array]:
    """(1/power) log Σ exp(power · score) over the classes, (rows,), and its gradient.

    The gradient, a softmax, takes the place of `scores`.
    """
    top = scores.max(axis=0)
    scores -= top
    if power != 1:
        scores *= power
    np.exp(scores.clip(_LEAST_EXPONENT, 0, out=scores), out=scores)
    total = np.ones(len(scores), scores.dtype) @ scores
    scores *= 1 / total
    return top + np.log(total) / power, scores


def _over_rows(by_class: Array, by_feature: Array) -> Array:
    """by_class (classes, rows) @ by_featureᵀ, in the order that BLAS is quicker at."""
    return np.ascontiguousarray((by_feature @ by_class.T).T)


class SetLoss:
    """Σ_i [log Σ_j exp(f_ij) − (1/p) log Σ_{y ∈ Y_i} exp(p f_iy)] + ½ Σ ridge · W², f = W · design.

    `design` is (k, rows) and ends in a feature of ones; `mask` is (rows, classes); the weights W
    are (classes, k); the ridge is `class_ridge` (classes,) times `penalty` (k,); p is `power`.
    """

    def __init__(self, design: Array, mask: Mask, class_ridge: Array, penalty: Array) -> None:
        dtype = design.dtype
        self.design = design
        self.ridge = np.outer(class_ridge, penalty).astype(dtype)
        self.power = 1.0
        self._barrier = np.where(np.ascontiguousarray(mask.T), dtype.type(0), dtype.type(-np.inf))
        self._latest: Array | None = None
        self._squares = design**2
        self._level = (class_ridge / class_ridge.sum()).astype(dtype)

    def __call__(self, weights: Array) -> tuple[float, Array]:
        """The value and its gradient."""
        self._latest = weights
        losses, slopes = self.of_scores(weights @ self.design)
        pull = self.ridge * weights
        value = float(losses.sum(dtype=float)) + float(np.vdot(pull, weights)) / 2
        return value, pull + _over_rows(slopes, self.design)

    def of_scores(self, scores: Array) -> tuple[Array, Array]:
        """Each row's loss (rows,) and its gradient (classes, rows). Overwrites `scores`."""
        inside, posterior = soft_maximum(scores + self._barrier, self.power)
        overall, self._proba = soft_maximum(scores)
        return overall - inside, np.subtract(self._proba, posterior, out=posterior)

    def rough_curvature(self, weights: Array) -> Inverse:
        """A preconditioner that costs about one evaluation.

        A class's curvature comes from the rows near its boundary, which lie far off centre. So each
        class's part of the Newton matrix is taken as diagonal after centring on those rows.
        """
        proba = self._proba_at(weights)
        doubt = proba * (1 - proba)
        sums = _over_rows(doubt, self.design)
        total = sums[:, -1:] + 0.01  # the intercept of a class that never wins has no curvature
        centre = sums / total
        spread = (
            np.maximum(_over_rows(doubt, self._squares) - sums * centre, 1e-6 * total) + self.ridge
        )
        centre[:, -1:], spread[:, -1:] = 0, total

        def inverse(gradient: Array) -> Array:
            step = (gradient - centre * gradient[:, -1:]) / spread
            step[:, -1] -= np.vecdot(step, centre)
            # Moving all classes alike changes only the penalty, which is least at this level.
            return step - self._level @ step

        return inverse

    def newton_curvature(self, weights: Array) -> Inverse:
        """The paper's matrix: Σ_i (diag d_i − d_i d_iᵀ) ⊗ x_i x_iᵀ + ridge, d_i the softmax."""
        proba = self._proba_at(weights)
        matrix = block_diag(*((self.design * d) @ self.design.T for d in proba))
        # Adding a constant to all intercepts changes nothing, so the matrix needs a nudge.
        matrix[np.diag_indices_from(matrix)] += self.ridge.ravel() + 1e-9 * proba.shape[1]
        for rows in row_slices(proba.shape[1], len(matrix)):
            products = (proba[:, None, rows] * self.design[:, rows]).reshape(len(matrix), -1)
            matrix -= products @ products.T
        factor = cho_factor(matrix, overwrite_a=True)
        return lambda gradient: cho_solve(factor, gradient.ravel()).reshape(gradient.shape)

    def _proba_at(self, weights: Array) -> Array:
        """The softmax (classes, rows). Solvers ask for it at the point that they last tried."""
        if weights is not self._latest:
            self(weights)
        return self._proba
