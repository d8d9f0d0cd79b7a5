"""Reading the classes that columns name: candidate sets, annotators' answers and true labels."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.candidates.taxonomy import Taxonomy
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.readings import Reading, settle
from coarselearn.common.spelling import commonest_spellings, folded, match_names, rival_codes
from coarselearn.features.written.cells import Cells
from coarselearn.features.written.notation import NO_VALUE, TRUTHS
from coarselearn.tables.formats import read_cells
from coarselearn.tables.limits import require_few_classes
from coarselearn.tables.sets import split_cells
from coarselearn.tables.source import FileOptions, TableSource

_PERHAPS_EMPTY = {*NO_VALUE, "-", "unknown"} - {"."}


@dataclass
class Classes:
    """Classes that are known from elsewhere: from a table of totals, or from a model."""

    by_name: dict[str, Any] = field(default_factory=dict)  # a class may have several names
    is_closed: bool = False  # whether any other name is a mistake
    rest: str | None = None  # the class of any other name

    @classmethod
    def of(cls, classes: Iterable[Any], positive: str | None = None, **rules: Any) -> "Classes":
        """The classes 0 and 1 are also called no and yes, or by the name of the `positive` one."""
        by_name = {str(each): each for each in classes}
        if list(by_name.values()) == [0, 1]:
            both = list(by_name.values())
            others = {**TRUTHS, **({positive: 1} if positive else {})}
            by_name |= {name: both[int(at)] for name, at in others.items() if name not in by_name}
        return cls(by_name, **rules)

    @property
    def all(self) -> list[Any]:
        return list(dict.fromkeys(self.by_name.values()))


@dataclass
class Named:
    """The classes in each distinct cell of some columns. A cell with none says nothing."""

    classes: list[Any]
    in_cell: dict[str, list[Any]]
    texts: list[pd.Series]  # the columns

    def mask(self, column: int) -> pd.DataFrame:
        """Rows × classes, true for a row's candidates. An empty cell has every class."""
        codes, distinct = pd.factorize(self.texts[column])
        position = {name: at for at, name in enumerate(self.classes)}
        mask = np.zeros((len(distinct) + 1, len(self.classes)), bool)
        for row, cell in zip(mask, [*distinct.tolist(), ""], strict=True):
            row[[position[name] for name in self.in_cell.get(cell, [])] or slice(None)] = True
        return pd.DataFrame(mask[codes], columns=self.classes)

    def answers(self, column: int) -> pd.Series:
        """An entry for each class that a row names, indexed by the row's position."""
        codes, distinct = pd.factorize(self.texts[column])
        sets = pd.Series([self.in_cell[cell] for cell in distinct.tolist()], dtype=object)
        entries = sets.explode().dropna().rename("answer")
        rows = pd.DataFrame({"cell": codes})[codes >= 0]
        return rows.join(entries, on="cell", how="inner")["answer"]


