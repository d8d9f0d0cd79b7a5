"""Scaling a pattern's rows and columns until it meets each group's two margins."""

import numpy as np

from coarselearn.common.arrays import Array

_MOST_STEPS = 1000
_TINY = 1e-300


def rake(pattern: Array, x: Array, y: Array, tolerance: float = 1e-10) -> Array:
    """Tables (groups, subgroups, classes) with the pattern's odds ratios and the margins x and y.

    `pattern` is positive: one (subgroups, classes) table for all groups, or one for each.

    >>> rake(np.array([[3.0, 1], [1, 3]]), np.array([[8.0, 8]]), np.array([[8.0, 8]])).round(3)
    array([[[6., 2.],
            [2., 6.]]])
    """
    across, allowed = x, tolerance * x.sum(axis=1, keepdims=True)
    for _ in range(_MOST_STEPS):
        down = y / (_times(across, pattern) + _TINY)
        sums = _times(down, pattern.swapaxes(-1, -2))
        met = (np.abs(across * sums - x) <= allowed).all()
        across = x / (sums + _TINY)
        if met:
            break
    tables = across[:, :, None] * pattern * down[:, None, :]
    return tables if met else _evened_out(tables, x, y)


def _evened_out(tables: Array, x: Array, y: Array) -> Array:
    """Extreme odds converge slowly. Take the last surplus from its classes, and deal it out."""
    tables *= np.minimum(y / (tables.sum(axis=1) + _TINY), 1)[:, None, :]
    unplaced, wanted = (x - tables.sum(axis=2)).clip(0), (y - tables.sum(axis=1)).clip(0)
    wanted /= wanted.sum(axis=1, keepdims=True) + _TINY
    return tables + unplaced[:, :, None] * wanted[:, None, :]


def _times(vectors: Array, matrix: Array) -> Array:
    return vectors @ matrix if matrix.ndim == 2 else np.einsum("gr,grc->gc", vectors, matrix)
