"""A table of rows, with whatever is known about their labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from coarselearn.proportions.target import GroupShares
    from coarselearn.votes import Votes


@dataclass
class Dataset:
    """Every field has one entry per row, in the same order. Evidence comes in any mix."""

    features: pd.DataFrame
    labels: pd.Series | None = None  # true labels; missing where unknown
    candidates: pd.DataFrame | None = None  # boolean, a column per class
    shares: GroupShares | None = None  # of the groups alone: `evidence` adds the rest
    blocks: pd.Series | None = None  # rows that belong together, such as one recording
    ids: pd.Series | None = None
    votes: Votes | None = None  # the answers alone
    weights: pd.Series | None = None  # how many people each row stands for, as in `shares`
    subgroups: pd.Series | None = None  # each row's row in a crosstab

    def evidence(self, rows: Any = slice(None)) -> Any:
        """The `y` of some rows, given by position: all that is known, but for the true labels."""
        known: Any = None if self.candidates is None else self.candidates.iloc[rows]
        if self.votes is not None:
            known = self.votes[rows].with_labels(known)
        if self.shares is None:
            return known
        return self.shares[rows] if known is None else self.shares[rows].with_labels(known)
