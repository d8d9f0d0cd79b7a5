"""Reading CSV, TSV, Excel, Parquet and .mat files as cells, a block of rows at a time."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import folded, tidy
from coarselearn.tables.cells import Cells
from coarselearn.tables.delimited import text_blocks
from coarselearn.tables.header import column_names
from coarselearn.tables.limits import BLOCK_CELLS, require_within_limit
from coarselearn.tables.matlab import read_mat_features
from coarselearn.tables.source import FileOptions
from coarselearn.tables.workbook import excel_blocks

_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?")


def read_cells(path: Path, options: FileOptions, expected: Sequence[str]) -> Cells:
    """A whole file. Its header is the row that has the most of the `expected` names."""
    require_within_limit(path, "bytes", path.stat().st_size)
    frames, rows = [], 0
    for block in read_blocks(path, options, expected):
        frames.append(block.frame)
        rows += len(block.frame)
        require_within_limit(path, "rows", rows)
        require_within_limit(path, "cells (rows × columns)", rows * block.frame.shape[1])
    return replace(block, frame=pd.concat(frames))


def read_blocks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    """A file in at least one block, without its empty rows."""
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    has_rows = False
    try:
        for block in _READERS.get(path.suffix.lower(), text_blocks)(path, options, expected):
            block = _without_blank_rows(_with_missing_emptied(block, options.missing))
            if len(block.frame):
                has_rows = True
                yield block
    except UnicodeError as error:
        raise InputError(
            f"{path} is not in one text encoding ({error}). Give --encoding, or save it as UTF-8."
        ) from None
    except (pa.ArrowException, CalamineError, clevercsv.Error, csv.Error) as error:
        raise InputError(
            f"{path} is damaged, or not the kind of file that its name says ({tidy(error)[:200]}). "
            "Save it again as CSV, Excel or Parquet."
        ) from None
    if not has_rows:
        raise InputError(f"{path} is empty: it has no rows below a header.")


def refuse_footer(cells: Cells) -> None:
    """Stop at a last row of totals or notes, which would otherwise be taken for data."""
    last = replace(cells, frame=cells.frame.tail(1))
    filled = [name for name, value in last.frame.iloc[0].items() if np.any(pd.notna(value))]
    first = cells.text(filled[0]).dropna()
    is_note = filled == [cells.frame.columns[0]] and cells.frame.shape[1] > 2
    if first.empty or (first == first.iloc[-1]).sum() > 1:
        return
    if _TOTAL.fullmatch(folded(first.iloc[-1])) or (is_note and " " in first.iloc[-1]):
        where = pd.Series(True, last.frame.index)
        cells.refuse(filled[0], where, "begins a row of totals or notes. Delete that row.")


def _parquet_blocks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    with parquet.ParquetFile(pa.OSFile(str(path)), pre_buffer=False) as file:
        names, start = column_names(path, file.schema_arrow.names), 1
        for batch in file.iter_batches(BLOCK_CELLS // len(names)):
            frame = batch.rename_columns(names).to_pandas(
                ignore_metadata=True, integer_object_nulls=True
            )
            yield Cells(path, frame.set_axis(range(start, start + len(frame))))
            start += len(frame)


def _mat_blocks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    features = read_mat_features(path)
    yield Cells(path, features.set_axis(features.index + 1))


_READERS: dict[str, Callable[[Path, FileOptions, Sequence[str]], Iterator[Cells]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], excel_blocks),
    **dict.fromkeys([".parquet", ".pq"], _parquet_blocks),
    ".mat": _mat_blocks,
}


def _with_missing_emptied(cells: Cells, missing: Sequence[str]) -> Cells:
    if not missing:
        return cells
    frame = cells.frame.copy(deep=False)
    for name in frame.columns:
        frame[name] = frame[name].mask(cells.text(name).isin(missing))
    return replace(cells, frame=frame)


def _without_blank_rows(cells: Cells) -> Cells:
    blank = np.arange(len(cells.frame))
    for _, column in cells.frame.items():
        left = column.iloc[blank]
        blank = blank[left.fillna("").str.strip() == "" if left.dtype == "str" else left.isna()]
        if not blank.size:
            return cells
    return replace(cells, frame=cells.frame.drop(cells.frame.index[blank]))
