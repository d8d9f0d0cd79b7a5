"""Records that turn scaled rows (n, d) into features with which a boundary can take some shape."""

from dataclasses import dataclass

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.numerics.kernels import squared_distances


@dataclass
class Bends:
    """Each column, and then each column folded at its middle and multiplied by `fold`: (n, 2d)."""

    fold: float

    def __call__(self, rows: Array) -> Array:
        return np.hstack([rows, self.fold * np.abs(rows)])


@dataclass
class Memberships:
    """Soft memberships. A clustering (clusters, d + 1) holds each logit's slopes and intercept."""

    clusterings: list[Array]

    def __call__(self, rows: Array) -> Array:
        logits = (each[:, :-1] @ rows.T + each[:, -1:] for each in self.clusterings)
        odds = (np.exp(each - each.max(axis=0)) for each in logits)
        return np.vstack([each / each.sum(axis=0) for each in odds]).T


@dataclass
class Remoteness:
    """The logarithm of the Mahalanobis distance from the middle of the data: (n, 1)."""

    sphering: Array

    def __call__(self, rows: Array) -> Array:
        return np.log1p(((rows @ self.sphering) ** 2).sum(axis=1, keepdims=True))


@dataclass
class Isolation:
    """log(floor + the mean squared distance to some near `others`), as (n, 1).

    The nearest is left out, as it may be the row itself.
    """

    others: Array
    neighbours: int
    floor: float

    def __call__(self, rows: Array) -> Array:
        near = np.sort(squared_distances(rows, self.others), axis=1)[:, 1 : self.neighbours + 1]
        return np.log(near.sum(axis=1, keepdims=True) / self.neighbours + self.floor)
