"""What the totals prove about a cell, and where within that it probably lies.

Setting one subgroup against all others, and one class against all others, makes a cell the corner
of a 2 × 2 table. Given the margins, that table has one free number: its log odds ratio. Moving it
from −∞ to ∞ takes the cell from its least to its most, so an interval for it never leaves them.
"""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.crosstab.margins import Margins


def count_bounds(margins: Margins) -> tuple[Array, Array]:
    """The fewest and the most people in each cell (Duncan and Davis): (groups, subgroups, classes).

    A subgroup's people outside a class are at most all the other classes' people, and the reverse.
    """
    x, y = margins.x, margins.y
    other_subgroups = x.high.sum(axis=1, keepdims=True) - x.high
    other_classes = y.high.sum(axis=1, keepdims=True) - y.high
    least = np.maximum(
        x.low[:, :, None] - other_classes[:, None, :],
        y.low[:, None, :] - other_subgroups[:, :, None],
    )
    most = np.minimum(x.high[:, :, None], y.high[:, None, :])
    return np.clip(least, 0, most), most


def log_odds(tables: Array) -> Array:
    """Each cell's log odds ratio against the rest of its table, (..., subgroups, classes)."""
    cell, beside, below, rest = _corners(tables)
    return np.log(cell * rest / (beside * below))


def chance_variance(tables: Array) -> Array:
    """Of each cell's count, given the margins. It is also the count's slope in its log odds."""
    return 1 / (1 / np.array(_corners(tables))).sum(axis=0)


def shifted(tables: Array, shift: Array) -> Array:
    """Each cell's count if its own log odds ratio were larger by `shift`.

    >>> shifted(np.full((2, 2), 4.0), np.log(9)).round(6)
    array([[6., 6.],
           [6., 6.]])
    """
    cell, beside, below, rest = _corners(tables)
    # The change t solves (cell + t)(rest + t) / ((beside − t)(below − t)) = k.
    growth = np.exp(np.clip(shift, -30, 30))
    k = growth * cell * rest / (beside * below)
    linear, constant = cell + rest + k * (beside + below), cell * rest * (growth - 1)
    root = np.sqrt(np.maximum(linear**2 + 4 * (1 - k) * constant, 0))
    return tables + 2 * constant / (linear + root)


def _corners(tables: Array) -> list[Array]:
    rows, columns = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    people = rows.sum(axis=-2, keepdims=True)
    corners = tables, rows - tables, columns - tables, people - rows - columns + tables
    return [np.maximum(corner, 1e-13 * people) for corner in corners]
