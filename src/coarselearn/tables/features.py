"""Choosing a table's features, and saying why each other column is left out."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import folded
from coarselearn.tables.cells import Cells
from coarselearn.tables.source import TableSource
from coarselearn.tables.values import ValueReader

_INDEX_NAME = re.compile(r"(?i)unnamed: [\d.]+|__index_level_\d+__|index|level_0|row[ ._]?names?")
_ID_NAME = re.compile(r"(?i:(.*[ ._-])?(id|uuid)|id[ ._-].*)|.*[a-z](Id|ID)")


def read_features(
    cells: Cells, source: TableSource, roles: dict[str, str], classes: Collection[object]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The features among the columns that have no role, and a reason for each other column."""
    categories = set(map(cells.find, source.categories))
    kept = categories | set(map(cells.find, source.keep))
    if both := sorted(kept & roles.keys()):
        raise InputError(f"Column {both[0]!r} is {roles[both[0]]}, so it cannot be a feature too.")
    reasons = dict(roles)
    for name in cells.frame.columns.difference([*kept, *roles]):
        if reason := _unfit_by_name(name):
            reasons[name] = reason
    names = [name for name in cells.frame.columns if name not in reasons]
    values = ValueReader(source).read(
        cells, {name: "category" if name in categories else None for name in names}
    )
    groupings = [cells.find(name) for name in (*source.group, source.block) if name]
    for name in values.columns.difference(list(kept)):
        column = values[name]
        reason = _unfit_by_values(column)
        if not reason and column.dtype == "str":
            reason = _unfit_text(column, classes, [cells.frame[other] for other in groupings])
        if reason:
            reasons[name] = reason
    left_out = {name: reasons[name] for name in cells.frame.columns if name in reasons}
    if len(left_out) == cells.frame.shape[1]:
        listed = "; ".join(f"{name!r} is {reason}" for name, reason in left_out.items())
        raise InputError(f"{cells.path} has no column to learn from: {listed}.")
    return values.drop(columns=list(left_out), errors="ignore"), left_out


def _unfit_by_name(name: str) -> str | None:
    if _INDEX_NAME.fullmatch(name):
        return "a row index, or has no name"
    return "named like an id" if _ID_NAME.fullmatch(name) else None


def _unfit_by_values(column: pd.Series) -> str | None:
    if not column.count():
        return "empty"
    if (column == column.iloc[0]).all():
        return "the same in every row"
    return "a numbering of the rows" if _numbers_the_rows(column) else None


def _numbers_the_rows(column: pd.Series) -> bool:
    """Whole numbers, all different, in a range in which measurements would surely repeat."""
    if column.dtype != float or (column.head(100) % 1).any() or column.hasnans:
        return False
    rows, span = len(column), np.ptp(column.to_numpy())
    # By chance, they would all differ with a probability of about exp(−rows² / (2 span)).
    is_narrow = rows - 1 <= span < max(rows, rows**2 / 20)
    return is_narrow and not (column % 1).any() and column.is_unique


def _unfit_text(
    column: pd.Series, classes: Collection[object], groupings: list[pd.Series]
) -> str | None:
    counts = column.value_counts()
    if len(counts) <= 4 * len(classes) and set(map(folded, counts.index)) <= set(
        map(folded, classes)
    ):
        return "made of class names, like true labels"
    if 2 * (counts == 1).sum() > counts.sum():
        return "text that seldom repeats"
    for ids in groupings:
        if ids.nunique() == len(counts) and (column.groupby(ids).nunique() == 1).all():
            return f"another name for {ids.name!r}"
    return None
