"""Distances and kernels between two sets of rows. Results keep the rows' floating-point type."""

import numpy as np
from numba import njit

from coarselearn.common.arrays import Array


def squared_distances(A: Array, B: Array) -> Array:
    """‖a − b‖² for A (n, d) and B (m, d), as (n, m).

    >>> squared_distances(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [1.0, 0.0]]))
    array([[25.,  1.]])
    """
    # Far from the origin, ‖a‖² + ‖b‖² − 2a·b would cancel to noise.
    centre = B.mean(axis=0)
    A, B = A - centre, B - centre
    # Two extra columns let one matrix product add the norms too, which saves two passes.
    left = np.column_stack([A, np.einsum("ij,ij->i", A, A), np.ones(len(A), A.dtype)])
    right = np.column_stack([-2 * B, np.ones(len(B), B.dtype), np.einsum("ij,ij->i", B, B)])
    distances = left @ right.T
    return np.maximum(distances, 0, out=distances)


def cityblock_distances(A: Array, B: Array) -> Array:
    """Σ |a − b| for A (n, d) and B (m, d), as (n, m)."""
    dtype = np.result_type(A, B, np.float32)
    distances = np.zeros((len(A), len(B)), dtype)
    _add_gaps(np.array(A, dtype, order="C"), np.array(B.T, dtype, order="C"), distances)
    return distances


def gaussian_kernel(A: Array, B: Array, gamma: float) -> Array:
    """exp(−γ ‖a − b‖²), as (n, m)."""
    return _decay(squared_distances(A, B), gamma)


def laplacian_kernel(A: Array, B: Array, gamma: float) -> Array:
    """exp(−γ Σ |a − b|), as (n, m)."""
    return _decay(cityblock_distances(A, B), gamma)


def linear_kernel(A: Array, B: Array) -> Array:
    """a·b, as (n, m)."""
    return A @ B.T


def _decay(distances: Array, gamma: float) -> Array:
    distances *= -float(gamma)
    return np.exp(distances, out=distances)


@njit(cache=True, nogil=True, fastmath=True)
def _add_gaps(rows: Array, columns: Array, out: Array) -> None:
    # The inner loop runs along B's rows and so vectorises, which SciPy's cdist does not.
    for i in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            value = rows[i, k]
            for j in range(columns.shape[1]):
                out[i, j] += abs(value - columns[k, j])
