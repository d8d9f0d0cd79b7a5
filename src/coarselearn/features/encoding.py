"""Turning a DataFrame of numbers, booleans, dates and categories into a matrix of floats.

What is learnt from the training rows is kept, so that new rows are prepared in the same way.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import find_columns, folded

Kind = Literal["number", "date", "category"]
Floats = NDArray[np.float64]

MAX_LEVELS = 50
_MEDIAN_ROWS = 100_000
_DAY, _YEAR = 1.0, 365.2425
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["boolean", "empty"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    **dict.fromkeys(["string", "categorical"], "category"),
}


@dataclass
class Numbers:
    """Columns whose empty cells get the median, and a flag if the training rows had any."""

    names: list[str]
    medians: Floats
    flagged: NDArray[np.bool_]

    @classmethod
    def learn(cls, names: list[str], values: Floats) -> Self:
        flagged = np.any(np.isnan(values), axis=0, keepdims=True)[0]
        medians = np.zeros(len(names))
        sample = values[:: 1 + len(values) // _MEDIAN_ROWS, ~flagged]
        medians[~flagged] = np.median(sample, axis=0, overwrite_input=True)
        medians[flagged] = [_median_of_known(values[:, at]) for at in np.flatnonzero(flagged)]
        return cls(names, medians, flagged)

    def encode(self, values: Floats) -> list[NDArray[Any]]:
        empty = np.isnan(values)
        filled = np.where(empty, self.medians, values) if empty.any() else values
        return [filled, empty[:, self.flagged]]


@dataclass
class Dates:
    """A column as days since 1970, with its place in each cycle (day, year) that it spans."""

    name: str
    days: Numbers
    periods: Floats

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Self:
        days = _as_days(column)
        known = days[~np.isnan(days)]
        span = np.ptp(known) if known.size else 0.0
        periods = [each for each in (_DAY, _YEAR) if span > each and np.ptp(known % each) > 1e-6]
        return cls(name, Numbers.learn([name], days), np.array(periods))

    def encode(self, column: pd.Series) -> list[NDArray[Any]]:
        days = _as_days(column)
        angles = 2 * np.pi * days / self.periods
        return [*self.days.encode(days), *np.nan_to_num([np.sin(angles), np.cos(angles)])]


@dataclass
class Categories:
    """A column as one indicator per common level. A rare or unseen level gets their average."""

    name: str
    levels: list[str]  # folded; "" is the empty cell
    frequencies: Floats

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Self:
        codes, keys = _as_levels(column)
        counts = pd.Series(np.bincount(codes, minlength=len(keys))).groupby(keys).sum()
        common = counts[counts > 1].nlargest(MAX_LEVELS).sort_index()
        if common.empty:
            warnings.warn(f"Column {name!r} is text that never repeats: not used.", stacklevel=2)
        return cls(name, list(common.index), common.to_numpy() / len(column))

    def encode(self, column: pd.Series) -> list[NDArray[Any]]:
        codes, keys = _as_levels(column)
        # An unknown level has the position -1, and so takes the last row.
        rows = np.vstack([np.eye(len(self.levels)), self.frequencies])
        if len(self.levels) == 2:  # one indicator says it all; two would count double in a distance
            rows = rows[:, 1:]
        return [rows[pd.Index(self.levels, dtype=str).get_indexer(keys)][codes]]


@dataclass
class Encoding:
    """How each column of a table becomes features.

    >>> table = pd.DataFrame({"age": [30, None, 50, 40], "home": ["city", "farm", "City ", "farm"]})
    >>> Encoding.learn(table).encode(pd.DataFrame({"home": ["boat", "farm"], "age": [20, None]}))
    array([[20. ,  0. ,  0.5],
           [40. ,  1. ,  1. ]])
    """

    numbers: Numbers
    dates: list[Dates]
    categories: list[Categories]

    @classmethod
    def learn(cls, table: pd.DataFrame) -> Self:
        names = [str(name) for name in table.columns]
        find_columns(names, names, "X")
        positions: dict[Kind, list[int]] = {"number": [], "date": [], "category": []}
        for at, dtype in enumerate(table.dtypes):
            positions["number" if _is_plain(dtype) else kind_of(table.iloc[:, at])].append(at)
        numeric = positions["number"]
        return cls(
            Numbers.learn([names[at] for at in numeric], _as_floats(table, numeric)),
            [Dates.learn(names[at], table.iloc[:, at]) for at in positions["date"]],
            [Categories.learn(names[at], table.iloc[:, at]) for at in positions["category"]],
        )

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that `encode` needs, and what each must hold."""
        return {
            **dict.fromkeys(self.numbers.names, "number"),
            **{column.name: "date" for column in self.dates},
            **{column.name: "category" for column in self.categories},
        }

    def encode(self, table: pd.DataFrame) -> Floats:
        """Return (rows, features). Columns are found by name, and others are left alone."""
        names = list(self.kinds)
        position = dict(zip(names, find_columns(names, table.columns, "X"), strict=True))
        numeric = [position[name] for name in self.numbers.names]
        parts = self.numbers.encode(_as_floats(table, numeric))
        others: list[Dates | Categories] = [*self.dates, *self.categories]
        for column in others:
            parts += column.encode(table.iloc[:, position[column.name]])
        width = sum(part.shape[1] for part in parts)
        if not width:
            raise InputError("X has no column of numbers, dates or repeated categories.")
        return np.concatenate(parts, axis=1, out=np.empty((len(table), width)))


def kind_of(column: pd.Series) -> Kind:
    """What a column holds, by its values' types."""
    found = infer_dtype(column if column.dtype != object else column.dropna())
    if found not in _KINDS:
        raise InputError(
            f"Column {column.name!r} holds {found} values, not numbers, booleans, dates or text "
            "alone. Convert it, with pd.to_numeric or .astype(str), or leave it out."
        )
    return _KINDS[found]


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _require(kind: Kind, column: pd.Series) -> None:
    if column.notna().any() and kind_of(column) != kind:
        raise InputError(
            f"Column {column.name!r} held {kind}s when the model was fitted, but now holds values "
            f"such as {column.dropna().iloc[0]!r}. Convert it to {kind}s."
        )


def _as_floats(table: pd.DataFrame, positions: list[int]) -> Floats:
    columns = table if positions == list(range(table.shape[1])) else table.iloc[:, positions]
    if irregular := [at for at, dtype in enumerate(columns.dtypes) if not _is_plain(dtype)]:
        columns = columns.copy(deep=False)
        for at in irregular:
            _require("number", columns.iloc[:, at])
            columns.isetitem(at, columns.iloc[:, at].to_numpy(np.float64, na_value=np.nan))
    values = columns.to_numpy(np.float64)
    if np.isinf(values).any():
        row, at = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Column {columns.columns[at]!r} has infinity in row {row} (counted from 0). "
            "Put a number there, or leave the cell empty."
        )
    return values


def _as_days(column: pd.Series) -> Floats:
    _require("date", column)
    elapsed = pd.to_datetime(column, utc=True).dt.as_unit("us") - pd.Timestamp(0, tz="UTC").as_unit(
        "us"
    )
    return (elapsed / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan)[:, None]


def _as_levels(column: pd.Series) -> tuple[NDArray[np.intp], NDArray[np.object_]]:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, np.array(["" if pd.isna(value) else folded(value) for value in values], object)


def _median_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if known.size else 0.0
