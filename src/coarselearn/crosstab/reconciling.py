"""Making two tables of totals count the same people."""

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.crosstab.margins import Margin, Margins
from coarselearn.proportions.membership import quoted

_ROUNDING = 0.5  # totals nearer than half a person are the same total


def reconcile(
    groups: pd.Index, x: Margin, y: Margin, people: Array | None, *, scale: bool, notes: list[str]
) -> Margins:
    """Margins that agree in every group, with `notes` and a note on each thing that was done.

    `people` holds the groups' totals, if they are known apart from the two tables.
    """
    notes = list(notes)
    if people is None:
        most = np.minimum(x.high.sum(axis=1), y.high.sum(axis=1))
        nobody = (most == 0) & ~x.low.any(axis=1) & ~y.low.any(axis=1)
    else:
        _check_total(x, y, people, groups)
        most, nobody = people, people == 0
    for left_out, cause in (nobody, "have no people"), (np.isinf(most), "have no known total"):
        if left_out.any():
            notes.append(f"Groups {quoted(groups[left_out])} {cause}, and are left out.")
    if not (kept := ~nobody & np.isfinite(most)).any():
        raise InputError("No group has a known number of people above 0. Check the counts.")
    groups, x, y = groups[kept], x[kept], y[kept]
    people = None if people is None else people[kept]

    if unknown := sum((each.low < each.high).sum() for each in (x, y)):
        notes.append(
            f"{unknown:,} of the counts are withheld or given as a range. They were filled in from "
            "their groups' totals, and the bounds hold for any value that they may have."
        )
    x, y = _filled(x, y, people), _filled(y, x, people)
    if scale:
        y = _scaled(y, x.counts.sum(axis=1) if people is None else people, groups, notes)
    return Margins(groups, *_with_rests(x, y, people, notes), notes)


def _check_total(x: Margin, y: Margin, people: Array, groups: pd.Index) -> None:
    for margin, what in (x, "subgroup"), (y, "class"):
        if (over := margin.low.sum(axis=1) > people + _ROUNDING).any():
            raise InputError(
                f"The {what} counts of groups {quoted(groups[over])} add up to more than their "
                "totals. Correct them, or give no totals."
            )


def _filled(margin: Margin, other: Margin, people: Array | None) -> Margin:
    """Put a count in each range, so that the table covers as much of the group as it usually does.

    Where it usually covers all, the group's total also narrows the ranges.
    """
    low, high = margin.low, margin.high
    if (low == high).all():
        return margin
    fewest, most = _sums(margin)
    others_fewest, others_most = _sums(other) if people is None else (people, people)
    agree = (np.maximum(fewest - others_most, others_fewest - most) <= _ROUNDING).all()
    closed = np.isfinite(most + others_most) & (others_most > 0)
    usual = 1.0
    if not agree and closed.any():
        usual = max((fewest + most)[closed].sum(), 1) / (others_fewest + others_most)[closed].sum()

    # A withheld count is taken to be no more than the other table leaves room for.
    room = np.maximum(others_most * max(usual, 1) - fewest, 0)[:, None]
    high = np.where(np.isinf(high) | agree, np.minimum(high, low + room), high)
    width = high - low
    wanted = np.clip([usual * others_fewest, usual * others_most], fewest, high.sum(axis=1))
    filled = (wanted.mean(axis=0) - fewest) / np.maximum(width.sum(axis=1), 1e-300)
    counts = low + width * filled[:, None]
    if agree and (closed & (fewest == most)).any():
        besides = high.sum(axis=1, keepdims=True) - high
        low = np.clip(others_fewest[:, None] - besides, low, counts)
    return Margin(margin.names, counts, low, high)


def _sums(margin: Margin) -> tuple[Array, Array]:
    return margin.low.sum(axis=1), margin.high.sum(axis=1)


def _scaled(y: Margin, people: Array, groups: pd.Index, notes: list[str]) -> Margin:
    counted = y.counts.sum(axis=1)
    if (lopsided := (counted == 0) | (people == 0)).any():
        raise InputError(
            f"Groups {quoted(groups[lopsided])} have people in only one table, so their class "
            "counts cannot be scaled. Remove those groups, or do not scale."
        )
    if (differ := np.abs(counted - people) > _ROUNDING).any():
        notes.append(
            f"In {differ.sum():,} of {len(groups):,} groups the class counts were scaled to the "
            "group's people. The bounds hold only if those counted are like the rest."
        )
    return y.times(people / counted)


def _with_rests(
    x: Margin, y: Margin, total: Array | None, notes: list[str]
) -> tuple[Margin, Margin]:
    """What a table leaves of a group's people becomes one more subgroup or class."""
    people = np.maximum(x.counts.sum(axis=1), y.counts.sum(axis=1)) if total is None else total
    fewest, most = np.maximum(_sums(x), _sums(y)) if total is None else (total, total)
    made = []
    for margin, what in (x, "subgroup"), (y, "class"):
        rest = people - margin.counts.sum(axis=1)
        short = (rest > _ROUNDING) | ((rest == people) & (people > 0))
        if short.any():
            rest, (low, high) = np.where(short, rest, 0), _sums(margin)
            margin = margin.with_rest(
                rest, np.clip(fewest - high, 0, rest), np.maximum(most - low, rest)
            )
            whole = "the other table" if total is None else "the totals"
            notes.append(
                f"In {short.sum():,} of {len(people):,} groups the {what} counts fall short of "
                f"{whole}, by {rest.sum():,.0f} people in all ({rest.sum() / people.sum():.1%}). "
                f"They are the {what} {margin.names[-1]!r}."
            )
        made.append(margin.times(people / np.maximum(margin.counts.sum(axis=1), 1e-300)))
    return made[0], made[1]
