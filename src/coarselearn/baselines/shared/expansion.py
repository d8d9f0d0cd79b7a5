"""Kernel functions of rows and of groups' means, computed in chunks."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices
from coarselearn.predictors.kernels import Expansion, KernelValues
from coarselearn.proportions.membership import indicator

KernelName = Literal["gaussian", "linear"]

MAX_SQUARE = 10_000  # the side of a kernel matrix that is held whole: 800 MB
MAX_CHUNKED_ROWS = 200_000  # the side of one that is computed in chunks: some minutes


@dataclass
class Kernel:
    """exp(−γ‖a − b‖²), where γ defaults to 1 / features, or a·b."""

    name: KernelName
    gamma: float | None = None

    def __call__(self, A: Array, B: Array) -> Array:
        return self.against(B)(A)

    def against(self, centres: Array) -> KernelValues:
        """The record of its values at some centres (m, d)."""
        if self.name == "linear":
            return KernelValues("dot", centres)
        return KernelValues("squared", centres, self.gamma or 1 / centres.shape[1])


def pruned(kernel: Kernel, rows: Array, coef: Array, intercept: Any = 0.0) -> Expansion:
    """Σᵢ coefᵢ · kernel(x, rowᵢ) + intercept, with none of the rows that it does not use."""
    used = coef.reshape(len(rows), -1).any(axis=1)
    return Expansion(kernel.against(rows[used]), coef[used], intercept)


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
    for chunk in row_slices(len(X), max(len(X), len(between))):
        part = by_row[chunk]
        touched = np.unique(part.indices)
        between[touched] += part[:, touched].T @ (weights @ kernel(X, X[chunk])).T
    return between
