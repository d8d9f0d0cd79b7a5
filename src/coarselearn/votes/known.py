"""All that is known about single rows: exact labels, candidate sets and votes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.candidates.target import Mask, read_candidates
from coarselearn.common.arrays import Array
from coarselearn.votes.target import Votes, top_voted


@dataclass(frozen=True, eq=False)
class Known:
    """`mask` (rows, classes) is all True in a row with no set. `votes` has the same `classes`."""

    classes: Array
    mask: Mask
    votes: Votes | None = None

    def __len__(self) -> int:
        return len(self.mask)

    def __getitem__(self, rows: Any) -> "Known":
        rows = np.atleast_1d(np.arange(len(self))[rows])
        votes = None if self.votes is None else self.votes[rows]
        return Known(self.classes, self.mask[rows], votes)

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows and classes. scikit-learn slices by rows whatever has a shape."""
        return self.mask.shape

    @property
    def informed(self) -> Mask:
        """Whether a row has a vote, or a set that rules something out: (rows,)."""
        informed = np.asarray(~self.mask.all(axis=1))
        if self.votes is not None:
            informed[self.votes.row] = True
        return informed

    def with_classes(self, classes: Array) -> "Known":
        """The same knowledge about other `classes`. A row with no set still has them all."""
        column = pd.Index(self.classes).get_indexer(classes)
        mask = np.column_stack([self.mask, self.mask.all(axis=1)])[:, column]
        votes = None if self.votes is None else self.votes.with_classes(classes)
        return Known(classes, mask, votes)

    def as_sets(self, classes: Array | None = None) -> tuple[Mask, Array]:
        """Each row's top-voted candidates: how learners of sets read it."""
        known = self if classes is None else self.with_classes(classes)
        mask = known.mask if known.votes is None else top_voted(known.votes.tally(), known.mask)
        return mask, known.classes


def read_known(y: Any, classes: Array | None = None) -> Known:
    """Read `Votes`, or labels and sets in any form that `read_candidates` takes.

    With a model's `classes`, labels and votes for any other class are left out.

    >>> known = read_known(Votes([["a", "b"], ["b", None]], labels=[None, "c"]))
    >>> known.classes.tolist(), known.mask.astype(int).tolist()
    (['a', 'b', 'c'], [[1, 1, 1], [0, 0, 1]])
    """
    if isinstance(y, Known):
        return y if classes is None else y.with_classes(classes)
    if not isinstance(y, Votes):
        mask, classes = read_candidates(y, classes)
        return Known(classes, mask)
    mask, classes = y.trusted_sets(classes)
    votes = y.with_classes(classes)
    votes.labels = None
    return Known(classes, mask, votes if len(votes.row) else None)
