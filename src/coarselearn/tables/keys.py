"""The ids by which two tables are joined, in one column or in several."""

import numpy as np
import pandas as pd

from coarselearn.common.spelling import commonest_spellings, match_names, rival_codes
from coarselearn.features.written.cells import Cells


def key_names(key: str, cells: Cells | None = None) -> list[str]:
    """The columns of a key such as county+precinct, unless one column has that very name."""
    if cells is not None and cells.has(key):
        return [key]
    return [part.strip() for part in key.split("+") if part.strip()] or [key]


def joined(parts: list[pd.Series]) -> pd.Series:
    """One id from a key's columns; missing where any of them is."""
    ids = parts[0]
    for part in parts[1:]:
        ids = ids + " + " + part
    return ids


def respelt(column: pd.Series, spellings: dict[str, str]) -> pd.Series:
    """The column with each value replaced; missing where `spellings` lacks it."""
    codes, distinct = pd.factorize(column)
    values = pd.array([spellings.get(value) for value in distinct.tolist()], "str")
    return pd.Series(values.take(codes, allow_fill=True), column.index, name=column.name)


def in_one_spelling(column: pd.Series, case: str | None) -> tuple[pd.Series, list[str]]:
    """Categories or ids, where case counts only in codes; and the spellings that were merged."""
    counts = column.value_counts(sort=False)
    rough = counts.index.str.normalize("NFKC").str.lower().str.replace(r"[\s.]|0$", "", regex=True)
    alike = counts[rough.duplicated(keep=False)].to_dict()
    if not alike:
        return column, []
    fold = case == "fold" or (case is None and not rival_codes(alike))
    changed = {old: new for old, new in commonest_spellings(alike, fold=fold).items() if old != new}
    spellings = {value: changed.get(value, value) for value in counts.index.tolist()}
    return respelt(column, spellings), [f"{old} = {new}" for old, new in changed.items()]


def positions(ids: pd.Series, known: pd.Index, case: str | None) -> np.ndarray:
    """Each row's position among the `known` ids; −1 where it is none of them, or is missing."""
    codes, distinct = pd.factorize(ids)
    found = match_names(distinct.tolist(), known.tolist(), fold=case != "keep")
    return np.array([*found, -1])[codes]


def key_column(cells: Cells, name: str, ids: pd.Series | None) -> str:
    """The column of that name, or else the one that holds the most of these ids."""
    if ids is None or cells.has(name):
        return cells.find(name)
    wanted = ids.dropna().drop_duplicates().head(1000)

    def held(column: str) -> tuple[int, int]:
        values = pd.Index(cells.text(column).dropna().unique())
        return (positions(wanted, values, None) >= 0).sum(), wanted.isin(values).sum()

    # A saved row index holds the ids 1, 2, 3… as well, so of equals a named column wins.
    return max(cells.frame.columns, key=lambda c: (held(c), not c.startswith("Unnamed: ")))
