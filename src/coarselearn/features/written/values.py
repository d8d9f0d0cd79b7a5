"""Taking cells for numbers, dates or categories, in the one way that the file proves."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.readings import Reading, settle
from coarselearn.features.kinds import Kind, stored_kind
from coarselearn.features.written.cells import Cells, blanked
from coarselearn.features.written.notation import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    NO_VALUE,
    TRUTHS,
    Readings,
    date_readings,
    number_readings,
    plain_decimals,
    short_years,
    with_full_years,
)

# With this part of its cells readable, a column is one of numbers or dates that has faults.
_READABLE = 0.25
_LARGEST = 1e38  # beyond this, a value is infinite or a program's code for "no data"
_FEW_LEVELS = 12  # "5 km" and "10 km" may be categories; many such are measurements
_NEAR_FUTURE = 10  # years
_NUMERAL = r"\W*[0-9]|[A-Za-z.]+ [0-9]{1,2},? [0-9]{4}"  # how numbers and dates begin
_MEASURE = r"[(~≈<>+-]? ?[0-9][0-9.,:]* ?[^0-9]{0,8}[23]?"
_VECTOR = r"\[\s*-?[0-9][0-9.eE+-]*(,\s*-?[0-9][0-9.eE+-]*)*\s*\]"
_NO_VALUE_AS_WRITTEN = {"NaN", "NaT"}.union(*({w, w.upper(), w.title()} for w in NO_VALUE))
_OTHERWISE = "give the column to --categories or --ignore"


@dataclass
class Notation:
    """How a table writes its values, so far as that is known."""

    missing: list[str] = field(default_factory=list)  # see `Cells`
    decimal: str | None = None
    dates: str | None = None
    last_year: int | None = None  # the latest that two digits can stand for
    last_years: dict[str, int] = field(default_factory=dict)  # the same, by column
    case: str | None = None  # "keep" if spellings that differ in case are different values


class ValueReader:
    """Reads the chunks of one file. What one chunk proves about a column holds for the next.

    A column such as 1,234 or 01/02/2024 is settled by a `stated` option, by one of its own cells
    that has only one reading, by the file's other columns, or by what a model has `remembered`.
    """

    def __init__(self, stated: Notation, remembered: Notation | None = None) -> None:
        self._stated, self._remembered = stated, remembered or Notation()
        self._settled: dict[str, str] = {}
        self._last_years = dict(self._remembered.last_years)

    @property
    def notation(self) -> Notation:
        """What the options and the chunks so far have settled."""

        def only(ways: tuple[str, ...]) -> str | None:
            used = set(ways) & set(self._settled.values())
            return used.pop() if len(used) == 1 else None

        stated = self._stated
        decimal, dates = stated.decimal or only(DECIMAL_MARKS), stated.dates or only(DATE_ORDERS)
        return Notation(stated.missing, decimal, dates, None, self._last_years, stated.case)

    def has_truths(self, name: str) -> bool:
        """Whether a column was written as yes and no, or as true and false."""
        return self._settled.get(name) == "truths"

    def read(self, cells: Cells, kinds: Mapping[str, Kind | None]) -> pd.DataFrame:
        """The named columns as floats, datetimes or text. Where a kind is None, the cells tell."""
        readings = {name: self._readings(cells, name, kind) for name, kind in kinds.items()}
        for name, each in readings.items():
            if len(each) == 1:
                self._settled[name] = next(iter(each))
        columns = {name: self._choose(cells, name, each) for name, each in readings.items()}
        for name, column in columns.items():
            if column.dtype == float:
                columns[name] = _checked_numbers(cells, name, column)
            elif column.dtype.kind == "M" and column.count():
                self._last_years.setdefault(name, (column.min().year + column.max().year) // 2 + 50)
        return pd.DataFrame(columns, cells.frame.index, copy=False)

    def _readings(self, cells: Cells, name: str, kind: Kind | None) -> Readings:
        """The readings under which every cell makes sense."""
        column = cells.frame[name]
        typed = "category" if column.dtype == "str" else stored_kind(column)
        if typed in ("number", "date", "vector") and kind in (None, typed):
            return {"truths" if column.dtype == bool else "typed": _from_typed(cells, name, typed)}
        expects_commas = "," in (self._stated.decimal, self._settled.get(name))
        may_be_plain = column.dtype == "str" and kind in (None, "number") and not expects_commas
        if may_be_plain and (plain := plain_decimals(column)) is not None:
            return {".": plain}
        text = cells.text(name)
        is_categorical = kind is None and isinstance(column.dtype, pd.CategoricalDtype)
        if kind in ("category", "text") or is_categorical:
            return {"text": text}
        # Each distinct cell is read once, under the number of the first row that has it.
        codes, distinct = pd.factorize(text, use_na_sentinel=False)
        first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        readings = self._readings_of(
            cells, pd.Series(distinct, text.index[first_rows], name=name), codes, kind
        )
        if "text" in readings:
            return {"text": text}
        return {way: each.take(codes).set_axis(text.index) for way, each in readings.items()}

    def _readings_of(
        self, cells: Cells, text: pd.Series, codes: Array, kind: Kind | None
    ) -> Readings:
        """Of the distinct cells of a column, at which each row's code points."""
        name, rows = str(text.name), np.bincount(codes)

        def refuse(where: pd.Series, complaint: str) -> None:
            cells.refuse(name, where.take(codes).set_axis(cells.frame.index), complaint)

        if kind is None and _is_code(text):
            return {"text": text}
        known = blanked(text, text.isin(_NO_VALUE_AS_WRITTEN))
        if kind in (None, "number") and (truths := _as_truths(known)) is not None:
            return {"truths": truths}
        if kind == "vector" or (kind is None and _are_vectors(known)):
            return {"vectors": _as_vectors(cells, name, known)}
        filled = rows @ known.notna()
        if kind is None and rows @ known.str.match(_NUMERAL) < _READABLE * filled:
            return {"text": text}
        for wanted in (kind,) if kind else ("number", "date"):
            readings = self._read_as(wanted, cells, name, known)
            if fitting := {
                w: each for w, each in readings.items() if each.count() == known.count()
            }:
                return fitting
            best = max(readings.values(), key=lambda each: rows @ each.notna())
            if kind or rows @ best.notna() >= _READABLE * filled:
                complaint = f"is not a {wanted}, as the column needs. Correct or empty it"
                mend = "." if kind else f", or {_OTHERWISE}."
                refuse(known.notna() & best.isna(), complaint + mend)
        measured = known.str.fullmatch(_MEASURE)
        if 2 * rows @ measured > filled and measured.sum() > _FEW_LEVELS:
            complaint = f"is not a bare number. Take away the units or signs, or {_OTHERWISE}."
            refuse(measured, complaint)
        return {"text": text}

    def _read_as(self, kind: str, cells: Cells, name: str, text: pd.Series) -> Readings:
        stated = self._stated.decimal if kind == "number" else self._stated.dates
        ways = DECIMAL_MARKS if kind == "number" else DATE_ORDERS
        fixed = [way for way in ways if way in (stated, self._settled.get(name))] or ways
        if kind == "number":
            return number_readings(text, fixed)
        if len(years := short_years(text)):
            last = self._stated.last_year or self._last_years.get(name)
            if last is None and 4 * len(years) < text.count():  # too few to be a column of dates
                last = date.today().year
            text = with_full_years(text, last or _last_year(cells, name, years, text))
        return date_readings(text, fixed)

    def _choose(self, cells: Cells, name: str, readings: Readings) -> pd.Series:
        first, *others = readings.values()
        if not others or first.equals(others[0]):
            return first
        is_number = "." in readings
        written = cells.text(name).str.cat()
        is_plain = cells.usual_mark == "." and "," not in written
        # A file with its kind's usual mark may come from another locale than the model's table.
        mark = self._remembered.decimal
        is_foreign = cells.usual_mark and cells.usual_mark != mark and cells.usual_mark in written
        remembered = {None if is_foreign else mark, self._remembered.dates}
        witnesses = (self._settled.values(), remembered, "." if is_plain else "")
        shown = next((ways for each in witnesses if (ways := readings.keys() & each)), set())
        differs = first.notna() & (first != others[0])
        option, form = ("--decimal", "g") if is_number else ("--dates", "%d %B")
        way = settle(
            (
                Reading(
                    way, f"it is {each[differs].iloc[0]:{form}}", f"{option} {way}", way in shown
                )
                for way, each in readings.items()
            ),
            lambda: f"{cells.place(name, differs)} has two readings.",
        ).value
        self._settled[name] = way
        return readings[way]


