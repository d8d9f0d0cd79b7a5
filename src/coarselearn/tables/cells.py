"""A table as it stands in its file, before any text is taken for a number or a date."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import find_columns, tidy


@dataclass
class Cells:
    """Rows of a file. The frame's index holds the row numbers that a spreadsheet would show."""

    path: Path
    frame: pd.DataFrame  # text, except for columns that the file itself gives a type
    points_by_default: bool = True  # whether, with no sign to the contrary, 1.234 is below 2

    def find(self, name: str) -> str:
        """A column's name as the file spells it."""
        return self.frame.columns[find_columns([name], self.frame.columns, str(self.path))[0]]

    def text(self, name: str) -> pd.Series:
        """A column as text without surrounding spaces; missing where it is empty."""
        column = self.frame[name]
        if column.dtype != "str":
            column = column.astype(object).map(as_text, na_action="ignore").astype("str")
        column = column.str.strip()
        return blanked(column, column == "")

    def refuse(self, name: str, where: pd.Series, complaint: str) -> NoReturn:
        """Stop at the first of the cells that `where` marks."""
        rows = where.index[where]
        value = self.frame.at[rows[0], name]
        shown = "the empty cell" if np.all(pd.isna(value)) else repr(as_text(value)[:60])
        others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        raise InputError(
            f"{self.path}, row {rows[0]}{others}, column {name!r}: {shown} {complaint}"
        )


def blanked(column: pd.Series, where: pd.Series) -> pd.Series:
    """`mask`, without copying a column in which nothing changes."""
    return column.mask(where) if where.any() else column


def as_text(value: Any) -> str:
    """A typed cell as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray):  # a Parquet list of candidates
        return "|".join(map(as_text, value.tolist()))
    return "" if value is None else tidy(value)
