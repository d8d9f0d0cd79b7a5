"""The result: a crosstab overall and for each group, with its intervals, bounds and notes."""

from collections.abc import Iterator
from functools import cached_property
from textwrap import fill

import numpy as np
import pandas as pd
from scipy.special import ndtri

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.crosstab.intervals import chance_variance, count_bounds, shifted
from coarselearn.crosstab.margins import Margins

COLUMNS = ("count", "share", "low", "high", "least", "most")
WIDE = 0.3  # an interval wider than this says little
_GROUP_DOUBT = 0.1  # the variance of one group's log odds ratio about the common one
_CHUNK_CELLS = 100_000


class Crosstab:
    """How the people of each subgroup divide among the classes. Print it to read it.

    Attributes
    ----------
    overall : DataFrame
        A row for each `subgroup` and `class`. `count` is the estimated number of people, and
        `share` is their share of the subgroup. `low` and `high` are the share's interval, and
        `least` and `most` the bounds that the totals prove. A subgroup of nobody has NaN shares.
    by_group : DataFrame
        The same for each group, with `group` in front.
    notes : list of str
        How the totals were reconciled, and what they say little about.
    level : float
        The share of intervals that are meant to hold the truth.
    """

    def __init__(
        self,
        margins: Margins,
        tables: Array,
        doubt: Array,
        level: float,
        narrowing: Array | float = 1.0,
    ) -> None:
        """`tables` is (groups, subgroups, classes), and `doubt` is as in `Pattern`.

        `narrowing` multiplies the variances, where more is known than the totals.
        """
        self.margins, self.level = margins, level
        self._tables, self._doubt, self._narrowing = tables, doubt, narrowing
        self._reach = ndtri((1 + level) / 2)
        self.overall = _frame(self._overall()[:, None], margins).drop(columns="group")
        self.overall = self.overall.astype({"subgroup": object, "class": object}).infer_objects()
        self.notes = [*margins.notes, *self._cautions()]

    @cached_property
    def by_group(self) -> pd.DataFrame:
        values = np.empty((len(COLUMNS), *self._tables.shape))
        for chunk, margins, tables in self._chunks():
            variance = self._doubt + _GROUP_DOUBT + 1 / chance_variance(tables)
            ends = self._ends(tables, variance)
            # Counts are whole, so an interval that comes within half a person holds that count.
            slack = self._reach * np.sqrt(_range_variance(margins, tables)) + 0.5
            counts = tables, ends[0] - slack, ends[1] + slack, *count_bounds(margins)
            x = margins.x
            values[:, chunk] = _shares(*counts, x.counts, x.low, x.high)
        return _frame(values, self.margins)

    @property
    def caption(self) -> str:
        return f"Percent of each subgroup in each class, with {100 * self.level:g}% intervals."

    def as_text(self) -> pd.DataFrame:
        """Subgroups × classes, with cells such as "62 (55–70)", after a column of people."""
        x, y = self.margins.x, self.margins.y
        cells = [
            "-" if np.isnan(share) else f"{share:.0f} ({low:.0f}–{high:.0f})"
            for share, low, high in 100 * self.overall[["share", "low", "high"]].to_numpy()
        ]
        people = [f"{count:,.0f}" for count in x.counts.sum(axis=0)]
        grid = np.column_stack([people, np.reshape(cells, (len(people), -1))])
        return pd.DataFrame(grid, list(x.names), ["people", *y.names])

    def __repr__(self) -> str:
        grid = self.as_text().to_string(col_space=11, line_width=100)
        return "\n".join([self.caption, grid, *(fill(note, 100) for note in self.notes)])

    def _overall(self) -> Array:
        chance = sum(chance_variance(tables).sum(axis=0) for *_, tables in self._chunks())
        sums = np.zeros((6, *self._doubt.shape))
        for _, margins, tables in self._chunks():
            # All groups share the pattern, so its error does not average out over them.
            ends = self._ends(tables, self._doubt + 1 / chance)
            parts = tables, *ends, *count_bounds(margins), _range_variance(margins, tables)
            sums += [part.sum(axis=0) for part in parts]
        count, low, high, least, most, variance = sums
        slack, x = self._reach * np.sqrt(variance), self.margins.x
        people = (each.sum(axis=0) for each in (x.counts, x.low, x.high))
        return _shares(count, low - slack, high + slack, least, most, *people)

    def _ends(self, tables: Array, variance: Array) -> Array:
        shift = self._reach * np.sqrt(np.broadcast_to(self._narrowing * variance, tables.shape))
        return shifted(tables, np.stack([-shift, shift]))

    def _chunks(self) -> Iterator[tuple[slice, Margins, Array]]:
        for chunk in chunks(self.margins):
            yield chunk, self.margins[chunk], self._tables[chunk]

    def _cautions(self) -> Iterator[str]:
        x, y = self.margins.x, self.margins.y
        if (empty := ~x.counts.any(axis=0)).any():
            yield f"Nobody is in {some_of(x.names[empty])}, so there are no shares to give."
        wide = (self.overall["high"] - self.overall["low"] > WIDE).to_numpy()
        vague = [
            str(name) if row.all() else f"{name} ({some_of(y.names[row], 3)})"
            for name, row in zip(x.names, wide.reshape(len(x.names), -1), strict=True)
            if row.any()
        ]
        if vague:
            yield (
                f"The totals say little about {some_of(vague, 8)}: those intervals are more than "
                f"{100 * WIDE:.0f} points wide. Quote the interval, not the estimate."
            )


