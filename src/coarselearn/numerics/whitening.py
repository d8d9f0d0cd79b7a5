"""Coordinates in which a linear model with a ridge penalty is easy to solve."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from coarselearn.common.arrays import Array

_MOST_ROTATED = 600  # with more features, decorrelating costs more than the steps that it saves


class Whitening:
    """Centred features of at most unit variance, uncorrelated unless very many, and then a one.

    It is an exact change of variables. With weights W (outputs, k + 1), the scores are
    `W @ design`, and the squared norm of the original coefficients is `(penalty * W**2).sum()`.

    Attributes
    ----------
    design : (k + 1, rows), where k is the smaller of rows and features
    penalty : (k + 1,), zero for the intercept
    """

    def __init__(self, X: Array, dtype: DTypeLike = np.float64) -> None:
        n_rows, n_features = X.shape
        self._mean = X.mean(axis=0)
        X = X - self._mean
        if n_features > n_rows:  # penalised coefficients lie in the span of the rows
            axes = np.linalg.svd(X.T, full_matrices=False).U.T
        elif n_features > _MOST_ROTATED:
            axes = sparse.eye_array(n_features, format="csr")
        else:
            axes = np.linalg.eigh(X.T @ X).eigenvectors.T
        rotated = axes @ X.T
        # The added one keeps a direction with no variance from being blown up.
        scale = np.sqrt(n_rows / (np.einsum("ij,ij->i", rotated, rotated) + 1))
        self._axes = scale[:, None] * axes
        self.design = np.ones((len(scale) + 1, n_rows), dtype)
        np.multiply(scale[:, None], rotated, out=self.design[:-1])
        self.penalty = np.append(scale**2, 0).astype(dtype)

    def restore(self, weights: Array) -> tuple[Array, Array]:
        """The coefficients (outputs, features) and intercepts (outputs,) for the original X."""
        coef = weights[:, :-1] @ self._axes
        return coef, weights[:, -1] - coef @ self._mean
