"""The shapes that a boundary between classes may take, each as raw features of a row.

Shares say little, so much depends on offering a few likely shapes. None of them sees a share.
A shape is learnt from standardised rows (n, d), as a record that maps such rows to (n, width).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.numerics.kernels import squared_distances
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.spectrum import principal_axes
from coarselearn.predictors.kernels import KernelValues
from coarselearn.predictors.records import Chain
from coarselearn.predictors.shapes import Bends, Isolation, Memberships, Remoteness

Random = np.random.RandomState

LANDMARKS = 300
_CLUSTERS = (2, 3, 4, 6, 8, 12, 16, 24)
_NEIGHBOURS = 4
_SHARPEST = 8  # the most dimensions that a cluster's membership is made sharp for


@dataclass(frozen=True)
class Shape:
    """How to learn a shape's record, and what it reads and gives."""

    learn: Callable[[Array, Random], Any]
    on_ranks: bool = False
    is_kernel: bool = False


bends = Bends(0.6)


def _gaussian(rows: Array, random: Random) -> KernelValues:
    return KernelValues("squared", _k_means(rows, LANDMARKS, 3, random), 1 / rows.shape[1])


def _laplacian(rows: Array, random: Random) -> KernelValues:
    return KernelValues("cityblock", _some_rows(rows, random), 1 / rows.shape[1])


def _isolation(rows: Array, random: Random) -> Isolation:
    return Isolation(_some_rows(rows, random), _NEIGHBOURS, 0.04 * rows.shape[1])


def _some_rows(rows: Array, random: Random) -> Array:
    return rows[sample_rows(len(rows), LANDMARKS, random)]


def _clusters(rows: Array, random: Random) -> Memberships:
    clusterings = []
    for count in _CLUSTERS:
        centres = _k_means(rows, count, 10, random)
        # As for round Gaussian clusters, but softer in many dimensions, where those are too sure.
        spread = squared_distances(rows, centres).min(axis=1).mean() + 1e-3
        precision = min(rows.shape[1], _SHARPEST) / spread
        clusterings.append(precision * np.column_stack([centres, -(centres**2).sum(axis=1) / 2]))
    return Memberships(clusterings)


def _remoteness(rows: Array, random: Random) -> Remoteness:
    variances, axes = principal_axes(rows / len(rows) ** 0.5, LANDMARKS)
    return Remoteness(axes / np.sqrt(variances + 0.05))


def _k_means(rows: Array, count: int, steps: int, random: Random) -> Array:
    """A few of Lloyd's steps; scikit-learn's checks and threads would take longer than they do."""
    centres = rows[sample_rows(len(rows), count, random)]
    identity = np.eye(len(centres), dtype=rows.dtype)
    for _ in range(steps):
        inside = identity[(rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)]
        sizes = inside.sum(axis=0)[:, None]
        centres = np.where(sizes > 0, inside.T @ rows / np.maximum(sizes, 1), centres)
    return centres


SHAPES = {
    "linear": Shape(lambda *_: Chain([])),
    "additive": Shape(lambda *_: bends, on_ranks=True),
    "gaussian": Shape(_gaussian, is_kernel=True),
    "laplacian": Shape(_laplacian, on_ranks=True, is_kernel=True),
    "clusters": Shape(_clusters),
    "remoteness": Shape(_remoteness),
    "isolation": Shape(_isolation),
}
