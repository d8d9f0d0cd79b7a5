"""Finding a table's header by the column names that are expected in it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import find_columns, folded, tidy
from coarselearn.features.written.cells import ESCAPED
from coarselearn.tables.limits import require_within_limit

HEAD_ROWS = 50  # the header is among these


def header_among(rows: Sequence[Sequence[str]], expected: Sequence[str]) -> int:
    """The first row with the most expected names, among those too wide to be a title."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    wide = [at for at, width in enumerate(widths) if 2 * width > max(widths)] or [0]
    return max(wide, key=lambda at: count_matches(rows[at], expected))


def count_matches(cells: Iterable[str], expected: Sequence[str]) -> int:
    """How many of the expected names are among the cells."""
    return len(set(map(folded, expected)).intersection(map(folded, cells)))


def column_names(path: Path, header: Iterable[str]) -> list[str]:
    """A distinct name for each column."""
    names = [
        tidy(re.sub(ESCAPED, r"\1", name)) or f"Unnamed: {at}" for at, name in enumerate(header)
    ]
    if not names:
        raise InputError(f"{path} is empty.")
    require_within_limit(path, "columns", len(names), "Delete some.")
    find_columns([], names, str(path))  # refuses a name that occurs twice
    return names
