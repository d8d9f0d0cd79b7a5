"""Excel and OpenDocument workbooks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype
from python_calamine import CalamineSheet, CalamineWorkbook

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import folded
from coarselearn.tables.cells import Cells, as_text
from coarselearn.tables.header import HEAD_ROWS, column_names, count_matches, header_among
from coarselearn.tables.limits import BLOCK_CELLS
from coarselearn.tables.source import FileOptions


def excel_blocks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    """One sheet: columns of nothing but numbers as floats, and the others as text."""
    has_merges = path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in book.sheet_names
        ]
    sheet = _chosen_sheet(path, sheets, options.sheet, expected)
    head = _head_of(sheet)
    header = header_among(head, expected)
    names = column_names(path, head[header])
    body, start = islice(_unmerged_rows(sheet, has_merges), header + 1, None), header + 2
    while block := list(islice(body, BLOCK_CELLS // len(names))):
        values = pd.DataFrame(block, range(start, start + len(block)), names, dtype=object)
        start += len(block)
        yield Cells(path, values.apply(_numbers_or_text))


def _unmerged_rows(sheet: CalamineSheet, has_merges: bool) -> Iterator[list[Any]]:
    """The rows, in which a cell that is merged down over several of them stands in each."""
    left = sheet.start[1] if sheet.start else 0  # rows begin at the first column in use
    continued = defaultdict(list)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        if 0 <= column - left < sheet.width:
            for number in range(top + 1, bottom + 1):
                continued[number].append(column - left)
    above: list[Any] = []
    for number, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        for at in continued.pop(number, []):
            row[at] = above[at]
        yield (above := row)


def _chosen_sheet(
    path: Path, every: list[CalamineSheet], name: str | None, expected: Sequence[str]
) -> CalamineSheet:
    """The sheet of that name, or else the one that has the most of the expected names."""
    named = [sheet for sheet in every if name is None or folded(sheet.name) == folded(name)]
    sheets = [sheet for sheet in named if sheet.height]
    matches = [count_matches(chain.from_iterable(_head_of(sheet)), expected) for sheet in sheets]
    if not sheets or matches.count(max(matches)) > 1:
        names = some_of((repr(sheet.name) for sheet in every), 12)
        raise InputError(
            f"{path} has the sheets {names}. Name one that holds the table with --sheet "
            "(or --shares-sheet, for a table of shares)."
        )
    return sheets[matches.index(max(matches))]


def _head_of(sheet: CalamineSheet) -> list[list[str]]:
    return [[as_text(value) for value in row] for row in islice(sheet.iter_rows(), HEAD_ROWS)]


def _numbers_or_text(column: pd.Series) -> pd.Series:
    if infer_dtype(column) in ("integer", "floating", "mixed-integer-float"):
        return column.astype(float)
    return column.map(as_text, na_action="ignore").astype("str")
