"""The leading singular vectors of a matrix, through the smaller of its two Gram matrices."""

import numpy as np

from coarselearn.common.arrays import Array


def principal_axes(matrix: Array, limit: int | None = None) -> tuple[Array, Array]:
    """The eigenvalues (k,), falling, and eigenvectors (d, k) of AᵀA, for A (n, d).

    At most `limit` are returned, and none that is lost in rounding.

    >>> values, axes = principal_axes(np.array([[3.0, 4.0]]))
    >>> values, abs(axes).ravel()
    (array([25.]), array([0.6, 0.8]))
    """
    wide = matrix.shape[0] < matrix.shape[1]
    values, vectors = np.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    least = max(100 * np.finfo(matrix.dtype).eps * values.max(initial=0), 1e-9)
    kept = np.flatnonzero(values > least)[::-1][:limit]
    values, vectors = values[kept], vectors[:, kept]
    return values, matrix.T @ vectors / np.sqrt(values) if wide else vectors
