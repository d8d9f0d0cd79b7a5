"""Reading which rows are in which group, and matching tables to groups by id."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of

_EXPECTED = (
    "groups should hold one id for each row, or several columns of ids, "
    "or be a sparse rows × groups matrix."
)


@dataclass
class Grouping:
    """The groups of one column of ids: `member` is groups × rows, in the order of `ids`."""

    member: sparse.csr_array
    ids: pd.Index
    name: Any = None

    def named(self, which: Array) -> str:
        """Some of the groups, for a message."""
        return quoted(self.ids[which]) + self._of_column

    def match(self, table: Any, what: str) -> Any:
        """Put the rows of a Series or DataFrame in the order of the groups."""
        given = table.index.to_flat_index()
        if given.has_duplicates:
            repeated = quoted(given[given.duplicated()].unique())
            raise InputError(
                f"Groups {repeated}{self._of_column} appear more than once in {what}. "
                "Keep one entry for each group."
            )
        position = given.get_indexer(self.ids)
        if (position >= 0).all() and len(given) == len(self.ids):
            return table.iloc[position]
        _refuse_lookalikes([*self.ids, *given])
        faults = []
        if (position < 0).any():
            faults.append(
                f"Groups {self.named(position < 0)} have no {what}. "
                "Add them, or empty those rows' ids to put the rows in no group."
            )
        if len(unknown := given.delete(position[position >= 0])):
            faults.append(
                f"No row is in groups {quoted(unknown)}{self._of_column}, which appear in {what}. "
                "Correct their ids or remove them."
            )
        raise InputError(" ".join(faults))

    @property
    def _of_column(self) -> str:
        return "" if self.name is None else f" of column {self.name!r}"


def read_groupings(groups: Any) -> list[Grouping]:
    """One grouping for each column of ids, or one for a sparse rows × groups matrix."""
    if sparse.issparse(groups):
        return [_from_matrix(groups)]
    if not isinstance(groups, pd.DataFrame):
        # As objects, because NumPy would turn the list [1, "1"] into two equal strings.
        ids = groups if hasattr(groups, "dtype") else np.array(groups, dtype=object)
        if ids.ndim not in (1, 2):
            raise InputError(_EXPECTED)
        if ids.ndim == 1:
            return [_from_ids(ids)]
        groups = pd.DataFrame(ids)
    if not len(groups.columns):
        raise InputError("groups has no column of ids.")
    return [_from_ids(ids, name) for name, ids in groups.items()]


def for_each(groupings: list[Grouping], value: Any, what: str) -> list[Any]:
    """Deal an argument out to the columns of ids: a list in their order, or a dict by name."""
    names = [grouping.name for grouping in groupings]
    if names == [None]:
        return [value]
    if isinstance(value, list | tuple) and len(value) == len(names):
        return list(value)
    if isinstance(value, Mapping) and set(value) == set(names):
        return [value[name] for name in names]
    if len(names) == 1 or value is None or np.isscalar(value):
        return [value] * len(names)
    raise InputError(
        f"groups has the columns {quoted(names)}, so {what} should be a list with an entry for "
        "each, or a dict by those names."
    )


def indicator(codes: Array, n_groups: int) -> sparse.csr_array:
    """Groups × rows, from each row's group number; −1 is no group."""
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (codes[rows], rows)), (n_groups, len(codes)))


def disjoint_layers(member: sparse.csr_array) -> Array:
    """Give each group in turn the lowest number that no group overlapping it has."""
    layers = np.zeros(member.shape[0], dtype=np.intp)
    if member.sum(axis=0).max(initial=0) <= 1:
        return layers
    taken = np.zeros(member.shape[1], dtype=object)  # a bit for each layer that holds the row
    for group, rows in enumerate(rows_of_groups(member)):
        used = np.bitwise_or.reduce(taken[rows])
        lowest_free = ~used & (used + 1)
        taken[rows] |= lowest_free
        layers[group] = lowest_free.bit_length() - 1
    return layers


def rows_of_groups(member: sparse.csr_array) -> list[Array]:
    """The row numbers of each group."""
    return np.split(member.indices, member.indptr[1:])[:-1]


def quoted(ids: Iterable[Any]) -> str:
    """The first few ids, written so that 7 and '7' differ."""
    return some_of(repr(id_.item() if isinstance(id_, np.generic) else id_) for id_ in ids)


def _from_ids(column: Any, name: Any = None) -> Grouping:
    try:
        codes, found = pd.factorize(column, sort=True)
    except TypeError:
        raise InputError(_EXPECTED) from None
    ids = pd.Index(np.asarray(found), tupleize_cols=False).infer_objects()
    if ids.dtype == object:
        _refuse_lookalikes(ids)
    return Grouping(indicator(codes, len(ids)), ids, name)


def _from_matrix(matrix: Any) -> Grouping:
    member = sparse.csr_array(matrix.T, dtype=np.float64, copy=True)
    member.sum_duplicates()
    member.eliminate_zeros()
    grouping = Grouping(member, pd.RangeIndex(member.shape[0]))
    if (member.data != 1).any():
        odd = np.unique(member.tocoo().row[member.data != 1])
        raise InputError(f"Groups {grouping.named(odd)} have entries other than 0 and 1.")
    if (empty := np.diff(member.indptr) == 0).any():
        raise InputError(f"No row is in groups {grouping.named(empty)}. Remove those columns.")
    return grouping


def _refuse_lookalikes(ids: Iterable[Any]) -> None:
    first: dict[str, Any] = {}
    pairs = []
    for id_ in ids:
        text = str(int(id_) if isinstance(id_, float) and id_.is_integer() else id_)
        if first.setdefault(text, id_) != id_ and not pd.isna(id_):
            pairs.append(f"{quoted([first[text]])} and {quoted([id_])}")
    if pairs:
        raise InputError(
            f"Some group ids differ only in type: {some_of(pairs)}. "
            "Make all ids text, or all numbers."
        )
