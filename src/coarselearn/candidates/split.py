"""Cross-validation folds from the candidate sets alone."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from coarselearn.candidates.target import Mask, even_shares, read_candidates, require_same_rows
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.parameters import Count, Seed, check_parameters


class CandidateKFold(BaseCrossValidator):
    """Shuffled folds that each get an equal part of every candidate set.

    With `groups`, the rows of one block (a recording, say) stay in one fold, and the folds' class
    totals are made as even as the blocks allow.

    Parameters
    ----------
    n_splits : int
        The number of folds, at least 2.
    random_state : int, RandomState or None
        Seeds the shuffle.

    Examples
    --------
    >>> y = [{"a"}, {"a"}, {"a", "b"}, {"a", "b"}]
    >>> [sorted(len(y[row]) for row in test) for _, test in CandidateKFold(2).split(y, y)]
    [[1, 2], [1, 2]]
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, n_splits: Count = 5, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Yield each fold's training rows and test rows."""
        check_parameters(self)
        mask, _ = read_candidates(y)
        require_same_rows(X.shape[0] if hasattr(X, "shape") else len(X), mask)
        rng = check_random_state(self.random_state)
        if groups is None:
            self._require_enough(len(mask), "rows")
            fold = _deal_rows(mask, self.n_splits, rng)
        else:
            block = _block_numbers(groups, len(mask))
            self._require_enough(block.max() + 1, "groups")
            fold = _pack_blocks(mask, block, self.n_splits, rng)
        for number in range(self.n_splits):
            yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)

    def _require_enough(self, count: int, things: str) -> None:
        if not 2 <= self.n_splits <= count:
            raise InputError(
                f"n_splits must be between 2 and the number of {things}, {count}, "
                f"not {self.n_splits}."
            )


def _block_numbers(groups: Any, n_rows: int) -> NDArray[np.intp]:
    block, _ = pd.factorize(pd.Series(groups))
    if len(block) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but groups has {len(block):,}.")
    if (missing := np.flatnonzero(block < 0)).size:
        raise InputError(f"groups has no id in rows {some_of(missing)} (counted from 0).")
    return block


def _deal_rows(mask: Mask, n_folds: int, rng: np.random.RandomState) -> NDArray[np.intp]:
    """Sort the rows by set and deal them out in turn, so that rare sets are spread too."""
    rarest_first = np.argsort(mask.sum(axis=0), kind="stable")
    set_bytes = np.packbits(mask[:, rarest_first], axis=1)
    order = np.lexsort([rng.permutation(len(mask)), *set_bytes.T[::-1]])
    fold = np.empty(len(mask), np.intp)
    fold[order] = np.arange(len(mask)) % n_folds
    return fold


def _pack_blocks(
    mask: Mask, block: NDArray[np.intp], n_folds: int, rng: np.random.RandomState
) -> NDArray[np.intp]:
    """Give each block, largest first, to the fold that has the least of its classes so far."""
    sizes = np.bincount(block)
    shares = even_shares(mask[:, mask.any(axis=0)])
    # The sizes count as one more class, which also leaves no fold empty.
    parts = np.column_stack([sizes, *(np.bincount(block, share) for share in shares.T)])
    parts = parts / np.sqrt(parts.sum(axis=0))
    load = np.zeros((n_folds, parts.shape[1]))
    fold = np.empty(len(sizes), np.intp)
    for number in np.lexsort([rng.permutation(len(sizes)), -sizes]):
        fold[number] = (load @ parts[number]).argmin()
        load[fold[number]] += parts[number]
    return fold[block]
