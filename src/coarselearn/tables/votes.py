"""Annotators' answers: a column for each annotator, or a table with a row for each answer."""

import re
import shlex
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.readings import Reading, settle
from coarselearn.features.written.cells import Cells
from coarselearn.tables.formats import read_cells
from coarselearn.tables.keys import in_one_spelling, key_column, positions
from coarselearn.tables.source import TableSource
from coarselearn.votes import Votes

_ANNOTATOR = re.compile(r"(?i)(annotator|worker|rater|coder|user|judge|labell?er)[ _]?(id|name)?")
_ANSWER = re.compile(r"(?i)answer|label|vote|class|choice|response|annotation")


@dataclass
class Ballots:
    """A column of answers, with the row that each is about and the annotator who gave it."""

    cells: Cells
    column: str
    rows: np.ndarray
    annotators: np.ndarray


def find_ballots(cells: Cells, ids: pd.Series | None, source: TableSource) -> list[Ballots]:
    """Wherever the options say that there are answers."""
    rows = np.arange(len(cells.frame))
    names = list(dict.fromkeys(map(cells.find, source.votes)))
    found = [Ballots(cells, name, rows, np.full(len(rows), name, object)) for name in names]
    return found if ids is None or not source.votes_table else [*found, _long(cells, ids, source)]


def as_votes(ballots: list[Ballots], answers: list[pd.Series], rows: int) -> Votes:
    """`answers` has, for each of the `ballots`, the classes that it names by position."""
    pairs = list(zip(ballots, answers, strict=True))
    return Votes.from_long(
        np.concatenate([each.rows[given.index] for each, given in pairs]),
        np.concatenate([each.annotators[given.index] for each, given in pairs]),
        pd.concat(answers).infer_objects(),
        ids=np.arange(rows),
    )


def _long(cells: Cells, ids: pd.Series, source: TableSource) -> Ballots:
    assert source.votes_table
    name = str(ids.name)
    if (twice := ids.duplicated(keep=False) & ids.notna()).any():
        cells.refuse(name, twice, "is the id of several rows. Give each row an id of its own.")
    options = source.model_copy(update={"sheet": None})
    expected = [name, source.annotator or "annotator", source.answer or "answer"]
    table = read_cells(source.votes_table, options, expected)
    key = key_column(table, name, ids)
    found = positions(table.text(key), pd.Index(ids.fillna("")), source.case)
    if (found < 0).all():
        raise InputError(f"{table.path} has no column with the ids of column {name!r}.")
    if len(spare := table.text(key)[found < 0].dropna().unique()):
        table.notes.append(
            f"{table.path}: no row has the id {some_of(map(repr, spare))}; not used."
        )
    table, found = table.rows(found >= 0), found[found >= 0]
    annotator, answer = _roles(table, key, found, source)
    annotators = in_one_spelling(table.text(annotator), source.case)[0]
    if (nameless := annotators.isna() & table.text(answer).notna()).any():
        table.refuse(annotator, nameless, "needs the annotator's name. Fill it in.")
    cells.notes += [
        *table.notes,
        f"{table.path}: each {annotator!r} gave the {answer!r} beside it.",
    ]
    return Ballots(table, answer, found, annotators.to_numpy(object))


def _roles(table: Cells, key: str, rows: np.ndarray, source: TableSource) -> tuple[str, str]:
    """The columns of annotators and of answers. Within a row, answers repeat and annotators not."""
    names = [name for name in table.frame.columns.drop(key) if not name.startswith("Unnamed: ")]
    repeats = {
        name: pd.DataFrame({"row": rows, "cell": table.text(name).array}).duplicated().mean()
        for name in names
    }
    who, what = (
        [table.find(stated)] if stated else [name for name in names if pattern.fullmatch(name)]
        for stated, pattern in ((source.annotator, _ANNOTATOR), (source.answer, _ANSWER))
    )
    readings = [
        Reading(
            (annotator, answer),
            f"each {annotator!r} gave the {answer!r}",
            f"--annotator {shlex.quote(annotator)} --answer {shlex.quote(answer)}",
            proved=bool(who and what)
            or (len(names) == 2 and bool(who or what or repeats[answer] > 3 * repeats[annotator])),
        )
        for annotator, answer in permutations(sorted(names, key=repeats.__getitem__), 2)
        if annotator in (who or names) and answer in (what or names)
    ]
    return settle(
        readings, lambda: f"{table.path} needs one column of annotators and one of answers."
    ).value
