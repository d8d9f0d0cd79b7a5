"""Telling users how their table was read."""

from pathlib import Path

import pandas as pd

from coarselearn.common.errors import some_of
from coarselearn.common.spelling import folded
from coarselearn.features.encoding import kind_of
from coarselearn.tables.read import ReadTable

_PLURALS = {"number": "Numbers", "date": "Dates", "category": "Categories"}


def describe(path: Path, table: ReadTable) -> list[str]:
    """The rows, the columns used and left out, and the classes."""
    data = table.dataset
    lines = [f"Read {len(data.features):,} rows from {path}."]
    kinds = {name: kind_of(column) for name, column in data.features.items()}
    for kind, title in _PLURALS.items():
        if names := [name for name in kinds if kinds[name] == kind]:
            lines.append(f"{title}: {some_of(names, 20)}")
    for name in (name for name in kinds if kinds[name] == "category"):
        lines += _merged_spellings(name, data.features[name])
    if table.left_out:
        lines.append("Left out (--keep brings back a feature):")
        lines += [f"  {name}: {reason}" for name, reason in table.left_out.items()]
    if data.candidates is not None:
        sizes = data.candidates.sum(axis=1)
        is_open = sizes == data.candidates.shape[1]
        counts = (f"{name} ({rows:,})" for name, rows in data.candidates[~is_open].sum().items())
        lines += [
            f"{data.candidates.shape[1]} classes (rows that name each): {some_of(counts, 30)}",
            f"{(sizes == 1).sum():,} rows have one candidate, {((sizes > 1) & ~is_open).sum():,} "
            f"have several, and {is_open.sum():,} may be of any class.",
        ]
    elif data.shares is not None:
        shares = zip(data.shares.classes, data.shares.overall, strict=True)
        listed = some_of((f"{name} ({share:.0%})" for name, share in shares), 30)
        lines.append(f"{len(data.shares.classes)} classes (overall share): {listed}")
    return lines + table.notes


def _merged_spellings(name: str, column: pd.Series) -> list[str]:
    """Case seldom carries meaning, but it does in genotypes such as AA and Aa."""
    values = pd.Series(column.dropna().unique()).astype(str).str.strip().drop_duplicates()
    keys = values.map(folded)
    twins = values[keys.duplicated(keep=False)].groupby(keys).agg(" = ".join)
    return [f"In {name}, these count as one category: {some_of(twins, 3)}"] if len(twins) else []
