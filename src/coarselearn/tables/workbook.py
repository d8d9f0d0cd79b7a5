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
from coarselearn.features.written.cells import Cells, as_text
from coarselearn.tables.header import HEAD_ROWS, column_names, count_matches, header_among
from coarselearn.tables.limits import CHUNK_CELLS
from coarselearn.tables.source import FileOptions
from coarselearn.tables.xlsx import UNCALCULATED, mended


def excel_chunks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    """One sheet: columns of nothing but numbers as floats, and the others as text."""
    has_merges = path.suffix.lower() != ".ods"
    copy, notes = mended(path) if path.suffix.lower() in (".xlsx", ".xlsm") else (None, [])
    with CalamineWorkbook.from_object(copy or path) as book:
        sheet = _chosen_sheet(path, book, options.sheet, expected, has_merges)
    head = _head_of(sheet)
    header = header_among(head, expected)
    names = column_names(path, head[header])
    body, start = islice(_unmerged_rows(sheet, has_merges), header + 1, None), header + 2
    while chunk := list(islice(body, CHUNK_CELLS // len(names))):
        values = pd.DataFrame(chunk, range(start, start + len(chunk)), names, dtype=object)
        start += len(chunk)
        cells = Cells(path, values.apply(_numbers_or_text), notes=notes)
        for name, column in cells.frame.items():
            if copy and (uncalculated := column == UNCALCULATED).any():
                mend = "Open the file in a spreadsheet program, and save it again."
                cells.refuse(name, uncalculated, f"is a formula with no result. {mend}")
        yield cells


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
    path: Path, book: CalamineWorkbook, name: str | None, expected: Sequence[str], merges: bool
) -> CalamineSheet:
    """The sheet of that name, or else the one that has the most of the expected names."""
    named = [each for each in book.sheet_names if name is None or folded(each) == folded(name)]
    sheets = [book.get_sheet_by_name(each, load_merged_cells=merges) for each in named]
    sheets = [sheet for sheet in sheets if sheet.height]
    matches = [count_matches(chain.from_iterable(_head_of(sheet)), expected) for sheet in sheets]
    if not sheets or matches.count(max(matches)) > 1:
        names = some_of(map(repr, book.sheet_names), 12)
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
