"""Reading a table of totals: each group's shares, percents or counts of the classes."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.readings import settle
from coarselearn.common.spelling import commonest_spellings, counted, folded
from coarselearn.features.written.cells import Cells
from coarselearn.tables.formats import read_cells
from coarselearn.tables.header import column_names
from coarselearn.tables.keys import joined, key_column, key_names, positions, respelt
from coarselearn.tables.share_layout import NO_CLASS, Layout, layouts
from coarselearn.tables.share_readings import ShareReadings
from coarselearn.tables.share_sums import Choice
from coarselearn.tables.source import TotalsOptions, Unit

REST = "other"
_TOTAL_ROW = re.compile(r"(.* )?((grand|sub) ?)?totals?:?( \+ .*)?|sum:?|all")


@dataclass
class Totals:
    """Groups × classes, in the table's own unit. Each amount lies between `low` and `high`.

    A withheld amount lies between 0 and infinity. A single class stands against all the rest.
    """

    low: pd.DataFrame
    high: pd.DataFrame
    unit: Unit
    whole: pd.Series  # what a group's amounts are out of: 1, 100 or a count; NaN if withheld
    people: pd.Series  # how many were counted in each group; NaN if the table does not say
    beside: pd.DataFrame  # the table's other amounts for each group, such as a turnout
    rest: str | None  # the class that holds what the named ones leave, if they leave anything
    columns: list[str]  # those of the file that hold these amounts, or the same in another unit
    notes: list[str]

    @property
    def is_told(self) -> pd.Series:
        """For each group, whether the table says anything about it."""
        is_withheld = ((self.low == 0) & np.isinf(self.high)).all(axis=1)
        is_empty = (self.high == 0).all(axis=1) & (self.low.shape[1] > 1)
        return (self.whole > 0) & ~is_withheld & ~is_empty

    def shares(self) -> pd.DataFrame:
        """The shares of the groups that are told: numbers, and Intervals where there is a range."""
        told = self.is_told
        low, high = (end[told].div(self.whole[told], axis=0) for end in (self.low, self.high))
        lows, highs = low.to_numpy(), high.to_numpy()
        if not (ranged := lows < highs).any():
            return low
        cells = lows.astype(object)
        ends = zip(lows[ranged], highs[ranged], strict=True)
        cells[ranged] = [pd.Interval(least, most, closed="both") for least, most in ends]
        return pd.DataFrame(cells, low.index, low.columns)


def read_totals(path: Path, key: str, options: TotalsOptions) -> Totals:
    """The totals of every group in a table, whose ids are in the column or columns of `key`."""
    cells = _read(path, key, options)
    keys = [cells.find(name) for name in key_names(key, cells)]
    ids = _ids(cells, keys, options)
    is_total = ids.map(lambda id_: bool(_TOTAL_ROW.fullmatch(folded(id_))), na_action="ignore")
    others = cells.frame.drop(columns=keys)
    is_group = ids.notna() & ~is_total.eq(True) & others.notna().any(axis=1)
    # A second header, which describes each column in words, has no amount.
    top = cells.rows(slice(1))
    is_group.iloc[0] &= not all(top.text(n).str.contains("[A-Za-z]{3}").all() for n in others)
    if not is_group.any():
        raise InputError(f"{path} has no group with shares, percents or counts.")
    if len(spare := ids[~is_group].dropna().unique()):
        cells.notes.append(f"{path}: the rows {some_of(map(repr, spare))} are not groups.")
    codes, groups = pd.factorize(ids[is_group])
    totals = _totals(cells.rows(is_group), keys, codes, groups, None, options)
    return _without_sum_of_groups(totals, path)


def read_totals_of_rows(
    path: Path, key: str, parts: list[pd.Series], weights: Array | None, options: TotalsOptions
) -> tuple[Totals, pd.Series]:
    """The totals of the groups that some rows are in, and each row's id as the totals spell it.

    `parts` are the rows' columns of `key`.
    """
    cells = _read(path, key, options)
    if len(parts) == 1 and not cells.has(key):
        cells = _with_groups_in_rows(cells, key, parts[0])
    keys = [key_column(cells, str(part.name), part) for part in parts]
    if len(parts) > 1 and cells.has(key):
        keys = [cells.find(key)]
    ids, row_ids = _ids(cells, keys, options), joined(parts)
    known = pd.Index(ids.dropna().unique())
    found = positions(row_ids, known, options.case)
    used = np.unique(found[found >= 0])
    spare = some_of(map(repr, known.delete(used)))
    if len(lacking := row_ids[(found < 0) & row_ids.notna()].unique()):
        instead = f" It has {spare}, which no row has." if spare else ""
        raise InputError(
            f"{path} has no shares for the groups {some_of(map(repr, lacking))} of column {key!r}."
            f"{instead} Add them, spell the ids alike in both tables, or empty those rows' ids."
        )
    if spare:
        cells.notes.append(f"{path}: no row is in {spare}; not used.")
    groups = known[used].sort_values()
    member = np.append(groups.get_indexer(known), -1)[found]
    sizes = np.bincount(member + 1, weights, len(groups) + 1)[1:].astype(float)
    codes = groups.get_indexer(ids)
    totals = _totals(cells.rows(codes >= 0), keys, codes[codes >= 0], groups, sizes, options)
    return totals, pd.Series(groups.array.take(member, allow_fill=True), name=key)


def _read(path: Path, key: str, options: TotalsOptions) -> Cells:
    """The rows that --where picks."""
    expected = [key, *key_names(key), *options.share_columns, *options.filters]
    cells = read_cells(path, options, expected, is_totals=True)
    for name, values in options.filters.items():
        text = cells.text(cells.find(name)).fillna("")
        found = {value: folded(value) for value in text.unique()}
        if absent := [value for value in values if folded(value) not in found.values()]:
            listed = some_of(map(repr, found), 12)
            raise InputError(f"{path}: column {name!r} has no {absent[0]!r}. It has {listed}.")
        cells = cells.rows(text.map(found).isin([folded(value) for value in values]))
    return cells


def _with_groups_in_rows(cells: Cells, key: str, ids: pd.Series) -> Cells:
    """A table that has the ids in its header, and not below it, turned on its side."""
    header, wanted = cells.frame.columns, ids.dropna().drop_duplicates()
    in_header = (positions(wanted, header[1:], None) >= 0).mean()
    if in_header <= max(0.5, wanted.isin(cells.text(header[0])).mean()):
        return cells
    rows = cells.rows(cells.text(header[0]).notna())
    frame = pd.DataFrame({name: rows.text(name) for name in header[1:]}).T
    frame.columns = column_names(cells.path, rows.text(header[0]))
    cells.notes.append(f"{cells.path} has a column for each group, and a row for each class.")
    frame = frame.rename_axis(key).reset_index()
    return replace(cells, frame=frame.set_axis([f"with {name!r} on top" for name in header[1:]]))


def _ids(cells: Cells, keys: list[str], options: TotalsOptions) -> pd.Series:
    """Each row's id in one spelling; missing for a row of subtotals or notes."""
    parts = []
    for name in keys:
        part = cells.text(name)
        # A pivot table writes an id only once, above the group's other rows.
        parts.append(part.ffill() if 3 * part.isna().sum() > len(part) > 3 else part)
    ids = joined(parts)
    if nameless := ids.isna().sum():
        cells.notes.append(
            f"{cells.path}: not used, as they have no id: {counted(nameless, 'row')}."
        )
    counts = ids.value_counts()
    merged = respelt(ids, commonest_spellings(counts.to_dict(), fold=options.case != "keep"))
    # Spellings are different ids if together they would have more rows than any one id has.
    return ids if merged.value_counts().max() > counts.max() and options.case != "fold" else merged


