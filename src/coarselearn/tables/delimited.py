"""CSV and TSV files. chardet finds the encoding, CleverCSV the delimiter, and Arrow parses."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from coarselearn.common.errors import InputError
from coarselearn.tables.cells import Cells
from coarselearn.tables.header import HEAD_ROWS, column_names, header_among
from coarselearn.tables.source import FileOptions

BLOCK_BYTES = 2**24
_SAMPLE_CHARACTERS = 8_000  # CleverCSV is slow


def text_blocks(path: Path, options: FileOptions, expected: Sequence[str]) -> Iterator[Cells]:
    """Every cell as text, so that no block takes a column for another type than the last did."""
    encoding = options.encoding or _encoding_of(path)
    with path.open(encoding=encoding, newline="") as file:
        head = list(islice(iter(lambda: file.readline(BLOCK_BYTES), ""), HEAD_ROWS))
    if len(head) < 2:
        return
    delimiter = {"tab": "\t"}.get(options.delimiter or "", options.delimiter) or _delimiter_of(head)
    reader = csv.reader((line.removeprefix("\ufeff") for line in head), delimiter=delimiter)
    rows, lines_read = zip(*((row, reader.line_num) for row in reader), strict=True)
    header = header_among(rows, expected)
    names = column_names(path, rows[header])
    skipped: list[arrow_csv.InvalidRow] = []

    def skip(row: arrow_csv.InvalidRow) -> str:
        skipped.append(row)
        return "skip"

    batches = arrow_csv.open_csv(
        pa.OSFile(str(path)),
        arrow_csv.ReadOptions(
            use_threads=False,
            block_size=BLOCK_BYTES,
            skip_rows=lines_read[header],
            column_names=names,
            encoding=encoding,
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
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
    start = lines_read[header] + 1
    for batch in batches:
        _refuse_ragged(path, skipped, delimiter)
        if batch.num_rows:
            numbers = np.arange(start, start + batch.num_rows + len(skipped))
            numbers = np.setdiff1d(numbers, [row.number for row in skipped], assume_unique=True)
            frame = batch.to_pandas().set_axis(numbers[: batch.num_rows].astype(int))
            start = frame.index[-1] + 1
            block = Cells(path, frame, points_by_default=delimiter == ",")
            _refuse_open_quote(block, delimiter)
            yield block
    _refuse_ragged(path, skipped, delimiter)


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(4 * BLOCK_BYTES)
    encoding = chardet.detect(sample, max_bytes=len(sample))["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is not a text file. Excel and Parquet files need their own suffix "
            "(.xlsx, .xls, .parquet), and an archive must be unpacked."
        )
    return "utf-8" if encoding == "ascii" else encoding  # the rest of a long file may need it


def _delimiter_of(lines: list[str]) -> str:
    sample = "".join(lines).removeprefix("\ufeff")[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","


def _refuse_ragged(path: Path, rows: list[arrow_csv.InvalidRow], delimiter: str) -> None:
    for row in rows:
        if row.text.replace(delimiter, "").strip():
            raise InputError(
                f"{path}, row {row.number} has {row.actual_columns} cells, but the header has "
                f"{row.expected_columns}: {row.text[:60]!r}. Mend or delete the row, quote any "
                f"cell that holds {delimiter!r}, or give another --delimiter."
            )


def _refuse_open_quote(block: Cells, delimiter: str) -> None:
    """A quote that is left open in the last column swallows whole rows, and no count shows it."""
    name = block.frame.columns[-1]
    row = rf"[\r\n](?:[^\r\n]*{re.escape(delimiter)}){{{min(block.frame.shape[1] - 1, 20)}}}"
    if (swallowing := block.frame[name].str.contains(row)).any():
        block.refuse(name, swallowing, "runs on into the next rows. Close or remove its quote.")
