"""Column-wise scalings that heavy tails and sentinel values cannot upset."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from coarselearn.common.arrays import Array

_KNOTS = 64
_FENCE = 2.0  # how far values may lie outside a column's central 80%, in widths of that range


@dataclass
class Scaling:
    """A rising, piecewise linear map for each column, flat beyond its outer knots.

    The rows that it was fitted to come out with mean 0 and variance 1; a constant column as 0.
    """

    knots: list[Array]
    values: list[Array]

    def __call__(self, X: Array, dtype: DTypeLike = np.float64) -> Array:
        """Scale dense rows (n, d)."""
        scaled = np.empty(X.shape, dtype)
        for column, (knots, values) in enumerate(zip(self.knots, self.values, strict=True)):
            scaled[:, column] = np.interp(X[:, column], knots, values)
        return scaled


def clipped_scaling(X: Array) -> Scaling:
    """Standardise the columns of X (n, d), after pulling far outliers in to a fence.

    >>> X = np.append(np.arange(99.0), -9999)[:, None]
    >>> clipped_scaling(X)(np.array([[-9999.0], [0.0], [98.0]])).ravel().round(1)
    array([-5.7, -1.4,  1.5])
    """
    knots = []
    for least, low, high, most in np.quantile(X, [0, 0.1, 0.9, 1], axis=0).T:
        reach = _FENCE * (high - low) if high > low else np.inf
        knots.append(np.unique([max(least, low - reach), min(most, high + reach)]))
    return _standardised(X, knots, [np.arange(len(ends), dtype=float) for ends in knots])


def rank_scaling(X: Array, *, normal: bool = True) -> Scaling:
    """Replace the values in each column of X (n, d) by their ranks, or by their normal scores.

    >>> X = np.array([[1.0], [10.0], [1e9]])
    >>> rank_scaling(X)(X).ravel().round(2)
    array([-1.22,  0.  ,  1.22])
    """
    from scipy.special import ndtri  # slow to import, and predicting does without

    # Knots crowd into the tails, where normal scores change fastest.
    levels = (1 - np.cos(np.linspace(0, np.pi, _KNOTS))) / 2
    positions = np.round(levels * (len(X) - 1)).astype(int)
    knots, values = [], []
    for column in np.sort(X, axis=0).T:
        points = np.unique(column[positions])
        below, up_to = column.searchsorted(points), column.searchsorted(points, side="right")
        ranks = (below + up_to + 1) / (2 * len(X) + 2)
        knots.append(points)
        values.append(ndtri(ranks) if normal else ranks)
    return _standardised(X, knots, values)


def _standardised(X: Array, knots: list[Array], values: list[Array]) -> Scaling:
    columns = Scaling(knots, values)(X).T
    return Scaling(
        knots,
        [
            (value - column.mean()) / column.std() if len(value) > 1 else np.zeros(1)
            for value, column in zip(values, columns, strict=True)
        ],
    )
