"""How each column's values were spread in training, so that a later change can be noticed.

A column of any kind is first brought down to one number a row, its gauge, which is NaN if empty.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coarselearn.common.arrays import Array

_QUANTILES = np.linspace(0, 1, 11)


@dataclass
class Tally:
    """Counts of rows, for each column. Tallies of chunks add up."""

    rows: int
    empty: Array  # (columns,)
    measured: Array  # (columns,), the cells that were set against the edges
    beyond: Array  # (2, edges, columns), the cells below and above each edge

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(mine + vars(other)[name] for name, mine in vars(self).items()))


@dataclass
class Profile:
    """Edges that cut up each column's gauge, and how the training rows fell among them."""

    edges: Array  # (edges, columns): a far bound, the deciles, and the other far bound
    has_zeros: Array  # such zeros are not measured, since they are the same in every unit
    training: Tally

    @classmethod
    def learn(cls, gauges: Array, has_unit: Array) -> Self:
        has_zeros = has_unit & (gauges == 0).any(axis=0)
        ordered = np.sort(_measured(gauges, has_zeros), axis=0)  # NaN goes last
        last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
        deciles = np.take_along_axis(ordered, np.outer(_QUANTILES, last).round().astype(int), 0)
        span = deciles[-1] - deciles[0]
        edges = np.vstack([deciles[0] - span, deciles, deciles[-1] + span])
        return cls(edges, has_zeros, _tally(gauges, edges, has_zeros))

    def tally(self, gauges: Array) -> Tally:
        """Count the rows of (rows, columns) as the training rows were counted."""
        return _tally(gauges, self.edges, self.has_zeros)


def _measured(gauges: Array, has_zeros: Array) -> Array:
    return np.where(has_zeros & (gauges == 0), np.nan, gauges)


def _tally(gauges: Array, edges: Array, has_zeros: Array) -> Tally:
    values = np.ascontiguousarray(
        _measured(gauges, has_zeros).T
    )  # sums along rows are the quickest
    beyond = [side(values, edges[:, :, None]).sum(axis=2) for side in (np.less, np.greater)]
    empty, measured = np.isnan(gauges).sum(axis=0), (~np.isnan(values)).sum(axis=1)
    return Tally(len(gauges), empty, measured, np.array(beyond, np.int64))
