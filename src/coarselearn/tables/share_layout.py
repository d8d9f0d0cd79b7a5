"""The layouts that a table of totals may have: a column for each class, or a row for each."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import commonest_spellings, match_names
from coarselearn.features.written.cells import Cells
from coarselearn.tables.amounts import Column, amount_readings
from coarselearn.tables.keys import respelt
from coarselearn.tables.limits import LIMITS, require_few_classes
from coarselearn.tables.source import TotalsOptions

NO_CLASS = "(empty)"
_OCCASION = re.compile(r"(?i)(.*[ _])?(year|date|period|office|contest|election)([ _].*)?")


@dataclass
class Layout:
    """A table as groups × parts. A part is a column, or in a long table a value of one."""

    names: list[str]
    ends: Array  # (4, groups, parts), as in `Column`
    sources: list[tuple[str, Column]]  # the column of the file that holds each part's amounts
    eligible: list[int]  # the parts that may be classes; any part may be the total
    is_chosen: bool  # whether the user has picked the eligible parts
    columns: list[str] = field(default_factory=list)  # of a long table: classes, then amounts
    contests: str | None = None  # an option that would keep just one of several contests

    def option(self, parts: Iterable[int]) -> str:
        """The option that picks these parts as the classes."""
        names = [self.names[at] for at in parts]
        names = self.columns + (
            names if not self.columns or len(names) < len(self.eligible) else []
        )
        listed = " ".join(f"--share-columns {shlex.quote(name)}" for name in names[:6])
        return listed + (" and so on" if len(names) > 6 else "")


def layouts(
    cells: Cells, keys: list[str], group: pd.Series, options: TotalsOptions
) -> list[Layout]:
    """Each layout that the rows allow. `group` holds the number of each row's group."""
    names = [name for name in cells.frame.columns.drop(keys) if not name.startswith("Unnamed: ")]
    found: list[Layout] = []
    for columns in amount_readings(cells, names, options.decimal):
        found += _layouts(cells, keys, group, columns, options)
    return found


def _layouts(
    cells: Cells,
    keys: list[str],
    group: pd.Series,
    columns: dict[str, Column],
    options: TotalsOptions,
) -> Iterator[Layout]:
    chosen = [cells.find(name) for name in options.share_columns if cells.has(name)]
    amounts = {name: each for name, each in columns.items() if each.holds_amounts}
    if not amounts:
        raise InputError(f"{cells.path} has no column of shares, percents or counts.")
    repeated = group.duplicated(keep=False)
    varying = [name for name in columns if repeated.any() and _varies(cells.text(name), group)]
    steady = {name: each for name, each in amounts.items() if name not in varying}
    is_long = repeated.mean() > 0.5 and bool(set(chosen or amounts) & set(varying))
    labels = _labels(cells, group, varying, amounts, chosen, options) if is_long else []
    for label in labels:
        values = [name for name in varying if name in amounts and name != label]
        for name in [name for name in values if name in chosen] or values:
            yield _long(cells, group, label, (name, amounts[name]), steady, varying, options)
    if labels and set(amounts) & set(varying) - set(labels[-1:]):
        return
    if set(chosen) & set(varying) or not steady or (varying and not chosen):
        raise _repeated_rows(cells, keys, group, varying)
    for name in options.share_columns:
        if cells.find(name) not in steady:
            raise InputError(f"{cells.path}: column {name!r} holds no shares, percents or counts.")
    names = list(steady)
    eligible = [names.index(name) for name in dict.fromkeys(chosen)] or list(range(len(names)))
    require_few_classes(cells.path, 1, len(eligible))
    ends = _by_group(group, steady.values())
    yield Layout(names, ends, list(steady.items()), eligible, bool(chosen))


def _varies(text: pd.Series, group: pd.Series) -> bool:
    return bool((text.groupby(group).nunique(dropna=False) > 1).any())


def _by_group(group: pd.Series, columns: Iterable[Column]) -> Array:
    first_rows = np.unique(group, return_index=True)[1]
    parts = [column.ends[:, first_rows, None] for column in columns]
    return np.concatenate([np.empty((4, len(first_rows), 0)), *parts], axis=2)


