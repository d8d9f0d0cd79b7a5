"""Groups laid end to end, for methods that give each row a label to fit its group's count.

Their papers assume that groups do not overlap, so a row is listed once for each of its groups.
"""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.proportions.target import GroupShares


class GroupedRows:
    """The rows of one group after another, for two classes.

    Attributes
    ----------
    group : array (rows,)
        Each row's group.
    starts, sizes : array (groups,)
    positives : array (groups,)
        The count of the second class, which need not be whole.
    """

    def __init__(self, target: GroupShares) -> None:
        self.sizes = target.sizes
        self.starts = target.member.indptr[:-1]
        self.group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self.positives = target.clipped[:, 1] * self.sizes

    def __len__(self) -> int:
        return len(self.group)

    def order(self, scores: Array) -> Array:
        """The rows by group, and within it from the highest score down."""
        return np.lexsort((-scores, self.group))

    def ranks(self, scores: Array) -> Array:
        """How many of its group come before each row in that order."""
        ranks = np.empty(len(self), dtype=np.intp)
        ranks[self.order(scores)] = np.arange(len(self)) - self.starts[self.group]
        return ranks

    def highest(self, scores: Array) -> Array:
        """Mark as many rows of each group as it has positives, from the highest score down."""
        return self.ranks(scores) < np.round(self.positives)[self.group]
