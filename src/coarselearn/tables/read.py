"""Reading a user's table for a fit: the one way in, for the command and the pipeline alike."""

from dataclasses import dataclass, field

import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import folded
from coarselearn.tables.cells import Cells
from coarselearn.tables.classes import read_candidate_sets, read_labels
from coarselearn.tables.dataset import Dataset
from coarselearn.tables.features import read_features
from coarselearn.tables.formats import read_cells, refuse_footer
from coarselearn.tables.matlab import read_mat
from coarselearn.tables.shares import read_group_shares
from coarselearn.tables.source import TableSource


@dataclass
class ReadTable:
    """A data set, with what its user should hear about how it was read."""

    dataset: Dataset
    cells: pd.DataFrame  # every column as it stands in the file
    left_out: dict[str, str] = field(default_factory=dict)  # column → what it is
    notes: list[str] = field(default_factory=list)


def read_dataset(source: TableSource) -> Dataset:
    """The features, the weak labels and any true labels of a user's table."""
    return read_table(source).dataset


def read_table(source: TableSource) -> ReadTable:
    """`read_dataset`, and how it went."""
    if source.is_mat:
        dataset = read_mat(source.path)
        return ReadTable(dataset, dataset.features)
    named = _named_columns(source)
    cells = read_cells(source.path, source, [name for name, _ in named])
    roles = {cells.find(name): role for name, role in reversed(named)}
    refuse_footer(cells)
    notes: list[str] = []
    candidates = shares = labels = classes = None
    if source.candidates:
        candidates = read_candidate_sets(cells, cells.find(source.candidates), source)
        classes = {folded(name): name for name in candidates.columns}
    if source.group:
        shares, classes = read_group_shares(cells, source, notes)
    if source.labels:
        name = cells.find(source.labels)
        if roles[name] != "the true labels":
            raise InputError(f"Column {name!r} is {roles[name]}, so it cannot be the labels too.")
        labels = read_labels(cells, name, source, classes).reset_index(drop=True)
    names = labels.dropna().unique() if labels is not None else []
    features, left_out = read_features(
        cells, source, roles, set(classes.values()) if classes else names
    )
    dataset = Dataset(
        features.reset_index(drop=True),
        labels,
        candidates,
        shares,
        blocks=_read_blocks(cells, source.block) if source.block else None,
        ids=cells.text(cells.find(source.id)).reset_index(drop=True) if source.id else None,
    )
    return ReadTable(dataset, cells.frame.reset_index(drop=True), left_out, notes)


def _named_columns(source: TableSource) -> list[tuple[str, str]]:
    """Each column that an option names, with its role; of two roles, the first counts."""
    roles = [
        (source.candidates, "the candidates"),
        *((name, "a group") for name in source.group),
        (source.labels, "the true labels"),
        (source.block, "the block"),
        (source.id, "the id"),
        *((name, "ignored") for name in source.ignore),
    ]
    return [(name, role) for name, role in roles if name]


def _read_blocks(cells: Cells, name: str) -> pd.Series:
    """A block's number for each row; a row with an empty cell is a block of its own."""
    name = cells.find(name)
    codes, distinct = pd.factorize(cells.text(name))
    merged, _ = pd.factorize(distinct.map(folded))
    blocks = pd.Series(codes, name=name).map(pd.Series(merged))
    return blocks.fillna(blocks.isna().cumsum() + len(merged)).astype(int)