def _labels(
    cells: Cells,
    group: pd.Series,
    varying: list[str],
    amounts: dict[str, Column],
    chosen: list[str],
    options: TotalsOptions,
) -> list[str]:
    """The columns that may name the classes: their values recur, but never within a group."""
    # Rows that --where picks by several values of one column, such as ways to vote, are summed.
    summed = [cells.text(cells.find(name)) for name in options.filters]
    distinct = {name: cells.text(name).nunique() for name in varying}
    words = [name for name in varying if name not in amounts]
    picked = [name for name in chosen if name in words]
    fitting = [
        name
        for name in picked or varying
        if (distinct[name] < len(group) or not group.max())
        and (distinct[name] <= LIMITS["classes"] or name in picked or len(words) == 1)
        and not pd.concat([group, cells.text(name), *summed], axis=1).duplicated().any()
    ]
    if len(numbered := [name for name in fitting if name in chosen]) and len(chosen) == 2:
        fitting = numbered
    if texts := [name for name in fitting if name in words]:
        return texts
    # Amounts differ within a group too, so numbers name classes only where no words can.
    return [] if words and not numbered else sorted(fitting, key=distinct.__getitem__)[:1]


def _long(
    cells: Cells,
    group: pd.Series,
    label: str,
    amounts: tuple[str, Column],
    steady: dict[str, Column],
    varying: list[str],
    options: TotalsOptions,
) -> Layout:
    """A class that a group does not list is zero there."""
    text = cells.text(label).fillna(NO_CLASS)
    for fold in (options.case != "keep", False):  # two spellings in one group are two classes
        classes = respelt(text, commonest_spellings(text.value_counts().to_dict(), fold=fold))
        if classes.groupby(group).nunique().equals(text.groupby(group).nunique()):
            break
    codes, names = pd.factorize(classes, sort=True)
    require_few_classes(cells.path, group.max() + 1, len(names))
    ends = np.zeros((4, group.max() + 1, len(names)))
    np.add.at(ends.transpose(1, 2, 0), (group.to_numpy(), codes), amounts[1].ends.T)
    wanted = [name for name in options.share_columns if not cells.has(name)]
    if -1 in (picked := match_names(wanted, names.tolist())):
        cells.find(wanted[picked.index(-1)])
    return Layout(
        [*names, *steady],
        np.concatenate([ends, _by_group(group, steady.values())], axis=2),
        [amounts] * len(names) + list(steady.items()),
        picked or list(range(len(names))),
        bool(picked),
        [label, amounts[0]],
        None if picked else _contests(cells, classes, label, varying, options),
    )


def _contests(
    cells: Cells, classes: pd.Series, label: str, varying: list[str], options: TotalsOptions
) -> str | None:
    """A column that parts the classes into several fields of rivals may name contests."""
    stated = [
        cells.find(name) for name in (*options.filters, *options.share_columns) if cells.has(name)
    ]
    for name in (name for name in varying if name not in stated and "party" not in name.lower()):
        text = cells.text(name)
        if name == label:
            if _OCCASION.fullmatch(name):
                return _where(name, text)
        elif (classes.groupby(text).nunique() > 1).sum() > 1 and not _varies(text, classes):
            return _where(name, text)
    return None


def _where(name: str, text: pd.Series) -> str:
    return f"--where {shlex.quote(f'{name}={text.mode().iloc[0]}')}"


def _repeated_rows(
    cells: Cells, keys: list[str], group: pd.Series, varying: list[str]
) -> InputError:
    repeated = group.duplicated(keep=False)
    place = cells.place(keys[-1], repeated)
    if repeated.mean() <= 0.5 or not varying:
        return InputError(
            f"{place} is a group that has two rows. Keep one, or give a key of several columns, "
            "such as --group county+precinct."
        )
    fewest = min(varying, key=lambda name: cells.text(name).nunique())
    return InputError(
        f"{place} is a group with several rows, and none of the columns "
        f"{some_of(map(repr, varying))} lists each class once beside its amount. Delete a row that "
        f"is listed twice, pick some rows, as with {_where(fewest, cells.text(fewest))}, or give a "
        "key of several columns, such as --group county+precinct."
    )
