"""Q-GP as published."""

from typing import Any, Literal, Self

from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Positive
from coarselearn.papers.fuzzy import (
    by_alignment,
    by_centre,
    by_neighbours,
    first_cut,
    signs_by_size,
)
from coarselearn.papers.group_vote import Group, GroupVote


class QGP(GroupVote):
    """A vote of fuzzy SVMs, each trained on one group split in two (Chen, Lu and Yang 2013).

    It barely beats guessing, because the split usually parts one outlier from the rest.
    `RankedQGP` repairs it.

    Parameters
    ----------
    C : float
        A row's cost of error is its membership times C.
    sigma : float, optional
        The similarity is exp(−‖a − b‖² / σ²), on a group's features scaled to [0, 1].
        By default σ² is the mean squared distance in the group.
    membership : "centre", "alignment" or "neighbours"
        From the distance to the class's centre, the kernel-target alignment, or the classes of
        the nearest rows (Lin and Wang).
    n_neighbors : int
        For `membership="neighbours"`.

    Attributes
    ----------
    Those of `GroupVote`.

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> QGP().fit([[0], [1], [9], [0], [8], [9]], y).predict([[1], [8]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 10.0,
        sigma: Positive | None = None,
        membership: Literal["centre", "alignment", "neighbours"] = "centre",
        n_neighbors: Count = 5,
    ) -> None:
        self.C = C
        self.sigma = sigma
        self.membership = membership
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        self._fit_machines(*self._fit_data(X, y), self._label)
        return self

    def _label(self, group: Group) -> tuple[Array, Array] | None:
        signs = signs_by_size(first_cut(group.distances), group.positives)
        if signs is None:
            return None
        if self.membership == "centre":
            return signs, by_centre(group.rows, signs)
        if self.membership == "alignment":
            return signs, by_alignment(group.kernel, signs)
        return signs, by_neighbours(group.distances, signs, self.n_neighbors)
