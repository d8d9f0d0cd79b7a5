"""Views of the features: a scaling, some axes and a distance, which together make a kernel."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import Mapper, row_slices
from coarselearn.numerics.kernels import Metric, distances
from coarselearn.numerics.scaling import Scaling

_WIDTH_ROWS = 300


@dataclass
class View:
    """The kernel 1 + exp(−distance) between scaled rows; the 1 gives a regression its intercept."""

    scaling: Scaling
    axes: Array  # a weight for each column (d,), or a projection (d, k)
    metric: Metric
    # Near 0 a square root would blow rounding errors up; adding this keeps the kernel definite.
    smoothing: float = 1e-3

    def embed(self, X: Array, dtype: DTypeLike = np.float32, map_: Mapper = map) -> Array:
        """Rows (n, d) as points (n, k) of the view."""

        def points(rows: slice) -> Array:
            scaled = self.scaling(X[rows])
            return (scaled * self.axes if self.axes.ndim == 1 else scaled @ self.axes).astype(dtype)

        return np.concatenate(list(map_(points, row_slices(len(X), min(X.shape[1], 256)))))

    def distances(self, A: Array, B: Array) -> Array:
        """Between the points A (n, k) and B (m, k), as (n, m)."""
        return distances(A, B, self.metric, self.smoothing)

    def kernel(self, A: Array, B: Array) -> Array:
        """Between the points A (n, k) and B (m, k), as (n, m)."""
        values = self.distances(A, B)
        np.exp(np.negative(values, out=values), out=values)
        values += 1
        return values

    def stretched(self, X: Array, distance: float) -> "View":
        """The view scaled so that rows like X (n, d) are that far apart on average."""
        points = self.embed(X[:: len(X) // _WIDTH_ROWS + 1], np.float64)
        if (mean := self.distances(points, points).mean()) < 1e-9:
            return self
        factor = distance / mean
        return replace(self, axes=self.axes * factor ** (0.5 if self.metric == "squared" else 1))


def decorrelating_axes(scaled: Array, columns: Array) -> Array:
    """A projection (d, k) that evens out the variance among k chosen columns of scaled rows (n, d).

    Directions with less than a tenth of a column's variance are mostly noise, and stay small.
    """
    chosen = scaled[:, columns]
    variances, directions = np.linalg.eigh(chosen.T @ chosen / len(chosen))
    axes = np.zeros((scaled.shape[1], len(columns)))
    axes[columns] = directions / np.sqrt(variances + 0.1)
    return axes