def _last_year(cells: Cells, name: str, years: pd.Series, text: pd.Series) -> int:
    """Years of two digits lie in the past, unless some might as well lie in the near future."""
    now = date.today().year
    is_near = ((years - now) % 100).between(1, _NEAR_FUTURE)
    # Codes such as 45-12-30 are no dates, in whichever century.
    are_dates = any(each.count() for each in date_readings(with_full_years(text, now)).values())
    is_past = not (is_near.any() and are_dates)
    return settle(
        [
            Reading(now, "no date lies in the future", f"--last-year {now}", is_past),
            Reading(now + 50, "that one does", f"--last-year {now + 50}"),
        ],
        lambda: f"{cells.place(name, is_near)} does not say which century it is in.",
    ).value


def _checked_numbers(cells: Cells, name: str, column: pd.Series) -> pd.Series:
    for code in cells.codes(name) if cells.missing else ():
        with suppress(ValueError):
            column = blanked(column, column == float(code.replace(",", ".")))
    if (huge := np.abs(column.to_numpy()) > _LARGEST).any():
        complaint = "is too large. Correct or empty it, or give it to --missing."
        cells.refuse(name, pd.Series(huge, column.index), complaint)
    return column


def _from_typed(cells: Cells, name: str, kind: Kind | None) -> pd.Series:
    column = cells.frame[name]
    if kind == "date":
        column = blanked(column, cells.text(name).isna()) if cells.missing else column
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")
    if kind == "number":
        return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
    return column


def _are_vectors(text: pd.Series) -> bool:
    head = text.dropna().head(100)
    return head.str.fullmatch(_VECTOR).all() and head.str.count(",").nunique() == 1


def _as_vectors(cells: Cells, name: str, text: pd.Series) -> pd.Series:
    def parsed(cell: str) -> np.ndarray | None:
        with suppress(ValueError, TypeError):
            return np.array(json.loads(cell), float, ndmin=1)
        return None

    vectors = text.astype(object).map(parsed, na_action="ignore")
    if (unread := text.notna() & vectors.isna()).any():
        cells.refuse(name, unread, "is not a list of numbers, as the column needs.")
    return vectors


def _as_truths(text: pd.Series) -> pd.Series | None:
    """Cells that are all true and false, or yes and no, as 1 and 0."""
    if not text.head(100).dropna().str.lower().isin(TRUTHS).all():  # most columns fail at once
        return None
    truths = text.str.lower().map(TRUTHS).astype(float)
    return truths if truths.count() == text.count() else None


def _is_code(text: pd.Series) -> bool:
    """Digits with leading zeros: 007 is not the number 7."""
    has_decimals = text.head(100).str.contains("[.,][0-9]").any()
    return not has_decimals and text.str.fullmatch("0[0-9]+").any()