def read_named(columns: Sequence[tuple[Cells, str]], source: TableSource, known: Classes) -> Named:
    """Columns of candidates and of answers, read together so that each bears the others out."""
    texts = [cells.text(name, keep_codes=True) for cells, name in columns]
    rows: Counter[str] = Counter()
    for text in texts:
        rows.update(text.value_counts().to_dict())

    def place(cell: str) -> str:
        at = next(at for at, text in enumerate(texts) if (text == cell).any())
        return columns[at][0].place(columns[at][1], texts[at] == cell)

    first = columns[0][0]
    # A column of ids or prose is refused before the slow work. A class has but a few spellings.
    unsigned = ~pd.Series(list(rows), dtype="str").str.contains(r"[|;,/\n\[]| or ")
    require_few_classes(first.path, 1, unsigned.sum() // 10)
    pairs = _read_taxonomy(source.taxonomy, source) if source.taxonomy else []
    given = {*known.by_name, *(name for pair in pairs for name in pair if name)}
    given |= {f"not {name}" for name in given if pairs}
    codes = {code for cells, name in columns for code in cells.codes(name)}
    whole = [*given, *codes, *_PERHAPS_EMPTY.intersection(map(folded, rows))]
    sets, doubtful = split_cells(rows, source.separator, whole, place)
    if doubtful:
        first.notes.append(
            f"Each is one class, as its parts never occur apart: {_listed(doubtful)}."
        )
    in_company = {folded(name) for names in sets.values() if len(names) > 1 for name in names}
    for cell in rows:
        is_class = folded(cell) in in_company or (cell in given and cell not in codes)
        if not is_class and _is_empty(cell, columns, source, place):
            sets[cell] = []
    in_cell: dict[str, list[Any]] = _in_one_spelling(sets, rows, source, first)
    names = sorted({name for each in in_cell.values() for name in each})
    require_few_classes(first.path, len(first.frame), len(names) // (2 if pairs else 1))
    if pairs:
        with _located(str, source.taxonomy):
            taxonomy = Taxonomy(pairs, names)
        for cell, each in in_cell.items():
            with _located(place, cell):
                in_cell[cell] = each and taxonomy.candidates(each)
        names = taxonomy.classes
    meant = _among(names, known, source)
    for cell, each in in_cell.items():
        if strange := [name for name in each if name not in meant]:
            raise InputError(
                f"{place(cell)} names {strange[0]!r}, which is none of the classes "
                f"{_listed(known.all)}. Correct it."
            )
        in_cell[cell] = list(dict.fromkeys(meant[name] for name in each))
    classes = list(dict.fromkeys([*known.all, *meant.values()]))
    require_few_classes(first.path, len(first.frame), len(classes))
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no class"
        mend = " If letter case matters, give --case keep." * (len(rows) > 1)
        listed = _listed(name for _, name in columns)
        raise InputError(
            f"{first.path}: column {listed} names {found}. It needs at least two.{mend}"
        )
    return Named(sorted(classes, key=lambda name: (isinstance(name, str), name)), in_cell, texts)


def read_labels(cells: Cells, name: str, source: TableSource, known: Classes) -> pd.Series:
    """True labels, spelt as the `known` classes are; missing where there is none."""
    text = cells.text(name, keep_codes=True)
    rows = text.value_counts().to_dict()
    codes = cells.codes(name)
    sets = {}
    for cell, at in zip(rows, match_names(list(rows), list(known.by_name)), strict=True):
        if known.by_name:
            is_empty = at < 0 and (cell in codes or folded(cell) in (*NO_VALUE, ""))
        else:
            is_empty = _is_empty(
                cell, [(cells, name)], source, lambda c: cells.place(name, text == c)
            )
        if not is_empty:
            sets[cell] = [cell]
    if not known.by_name:
        sets = _in_one_spelling(sets, rows, source, cells)
    meant = _among([each for (each,) in sets.values()], known, source)
    require_few_classes(cells.path, len(text), len(set(meant.values())))
    if strange := [cell for cell, (each,) in sets.items() if each not in meant]:
        complaint = f"is none of the classes {_listed(known.all)}. Correct it."
        cells.refuse(name, text.isin(strange), complaint)
    labels = text.map({cell: meant[each] for cell, (each,) in sets.items()})
    if not labels.count():
        raise InputError(f"{cells.path}: column {name!r} has no label. Leave out --labels.")
    if labels.dtype.kind in "if":
        labels = labels.astype("Int64" if labels.hasnans else int)
    return labels.reset_index(drop=True)


def _listed(names: Iterable[Any]) -> str:
    return some_of(map(repr, names), 12)


@contextmanager
def _located(place: Callable[[Any], str], thing: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place(thing)}: {error}") from None


def _among(names: Sequence[str], known: Classes, source: TableSource) -> dict[str, Any]:
    """The class that each name stands for, unless it is a mistake."""
    classes = list(known.by_name.values())
    found = match_names(names, list(known.by_name), fold=source.case != "keep")
    return {
        name: classes[at] if at >= 0 else known.rest or name
        for name, at in zip(names, found, strict=True)
        if at >= 0 or known.rest or not known.is_closed
    }


def _is_empty(
    cell: str,
    columns: Sequence[tuple[Cells, str]],
    source: TableSource,
    place: Callable[[str], str],
) -> bool:
    """NA may be North America, and -1 a class as well as the features' code for an empty cell."""
    cells, name = columns[0]
    if not any(cell in each.codes(column) for each, column in columns):
        if source.missing or folded(cell) not in _PERHAPS_EMPTY:
            return False
        ways = [
            ("it is empty", f"--missing {shlex.quote(cell)}"),
            ("it is a class", "--missing ''"),
        ]
    else:
        own = [name for _, name in columns]
        is_shared = cell in source.missing and _is_numeric(cells.text(name, keep_codes=True))
        others = cells.frame.columns.difference([*own, source.labels or ""]) if is_shared else []
        users = [
            other
            for other in others
            if cells.text(other, keep_codes=True).isin([cell, f"{cell}.0"]).any()
        ]
        if not users:
            return True
        only = [shlex.quote(f"{each}={cell}") for each in (name, *users)]
        ways = [
            ("it is empty", " ".join(f"--missing {each}" for each in only)),
            ("it is a class", " ".join(f"--missing {each}" for each in only[1:])),
        ]
    readings = [Reading(at == 0, meaning, option) for at, (meaning, option) in enumerate(ways)]
    return settle(readings, lambda: f"{place(cell)} may be a class or an empty cell.").value


def _is_numeric(text: pd.Series) -> bool:
    return not text.drop_duplicates().str.contains("[A-Za-z]").any()


def _in_one_spelling(
    sets: Mapping[str, list[str]], rows: Mapping[str, int], source: TableSource, cells: Cells
) -> dict[str, list[str]]:
    """Spellings that differ in case are one class, unless sets hold them side by side."""
    counts: Counter[str] = Counter()
    for cell, names in sets.items():
        counts.update(dict.fromkeys(names, rows[cell]))
    twins = (cell for cell, names in sets.items() if len(set(map(folded, names))) < len(set(names)))
    are_apart = sum(rows[cell] for cell in twins) > max(sum(rows.values()) / 100, 1)
    rivals = rival_codes(counts)
    proved = source.case or ("keep" if are_apart else None if rivals else "fold")
    meanings = {"keep": "they are different classes", "fold": "they are one"}
    case = settle(
        (Reading(way, text, f"--case {way}", way == proved) for way, text in meanings.items()),
        lambda: f"{cells.path}: the names {_listed(rivals)} differ only in letter case.",
    ).value
    spelt = commonest_spellings(counts, fold=case == "fold")
    if merged := [f"{old} = {new}" for old, new in spelt.items() if old != new]:
        cells.notes.append(f"Taken for one class (--case keep parts them): {some_of(merged)}.")
    return {
        cell: list(dict.fromkeys(spelt[name] for name in names)) for cell, names in sets.items()
    }


def _read_taxonomy(path: Path, source: TableSource) -> list[tuple[str, str]]:
    """Pairs of a name and a class that it stands for."""
    options = FileOptions(encoding=source.encoding)
    cells = read_cells(path, options, ["name", "class"], is_totals=True)
    levels = [
        cells.text(name).fillna("") for name in cells.frame if not name.startswith("Unnamed: ")
    ]
    if cells.has("name") and cells.has("class"):
        levels = [cells.text(cells.find(name)).fillna("") for name in ("name", "class")]
    elif cells.has("parent") and len(levels) == 2:
        levels.sort(key=lambda level: folded(level.name) != "parent")
    else:
        raise InputError(
            f"{path} needs the columns 'name' and 'class', with a row for each class that a name "
            f"stands for. It has {_listed(cells.frame.columns)}."
        )
    return list(zip(*levels, strict=True))
