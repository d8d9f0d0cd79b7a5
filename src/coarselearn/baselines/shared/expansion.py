"""Kernel functions of rows and of groups' means, computed in blocks."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices
from coarselearn.numerics.kernels import gaussian_kernel, linear_kernel
from coarselearn.proportions.membership import indicator

KernelName = Literal["gaussian", "linear"]

MAX_SQUARE = 10_000  # the side of a kernel matrix that is held whole: 800 MB
MAX_BLOCKED_ROWS = 200_000  # the side of one that is computed in blocks: some minutes


@dataclass
class Kernel:
    """exp(−γ‖a − b‖²), where γ defaults to 1 / features, or a·b."""

    name: KernelName
    gamma: float | None = None

    def __call__(self, A: Array, B: Array) -> Array:
        if self.name == "linear":
            return linear_kernel(A, B)
        return gaussian_kernel(A, B, self.gamma or 1 / A.shape[1])


@dataclass
class Expansion:
    """f(x) = Σᵢ coefᵢ · kernel(x, rowᵢ) + intercept; `coef` may have a column for each output."""

    kernel: Kernel
    rows: Array
    coef: Array
    intercept: Any = 0.0

    def __call__(self, X: Array) -> Array:
        values = np.zeros((len(X), *self.coef.shape[1:]))
        if len(self.rows):
            for block in row_slices(len(X), len(self.rows)):
                values[block] = self.kernel(X[block], self.rows) @ self.coef
        return values + self.intercept


def pruned(kernel: Kernel, rows: Array, coef: Array, intercept: Any = 0.0) -> Expansion:
    """An expansion with none of the rows that it does not use."""
    used = coef.reshape(len(rows), -1).any(axis=1)
    return Expansion(kernel, rows[used], coef[used], intercept)


def merge_equal_rows(X: Array, weights: sparse.csr_array) -> tuple[Array, sparse.csr_array]:
    """The distinct rows, and `weights` (groups, rows) summed over equal rows.

    Survey tables repeat their rows many times, and a kernel costs the square of their number.
    """
    rows, position = np.unique(X, axis=0, return_inverse=True)
    return rows, sparse.csr_array(weights @ indicator(position, len(rows)).T)


def group_kernel(kernel: Kernel, X: Array, weights: sparse.csr_array) -> Array:
    """weights @ kernel(X, X) @ weightsᵀ, as (groups, groups), with no rows × rows matrix."""
    by_row = sparse.csr_array(weights.T)
    between = np.zeros((weights.shape[0],) * 2)
    for block in row_slices(len(X), max(len(X), len(between))):
        part = by_row[block]
        touched = np.unique(part.indices)
        between[touched] += part[:, touched].T @ (weights @ kernel(X, X[block])).T
    return between
