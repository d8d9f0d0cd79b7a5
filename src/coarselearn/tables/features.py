"""Choosing a table's features, and saying why each other column is left out."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError, some_of
from coarselearn.features.kinds import Kind, is_identifier, with_settled_kinds, with_text
from coarselearn.features.written.cells import Cells
from coarselearn.features.written.remembered import mark_notation
from coarselearn.tables.keys import in_one_spelling
from coarselearn.tables.leaks import Leaks
from coarselearn.tables.new_rows import value_reader
from coarselearn.tables.source import TableSource

_INDEX_NAME = re.compile(r"(?i)unnamed: [\d.]+|__index_level_\d+__|index|level_0|row[ ._]?names?")
_ID_NAME = re.compile(r"(?i:(.*[ ._-])?(id|uuid)|id[ ._-].*)|.*[a-z](Id|ID)")


def read_features(
    cells: Cells,
    source: TableSource,
    roles: dict[str, str],
    leaks: Leaks,
    groupings: list[pd.Series],
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The features among the columns that have no role, and a reason for each other column."""
    stated: dict[str, Kind | None] = dict.fromkeys(map(cells.find, source.keep))
    if source.by and (by := cells.find(source.by)) not in roles:
        stated[by] = "category"
    stated |= dict.fromkeys(map(cells.find, source.categories), "category")
    stated |= dict.fromkeys(map(cells.find, source.text), "text")
    if both := sorted(stated.keys() & roles.keys()):
        raise InputError(f"Column {both[0]!r} is {roles[both[0]]}, so it cannot be a feature too.")
    reasons = dict(roles)
    for name in cells.frame.columns.difference([*stated, *roles]):
        if reason := _unfit_by_name(name) or leaks.by_name(name):
            reasons[name] = reason
    reader = value_reader(source)
    values = reader.read(
        cells, {name: stated.get(name) for name in cells.frame if name not in reasons}
    )
    features = {}
    for name, column in values.reset_index(drop=True).items():
        merged: list[str] = []
        if column.dtype == "str" and stated.get(name) != "text":
            column, merged = in_one_spelling(column, source.case)
        # A lone feature, or a plain yes or no, may well decide the class without being the answer.
        is_binary = reader.has_truths(name) or (column.dtype == "str" and column.nunique() < 3)
        faults = _faults(column, leaks, groupings, values.shape[1] > 1 and not is_binary)
        if name not in stated and (reason := next(faults, None)):
            reasons[name] = reason
            continue
        if name not in stated and column.dtype == float and not source.weight:
            leaks.refuse_weights(column)
        if merged:
            cells.notes.append(f"In {name}, these count as one: {some_of(merged, 3)}.")
        features[name] = column.astype("category") if stated.get(name) == "category" else column
    left_out = {name: reasons[name] for name in cells.frame.columns if name in reasons}
    if not features:
        listed = "; ".join(f"{name!r} is {reason}" for name, reason in left_out.items())
        raise InputError(
            f"{cells.path} has no column to learn from: {listed}. Name a feature with --keep."
        )
    texts = [name for name, kind in stated.items() if kind == "text"]
    table = pd.DataFrame(features, copy=False)
    table = with_settled_kinds(with_text(table, texts) if texts else table)
    mark_notation(table, reader.notation)
    return table, left_out


def _unfit_by_name(name: str) -> str | None:
    if _INDEX_NAME.fullmatch(name):
        return "a row index, or has no name"
    return "named like an id" if _ID_NAME.fullmatch(name) else None


def _faults(
    column: pd.Series, leaks: Leaks, groupings: list[pd.Series], may_be_coded: bool
) -> Iterator[str]:
    """The reasons against a column, the plainest first."""
    if column.dtype == object:  # vectors
        return
    if column.head(100).nunique(dropna=False) == 1 and column.nunique(dropna=False) == 1:
        yield "the same in every row" if column.count() else "empty"
    if _numbers_the_rows(column):
        yield "a numbering of the rows"
    if reason := leaks.by_values(column, may_be_coded=may_be_coded):
        yield reason
    if column.dtype == "str":
        if is_identifier(column):
            yield "codes that hardly repeat"
        for ids in groupings:
            if ids.nunique() == column.nunique() and (column.groupby(ids).nunique() == 1).all():
                yield f"another name for {ids.name!r}"


def _numbers_the_rows(column: pd.Series) -> bool:
    """Whole numbers, all different, in a range in which measurements would surely repeat."""
    if column.dtype != float or (column.to_numpy()[:100] % 1).any() or column.hasnans:
        return False
    rows, span = len(column), np.ptp(column.to_numpy())
    # By chance, they would all differ with a probability of about exp(−rows² / (2 span)).
    is_narrow = rows - 1 <= span < max(rows, rows**2 / 20)
    return is_narrow and not (column % 1).any() and column.is_unique
