"""Taking cells for numbers, dates or categories, and refusing to guess."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from coarselearn.features.encoding import Kind
from coarselearn.tables.cells import Cells, blanked
from coarselearn.tables.notation import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    NO_VALUE,
    TRUTHS,
    Readings,
    date_readings,
    number_readings,
    plain_decimals,
)
from coarselearn.tables.source import FileOptions

# With this part of its cells readable, a column is one of numbers or dates that has faults.
_READABLE = 0.25
_LARGEST = 1e38  # beyond this, a value is infinite or a program's code for "no data"
_FEW_LEVELS = 12  # "5 km" and "10 km" may be categories; many such are measurements
_MEASURE = r"[(~≈<>+-]? ?[0-9][0-9.,:]* ?[^0-9]{0,8}[23]?"
_NO_VALUE_AS_WRITTEN = {"NaN", "NaT"}.union(*({w, w.upper(), w.title()} for w in NO_VALUE))
_OTHERWISE = "give the column to --categories or --ignore"
_NOTATIONS = (("number", number_readings, DECIMAL_MARKS), ("date", date_readings, DATE_ORDERS))
_TYPED: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "decimal", "boolean"], "number"),
    **dict.fromkeys(["datetime64", "date"], "date"),
}


class ValueReader:
    """Reads the blocks of one file. What one block settles about a column holds for the next.

    A column such as 1,234 or 01/02/2024 is settled by an option, by one of its own cells that has
    only one reading, or by the file's other columns.
    """

    def __init__(self, options: FileOptions) -> None:
        self._stated = {options.decimal, options.dates}
        self._settled: dict[str, str] = {}

    def read(self, cells: Cells, kinds: Mapping[str, Kind | None]) -> pd.DataFrame:
        """The named columns as floats, datetimes or text. Where a kind is None, the cells tell."""
        readings = {name: self._readings(cells, name, kind) for name, kind in kinds.items()}
        for name, each in readings.items():
            if len(each) == 1:
                self._settled[name] = next(iter(each))
        columns = {name: self._choose(cells, name, each) for name, each in readings.items()}
        for name, column in columns.items():
            if column.dtype == float and (huge := column.abs() > _LARGEST).any():
                cells.refuse(
                    name, huge, "is too large. Correct or empty it, or give it to --missing."
                )
        return pd.DataFrame(columns, cells.frame.index, copy=False)

    def _readings(self, cells: Cells, name: str, kind: Kind | None) -> Readings:
        """The readings under which every cell makes sense."""
        column = cells.frame[name]
        typed = _TYPED.get(infer_dtype(column))
        if typed and kind in (None, typed):
            return {"typed": _from_typed(column, typed)}
        expects_commas = "," in self._stated or self._settled.get(name) == ","
        may_be_plain = column.dtype == "str" and kind in (None, "number") and not expects_commas
        if may_be_plain and (plain := plain_decimals(column)) is not None:
            return {".": plain}
        text = cells.text(name)
        if kind == "category" or (kind is None and _is_code(column, text)):
            return {"text": text}
        known = _without_no_value(text)
        if kind != "date" and (truths := _as_truths(known)) is not None:
            return {"truths": truths}
        for wanted, read, ways in _NOTATIONS:
            if kind not in (None, wanted):
                continue
            fixed = [way for way in ways if way in self._stated or way == self._settled.get(name)]
            readings, filled = read(known, fixed or ways), known.count()
            if fitting := {way: each for way, each in readings.items() if each.count() == filled}:
                return fitting
            best = max(readings.values(), key=pd.Series.count)
            if kind or best.count() >= _READABLE * filled:
                complaint = f"is not a {wanted}, as the column needs. Correct or empty it"
                mend = "." if kind else f", or {_OTHERWISE}."
                cells.refuse(name, known.notna() & best.isna(), complaint + mend)
        measured = known.str.fullmatch(_MEASURE)
        if 2 * measured.sum() > known.count() and known[measured].nunique() > _FEW_LEVELS:
            complaint = f"is not a bare number. Take away the units or signs, or {_OTHERWISE}."
            cells.refuse(name, measured, complaint)
        return {"text": text}

    def _choose(self, cells: Cells, name: str, readings: Readings) -> pd.Series:
        first, *others = readings.values()
        if not others or first.equals(others[0]):
            return first
        agreed = readings.keys() & self._settled.values()
        if not agreed and "." in readings and cells.points_by_default:
            agreed = set() if cells.text(name).str.contains(",").any() else {"."}
        if len(agreed) == 1:
            self._settled[name] = agreed.pop()
            return readings[self._settled[name]]
        differs = first.notna() & (first != others[0])
        one, other = (each[differs].iloc[0] for each in readings.values())
        if "." in readings:
            complaint = f"may be {one:g} or {other:g}. Give --decimal . or --decimal ,"
        else:
            complaint = (
                f"may be {one:%d %B} or {other:%d %B}. "
                "Give --dates day-first or --dates month-first."
            )
        cells.refuse(name, differs, complaint)


def _from_typed(column: pd.Series, kind: Kind) -> pd.Series:
    if kind == "date":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")
    return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)


def _without_no_value(text: pd.Series) -> pd.Series:
    return blanked(text, text.isin(_NO_VALUE_AS_WRITTEN))


def _as_truths(text: pd.Series) -> pd.Series | None:
    """A column of nothing but true and false, or yes and no, as 1 and 0."""
    for part in (text.head(100), text):  # most columns fail at once
        words = part.dropna().str.lower()
        if not words.isin(TRUTHS).all():
            return None
    return words.map(TRUTHS).astype(float).reindex(text.index)


def _is_code(column: pd.Series, text: pd.Series) -> bool:
    """A Parquet category, or digits with leading zeros: 007 is not the number 7."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if text.head(100).str.contains("[.,][0-9]").any():
        return False
    padded = text[text.str.startswith("0")]
    return (padded.str.isdigit() & (padded.str.len() > 1)).any()
