"""Reading and checking one table of shares or counts, with what is stated about its noise."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.proportions.membership import Grouping, quoted

_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"
_ONE_SIDED = re.compile(rf"\s*(<=|>=|[<>≤≥]){_NUMBER}")
_TWO_SIDED = re.compile(rf"{_NUMBER}[-–]{_NUMBER}")
_TINY = 1e-6


class ShareTable(NamedTuple):
    """Each is groups × classes."""

    shares: Array
    low: Array
    high: Array
    variance: Array


@dataclass(frozen=True)
class Stated:
    """A table as the user gave it, before it is set against the people in its groups.

    `low` and `high` are (groups, columns), where a single column is the positive class alone.
    `sample_size` is NaN for a group that was counted whole.
    """

    grouping: Grouping
    classes: pd.Index
    counts: bool
    low: Array
    high: Array
    noise: Array
    rounding: Array
    sample_size: Array

    @classmethod
    def read(
        cls, grouping: Grouping, table: Any, noise: Any, rounding: Any, sample: Any, *, counts: bool
    ) -> Self:
        """Match a table of shares (or of `counts`) to its groups."""
        what = "counts" if counts else "shares"
        frame = grouping.match(_as_frame(table, what), what)
        whole = np.full(len(frame), np.nan)
        sample_size = whole if sample is None else _by_group(grouping, sample, "sample_size", 1)
        noise = _by_group(grouping, noise, "noise", 0)
        rounding = _by_group(grouping, rounding, "rounding", 0)
        classes = frame.columns if frame.shape[1] > 1 else pd.Index([0, 1])
        low, high = _bounds(grouping, frame, what, counts)
        return cls(grouping, classes, counts, low, high, noise, rounding, sample_size)

    @property
    def needs_weights(self) -> bool:
        """Whether most groups count more people than they have rows."""
        beyond = self.low.sum(axis=1) > np.diff(self.grouping.member.indptr)
        return self.counts and (beyond & np.isnan(self.sample_size)).mean() > 0.5

    def settle(self, groups: Array, people: Array) -> ShareTable:
        """The checked shares of the groups at these positions, which hold so many people."""

        def named(which: Array) -> str:
            return self.grouping.named(groups[which])

        counts, what = self.counts, "counts" if self.counts else "shares"
        sample_size = self.sample_size[groups]
        counted = np.where(np.isnan(sample_size), people, sample_size)
        unit = counted if counts else np.ones(len(groups))
        deviation, step = self.noise[groups] / counted, self.rounding[groups] / unit
        noisy = deviation > 0
        more = " If a row stands for several people, give `weights`; if they count other people"
        more = f"{more} than these, give `sample_size`." if counts else ""

        low, high = self.low[groups] / unit[:, None], self.high[groups] / unit[:, None]
        ranged = low < high
        reach = _TINY + step[:, None] / 2  # a count may be rounded up past the size of its group
        if (outside := ~noisy & ((high < -_TINY) | (low > 1 + reach)).any(axis=1)).any():
            limit = "the number of rows counted" if counts else "1 (divide percents by 100)"
            raise InputError(
                f"The {what} of groups {named(outside)} are not between 0 and {limit}. "
                f"If noise was added to them, state its size as `noise`.{more}"
            )
        low, high = np.where(ranged | ~noisy[:, None], np.clip([low, high], 0, 1), [low, high])

        if low.shape[1] == 1:
            low, high = np.hstack([1 - high, low]), np.hstack([1 - low, high])
        n_classes = len(self.classes)
        excess = np.maximum(low.sum(axis=1) - 1, 0) + np.minimum(high.sum(axis=1) - 1, 0)
        # Shares are often printed as whole percents, and nobody thinks of that as noise.
        unstated = _TINY if counts else min(0.005 * n_classes, 0.05) + _TINY
        allowed = unstated + n_classes * step / 2 + 8 * np.sqrt(n_classes) * deviation
        if (off := np.abs(excess) > allowed).any():
            total = "the number of their rows" if counts else "one"
            raise InputError(
                f"The {what} of groups {named(off)} do not sum to {total}. Give every class "
                f"a column, or state `noise` or `rounding`.{more}"
            )
        shares, low, high = _summing_to_one(low, high, excess, noisy)

        # Where each class got its own noise, making the shares sum to one has removed a part of it.
        kept = 1 - 1 / n_classes if (np.abs(excess[noisy]) > _TINY).any() else 1
        stated = kept * deviation**2 + step**2 / 12
        variance = stated[:, None] + _sampling_variance(shares, counted, people)
        return ShareTable(shares, low, high, variance)


def _as_frame(table: Any, what: str) -> pd.DataFrame:
    """Groups × sorted classes, or one column for the positive class."""
    if isinstance(table, Mapping):
        if table and all(isinstance(entry, Mapping | pd.Series) for entry in table.values()):
            table = pd.DataFrame([dict(entry) for entry in table.values()], index=list(table))
        elif unnamed := [id_ for id_, entry in table.items() if pd.api.types.is_list_like(entry)]:
            raise InputError(
                f"The {what} of groups {quoted(unnamed)} are not single numbers. Give every group "
                "a number, or every group a dict by class: nothing is matched by position."
            )
        else:
            table = pd.Series(table)
    if isinstance(table, pd.Series):
        return table.to_frame()
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"{what} should be a DataFrame, Series or dict keyed by group id, not a "
            f"{type(table).__name__}: they are matched to groups by id, never by position."
        )
    if len(table.columns) < 2 or table.columns.has_duplicates:
        raise InputError(
            f"{what} should have one column for each of two or more classes, not the columns "
            f"[{quoted(table.columns)}]. For the positive class alone, pass a Series."
        )
    try:
        return table.iloc[:, np.argsort(table.columns.to_numpy(object))]
    except TypeError:
        raise InputError(
            f"The classes {quoted(table.columns)} should be all text or all numbers."
        ) from None


def _by_group(grouping: Grouping, value: Any, what: str, least: float) -> Array:
    """One number for all groups, or a number by group id, as (groups,)."""
    if isinstance(value, Mapping | pd.Series):
        value = grouping.match(pd.Series(value), what).to_numpy()
    elif not np.isscalar(value):
        raise InputError(f"{what} should be a number, or a Series or dict keyed by group id.")
    numbers = np.full(len(grouping.ids), pd.to_numeric(value, errors="coerce"), dtype=float)
    if (bad := ~np.isfinite(numbers) | (numbers < least)).any():
        raise InputError(
            f"{what} should be a number of at least {least}, "
            f"which it is not for groups {grouping.named(bad)}."
        )
    return numbers


def _bounds(grouping: Grouping, frame: pd.DataFrame, what: str, counts: bool) -> Array:
    """The least and the most that each cell allows, as (2, groups, columns)."""
    if (empty := frame.isna().to_numpy().any(axis=1)).any():
        raise InputError(
            f"Groups {grouping.named(empty)} have no {what} in some or all columns. Write a "
            "number or a range, or remove the groups and empty their rows' ids."
        )
    bounds = np.empty((2, *frame.shape))
    for column, (_, cells) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(cells):
            bounds[:, :, column] = cells.to_numpy(float)
        else:
            codes, distinct = pd.factorize(cells)
            ends = np.reshape([cell_bounds(cell, counts) for cell in distinct], (-1, 2))
            bounds[:, :, column] = ends[codes].T
    low, high = bounds
    if (unread := ~((low <= high) & (low < np.inf) & (high > -np.inf))).any():
        raise InputError(
            f"The {what} of groups {grouping.named(unread.any(axis=1))} hold "
            f"{quoted(pd.unique(frame.to_numpy()[unread]))}. "
            "Write a number, or a range such as '<5' or '1-4'."
        )
    return bounds


def cell_bounds(cell: Any, counts: bool) -> tuple[float, float]:
    """The ends of a number, an Interval or a range in text; NaN if it is none of them."""
    if isinstance(cell, pd.Interval):
        low, high, open_low, open_high = cell.left, cell.right, cell.open_left, cell.open_right
    elif match := _ONE_SIDED.fullmatch(str(cell)):
        sign, end = match[1], float(match[2])
        low, high = (0.0, end) if sign[0] in "<≤" else (end, np.inf)
        open_low, open_high = sign == ">", sign == "<"
    elif match := _TWO_SIDED.fullmatch(str(cell)):
        return float(match[1]), float(match[2])
    else:
        return (float(pd.to_numeric(str(cell), errors="coerce")),) * 2
    if counts:  # "<5" is at most 4
        return np.floor(low) + 1 if open_low else low, np.ceil(high) - 1 if open_high else high
    return low, high


def _summing_to_one(
    low: Array, high: Array, excess: Array, noisy: Array
) -> tuple[Array, Array, Array]:
    """Shares that sum to one, equally far into each range, and the ranges that this sum leaves."""
    # Noise is removed evenly, which is unbiased; rounding in proportion, so that zero stays zero.
    additive = (noisy | (excess <= -1))[:, None]
    shift = np.where(additive, excess[:, None] / low.shape[1], 0)
    scale = np.where(additive, 1, 1 + excess[:, None])
    low, high = (low - shift) / scale, (high - shift) / scale
    width = high - low
    spare = np.clip(1 - low.sum(axis=1, keepdims=True), 0, width.sum(axis=1, keepdims=True))
    total = width.sum(axis=1, keepdims=True)
    shares = low + width * np.divide(spare, total, out=np.zeros_like(total), where=total > 0)
    least = np.maximum(low, low + spare - (total - width))
    most = np.minimum(high, low + spare)
    settled = most - least < _TINY**2
    return shares, np.where(settled, shares, least), np.where(settled, shares, most)


def _sampling_variance(shares: Array, counted: Array, sizes: Array) -> Array:
    """Of a share among `counted` rows against one among `sizes`, the fewer drawn from the more."""
    # Half a row of each class keeps a small sample that happens to be pure from looking exact.
    smoothed = np.clip(shares, 0, 1) * counted[:, None] + 0.5
    smoothed /= smoothed.sum(axis=1, keepdims=True)
    return smoothed * (1 - smoothed) * np.abs(1 / counted - 1 / sizes)[:, None]
