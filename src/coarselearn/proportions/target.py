"""The target of learning from proportions: which rows are in which group, and its class shares."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.proportions.membership import (
    disjoint_layers,
    for_each,
    indicator,
    quoted,
    read_groupings,
)
from coarselearn.proportions.share_table import read_table

_PER_GROUP = ("shares", "low", "high", "variance", "ids", "grouping", "cut")


class GroupShares:
    """Class shares of groups of rows: the `y` of every learner from proportions.

    Parameters
    ----------
    groups : array (rows,), table (rows, columns) or sparse matrix (rows, groups)
        Each row's group id; a missing id puts the row in no group. Several columns of ids give
        overlapping groups, as does a 0/1 matrix, whose ids are its column numbers.
    shares : DataFrame, Series or dict
        Keyed by group id: a column for each class, or the positive share alone (the classes are
        then 0 and 1). A cell may be a range: a `pd.Interval`, or text such as "<0.05".
        For several columns of ids, a list of such tables or a dict by column name.
    labels : array (rows,), optional
        The exact class of some rows, and None or NaN for the others. Each becomes a group of one.
    noise : float
        Standard deviation, in counts, of noise added for privacy. Shares may then leave [0, 1].
    rounding : float
        The step to which the shares were rounded.
    sample_size : float, optional
        How many rows a share was counted on, if not on just the group's rows.

    The last three may also be keyed by group id, and given for each column of ids, like `shares`.

    Attributes
    ----------
    member : csr_array (groups, rows) of 0 and 1
    shares : array (groups, classes)
        Each group's sum to one. A range is represented by a point inside it.
    low, high : array (groups, classes)
        The ends of a range, or else equal to `shares`.
    variance : array (groups,)
        Of a share, from the stated noise, rounding and sampling; 0 if it is exact.
    ids : array (groups,)
        For an exactly labelled row, its row number.
    grouping : array (groups,)
        The column of ids that a group came from; exact labels come last. Groups of one grouping
        never overlap: a matrix is divided into groupings to make that so.
    cut : array (groups,) of bool
        Whether slicing has left a group with other rows than those that its shares describe.
    classes : array (classes,), sorted

    Examples
    --------
    >>> y = GroupShares(["north", "south", "north", None], {"south": 1.0, "north": 0.5})
    >>> y
    GroupShares(4 rows, 2 groups, classes 0, 1)
    >>> y.shares
    array([[0.5, 0.5],
           [0. , 1. ]])
    """

    member: sparse.csr_array
    shares: Array
    low: Array
    high: Array
    variance: Array
    ids: Array
    grouping: Array
    cut: Array
    classes: Array

    def __init__(
        self,
        groups: Any,
        shares: Any,
        *,
        labels: Any = None,
        noise: Any = 0.0,
        rounding: Any = 0.0,
        sample_size: Any = None,
    ) -> None:
        self._read(groups, shares, labels, noise, rounding, sample_size, counts=False)

    @classmethod
    def from_counts(
        cls,
        groups: Any,
        counts: Any,
        *,
        labels: Any = None,
        noise: Any = 0.0,
        rounding: Any = 0.0,
        sample_size: Any = None,
    ) -> Self:
        """Take counts in place of shares: out of a group's rows, or else out of `sample_size`.

        `rounding` is in counts too. A suppressed count is a range such as "<5" or "1-4".

        >>> GroupShares.from_counts(["a"] * 10, {"a": "<5"}).high
        array([[1. , 0.4]])
        """
        target = cls.__new__(cls)
        target._read(groups, counts, labels, noise, rounding, sample_size, counts=True)
        return target

    @classmethod
    def from_labels(cls, labels: Any) -> Self:
        """Make each row a group of one."""
        labels = column_or_1d(labels, warn=True)
        if (missing := pd.isna(labels)).any():
            raise InputError(
                f"y has NaN or None in rows {some_of(np.flatnonzero(missing))} (counted from 0). "
                "To mix labelled rows with groups, pass GroupShares(groups, shares, labels=y)."
            )
        check_classification_targets(labels)
        target = cls.__new__(cls)
        target.classes, codes = np.unique(labels, return_inverse=True)
        target._assemble([target._singletons(codes)])
        return target

    @property
    def sizes(self) -> Array:
        """The number of rows in each group."""
        return np.diff(self.member.indptr).astype(np.intp)

    @property
    def averaging(self) -> sparse.csr_array:
        """Groups × rows: `averaging @ X` holds the groups' means."""
        return sparse.diags_array(1 / self.sizes) @ self.member

    @property
    def clipped(self) -> Array:
        """The shares, moved back into [0, 1] if noise took them out of it."""
        shares = np.maximum(self.shares, 0)
        return shares / shares.sum(axis=1, keepdims=True)

    @property
    def overall(self) -> Array:
        """Each class's share over all groups, weighted by their sizes."""
        total = np.maximum(self.sizes @ self.shares, 0)
        return total / total.sum()

    def select(self, groups: Any) -> Self:
        """Keep some groups, given by position or as a mask, and all rows."""
        positions = np.arange(len(self.ids))[groups]
        chosen = copy(self)
        chosen.member = self.member[positions]
        for name in _PER_GROUP:
            setattr(chosen, name, getattr(self, name)[positions])
        return chosen

    def whole_groups(self, rows: Any) -> Self:
        """Keep some rows, and only the groups that lie wholly among them."""
        part = self[rows]
        return part.select(~part.cut)

    def __getitem__(self, rows: Any) -> Self:
        """Keep some rows, and the groups that have any of them."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        lost_or_repeated = np.bincount(rows, minlength=len(self)) != 1
        part = copy(self)
        part.member = self.member[:, rows].sorted_indices()
        part.cut = self.cut | ((self.member @ lost_or_repeated > 0) & (self.sizes > 1))
        return part.select(part.sizes > 0)

    def __len__(self) -> int:
        return self.member.shape[1]

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and classes. scikit-learn slices by rows whatever has a shape."""
        return len(self), len(self.classes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Rows × classes: the mean shares of a row's groups, or the overall shares if in none."""
        memberships = self.member.sum(axis=0)[:, None]
        means = self.member.T @ self.clipped / np.maximum(memberships, 1)
        return np.asarray(np.where(memberships > 0, means, self.overall), dtype=dtype)

    def __repr__(self) -> str:
        return (
            f"GroupShares({len(self):,} rows, {len(self.ids):,} groups, "
            f"classes {quoted(self.classes)})"
        )

    def _read(
        self,
        groups: Any,
        table: Any,
        labels: Any,
        noise: Any,
        rounding: Any,
        sample_size: Any,
        *,
        counts: bool,
    ) -> None:
        groupings = read_groupings(groups)
        dealt = zip(
            groupings,
            for_each(groupings, table, "counts" if counts else "shares"),
            for_each(groupings, noise, "noise"),
            for_each(groupings, rounding, "rounding"),
            for_each(groupings, sample_size, "sample_size"),
            strict=True,
        )
        tables = [read_table(*arguments, counts=counts) for arguments in dealt]
        self.classes = np.array(tables[0].classes.tolist())
        parts = []
        for grouping, read in zip(groupings, tables, strict=True):
            if read.classes.tolist() != self.classes.tolist():
                raise InputError(
                    f"The table for column {grouping.name!r} has the classes "
                    f"{quoted(read.classes)}, but the first has {quoted(self.classes)}."
                )
            ids = grouping.ids.to_numpy(object)
            parts.append((grouping.member, ids, read.shares, read.low, read.high, read.variance))
        if labels is not None:
            parts.append(self._singletons(self._class_numbers(labels, parts[0][0].shape[1])))
        self._assemble(parts)

    def _class_numbers(self, labels: Any, n_rows: int) -> Array:
        labels = np.asarray(labels, dtype=object)
        if labels.shape != (n_rows,):
            raise InputError(
                f"labels should have an entry for each of the {n_rows:,} rows, None where unknown."
            )
        codes, found = pd.factorize(labels)
        number = {name: index for index, name in enumerate(self.classes.tolist())}
        if unknown := [label for label in found if label not in number]:
            raise InputError(
                f"The labels {quoted(unknown)} are not among the classes {quoted(self.classes)}."
            )
        return np.array([*(number[label] for label in found), -1])[codes]

    def _singletons(self, codes: Array) -> tuple[Any, ...]:
        """A group for each row whose class number is not −1."""
        known = codes >= 0
        member = indicator(np.where(known, known.cumsum() - 1, -1), known.sum())
        shares = np.eye(len(self.classes))[codes[known]]
        ids = np.flatnonzero(known).astype(object)
        return member, ids, shares, shares, shares, np.zeros(len(ids))

    def _assemble(self, parts: list[tuple[Any, ...]]) -> None:
        members, *columns = zip(*parts, strict=True)
        self.member = sparse.vstack(members, format="csr")
        self.ids, self.shares, self.low, self.high, self.variance = map(np.concatenate, columns)
        self.cut = np.zeros(len(self.ids), dtype=bool)
        layers, first = [], 0
        for member in members:
            layers.append(first + disjoint_layers(member))
            first = layers[-1].max(initial=first) + 1
        self.grouping = np.concatenate(layers)


def read_shares(y: Any, n_rows: int | None = None) -> GroupShares:
    """Any learner's `y` as whole groups; plain labels become groups of one.

    Folds can follow only one grouping, so groups of later groupings that they cut are left out.
    """
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if not isinstance(y, GroupShares):
        y = GroupShares.from_labels(y)
    if n_rows is not None and n_rows != len(y):
        raise InputError(f"X has {n_rows:,} rows, but y describes {len(y):,}.")
    if not len(y.ids):
        raise InputError("None of these rows is in a group or has a label.")
    refused = y.cut & ((y.grouping == 0) | y.cut.all())
    if refused.any():
        raise InputError(
            f"A split has cut groups {quoted(y.ids[refused])}, so their shares no longer describe "
            "their rows. Split by whole groups: cv=coarselearn.WholeGroupKFold()."
        )
    return y.select(~y.cut) if y.cut.any() else y
