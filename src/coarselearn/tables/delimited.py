"""CSV and TSV files. chardet finds the encoding, CleverCSV the delimiter, and Arrow parses."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice
from pathlib import Path

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import counted
from coarselearn.features.written.cells import Cells
from coarselearn.tables.header import HEAD_ROWS, column_names, header_among
from coarselearn.tables.source import FileOptions

CHUNK_BYTES = 2**26
_PARSE_BYTES = 2**20  # Arrow is quickest on what fits in the cache; no row may be longer
_SAMPLE_CHARACTERS = 8_000  # CleverCSV is slow
_NUMBER = r"\s*[+-]?[0-9.,]+\s*"
_QUOTE_MEND = "Close or remove its quote, or give --quotes literal if no quote encloses a cell."


def text_chunks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    """Every cell as text, so that no chunk takes a column for another type than the last did."""
    encoding = options.encoding or _encoding_of(path)
    with path.open(encoding=encoding, newline="") as file:
        head = list(islice(iter(lambda: file.readline(16 * _PARSE_BYTES), ""), HEAD_ROWS))
    if len(head) < 2:
        return
    delimiter = {"tab": "\t"}.get(options.delimiter or "", options.delimiter) or _delimiter_of(head)
    encloses = options.quotes == "enclose"
    reader = csv.reader(
        (line.removeprefix("\ufeff") for line in head),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if encloses else csv.QUOTE_NONE,
    )
    rows, lines_read = zip(*((row, reader.line_num) for row in reader), strict=True)
    header = header_among(rows, expected)
    names = column_names(path, rows[header])
    ragged: list[arrow_csv.InvalidRow] = []

    def skip(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    batches = arrow_csv.open_csv(
        pa.OSFile(str(path)),
        arrow_csv.ReadOptions(
            use_threads=False,
            block_size=min(max(_PARSE_BYTES, 16 * max(map(len, head))), CHUNK_BYTES),
            skip_rows=lines_read[header],
            column_names=names,
            encoding=encoding,
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if encloses else False,
            newlines_in_values=True,
            ignore_empty_lines=False,  # they count in the row numbers
            invalid_row_handler=skip,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    start, notes = lines_read[header] + 1, list[str]()
    held: Cells | None = None  # until it is known whether it is the last
    for batch in _gathered(batches):
        numbers = np.arange(start, start + batch.num_rows + len(ragged))
        numbers = np.setdiff1d(numbers, [row.number for row in ragged], assume_unique=True)
        frame = batch.to_pandas().set_axis(numbers[: batch.num_rows].astype(int))
        start = frame.index[-1] + 1
        if ragged and (is_filled := frame.notna().any(axis=1)).any():
            above = frame.index[is_filled][-1]
            _refuse_ragged(path, [row for row in ragged if row.number < above], delimiter)
        if held:
            yield held
        held = Cells(path, frame, {",": ".", ";": ","}.get(delimiter), options.missing, notes)
        for name, column in zip(names, batch.columns, strict=True):
            # Searching the bytes is far quicker than asking each cell.
            if any(b"\n" in bytes(piece.buffers()[2] or b"") for piece in column.chunks):
                _refuse_swallowed_rows(held, name, delimiter)
    below = [row for row in ragged if row.text.replace(delimiter, "").strip()]
    if below and (held is None or _may_be_data(below[0], delimiter)):
        _refuse_ragged(path, below, delimiter)
    if below:
        notes.append(f"{path}: not used, as notes below the table: {counted(len(below), 'row')}.")
    if held:
        last = max((row.number for row in ragged), default=0)
        end = max(last, held.frame.index[-1]) - _empty_lines_at_end(path)
        yield held.rows(held.frame.index <= min([end, *(row.number for row in below[:1])]))


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        held.append(batch)
        if (size := size + batch.get_total_buffer_size()) >= CHUNK_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(_PARSE_BYTES) + file.readline(_PARSE_BYTES), b"")
        head = next(pieces)
        sample = next(filterfalse(bytes.isascii, chain([head], pieces)), head)
    encoding = chardet.detect(sample, max_bytes=len(sample))["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is not a text file. Excel and Parquet files need their own suffix "
            "(.xlsx, .xls, .parquet), and an archive must be unpacked."
        )
    return "utf-8" if encoding == "ascii" else encoding  # which Arrow need not convert


def _delimiter_of(lines: list[str]) -> str:
    import clevercsv

    sample = "".join(lines).removeprefix("\ufeff")[:_SAMPLE_CHARACTERS]
    try:
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    except clevercsv.Error as error:
        raise csv.Error(error) from None
    return (dialect and dialect.delimiter) or ","


def _empty_lines_at_end(path: Path) -> int:
    """These are no rows, as a line of empty cells is; but Arrow reads both alike."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**16, 0))
        tail = file.read().replace(b"\0", b"")
    return max(len(tail[len(tail.rstrip(b"\r\n")) :].splitlines()) - 1, 0)


def _may_be_data(row: arrow_csv.InvalidRow, delimiter: str) -> bool:
    """A row that is cut short or has a cell too many, and so is no note."""
    cells = row.text.split(delimiter)
    has_numbers = any(re.fullmatch(_NUMBER, cell) and cell == cell.lstrip() for cell in cells)
    is_prose = " " in cells[0].strip() and not has_numbers
    return "\n" in row.text or has_numbers or (row.actual_columns > 1 and not is_prose)


def _refuse_ragged(path: Path, rows: list[arrow_csv.InvalidRow], delimiter: str) -> None:
    for row in rows:
        if row.text.replace(delimiter, "").strip():
            mend = f"Mend or delete the row, quote any cell that holds {delimiter!r}, or give "
            raise InputError(
                f"{path}, row {row.number} has {row.actual_columns} cells, but the header has "
                f"{row.expected_columns}: {row.text[:60]!r}. "
                + (_QUOTE_MEND if "\n" in row.text else mend + "another --delimiter.")
            )


def _refuse_swallowed_rows(cells: Cells, name: str, delimiter: str) -> None:
    """A stray quote makes one cell of whole rows, and no count of cells shows it.

    The lines of such a cell fit the table: they are as wide, and have numbers where it has.
    """
    frame = cells.frame
    is_suspect = frame[name].str.contains(f"\n[^\n]*{re.escape(delimiter)}")
    if not is_suspect.any():
        return
    head = frame[~is_suspect].head(100).dropna(how="all")
    is_numeric = [len(c := head[n].dropna()) and c.str.fullmatch(_NUMBER).all() for n in frame]

    def is_row(line: str) -> bool:
        parts = line.split(delimiter)
        return len(parts) == len(is_numeric) and all(
            not (numeric and part) or re.fullmatch(_NUMBER, part)
            for part, numeric in zip(parts, is_numeric, strict=True)
        )

    def swallows(row: list[str]) -> bool:
        at = frame.columns.get_loc(name)
        lines = delimiter.join(
            [row[at], *(" ".join(c.split()) for c in row[at + 1 :])]
        ).splitlines()
        return 2 * sum(map(is_row, lines[1:100])) > len(lines[1:100])

    suspects = frame[is_suspect].fillna("")
    found = pd.Series([swallows(row) for row in suspects.to_numpy().tolist()], suspects.index)
    if found.any():
        cells.refuse(name, found, f"runs on into the next rows. {_QUOTE_MEND}")
