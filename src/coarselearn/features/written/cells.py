"""A table as it stands in its file, before any text is taken for a number or a date."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import find_columns, folded, tidy

FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"  # our own files have an apostrophe before such text
ESCAPED = f"^'({FORMULA})"


@dataclass
class Cells:
    """Rows of a file. The frame's index holds the row numbers that a spreadsheet would show."""

    path: Path
    frame: pd.DataFrame  # text, except for columns that the file itself gives a type
    usual_mark: str | None = "."  # the decimal mark that files of this kind mostly have
    missing: Sequence[str] = ()  # codes for an empty cell, each as CODE or COLUMN=CODE
    notes: list[str] = field(default_factory=list)  # what the user should hear of the reading

    def find(self, name: str) -> str:
        """A column's name as the file spells it."""
        return self.frame.columns[find_columns([name], self.frame.columns, str(self.path))[0]]

    def has(self, name: str) -> bool:
        """Whether there is a column of this name, in any spelling."""
        return folded(name) in map(folded, self.frame.columns)

    def rows(self, which: Any) -> Self:
        """Some rows, by a mask or a slice."""
        return replace(self, frame=self.frame[which])

    def codes(self, name: str) -> list[str]:
        """The texts that stand for an empty cell in this column."""
        parts = [code.partition("=") for code in self.missing]
        own = [code for column, sign, code in parts if sign and folded(column) == folded(name)]
        codes = [tidy(code) for code in (*self.missing, *own)]
        return codes + [f"{code}.0" for code in codes if code.removeprefix("-").isdigit()]

    def text(self, name: str, *, keep_codes: bool = False) -> pd.Series:
        """A column as text without surrounding spaces; missing where it is empty."""
        column = self.frame[name]
        if column.dtype == object:
            column = column.map(as_text, na_action="ignore").astype("str")
        elif column.dtype != "str":
            codes, distinct = pd.factorize(column)
            words = pd.array([as_text(value) for value in distinct], "str")
            column = pd.Series(words.take(codes, allow_fill=True), column.index, name=name)
        column = column.str.strip()
        if column.str.startswith("'").any():
            column = column.str.replace(ESCAPED, r"\1", regex=True)
        column = blanked(column, column == "")
        has_codes = self.missing and not keep_codes
        return blanked(column, column.isin(self.codes(name))) if has_codes else column

    def place(self, name: str, where: pd.Series) -> str:
        """The first of the cells that `where` marks, as the start of a message."""
        rows = where.index[where]
        value = self.frame.at[rows[0], name]
        shown = "the empty cell" if np.all(pd.isna(value)) else repr(as_text(value)[:60])
        others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        return f"{self.path}, row {rows[0]}{others}, column {name!r}: {shown}"

    def refuse(self, name: str, where: pd.Series, complaint: str) -> NoReturn:
        """Stop at the first of the cells that `where` marks."""
        raise InputError(f"{self.place(name, where)} {complaint}")


def blanked(column: pd.Series, where: pd.Series) -> pd.Series:
    """`mask`, without copying a column in which nothing changes."""
    return column.mask(where) if where.any() else column


def as_text(value: Any) -> str:
    """A typed cell as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, np.ndarray | list | dict):
        return json.dumps(value, ensure_ascii=False, default=_as_json)
    return "" if value is None else tidy(value)


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else as_text(value)
