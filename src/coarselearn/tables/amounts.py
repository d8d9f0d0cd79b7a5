"""The cells of a table of totals: numbers, ranges, and marks for what is withheld."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.features.written.cells import Cells
from coarselearn.features.written.notation import DECIMAL_MARKS, NO_VALUE, number_readings
from coarselearn.proportions.share_table import cell_bounds

PERCENT = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)
_RANGE = r"^([<>]=?|[≤≥])?\s*([\d.,]+)(?:\s*[-–]\s*([\d.,]+))?$"
# A letter after a number marks an estimate or a break, but k and m would change its size.
_FLAG = r"(?i)(\d)\s*(?:[*†‡]+|[(\[][a-z]{1,3}[)\]]|[a-jln-z]| [b-fpru]{2,3})$"
_WITHHELD = (
    r"[*†‡:.…–—-]+(?: ?[a-z])?|[a-z]{1,3}|[(\[][a-z]{1,3}[)\]]|supp(?:ressed)?|withheld|redacted"
)


@dataclass
class Column:
    """A column's amounts, of which each lies between two ends.

    `ends` is (4, rows): the low and the high end, and then the same for counts, where "<5" is at
    most 4. A cell that is withheld or cannot be read may be anything.
    """

    ends: Array
    unread: pd.Series  # marks the cells that are neither an amount nor withheld
    is_percent: bool  # by its signs, or by its name and size

    @property
    def readable(self) -> int:
        """How many cells hold a number or a range."""
        return int(((self.ends[0] != 0) | np.isfinite(self.ends[1])).sum())

    @property
    def holds_amounts(self) -> bool:
        return self.readable >= max(self.unread.sum(), 1)


def amount_readings(cells: Cells, names: list[str], decimal: str | None) -> list[dict[str, Column]]:
    """The columns under each decimal mark that the file leaves possible; whole numbers first."""
    marks = [decimal] if decimal else DECIMAL_MARKS
    readings = [{name: _read_column(cells, name, mark) for name in names} for mark in marks]
    readable = [sum(column.readable for column in each.values()) for each in readings]
    readings = [each for each, n in zip(readings, readable, strict=True) if n == max(readable)]
    differing = [n for n in names if not np.array_equal(readings[0][n].ends, readings[-1][n].ends)]
    has_commas = any(cells.text(name).str.contains(",").any() for name in differing)
    if not differing or (cells.usual_mark == "." and not has_commas):
        return readings[:1]
    return sorted(readings, key=lambda each: any((each[n].ends[0] % 1).any() for n in differing))


def _read_column(cells: Cells, name: str, mark: str) -> Column:
    unread, has_sign = pd.Series(False, cells.frame.index), False
    if cells.frame[name].dtype.kind in "iuf" and not cells.missing:
        numbers = cells.frame[name].astype(float)
    else:
        text = cells.text(name)
        has_sign = bool(text.str.contains("%").any())
        text = text.str.replace("%", "").str.replace(_FLAG, r"\1", regex=True).str.strip()
        numbers = number_readings(text, [mark])[mark]
        lower = text.str.lower()
        unread = text.notna() & numbers.isna() & ~lower.isin(NO_VALUE)
        unread &= ~lower.str.fullmatch(_WITHHELD)
    numbers = numbers.where(np.isfinite(numbers))
    ends = np.stack([numbers.fillna(end) for end in (0, np.inf, 0, np.inf)])
    if unread.any() and (ranged := unread & text.str.match(_RANGE)).any():
        ranges = _ranges(text[ranged], mark)
        is_read = ranges[0] <= ranges[1]
        rows = np.flatnonzero(ranged)[is_read]
        ends[:, rows], unread.iloc[rows] = ranges[:, is_read], False
    # A spreadsheet keeps 45% as 0.45, so a name counts only if some amount is above 1.
    return Column(ends, unread, has_sign or bool(PERCENT.search(name) and (ends[0] > 1).any()))


def _ranges(text: pd.Series, mark: str) -> Array:
    codes, distinct = pd.factorize(text)
    parts = pd.Series(distinct).str.extract(_RANGE)
    first, second = (number_readings(parts[at].astype("str"), [mark])[mark] for at in (1, 2))
    plain = [
        f"{sign}{low:f}" if isinstance(sign, str) else f"{low:f}-{high:f}"
        for sign, low, high in zip(parts[0], first, second, strict=True)
    ]
    ends = [[*cell_bounds(cell, counts=False), *cell_bounds(cell, counts=True)] for cell in plain]
    return np.array(ends)[codes].T
