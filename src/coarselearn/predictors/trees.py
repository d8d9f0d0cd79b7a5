"""Boosted trees as plain arrays."""

from dataclasses import dataclass

import numpy as np

from coarselearn.common.arrays import Array


@dataclass
class Trees:
    """The sum of the leaves that a row (n, d) reaches, each added to its tree's output.

    A node is the number of a split, or ~i for leaf i. A split on a number goes left up to its
    threshold. A split on a category goes left if the code's bit is set among the split's words.
    """

    outputs: int
    roots: Array  # (trees,), nodes
    output_of: Array  # (trees,)
    columns: Array  # (splits,)
    thresholds: Array  # (splits,)
    empty_goes_left: Array  # (splits,)
    children: Array  # (splits, 2), nodes
    word_starts: Array  # (splits + 1,); a split on a number has no words
    words: Array  # uint32
    leaves: Array

    def __post_init__(self) -> None:
        # The compiled loop checks nothing, so a damaged file must be caught here.
        splits, nodes = len(self.columns), np.append(self.roots, self.children)
        later = (self.children < 0) | (self.children > np.arange(splits)[:, None])
        if not (
            self.children.shape == (splits, 2)
            and len(self.thresholds) == len(self.empty_goes_left) == len(self.word_starts) - 1
            and len(self.thresholds) == splits
            and len(self.roots) == len(self.output_of)
            and later.all()
            and _within(nodes, -len(self.leaves), splits)
            and _within(self.output_of, 0, self.outputs)
            and _within(self.word_starts, 0, len(self.words) + 1)
        ):
            raise ValueError("these arrays are not trees")

    def __call__(self, rows: Array) -> Array:
        from coarselearn.numerics.compiled import add_leaves  # Numba is slow to import

        if not _within(self.columns, 0, rows.shape[1]):
            raise ValueError("the trees read columns that the rows lack")
        sums = np.zeros((len(rows), self.outputs))
        splits = self.columns, self.thresholds, self.empty_goes_left, self.children
        trees = self.roots, self.output_of, *splits, self.word_starts, self.words, self.leaves
        add_leaves(np.array(rows, float, order="C"), *trees, sums)
        return sums


def _within(values: Array, low: int, high: int) -> bool:
    return bool(((low <= values) & (values < high)).all())
