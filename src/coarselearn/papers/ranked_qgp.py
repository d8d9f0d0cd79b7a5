"""Q-GP repaired: each group is cut where a score fitted to all groups says."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Positive, Seed
from coarselearn.engine.members.process.selection import row_scores
from coarselearn.papers.fuzzy import by_margin
from coarselearn.papers.group_vote import Group, GroupVote


class RankedQGP(GroupVote):
    """`QGP` with each group's rows ordered by a shared score and cut at the known count.

    Memberships grow with a row's distance from the cut. The fuzzy SVMs and the vote are `QGP`'s.

    Parameters
    ----------
    C, sigma
        As in `QGP`.
    random_state : int, RandomState or None
        Draws the landmarks of the shared score.

    Attributes
    ----------
    Those of `GroupVote`.

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> RankedQGP().fit([[0], [1], [9], [0], [8], [9]], y).predict([[1], [8]])
    array([0, 1])
    """

    def __init__(
        self, *, C: Positive = 10.0, sigma: Positive | None = None, random_state: Seed = 0
    ) -> None:
        self.C = C
        self.sigma = sigma
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        scores = row_scores(X, target, check_random_state(self.random_state))[:, 1]
        self._fit_machines(X, target, partial(_label, scores))
        return self


def _label(all_scores: Array, group: Group) -> tuple[Array, Array]:
    scores, negatives = all_scores[group.row_numbers], len(group.rows) - round(group.positives)
    order = np.argsort(scores, kind="stable")
    signs = np.ones(len(scores))
    signs[order[:negatives]] = -1
    return signs, by_margin(scores - scores[order[negatives - 1 : negatives + 1]].mean(), signs)
