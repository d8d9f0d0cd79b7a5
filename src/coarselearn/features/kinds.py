"""What a column holds. This is the one place that decides it."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import find_columns

Kind = Literal["number", "date", "category", "text", "vector"]

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}]{{1,3}}|\S*[^\W\d]\S*")
_TEXT = "coarselearn.text"
_SAMPLE = 1000
_BY_TYPE: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["boolean", "empty"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    **dict.fromkeys(["string", "categorical"], "category"),
}


def kinds_of(table: pd.DataFrame) -> dict[str, Kind]:
    """The kind of each column, in the table's order."""
    names = [str(name) for name in table.columns]
    find_columns(names, names, "X")
    return {
        name: "number" if is_plain(dtype) else kind_of(table.iloc[:, at])
        for at, (name, dtype) in enumerate(zip(names, table.dtypes, strict=True))
    }


def kind_of(column: pd.Series) -> Kind:
    """What a column holds. Strings are text if they are phrases that vary, or `with_text` says so.

    >>> kind_of(pd.Series(["my card is lost", "where is my refund", "reset the PIN"]))
    'text'
    >>> kind_of(pd.Series(["strongly agree", "strongly agree", "not sure", "not sure"]))
    'category'
    """
    kind = stored_kind(column)
    if kind is None:
        raise InputError(
            f"Column {column.name!r} holds {infer_dtype(column)} values, not numbers, booleans, "
            "dates, text or lists of numbers alone. Convert it, with pd.to_numeric or "
            ".astype(str), or leave it out."
        )
    if kind != "category" or isinstance(column.dtype, pd.CategoricalDtype):
        return kind
    return "text" if str(column.name) in column.attrs.get(_TEXT, ()) or _is_prose(column) else kind


def stored_kind(column: pd.Series) -> Kind | None:
    """The kind that the values' types alone give, so never text; None for types that give none."""
    values = column.dropna() if column.dtype == object else column
    if kind := _BY_TYPE.get(infer_dtype(values)):
        return kind
    cells = values.dropna().head(_SAMPLE).tolist()
    are_vectors = all(
        isinstance(cell, list | tuple | np.ndarray) and _holds_numbers(cell) for cell in cells
    )
    return "vector" if cells and are_vectors else None


def with_text(table: pd.DataFrame, columns: str | Iterable[str]) -> pd.DataFrame:
    """The table with these columns marked as text, whatever they look like.

    The mark is kept in the table's `attrs`, so it follows slices of the table.

    >>> kinds_of(with_text(pd.DataFrame({"tag": ["urgent", "urgent"]}), "tag"))
    {'tag': 'text'}
    """
    wanted = [columns] if isinstance(columns, str) else list(columns)
    names = table.columns[find_columns(wanted, table.columns, "X")]
    marked = table.astype(dict.fromkeys(names, "str"))
    marked.attrs[_TEXT] = sorted({*table.attrs.get(_TEXT, ()), *map(str, names)})
    return marked


def with_settled_kinds(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its kinds fixed, so that every part of its rows has the same ones."""
    kinds = kinds_of(table)
    categories = {name: "category" for name in table.columns if kinds[str(name)] == "category"}
    return with_text(table.astype(categories), [name for name in kinds if kinds[name] == "text"])


def is_identifier(column: pd.Series) -> bool:
    """Whether a column is one of codes that hardly ever repeat, and so can teach nothing."""
    return kind_of(column) == "category" and _share_seen_once(column.value_counts()) > 0.9


def is_plain(dtype: Any) -> bool:
    """Whether a column of this type holds numbers, with no need to look at them."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_prose(column: pd.Series) -> bool:
    """Short phrases of which many are new, or sentences of which there are many."""
    counts = column.value_counts(sort=False)
    sample = counts.index[:: 1 + len(counts) // _SAMPLE]
    words = float(np.mean([len(_WORD.findall(cell[:200])) for cell in sample] or [0]))
    return (words >= 1.5 and _share_seen_once(counts) > 0.25) or (words >= 4 and len(counts) > 20)


def _share_seen_once(counts: pd.Series) -> float:
    """By Good and Turing, also the chance that the next row brings a new value."""
    return (counts == 1).sum() / max(counts.sum(), 1)


def _holds_numbers(cell: Any) -> bool:
    return _BY_TYPE.get(infer_dtype(cell)) == "number"
