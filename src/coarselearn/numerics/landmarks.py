"""Nyström's approximation: a kernel seen through its values at some landmark rows."""

import numpy as np
from scipy import linalg

from coarselearn.common.arrays import Array


def sample_rows(rows: int, limit: int, random: np.random.RandomState) -> Array:
    """The numbers of at most `limit` rows, drawn evenly, in rising order."""
    return np.arange(rows) if rows <= limit else np.sort(random.choice(rows, limit, replace=False))


def whitener(kernel: Array) -> Array:
    """W (m, m), from the landmarks' kernel (m, m), such that k(X, landmarks) @ W are features.

    The features' inner products approximate the kernel, and equal it on the landmarks.

    >>> kernel = np.array([[1.0, 0.5], [0.5, 1.0]])
    >>> features = kernel @ whitener(kernel)
    >>> np.allclose(features @ features.T, kernel)
    True
    """
    # Landmarks may coincide, and rounding can then leave the kernel short of positive definite.
    jitter = len(kernel) * np.finfo(kernel.dtype).eps * (kernel.diagonal().max() or 1.0)
    identity = np.eye(len(kernel))
    factor = linalg.cholesky(kernel + jitter * identity)
    return linalg.solve_triangular(factor, identity).astype(kernel.dtype)
