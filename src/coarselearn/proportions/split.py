"""Cross-validation that keeps groups whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.common.parameters import Count, Seed, check_parameters
from coarselearn.proportions.target import read_shares


class WholeGroupKFold(BaseCrossValidator):
    """Folds of whole groups, found in `y`, with about equally many people and groups in each.

    With overlapping groups the folds follow the first grouping; `fit` and the scores then leave
    out the other groupings' groups that a fold has cut. Rows outside the first grouping are dealt
    evenly, so that every row is tested once.

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("abab"), {"a": 0.5, "b": 1.0})
    >>> sorted(test.tolist() for _, test in WholeGroupKFold(2).split(None, y))
    [[0, 2], [1, 3]]
    """

    def __init__(self, n_splits: Count = 5, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield the training and test rows of each fold. `groups` is not used."""
        check_consistent_length(X, y)
        folds = self.folds(y)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def folds(self, y: Any) -> Array:
        """The fold in which each row is tested."""
        check_parameters(self)
        target = read_shares(y)
        target = target.select(target.grouping == target.grouping.min())
        sizes, people = target.sizes, target.people
        if not 2 <= self.n_splits <= len(sizes):
            raise InputError(
                f"n_splits should be between 2 and the number of groups, {len(sizes):,}, "
                f"not {self.n_splits}."
            )
        rng = check_random_state(self.random_state)
        # Largest first, each to the fold with the fewest people so far.
        shuffled = rng.permutation(len(sizes))
        of_group, load = np.empty(len(sizes), dtype=np.intp), np.zeros(self.n_splits)
        for group in shuffled[np.argsort(-people[shuffled], kind="stable")]:
            of_group[group] = lightest = load.argmin()
            load[lightest] += people[group]
        folds = np.full(len(target), -1)
        folds[target.member.indices] = np.repeat(of_group, sizes)
        loose = np.flatnonzero(folds < 0)
        folds[loose] = rng.permutation(len(loose)) % self.n_splits
        return folds