def chunks(margins: Margins) -> list[slice]:
    """Slices of the groups whose tables fit in the processor's cache."""
    size = _CHUNK_CELLS // (len(margins.x.names) * len(margins.y.names))
    return [slice(start, start + size) for start in range(0, len(margins.groups), size)]


def check_level(level: float) -> None:
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise InputError(f"level should lie between 0 and 1, such as 0.9, not {level!r}.")


def _range_variance(margins: Margins, tables: Array) -> Array:
    """Of a cell's count, from totals that are not known exactly."""
    x, y = margins.x, margins.y
    people = x.counts.sum(axis=1)[:, None, None]
    in_class = np.maximum(tables / (y.counts[:, None, :] + 1e-300), x.counts[:, :, None] / people)
    in_subgroup = tables / (x.counts[:, :, None] + 1e-300)
    by_class = in_class**2 * y.variance[:, None, :]
    return by_class + (in_subgroup * (1 - in_subgroup)) ** 2 * x.variance[:, :, None]


def _shares(
    count: Array,
    low: Array,
    high: Array,
    least: Array,
    most: Array,
    people: Array,
    fewest_people: Array,
    most_people: Array,
) -> Array:
    """The values of `COLUMNS`, stacked, from counts (..., subgroups, classes) and people."""
    people = np.where(people > 0, people, np.nan)[..., None]
    least = least / np.maximum(most_people[..., None], people)
    unbounded = (most > 0) & (most >= fewest_people[..., None])
    most = np.where(unbounded, 1, most / np.minimum(fewest_people[..., None] + 1e-300, people))
    most = np.maximum(most, least)
    share = np.clip(count / people, least, most)
    low, high = np.clip(low / people, least, share), np.clip(high / people, share, most)
    return np.stack([count, share, low, high, least, most])


def _frame(values: Array, margins: Margins) -> pd.DataFrame:
    """A long table from (columns, groups, subgroups, classes), with no copy of the values."""
    shape, keys = values.shape[1:], {}
    names = {"group": margins.groups[: shape[0]], "subgroup": margins.x.names}
    for axis, (key, index) in enumerate((names | {"class": margins.y.names}).items()):
        place: Array = np.indices(shape, sparse=True)[axis]
        # A missing id, as of the rows in no group, cannot be a category.
        numbers, categories = pd.factorize(index.to_numpy())
        codes = np.broadcast_to(numbers.astype(np.int32)[place], shape).ravel()
        keys[key] = pd.Categorical.from_codes(codes, pd.Index(categories, tupleize_cols=False))
    columns = dict(zip(COLUMNS, values.reshape(len(COLUMNS), -1), strict=True))
    return pd.DataFrame(keys | columns, copy=False)
