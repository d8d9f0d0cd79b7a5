"""Q-GP's steps inside one group: the two-class cut, and each row's membership of its class."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from coarselearn.common.arrays import Array

_FLOOR = 0.01  # the least membership
_DELTA = 0.1  # in units of σ
_TIE = 1e-9


def first_cut(distances: Array) -> Array:
    """Number the classes of the first λ-cut that has several, from squared distances (m, m).

    The cuts of the similarity's max-min closure are the single-linkage clusters, so this removes
    the longest edge of the minimum spanning tree. Only tied edges give more than two classes.

    >>> x = np.array([0.0, 1.0, 5.0])
    >>> first_cut((x[:, None] - x) ** 2).tolist()
    [0, 0, 1]
    """
    tree = linkage(squareform(distances, checks=False), "single")
    return fcluster(tree, tree[-1, 2] * (1 - _TIE), "distance") - 1


def signs_by_size(parts: Array, positives: float) -> Array | None:
    """Set one class of a cut against the rest, so that the +1s come nearest to `positives`.

    Returns None if two labellings are equally near: nothing then says which side is positive.
    """
    sizes = np.bincount(parts)
    # Of two classes, making one negative is the same as making the other positive.
    options = sizes if len(sizes) == 2 else np.concatenate([sizes, len(parts) - sizes])
    misses = np.abs(options - positives)
    nearest = np.flatnonzero(misses <= misses.min() + _TIE)
    if len(nearest) > 1:
        return None
    negated, part = divmod(nearest[0], len(sizes))
    return np.where((parts == part) != negated, 1.0, -1.0)


def by_centre(rows: Array, signs: Array) -> Array:
    """1 − d / (radius + δ), for the distance d from the centre of the row's class."""
    memberships = np.empty(len(rows))
    for side in (signs > 0, signs < 0):
        distances = np.linalg.norm(rows[side] - rows[side].mean(axis=0), axis=1)
        memberships[side] = 1 - distances / (distances.max() + _DELTA)
    return memberships


def by_alignment(kernel: Array, signs: Array) -> Array:
    """Rising with the row's part in the kernel-target alignment, Σⱼ yᵢ yⱼ Kᵢⱼ, within its class."""
    alignment = signs * (kernel @ signs)
    memberships = np.empty(len(signs))
    for side in (signs > 0, signs < 0):
        shortfall = alignment[side].max() - alignment[side]
        memberships[side] = 1 - (1 - _FLOOR) * shortfall / (shortfall.max() + _TIE)
    return memberships


def by_neighbours(distances: Array, signs: Array, k: int) -> Array:
    """The share of a row's k nearest other rows, and any tied with them, that have its class."""
    others = distances + np.diag(np.full(len(signs), np.inf))
    kth = min(k, len(signs) - 1) - 1
    near = others <= np.partition(others, kth, axis=1)[:, [kth]] + _TIE
    agreeing = (near & (signs[:, None] == signs)).sum(axis=1)
    return np.maximum(agreeing / near.sum(axis=1), _FLOOR)


def by_margin(margins: Array, signs: Array) -> Array:
    """A row's distance from the cut, as a share of the greatest in its class."""
    memberships = np.empty(len(signs))
    for side in (signs > 0, signs < 0):
        distances = np.abs(margins[side]) + _TIE
        memberships[side] = distances / distances.max()
    return np.maximum(memberships, _FLOOR)
