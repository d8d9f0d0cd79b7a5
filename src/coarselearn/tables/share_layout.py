"""Finding the groups and the classes in a table of shares, wide or long."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import folded
from coarselearn.proportions.share_table import cell_bounds
from coarselearn.tables.cells import Cells
from coarselearn.tables.classes import commonest_spellings
from coarselearn.tables.limits import require_few_classes
from coarselearn.tables.notation import NO_VALUE, number_readings
from coarselearn.tables.source import TableSource
from coarselearn.tables.values import ValueReader

_RANGE = r"(?:[<>]=?|[≤≥]|[\d.,]+\s*[-–])\s*[\d.,]+"
_WITHHELD = [*NO_VALUE, "*", "**", "x", "[x]", "c", "[c]", "s", "..", "...", "-", "–", "suppressed"]
PERCENT = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)


@dataclass
class Amounts:
    """Groups × columns, in an unknown unit. Each amount lies between `low` and `high`."""

    columns: list[str]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    whole_low: NDArray[np.float64]  # the same, if the amounts are counts: "<5" is then at most 4
    whole_high: NDArray[np.float64]
    says_percent: bool

    def without(self, column: int) -> "Amounts":
        """The other columns."""
        ends = (self.low, self.high, self.whole_low, self.whole_high)
        columns = [name for at, name in enumerate(self.columns) if at != column]
        low, high, whole_low, whole_high = (np.delete(end, column, axis=1) for end in ends)
        return Amounts(columns, low, high, whole_low, whole_high, self.says_percent)


def read_amounts(
    cells: Cells, column: str, groups: pd.Series, source: TableSource, notes: list[str]
) -> Amounts:
    """The amounts of `groups` (their ids, by folded id), whose rows name them in `column`."""
    by_name = [name for name in cells.frame.columns if folded(name) == folded(column)]
    named = [name for name in cells.frame.columns if not name.startswith("Unnamed: ")]
    id_column = cells.find(column) if by_name else _likeliest_ids(cells, groups)
    cells, group = _rows_of_groups(cells, id_column, groups, notes)
    others = [name for name in named if name != id_column and cells.text(name).count()]
    chosen = [cells.find(name) for name in source.share_columns]
    numeric = chosen or [name for name in others if _holds_amounts(cells, name)]
    if not numeric:
        raise InputError(f"{cells.path} has no column of shares, percents or counts.")

    repeated = group.duplicated(keep=False)
    if repeated.mean() > 0.5 and len(others) > 1:
        labels = [name for name in others if name not in numeric] or [numeric.pop(0)]
        return _long(cells, group, labels, numeric, source)
    if repeated.any():
        cells.refuse(id_column, repeated, "is a group that has two rows. Keep one.")
    if unused := [name for name in others if name not in numeric]:
        notes.append(f"{cells.path}: the columns {some_of(map(repr, unused))} are not used.")
    require_few_classes(cells.path, 1, len(numeric))
    low, high, whole_low, whole_high = _ends(cells, numeric, source)[:, np.argsort(group)]
    return Amounts(numeric, low, high, whole_low, whole_high, _says_percent(cells, numeric))


def _likeliest_ids(cells: Cells, groups: pd.Series) -> str:
    """The column with the most of the groups' ids, for a table that calls it something else."""
    return max(cells.frame.columns, key=lambda name: groups.index.isin(_keys(cells, name)).sum())


def _keys(cells: Cells, name: str) -> pd.Series:
    return cells.text(name).map(folded, na_action="ignore")


def _rows_of_groups(
    cells: Cells, name: str, groups: pd.Series, notes: list[str]
) -> tuple[Cells, pd.Series]:
    """Only the rows about these groups, and each one's position among them."""
    keys = _keys(cells, name)
    if (nameless := keys.isna().iloc[:-1]).any():  # the last may be a row of totals
        cells.refuse(name, nameless, "needs a group id. Fill it in, or delete the row.")
    group = pd.Series(groups.index.get_indexer(keys), keys.index)
    spare = cells.text(name)[group < 0].dropna().unique()
    if len(lacking := groups[~groups.index.isin(keys)]):
        instead = f" It has {some_of(map(repr, spare))}, which no row has." if len(spare) else ""
        raise InputError(
            f"{cells.path} has no shares for the groups {some_of(map(repr, lacking))} of column "
            f"{groups.name!r}.{instead} Add them, spell the ids alike in both tables, or empty "
            "those rows' ids."
        )
    if len(spare):
        notes.append(f"{cells.path}: no row is in {some_of(map(repr, spare))}; not used.")
    return replace(cells, frame=cells.frame[group >= 0]), group[group >= 0]


