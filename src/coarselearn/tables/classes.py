"""Reading class names from cells: candidate sets and true labels."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import folded, tidy
from coarselearn.tables.cells import Cells
from coarselearn.tables.limits import require_few_classes
from coarselearn.tables.notation import NO_VALUE
from coarselearn.tables.source import TableSource

_BETWEEN = re.compile(r"[|;,\r\n]|\sor\s", re.IGNORECASE)
_BRACKETED = re.compile(r"[\[{(](.*)[\]})]", re.DOTALL)  # as Python and JSON write a list
_PERHAPS_EMPTY = {*NO_VALUE, "-", "unknown"}


def read_candidate_sets(cells: Cells, name: str, source: TableSource) -> pd.DataFrame:
    """Rows × classes, true for a row's candidates. An empty cell has every class."""
    text = cells.text(name)
    codes, distinct = pd.factorize(text.fillna(""))
    sets = [_split(cell, source.separator) for cell in distinct]
    if source.separator is None:
        if (unclear := text.str.contains("[|;]") & text.str.contains(",")).any():
            mend = "Give --separator, such as --separator '|', or use one sign."
            cells.refuse(name, unclear, f"may have a comma inside a class name. {mend}")
        sets = _split_at_slashes(sets)
    in_company = {folded(part) for parts in sets if len(parts) > 1 for part in parts}
    _refuse_perhaps_empty(cells, name, source, known=in_company)

    counts: Counter[str] = Counter()
    for parts, rows in zip(sets, np.bincount(codes), strict=True):
        counts.update(dict.fromkeys(parts, rows))
    classes = commonest_spellings(counts)
    require_few_classes(cells.path, len(text), len(classes))
    if len(classes) < 2:
        found = f"only the class {some_of(map(repr, classes.values()))}" if classes else "no class"
        raise InputError(f"{cells.path}: column {name!r} names {found}. It needs at least two.")
    position = {key: at for at, key in enumerate(classes)}
    mask = np.zeros((len(sets), len(classes)), bool)
    for row, parts in zip(mask, sets, strict=True):
        row[[position[folded(part)] for part in parts] or slice(None)] = True
    return pd.DataFrame(mask[codes], columns=list(classes.values()))


def read_labels(
    cells: Cells, name: str, source: TableSource, classes: Mapping[str, Any] | None
) -> pd.Series:
    """True labels, spelt as `classes` (by folded name) spells them; missing where unknown."""
    text = cells.text(name)
    counts = text.value_counts()
    if classes is None:
        _refuse_perhaps_empty(cells, name, source, known=())
        classes = commonest_spellings(counts.to_dict())
        require_few_classes(cells.path, len(text), len(classes))
    keys = {cell: folded(cell) for cell in counts.index}
    strange = [cell for cell, key in keys.items() if key not in {*classes, *NO_VALUE, ""}]
    if strange:
        names = some_of(map(repr, dict.fromkeys(classes.values())), 12)
        cells.refuse(name, text.isin(strange), f"is none of the classes {names}. Correct it.")
    labels = text.map({cell: classes[key] for cell, key in keys.items() if key in classes})
    if not labels.count():
        raise InputError(f"{cells.path}: column {name!r} has no label. Leave out --labels.")
    if labels.dtype.kind in "if":
        return labels.astype("Int64" if labels.hasnans else int)
    return labels


def commonest_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each folded name's most frequent spelling, in the order of those spellings.

    >>> commonest_spellings({"Wren": 1, "wren": 5, "Robin ": 2})
    {'robin': 'Robin', 'wren': 'wren'}
    """
    rarest_first = sorted(counts, key=lambda spelling: (counts[spelling], spelling))
    chosen = {folded(spelling): tidy(spelling) for spelling in rarest_first}
    return dict(sorted(chosen.items(), key=lambda item: item[1]))


def _split(cell: str, separator: str | None) -> list[str]:
    if separator is not None:
        parts = cell.split(separator)
    elif listed := _BRACKETED.fullmatch(cell):
        parts = [part.strip().strip("'\"") for part in _BETWEEN.split(listed[1])]
    else:
        parts = _BETWEEN.split(cell)
    return [tidy(part) for part in parts if folded(part)]


def _split_at_slashes(sets: list[list[str]]) -> list[list[str]]:
    """wren/robin is two classes if both occur elsewhere; HIV/AIDS is one."""
    known = {folded(part) for parts in sets for part in parts}

    def pieces(part: str) -> list[str]:
        split = [tidy(piece) for piece in part.split("/")]
        return split if known.issuperset(map(folded, split)) else [part]

    return [[piece for part in parts for piece in pieces(part)] for parts in sets]


def _refuse_perhaps_empty(
    cells: Cells, name: str, source: TableSource, known: Iterable[str]
) -> None:
    """NA may be North America. Once --missing says what is empty, all else is a class."""
    text = cells.text(name)
    unclear = text.str.lower().isin(_PERHAPS_EMPTY.difference(known, ["."]))
    if unclear.any() and not source.missing:
        mend = f"Give --missing {text[unclear].iloc[0]!r} if it is empty, or --missing '' if not."
        cells.refuse(name, unclear, f"may be a class or an empty cell. {mend}")
