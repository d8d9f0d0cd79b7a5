"""Telling users how their table was read."""

from collections.abc import Iterator
from pathlib import Path

from coarselearn.common.errors import some_of
from coarselearn.common.spelling import counted
from coarselearn.features.kinds import kinds_of
from coarselearn.features.written.remembered import notation_of
from coarselearn.tables.dataset import Dataset
from coarselearn.tables.read import ReadTable

_TITLES = {
    "number": "Numbers",
    "date": "Dates",
    "category": "Categories",
    "text": "Text",
    "vector": "Vectors",
}


def describe(path: Path, table: ReadTable) -> list[str]:
    """The rows, the columns used and left out, the evidence, and each reading that was chosen."""
    data = table.dataset
    lines = [f"Read {counted(len(data.features), 'row')} from {path}."]
    kinds = kinds_of(data.features)
    for kind, title in _TITLES.items():
        if names := [name for name in kinds if kinds[name] == kind]:
            lines.append(f"{title}: {some_of(names, 20)}")
    if notation := notation_of(data.features):
        lines += ["Numbers have a decimal comma."] * (notation["decimal"] == ",")
        lines += [f"Dates are {notation['dates']}."] * bool(notation["dates"])
    if table.left_out:
        lines.append("Left out (--keep brings back a feature):")
        lines += [f"  {name}: {reason}" for name, reason in table.left_out.items()]
    return [*lines, *table.notes, *_evidence(data)]


def _evidence(data: Dataset) -> Iterator[str]:
    if data.shares is not None:
        shares = zip(data.shares.classes, data.shares.overall, strict=True)
        listed = some_of((f"{name} ({share:.0%})" for name, share in shares), 30)
        yield f"{len(data.shares.classes)} classes (overall share): {listed}"
    if data.weights is not None:
        yield f"The rows stand for {data.weights.sum():,.0f} people."
    if data.candidates is not None:
        sizes = data.candidates.sum(axis=1)
        is_open = sizes == data.candidates.shape[1]
        counts = (f"{name} ({rows:,})" for name, rows in data.candidates[~is_open].sum().items())
        yield f"{data.candidates.shape[1]} classes (rows that name each): {some_of(counts, 30)}"
        yield (
            f"{(sizes == 1).sum():,} rows have one candidate, {((sizes > 1) & ~is_open).sum():,} "
            f"have several, and {is_open.sum():,} may be of any class."
        )
    if data.votes is not None:
        tally = data.votes.tally()
        votes = zip(data.votes.classes, tally.sum(axis=0), strict=True)
        listed = some_of((f"{name} ({count:,.0f})" for name, count in votes), 30)
        yield f"{len(data.votes.classes)} classes (votes for each): {listed}"
        yield (
            f"{counted(len(data.votes.annotators), 'annotator')} gave {tally.sum():,.0f} votes. "
            f"Rows with no vote: {(~tally.any(axis=1)).sum():,}."
        )
