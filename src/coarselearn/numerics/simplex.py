"""Rows of class probabilities (n, c). NumPy's own reductions are slow along such short rows."""

import numpy as np

from coarselearn.common.arrays import Array

_WIDEST = 25.0  # a logit's reach, so that single precision neither overflows nor rules a class out


def row_sums(table: Array) -> Array:
    """The sum along the last axis."""
    return table @ np.ones(table.shape[-1], table.dtype)


def normalised(table: Array) -> Array:
    """Each row divided by its sum."""
    return table / row_sums(table)[..., None]


def softmax(logits: Array) -> Array:
    """Probabilities from logits, none of them zero.

    >>> softmax(np.log([[1.0, 3.0]]))
    array([[0.25, 0.75]])
    """
    if logits.size and (logits.max() > _WIDEST or logits.min() < -_WIDEST):
        top = np.asfortranarray(logits).max(axis=-1, keepdims=True)
        logits = np.maximum(logits - top, -2 * _WIDEST)
    odds = np.exp(logits)
    odds /= row_sums(odds)[..., None]
    return odds