def _totals(
    cells: Cells,
    keys: list[str],
    codes: Array,
    groups: pd.Index,
    sizes: Array | None,
    options: TotalsOptions,
) -> Totals:
    group = pd.Series(codes, cells.frame.index, name="")
    listed = [ShareReadings(each, sizes, options) for each in layouts(cells, keys, group, options)]
    readings = [reading for each in listed for reading in each]
    proved = [reading.value for reading in readings if reading.proved]

    def cause() -> str:
        first = listed[0].layout
        hint = " If it holds several tables, pick one with --where." * bool(first.columns)
        if proved:
            return f"{cells.path} can be read in several ways.{hint}"
        _refuse_unread(cells, first, first.eligible)
        return f"{cells.path}: {listed[0].nearest_miss(groups.tolist())}{hint}"

    reading = settle(readings, cause, Choice.agrees)
    choice, layout = reading.value, reading.value.layout
    _refuse_unread(cells, layout, choice.used)
    names = [layout.names[at] for at in choice.parts]
    if NO_CLASS in names:
        label = layout.columns[0]
        cells.refuse(label, cells.text(label).isna(), "needs a class. Fill it in, or delete it.")
    low, high = (pd.DataFrame(end, groups, names) for end in choice.ends)
    whole = pd.Series(choice.sums, groups)
    people = whole if choice.unit == "count" else pd.Series(np.nan, groups)
    people = pd.Series(choice.counted.exact, groups) if choice.counted else people
    others = [at for at in range(len(layout.names)) if at not in choice.parts]
    beside = pd.DataFrame(layout.ends[0][:, others], groups, [layout.names[at] for at in others])
    notes = [*cells.notes, f"{cells.path}, {counted(len(groups), 'group')}: {reading.meaning}."]
    rest = next((n for n in names if folded(n) == REST), REST) if choice.has_rest else None
    if rest:
        least, most = (end.drop(columns=rest, errors="ignore").sum(axis=1) for end in (low, high))
        floor = None if options.noise else 0
        low[rest] = (whole - most).clip(floor).where(np.isfinite(whole - most), 0)
        high[rest] = (whole - least).clip(floor).fillna(np.inf)
        notes[-1] += f" The rest is the class {rest!r}."
    used = {*keys, *layout.columns, *_columns_of([choice]), *map(cells.find, options.filters)}
    if unused := [name for name in cells.frame if name not in used and "Unnamed: " not in name]:
        notes.append(f"{cells.path}: the columns {some_of(map(repr, unused))} are not used.")
    return Totals(low, high, choice.unit, whole, people, beside, rest, _columns_of(proved), notes)


def _columns_of(choices: list[Choice]) -> list[str]:
    return sorted({each.layout.sources[at][0] for each in choices for at in each.used})


def _refuse_unread(cells: Cells, layout: Layout, parts: list[int]) -> None:
    for name, column in dict(layout.sources[at] for at in parts).items():
        if column.unread.any():
            mend = "Correct it, or give it to --missing if it is withheld."
            cells.refuse(name, column.unread, f"is not a number or a plain range. {mend}")


def _without_sum_of_groups(totals: Totals, path: Path) -> Totals:
    """A row for the whole country, under whatever name, is the sum of all the others."""
    is_sum = np.isclose(2 * totals.low, totals.low.sum()).all(axis=1)
    if len(is_sum) < 4 or is_sum.sum() != 1 or totals.unit != "count":
        return totals
    note = f"{path}: {totals.low.index[is_sum][0]!r} is the sum of the other groups; not used."
    kept = {
        name: getattr(totals, name)[~is_sum]
        for name in ("low", "high", "whole", "people", "beside")
    }
    return replace(totals, **kept, notes=[*totals.notes, note])
