"""Reading new rows as a model's own table was read, in the command and in Python alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from coarselearn.common.spelling import match_names
from coarselearn.features.kinds import Kind
from coarselearn.features.written.cells import Cells
from coarselearn.features.written.values import Notation, ValueReader

_NOTATION = "coarselearn.notation"
_EMPTY_TO_PANDAS = ("NA", "N/A", "n/a", "None", "null", "NULL", "NaN", "nan", "#N/A", "<NA>")


def mark_notation(table: pd.DataFrame, notation: Notation) -> None:
    """Leave word in a table's `attrs`, for the model that is fitted on it."""
    table.attrs[_NOTATION] = asdict(notation)


def notation_of(table: pd.DataFrame) -> dict[str, Any] | None:
    """The fields of a table's `Notation`, if it was read from a file by this package."""
    return table.attrs.get(_NOTATION)


def read_as_remembered(
    table: pd.DataFrame,
    remembered: dict[str, Any],
    kinds: Mapping[str, Kind],
    levels: Mapping[str, Sequence[str]],
) -> pd.DataFrame:
    """The table with each column as its kind needs it, and each category spelt as its `levels`."""
    notation = Notation(**remembered)
    cells = Cells(Path("X"), table.reset_index(drop=True), None, notation.missing)
    unread = {
        name: kind
        for (name, kind), dtype in zip(kinds.items(), table.dtypes[list(kinds)], strict=True)
        if notation.missing or dtype.kind not in {"number": "biuf", "date": "M"}.get(kind, "")
    }
    read = ValueReader(Notation(), notation).read(cells, unread)
    for name, known in levels.items():
        read[name] = _respelt(read[name], known, fold=notation.case != "keep")
    frame = cells.frame.copy(deep=False)
    for name, column in read.items():
        frame[name] = column
    mark_notation(frame, notation)  # so that it is not read a second time
    return frame.set_axis(table.index)


def _respelt(column: pd.Series, levels: Sequence[str], *, fold: bool) -> pd.Series:
    codes, distinct = pd.factorize(column)
    names = distinct.tolist()
    found = match_names(names, levels, fold=fold)
    spelt = [levels[at] if at >= 0 else name for name, at in zip(names, found, strict=True)]
    # pandas reads a word such as None as an empty cell, so the two must come to the same.
    words = [] if "" in levels else [word for word in _EMPTY_TO_PANDAS if word in levels]
    return pd.Series(pd.array([*spelt, words[0] if words else None], "str").take(codes))
