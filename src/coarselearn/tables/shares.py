"""From a column of group ids and a table of shares, percents or counts, to `GroupShares`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import counted, folded
from coarselearn.proportions.target import GroupShares
from coarselearn.tables.cells import Cells
from coarselearn.tables.classes import commonest_spellings
from coarselearn.tables.formats import read_cells
from coarselearn.tables.limits import require_few_classes
from coarselearn.tables.notation import TRUTHS
from coarselearn.tables.share_layout import PERCENT, Amounts, read_amounts
from coarselearn.tables.source import TableSource, Unit

Floats = NDArray[np.float64]
_Option = TypeVar("_Option")

_TOTAL = re.compile(r"(.*[ _])?(total|population|size)([ _].*)?|sum|all")
_COUNT = re.compile(r"(.*[ _])?counts?([ _].*)?|(n|num|number)[ _].*")


def read_group_shares(
    cells: Cells, source: TableSource, notes: list[str]
) -> tuple[GroupShares, dict[str, Any]]:
    """The target, and the class that each folded name stands for in a column of true labels."""
    ids, tables, totals, steps = {}, [], [], []
    classes: dict[str, Any] = {}
    for at, (column, path) in enumerate(zip(source.group, source.shares, strict=True)):
        name = cells.find(column)
        ids[name], groups, sizes = _read_ids(cells, name, notes)
        options = source.model_copy(update={"sheet": _nth(source.shares_sheet, at)})
        table = read_cells(path, options, [column, *source.share_columns])
        amounts = read_amounts(table, column, groups, source, notes)
        require_few_classes(path, len(cells.frame), len(amounts.columns))
        amounts, stated = _without_total(amounts, sizes, path, notes)
        known = sizes if stated is None else stated
        unit = _nth(source.unit, at) or _unit_of(amounts, known, groups, path)
        total = (
            _number_counted(amounts, sizes, source) if unit == "count" and stated is None else known
        )
        whole = total if unit == "count" else 100.0 if unit == "percent" else 1.0
        _refuse_impossible(amounts, unit, whole, groups, path, source)
        shares = _as_shares(amounts, unit, whole).set_axis(groups.to_numpy())
        notes.append(
            f"{path} holds {unit}s for {counted(len(groups), 'group')} of column {name!r}."
        )
        if len(amounts.columns) == 1:
            notes.append(f"Class 1 is {amounts.columns[0]!r}, and class 0 is the rest.")
            truths = {word: int(value) for word, value in TRUTHS.items()}
            classes = {folded(amounts.columns[0]): 1, "0": 0, "1": 1, **truths}
            tables.append(shares.iloc[:, 0])
        else:
            classes = {folded(label): label for label in amounts.columns} | classes
            tables.append(shares.rename(columns=lambda label, to=classes: to[folded(label)]))
        totals.append(pd.Series(np.maximum(total, 1), shares.index))
        steps.append(pd.Series(source.rounding / whole, shares.index))
    if len(ids) < len(tables):
        raise InputError("A column is given twice as --group. Give each once.")
    target = GroupShares(
        pd.DataFrame(ids), tables, noise=source.noise, rounding=steps, sample_size=totals
    )
    return target, classes


def _nth(values: Sequence[_Option], at: int) -> _Option | None:
    """An option that is given once for each table, once for all, or not at all."""
    return values[at % len(values)] if values else None


def _read_ids(cells: Cells, name: str, notes: list[str]) -> tuple[pd.Series, pd.Series, Floats]:
    """Each row's id in one spelling, the ids by folded id, and the groups' sizes."""
    text = cells.text(name)
    counts = text.value_counts()
    if counts.empty:
        raise InputError(f"{cells.path}: column {name!r} has no group id.")
    if text.hasnans:
        notes.append(
            f"In no group of column {name!r}: {counted(text.isna().sum(), 'row')} with an empty id."
        )
    groups = pd.Series(commonest_spellings(counts.to_dict()), name=name)
    keys = counts.index.map(folded)
    ids = text.map(pd.Series(groups[keys].to_numpy(), counts.index))
    return ids, groups, counts.groupby(keys).sum()[groups.index].to_numpy(float)


def _adds_up(amounts: Amounts, whole: Floats | float, slack: float = 0.0) -> NDArray[np.bool_]:
    """For each group, whether the classes can make up the whole."""
    least, most = amounts.low.sum(axis=1), amounts.high.sum(axis=1)
    if len(amounts.columns) == 1:
        most = np.inf
    return (least <= whole * (1 + slack + 1e-9)) & (most >= whole * (1 - slack - 1e-9))


def _print_slack(amounts: Amounts) -> float:
    """How far shares that were printed as whole percents may be from a sum of one."""
    return 0.0 if len(amounts.columns) == 1 else min(0.005 * len(amounts.columns), 0.05)


def _possible_units(amounts: Amounts, sizes: Floats) -> dict[Unit, NDArray[np.bool_]]:
    """For each unit, the groups whose amounts make sense in it."""
    return {
        "count": _adds_up(amounts, sizes) & (amounts.low % 1 == 0).all(axis=1),
        "share": _adds_up(amounts, 1, _print_slack(amounts)),
        "percent": _adds_up(amounts, 100, _print_slack(amounts)),
    }


def _without_total(
    amounts: Amounts, sizes: Floats, path: Path, notes: list[str]
) -> tuple[Amounts, Floats | None]:
    """Set aside a column of totals; return it too, unless it is just 1 or 100 throughout."""
    columns = amounts.columns
    if len(columns) == 1 or any(fit.all() for fit in _possible_units(amounts, sizes).values()):
        return amounts, None
    for at, name in enumerate(columns):
        total, rest = amounts.low[:, at], amounts.without(at)
        if (total < amounts.high[:, at]).any():
            continue
        is_sum = len(columns) > 2 and (rest.low == rest.high).all() and _adds_up(rest, total).all()
        is_named = _TOTAL.fullmatch(folded(name)) and np.mean(total >= rest.low.max(axis=1)) > 0.9
        if is_sum or is_named or (total == sizes).all():
            notes.append(f"{path}: {name!r} is the total, not a class.")
            is_constant = len(columns) > 2 and np.allclose(total, [[1], [100]][int(total[0] > 2)])
            return rest, None if is_constant else total
    return amounts, None


def _unit_of(amounts: Amounts, sizes: Floats, groups: pd.Series, path: Path) -> Unit:
    """The one unit that makes sense of every group."""
    if amounts.says_percent:
        return "percent"
    fits = _possible_units(amounts, sizes)
    units = [unit for unit, fit in fits.items() if fit.all()]
    is_whole = not (amounts.low % 1).any()
    if len(amounts.columns) == 1:
        if "count" in units and (
            "percent" not in units or _COUNT.fullmatch(folded(amounts.columns[0]))
        ):
            return "count"
        # Under the name "percent", 0.5 may be half a percent, or a spreadsheet's 50%.
        if units and not is_whole and not PERCENT.search(amounts.columns[0]):
            return units[0]
        if units:
            raise InputError(
                f"{path}: is {amounts.low.max():g} in column {amounts.columns[0]!r} a count, a "
                "percent or a share? Give --unit count, --unit percent or --unit share."
            )
    elif len(units) == 1 or (units and (not is_whole or (amounts.low == amounts.high).all())):
        return units[0]  # with exact amounts, all of these give the same shares
    elif units:
        raise InputError(f"{path} may hold {' or '.join(f'{u}s' for u in units)}. Give --unit.")
    odd = np.flatnonzero(~max(fits.values(), key=np.sum))[0]
    columns = some_of(map(repr, amounts.columns))
    raise InputError(
        f"{path}: for group {groups.iloc[odd]!r}, the columns {columns} "
        f"add up to {amounts.low[odd].sum():g}, which does not fit 1, 100 or its {sizes[odd]:g} "
        "rows. Correct it, name the classes' columns with --share-columns, or give --unit count "
        "for counts of more than these rows (with a column 'total', if there is one class)."
    )


def _number_counted(amounts: Amounts, sizes: Floats, source: TableSource) -> Floats:
    """How many were counted in each group: its rows, unless exact counts of all classes differ."""
    if len(amounts.columns) == 1 or source.noise or source.rounding:
        return sizes
    is_exact = (amounts.low == amounts.high).all(axis=1)
    return np.where(is_exact, amounts.low.sum(axis=1), sizes)


def _refuse_impossible(
    amounts: Amounts,
    unit: Unit,
    whole: Floats | float,
    groups: pd.Series,
    path: Path,
    source: TableSource,
) -> None:
    def refuse(where: Any, complaint: str) -> None:
        if where.any():
            raise InputError(f"{path}: the groups {some_of(map(repr, groups[where]))} {complaint}")

    is_withheld = ((amounts.low == 0) & np.isinf(amounts.high)).all(axis=1)
    refuse(is_withheld | (whole <= 0), "have no shares. Fill them in, or empty those rows' ids.")
    if not source.noise:
        refuse((amounts.low < 0).any(axis=1), "have a negative amount. Correct it or give --noise.")
    if not (source.noise or source.rounding):
        slack = 0 if unit == "count" else _print_slack(amounts)
        full = {"share": "1", "percent": "100", "count": "their rows (or a column 'total')"}[unit]
        mend = "Correct them, or give --share-columns, --noise or --rounding."
        refuse(~_adds_up(amounts, whole, slack), f"have {unit}s that do not fit {full}. {mend}")


def _as_shares(amounts: Amounts, unit: Unit, whole: Floats | float) -> pd.DataFrame:
    """Numbers, and Intervals where there is a range."""
    ends = (amounts.whole_low, amounts.whole_high)
    low, high = np.array(ends if unit == "count" else (amounts.low, amounts.high))
    low, high = low / np.c_[whole], high / np.c_[whole]
    if (low >= high).all():
        return pd.DataFrame(low, columns=amounts.columns)
    cells = low.astype(object)
    for at in zip(*np.nonzero(low < high), strict=True):
        cells[at] = pd.Interval(low[at], high[at], closed="both")
    return pd.DataFrame(cells, columns=amounts.columns)
