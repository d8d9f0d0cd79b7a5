"""From columns of group ids and their tables of totals to `GroupShares`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import counted, match_names
from coarselearn.features.written.cells import Cells
from coarselearn.proportions.target import GroupShares
from coarselearn.tables.classes import Classes
from coarselearn.tables.keys import key_names
from coarselearn.tables.limits import require_few_classes
from coarselearn.tables.source import TableSource
from coarselearn.tables.totals import Totals, read_totals_of_rows


@dataclass
class Grouping:
    """A table of totals, and each row's group in it."""

    totals: Totals
    ids: pd.Series


def read_groupings(cells: Cells, source: TableSource, weights: pd.Series | None) -> list[Grouping]:
    """One for each `group`. The rows of a group whose totals are withheld are in no group."""
    groupings: list[Grouping] = []
    for at, (key, path) in enumerate(zip(source.group, source.shares, strict=True)):
        parts = [cells.text(cells.find(name)) for name in key_names(key, cells)]
        key = "+".join(str(part.name) for part in parts)
        if key in (each.ids.name for each in groupings):
            raise InputError("A column is given twice as --group. Give each once.")
        if empty := [part.name for part in parts if not part.count()]:
            raise InputError(f"{cells.path}: column {empty[0]!r} has no group id.")
        people = None if weights is None else weights.to_numpy()
        totals, ids = read_totals_of_rows(path, key, parts, people, source.totals_options(at))
        require_few_classes(path, len(ids), totals.low.shape[1])
        cells.notes += totals.notes
        if ids.hasnans:
            rows = counted(ids.isna().sum(), "row")
            cells.notes.append(f"In no group of column {key!r}: {rows} with an empty id.")
        silent = totals.low.index[~totals.is_told]
        if len(silent) == len(totals.low):
            raise InputError(f"{path}: every group's amounts are withheld or zero.")
        if len(silent):
            listed = some_of(map(repr, silent))
            cells.notes.append(f"{path}: not used, as withheld or empty: the groups {listed}.")
        groupings.append(Grouping(totals, ids.mask(ids.isin(silent))))
    return groupings


def as_group_shares(
    groupings: list[Grouping], source: TableSource, weights: pd.Series | None, notes: list[str]
) -> tuple[GroupShares, Classes]:
    """The target, and the names by which other columns may call its classes."""
    tables, sizes, steps = [], [], []
    first = groupings[0].totals
    names = first.low.columns.tolist()
    for grouping in groupings:
        totals, shares = grouping.totals, grouping.totals.shares()
        own = shares.columns.tolist()
        shares.columns = [
            names[at] if at >= 0 else n for n, at in zip(own, match_names(own, names), strict=True)
        ]
        if len(own) == 1:
            notes.append(f"Class 1 is {own[0]!r}, and class 0 is the rest.")
        tables.append(shares.iloc[:, 0] if len(own) == 1 else shares)
        rows = pd.Series(1.0 if weights is None else weights, grouping.ids.index)
        people = totals.people.fillna(rows.groupby(grouping.ids).sum())[shares.index]
        sizes.append(np.maximum(people, 1))
        steps.append(source.rounding / totals.whole[shares.index])
    ids = pd.concat([each.ids for each in groupings], axis=1)
    target = GroupShares(
        ids, tables, noise=source.noise, rounding=steps, sample_size=sizes, weights=weights
    )
    positive = names[0] if len(names) == 1 else None
    return target, Classes.of(target.classes.tolist(), positive, is_closed=True, rest=first.rest)
