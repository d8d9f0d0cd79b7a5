"""The totals behind a crosstab: each group's people by subgroup and by class."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError

MOST_NAMES, MOST_CELLS = 60, 1200


@dataclass(frozen=True)
class Margin:
    """Counts as (groups, names). Each is between `low` and `high`, and taken to be `counts`."""

    names: pd.Index
    counts: Array
    low: Array
    high: Array
    stated_variance: Array | None = None

    @property
    def variance(self) -> Array:
        """Of each count. Unless it is stated, a count is anywhere in its range."""
        stated = self.stated_variance
        return (self.high - self.low) ** 2 / 12 if stated is None else stated

    @classmethod
    def exact(cls, names: pd.Index, counts: Array) -> Self:
        return cls(names, counts, counts, counts)

    def __getitem__(self, groups: Any) -> Self:
        stated = None if self.stated_variance is None else self.stated_variance[groups]
        return type(self)(
            self.names, self.counts[groups], self.low[groups], self.high[groups], stated
        )

    def times(self, factors: Array) -> Self:
        """Each group's counts multiplied by its factor."""
        counts, low, high = (factors[:, None] * each for each in self._arrays)
        return type(self)(self.names, counts, low, high, factors[:, None] ** 2 * self.variance)

    def with_rest(self, counts: Array, low: Array, high: Array) -> Self:
        taken = {str(name).casefold() for name in self.names}
        name = "other"
        while name in taken:
            name += " (rest)"
        columns = zip(self._arrays, (counts, low, high), strict=True)
        return type(self)(pd.Index([*self.names, name]), *map(np.column_stack, columns))

    @property
    def _arrays(self) -> tuple[Array, Array, Array]:
        return self.counts, self.low, self.high


@dataclass(frozen=True)
class Margins:
    """Each group's people by subgroup (`x`) and by class (`y`), with the same sum in both."""

    groups: pd.Index
    x: Margin
    y: Margin
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_size(len(self.x.names), len(self.y.names))

    def __getitem__(self, groups: Any) -> Self:
        return replace(self, groups=self.groups[groups], x=self.x[groups], y=self.y[groups])


def check_size(n_subgroups: int, n_classes: int) -> None:
    if max(n_subgroups, n_classes) > MOST_NAMES or n_subgroups * n_classes > MOST_CELLS:
        raise InputError(
            f"A crosstab of {n_subgroups:,} subgroups × {n_classes:,} classes is too large: the "
            f"limits are {MOST_NAMES} of each and {MOST_CELLS:,} cells. Merge the small ones."
        )
