"""Reading two DataFrames of totals, and matching them by group."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.crosstab.margins import Margin, Margins, check_size
from coarselearn.crosstab.reconciling import reconcile
from coarselearn.proportions.membership import quoted
from coarselearn.proportions.share_table import cell_bounds


def read_margins(
    subgroup_counts: Any, class_counts: Any, total: Any = None, scale: bool = False
) -> Margins:
    """Check two tables indexed by group id, and reconcile them as `infer_crosstab` describes."""
    notes: list[str] = []
    first = _as_frame(subgroup_counts, "the subgroup counts")
    second = _matched(_as_frame(class_counts, "the class counts"), first.index, "the class counts")
    check_size(first.shape[1], second.shape[1])
    x, y = _read(first, "subgroup", notes), _read(second, "class", notes)
    people = None if total is None else _read_total(total, first.index)
    if people is None and len(x.names) == len(y.names) == 1:
        raise InputError(
            "One subgroup and one class do not say how many other people a group has. "
            "Give each group's total, or add a column for the rest."
        )
    x, y = _shares_as_counts(x, y, people, notes)
    return reconcile(first.index, x, y, people, scale=scale, notes=notes)


def _as_frame(table: Any, what: str) -> pd.DataFrame:
    if isinstance(table, pd.Series):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"Give {what} as a DataFrame indexed by group id, not a {type(table).__name__}: "
            "groups are matched by id, never by position."
        )
    if table.empty:
        raise InputError(f"There are no groups or no columns in {what}.")
    table = table.set_axis(table.index.to_flat_index()).set_axis(
        table.columns.to_flat_index(), axis=1
    )
    for names, kind in (table.index, "Groups"), (table.columns, "Columns"):
        if names.has_duplicates:
            raise InputError(
                f"{kind} {quoted(names[names.duplicated()].unique())} appear more than once in "
                f"{what}. Add their counts up, or give each a name of its own."
            )
    return table


def _matched(table: pd.DataFrame, groups: pd.Index, what: str) -> pd.DataFrame:
    faults = [
        f"Groups {quoted(ids)} are only in {where}."
        for ids, where in (
            (groups.difference(table.index, sort=False), "the subgroup counts"),
            (table.index.difference(groups, sort=False), what),
        )
        if len(ids)
    ]
    if faults:
        raise InputError(f"{' '.join(faults)} Correct their ids, or remove them.")
    return table.iloc[table.index.get_indexer(groups)]


def _read(table: pd.DataFrame, what: str, notes: list[str]) -> Margin:
    """An empty cell is a withheld count, which may be anything from 0 up."""
    if all(pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes):
        low = high = table.to_numpy(float, na_value=np.nan)
    else:
        codes, cells = pd.factorize(table.to_numpy(object).ravel())
        ends = np.array([*(cell_bounds(cell, counts=True) for cell in cells), (np.nan, np.nan)])
        low, high = ends[codes].T.reshape(2, *table.shape)
    empty = table.isna().to_numpy()
    low, high = np.where(empty, 0, low), np.where(empty, np.inf, high)
    if (bad := ~((low >= 0) & (low <= high) & np.isfinite(low))).any():
        column = bad.any(axis=0).argmax()
        rows = bad[:, column]
        raise InputError(
            f"The {what} counts hold {quoted(table.iloc[rows, column].unique())} in column "
            f"{quoted(table.columns[[column]])}, for groups {quoted(table.index[rows])}. Write a "
            "number of people or a range such as '<5'. Group ids belong in the index."
        )
    sums = np.isclose(2 * low, low.sum(axis=1, keepdims=True), rtol=1e-9).all(axis=0)
    if sums.sum() == 1 and table.shape[1] > 2 and len(table) > 2:
        name = quoted(table.columns[sums])
        notes.append(f"Column {name} is the sum of the others, so it is not taken for a {what}.")
        return Margin(table.columns[~sums], low[:, ~sums], low[:, ~sums], high[:, ~sums])
    return Margin(table.columns, low, low, high)


def _read_total(total: Any, groups: pd.Index) -> Array:
    frame = _matched(_as_frame(total, "the totals"), groups, "the totals")
    people = pd.to_numeric(frame.iloc[:, 0], errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := ~np.isfinite(people) | (people < 0)).any():
        raise InputError(f"The totals of groups {quoted(groups[bad])} are not numbers of people.")
    return people


def _whole(margin: Margin, others: Array | None) -> float | None:
    """1 if the table holds shares, 100 if percents, and None if it counts people."""
    sums = margin.low.sum(axis=1)
    if sums.max() <= 1.05 and (margin.low % 1).any():
        return 1.0
    hundreds = sums.any() and (np.abs(sums[sums > 0] - 100) <= 2).all()
    if hundreds and others is not None and len(sums) > 2 and np.median(np.abs(others - 100)) > 5:
        return 100.0
    return None


def _shares_as_counts(
    x: Margin, y: Margin, people: Array | None, notes: list[str]
) -> tuple[Margin, Margin]:
    tables = {"subgroup": x, "class": y}
    for what, other in ("subgroup", y), ("class", x):
        out_of = other.low.sum(axis=1) if people is None else people
        if (whole := _whole(tables[what], out_of)) is None:
            continue
        if people is None and (_whole(other, None) or (other.low < other.high).any()):
            raise InputError(
                f"The {what} counts are shares, and the other table does not say of how many "
                "people. Give each group's total."
            )
        margin = replace(tables[what], high=np.minimum(tables[what].high, whole))
        sums = margin.low.sum(axis=1)
        rounded = np.abs(sums / whole - 1) <= 0.005 * len(margin.names) + 1e-9
        rounded &= len(margin.names) > 1
        tables[what] = margin.times(out_of / np.where(rounded, sums, whole))
        unit = "shares" if whole == 1 else "percents"
        notes.append(f"The {what} counts were read as {unit} of each group's people.")
    return tables["subgroup"], tables["class"]