def _long(
    cells: Cells, group: pd.Series, labels: list[str], numeric: list[str], source: TableSource
) -> Amounts:
    """A row for each group and class. A class that a group does not list is zero there."""
    labels = [name for name in labels if cells.text(name).groupby(group).nunique().max() > 1]
    labels = [name for name in labels if not _holds_amounts(cells, name)] or labels
    if len(labels) != 1 or len(numeric) != 1:
        raise InputError(
            f"{cells.path} has several rows for a group, so it needs one column of classes and one "
            f"of amounts, not {some_of(map(repr, cells.frame.columns))}. Delete the repeated rows "
            "or the other columns, or name the amounts with --share-columns."
        )
    (name,) = labels
    keys = _keys(cells, name)
    if keys.hasnans:
        cells.refuse(name, keys.isna(), "needs a class. Fill it in, or delete the row.")
    if (twice := pd.concat([group, keys], axis=1).duplicated()).any():
        cells.refuse(name, twice, "is listed twice for one group. Keep one row.")
    classes = commonest_spellings(cells.text(name).value_counts().to_dict())
    require_few_classes(cells.path, group.max() + 1, len(classes))
    ends = np.zeros((4, group.max() + 1, len(classes)))
    ends[:, group, pd.Index(classes).get_indexer(keys)] = _ends(cells, numeric, source)[:, :, 0]
    low, high, whole_low, whole_high = ends
    percent = _says_percent(cells, numeric)
    return Amounts(list(classes.values()), low, high, whole_low, whole_high, percent)


def _bare(cells: Cells, name: str) -> pd.Series:
    """A column without percent signs; missing where an amount is withheld."""
    text = cells.text(name).str.replace("%", "").str.strip()
    return text.mask(text.str.lower().isin(_WITHHELD))


def _holds_amounts(cells: Cells, name: str) -> bool:
    text = _bare(cells, name).dropna()
    readable = text.str.fullmatch(_RANGE)
    for reading in number_readings(text).values():
        readable |= reading.notna()
    return bool(readable.any())


def _says_percent(cells: Cells, names: Sequence[str]) -> bool:
    """A spreadsheet keeps 45% as 0.45, so a name counts only if some amount is above 1."""
    if any(cells.text(name).str.contains("%").any() for name in names):
        return True
    readings = (
        reading for name in names for reading in number_readings(_bare(cells, name)).values()
    )
    return any(map(PERCENT.search, names)) and any((reading > 1).any() for reading in readings)


def _ends(cells: Cells, names: list[str], source: TableSource) -> NDArray[np.float64]:
    """The four ends of `Amounts`, as (4, rows, columns). A withheld amount may be anything."""
    text = pd.DataFrame({name: _bare(cells, name) for name in names})
    ranged = text.apply(lambda column: column.str.fullmatch(_RANGE))
    exact = replace(cells, frame=text.mask(ranged))
    numbers = ValueReader(source).read(exact, dict.fromkeys(names, "number")).to_numpy()
    ends = np.stack([np.nan_to_num(numbers, nan=end) for end in (0, np.inf, 0, np.inf)])
    for row, column in np.argwhere(ranged):
        cell = text.iat[row, column].replace(",", ".")
        ends[:, row, column] = *cell_bounds(cell, counts=False), *cell_bounds(cell, counts=True)
    for at, name in enumerate(names):
        backwards = pd.Series(~(ends[0, :, at] <= ends[1, :, at]), text.index)
        if (
            unclear := backwards | (ranged[name] & text[name].str.contains(r"[1-9]\d*,\d{3}"))
        ).any():
            cells.refuse(name, unclear, "is not a plain range, such as <5, 1-4 or >1000.")
    return ends
