"""Coordinates in which a linear model with a ridge penalty is easy to solve."""

import numpy as np
from numpy.typing import DTypeLike

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices

_MOST_ROTATED = 600  # with more features, decorrelating costs more than the steps that it saves
_SLIGHT = 0.1  # the mean over the features of the sum of their squared correlations with the others


class Whitening:
    """Centred features of variance up to 1, hardly correlated unless very many, and then a one.

    It is an exact change of variables. With weights W (outputs, k + 1), the scores are
    `W @ design`, and the squared norm of the original coefficients is `(penalty * W**2).sum()`.

    Attributes
    ----------
    design : (k + 1, rows), where k is the smaller of rows and features
    penalty : (k + 1,), zero for the intercept
    """

    def __init__(self, X: Array, dtype: DTypeLike = np.float64) -> None:
        self._mean = X.mean(axis=0)
        self._axes = _decorrelating_axes(X, self._mean)
        width = X.shape[1] if self._axes is None else self._axes.shape[1]
        self.design = np.ones((width + 1, len(X)), dtype)
        features, squares = self.design[:-1], np.zeros(width)
        for chunk in _cached_chunks(X):
            rows = X[chunk] - self._mean
            rows = rows if self._axes is None else rows @ self._axes
            squares += np.einsum("ij,ij->j", rows, rows)
            features[:, chunk] = rows.T
        # The added one keeps a direction with no variance from being blown up.
        self._scale = np.sqrt(len(X) / (squares + 1))
        features *= self._scale[:, None].astype(dtype)
        self.penalty = np.append(self._scale**2, 0).astype(dtype)

    def restore(self, weights: Array) -> tuple[Array, Array]:
        """The coefficients (outputs, features) and intercepts (outputs,) for the original X."""
        coef = weights[:, :-1] * self._scale
        if self._axes is not None:
            coef = coef @ self._axes.T
        return coef, weights[:, -1] - coef @ self._mean


def _decorrelating_axes(X: Array, mean: Array) -> Array | None:
    """Orthonormal axes (features, k), or None where turning to them would not pay."""
    if X.shape[1] > len(X):  # penalised coefficients lie in the span of the rows
        return np.linalg.svd((X - mean).T, full_matrices=False).U
    if X.shape[1] > _MOST_ROTATED:
        return None
    gram = np.zeros((X.shape[1],) * 2)
    for chunk in _cached_chunks(X):
        centred = X[chunk] - mean
        gram += centred.T @ centred
    lengths = np.sqrt(gram.diagonal() + 1)
    between = np.triu(gram / np.outer(lengths, lengths), 1)
    if 2 * np.vdot(between, between) < _SLIGHT * len(gram):
        return None
    return np.linalg.eigh(gram).eigenvectors


def _cached_chunks(X: Array) -> list[slice]:
    """Chunks that are small enough to stay in the processor's cache."""
    return row_slices(len(X), 32 * X.shape[1])
