"""The ways in which numbers and dates are written.

Each function returns a column's reading under each convention, missing where a cell does not fit.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

Readings = dict[str, pd.Series]

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("day-first", "month-first")
TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# What programs write for a missing value. A dash is not among them: it often means zero.
NO_VALUE = [
    *("na", "n/a", "nan", "nat", "null", "none", "<na>", "?", "."),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
]

_DAY_AND_MONTH = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})\b"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_PLAIN_DATE = rf"(?i)\d{{4}}[/.-]\d\d?[/.-]\d|\d\d?[ -]{_MONTH}[ ,-]+\d\d|{_MONTH} \d\d?,? \d{{4}}"
_SHORT_YEAR = rf"(?i)^(\d\d?[/.-]\d\d?[/.-]|\d\d?[ -]{_MONTH}[ ,-]+)(\d\d)((?:[ T,].*)?)$"
_AROUND = (r"\1", r"\3")


def plain_decimals(text: pd.Series) -> pd.Series | None:
    """The quick way: a column of nothing but numbers whose points cannot be thousands marks."""
    head = [cell for cell in text.array[:100].tolist() if isinstance(cell, str)]
    if "." not in "".join(head) or all(map(re.compile(_grammar(",")).fullmatch, head)):
        return None
    return _plain_numbers(text)


def _plain_numbers(text: pd.Series) -> pd.Series | None:
    cells = pa.array(text)
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())  # failing is slow, so fail early
        return pd.Series(cells.cast(pa.float64()).to_numpy(zero_copy_only=False), text.index)
    return None


def number_readings(text: pd.Series, marks: Sequence[str] = DECIMAL_MARKS) -> Readings:
    """By decimal mark; a reading that cannot be right may be absent.

    >>> readings = number_readings(pd.Series(["1,234", "−5%"]))
    >>> readings["."].tolist(), readings[","].tolist()
    ([1234.0, -0.05], [1.234, -0.05])
    """
    if "." in marks and (plain := plain_decimals(text)) is not None:
        return {".": plain}
    if (
        not text.str.contains(".", regex=False).any()
        and (plain := _plain_numbers(text)) is not None
    ):
        return dict.fromkeys(marks, plain)
    codes, distinct = pd.factorize(text, use_na_sentinel=False)
    cells = pd.Series(distinct).str.replace("−", "-").str.replace("[$€£¥]", "", regex=True)
    divisor = np.where(cells.str.endswith("%"), 100, 1)
    cells = cells.str.removesuffix("%").str.strip()
    return {mark: pd.Series((_numbers(cells, mark) / divisor)[codes], text.index) for mark in marks}


def date_readings(text: pd.Series, orders: Sequence[str] = DATE_ORDERS) -> Readings:
    """By the order of day and month. Times with an offset are moved to UTC.

    >>> readings = date_readings(pd.Series(["01/02/2024"]))
    >>> readings["day-first"][0].month, readings["month-first"][0].month
    (2, 1)
    """
    codes, distinct = pd.factorize(text, use_na_sentinel=False)
    cells = pd.Series(distinct)
    plain = _dates(cells.where(cells.str.match(_PLAIN_DATE)))
    if not cells.str.match(_DAY_AND_MONTH).any():
        return dict.fromkeys(orders, plain.iloc[codes].set_axis(text.index))
    readings = {}
    for order in orders:
        month_first = r"\2/\1/\3" if order == "day-first" else r"\1/\2/\3"
        written = cells.where(cells.str.match(_DAY_AND_MONTH))
        written = written.str.replace(_DAY_AND_MONTH, month_first, regex=True)
        # pandas would quietly take a month above 12 for the day.
        dates = plain.fillna(_dates(written.where(written.str.match(r"(?:0?\d|1[0-2])/"))))
        readings[order] = dates.iloc[codes].set_axis(text.index)
    return readings


def short_years(text: pd.Series) -> pd.Series:
    """The years that are written with two digits, in the rows that have one."""
    return text[text.str.match(_SHORT_YEAR)].str.replace(_SHORT_YEAR, r"\2", regex=True).astype(int)


def with_full_years(text: pd.Series, last_year: int) -> pd.Series:
    """Dates in which a year of two digits has become the latest one up to `last_year`.

    >>> with_full_years(pd.Series(["1/2/45", "3-Mar-07 12:00"]), 2020).tolist()
    ['1/2/1945', '3-Mar-2007 12:00']
    """
    years = last_year - (last_year - short_years(text)) % 100
    before, after = (text[years.index].str.replace(_SHORT_YEAR, to, regex=True) for to in _AROUND)
    return text.mask(text.index.isin(years.index), before + years.astype("str") + after)


def _thousands_marks(decimal: str) -> str:
    return f"[{',' if decimal == '.' else '.'}' \u00a0\u202f’]"


def _grammar(decimal: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{_thousands_marks(decimal)}[0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def _numbers(cells: pd.Series, decimal: str) -> np.ndarray:
    fitting = cells.where(cells.str.fullmatch(_grammar(decimal)))
    plain = fitting.str.replace(_thousands_marks(decimal), "", regex=True).str.replace(",", ".")
    return pa.array(plain).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _dates(cells: pd.Series) -> pd.Series:
    dates = pd.to_datetime(cells, format="mixed", errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us")
