"""The shapes that a boundary between classes may take, each as raw features of a row.

Shares say little, so much depends on offering a few likely shapes. None of them sees a share.
A shape maps standardised rows (n, d), and anchors learnt from the training rows, to (n, width).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from coarselearn.common.arrays import Array
from coarselearn.numerics.kernels import gaussian_kernel, laplacian_kernel, squared_distances
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.spectrum import principal_axes

Random = np.random.RandomState

LANDMARKS = 300
_CLUSTERS = (2, 3, 4, 6, 8, 12, 16, 24)
_NEIGHBOURS = 4
_SHARPEST = 8  # the most dimensions that a cluster's membership is made sharp for


@dataclass(frozen=True)
class Shape:
    """How to learn a shape's anchors and expand a row, and the priors that it offers.

    Each of the `powers` is one kernel: a principal component's prior variance is its variance in
    the data to that power. Above one, it says that classes differ where the rows differ most.
    """

    anchors: Callable[[Array, Random], list[Array]]
    expand: Callable[..., Array]
    powers: tuple[float, ...] = (1.0,)
    on_ranks: bool = False
    is_kernel: bool = False


def bends(rows: Array) -> Array:
    """Each column, and then each column folded at its middle: (n, 2d)."""
    return np.hstack([rows, 0.6 * np.abs(rows)])


def _gaussian(rows: Array, landmarks: Array) -> Array:
    return gaussian_kernel(rows, landmarks, 1 / rows.shape[1])


def _laplacian(rows: Array, landmarks: Array) -> Array:
    return laplacian_kernel(rows, landmarks, 1 / rows.shape[1])


def _memberships(rows: Array, *clusterings: Array) -> Array:
    """Soft memberships. A clustering (clusters, d + 1) holds each logit's slopes and intercept."""
    logits = (each[:, :-1] @ rows.T + each[:, -1:] for each in clusterings)
    return np.vstack([softmax(each, axis=0) for each in logits]).T


def _remoteness(rows: Array, sphering: Array) -> Array:
    """The logarithm of the Mahalanobis distance from the middle of the data."""
    return np.log1p(((rows @ sphering) ** 2).sum(axis=1, keepdims=True))


def _isolation(rows: Array, others: Array) -> Array:
    """The logarithm of the distance to some near rows; the nearest may be the row itself."""
    near = np.sort(squared_distances(rows, others), axis=1)[:, 1 : _NEIGHBOURS + 1]
    return np.log(near.sum(axis=1, keepdims=True) / _NEIGHBOURS + 0.04 * rows.shape[1])


def _no_anchors(rows: Array, random: Random) -> list[Array]:
    return []


def _some_rows(rows: Array, random: Random) -> list[Array]:
    return [rows[sample_rows(len(rows), LANDMARKS, random)]]


def _landmarks(rows: Array, random: Random) -> list[Array]:
    return [_k_means(rows, LANDMARKS, 3, random)]


def _clusterings(rows: Array, random: Random) -> list[Array]:
    clusterings = []
    for count in _CLUSTERS:
        centres = _k_means(rows, count, 10, random)
        # As for round Gaussian clusters, but softer in many dimensions, where those are too sure.
        spread = squared_distances(rows, centres).min(axis=1).mean() + 1e-3
        precision = min(rows.shape[1], _SHARPEST) / spread
        clusterings.append(precision * np.column_stack([centres, -(centres**2).sum(axis=1) / 2]))
    return clusterings


def _sphering(rows: Array, random: Random) -> list[Array]:
    variances, axes = principal_axes(rows / len(rows) ** 0.5, LANDMARKS)
    return [axes / np.sqrt(variances + 0.05)]


def _k_means(rows: Array, count: int, steps: int, random: Random) -> Array:
    """A few of Lloyd's steps; scikit-learn's checks and threads would take longer than they do."""
    centres = rows[sample_rows(len(rows), count, random)]
    identity = np.eye(len(centres), dtype=rows.dtype)
    for _ in range(steps):
        inside = identity[(rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)]
        sizes = inside.sum(axis=0)[:, None]
        centres = np.where(sizes > 0, inside.T @ rows / np.maximum(sizes, 1), centres)
    return centres


PLAIN_LINEAR = 0  # its place among the kernels of the shapes below
SHAPES = {
    "linear": Shape(_no_anchors, np.asarray, powers=(1, 0.3, 2)),
    "additive": Shape(_no_anchors, bends, powers=(1, 2), on_ranks=True),
    "gaussian": Shape(_landmarks, _gaussian, powers=(1, 2), is_kernel=True),
    "laplacian": Shape(_some_rows, _laplacian, powers=(1, 2), on_ranks=True, is_kernel=True),
    "clusters": Shape(_clusterings, _memberships),
    "remoteness": Shape(_sphering, _remoteness),
    "isolation": Shape(_some_rows, _isolation),
}
