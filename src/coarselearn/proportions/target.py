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
from coarselearn.proportions.share_table import ShareTable, Stated
from coarselearn.votes import Known, read_known

_PER_GROUP = ("ids", "grouping", "cut", "_source", "_position")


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
    labels : optional
        What is known about single rows, as any `y` of `CandidateClassifier`: exact labels or
        candidate sets, with None where there is none, or `Votes`.
    weights : array (rows,), optional
        How many people each row stands for, as `sample_weight` says in `fit`.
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
    weights : array (rows,) or None
    known : Known or None
        The candidate sets and votes. Exact labels are not here: each is a group of one.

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
    ids: Array
    grouping: Array
    cut: Array
    classes: Array
    weights: Array | None = None
    known: Known | None = None
    # Weights change what a count means, so the tables are kept as they were stated. A group is
    # number `_position` of the table `_source`; for an exact label these are its class and −1.
    _stated: tuple[Stated, ...] = ()
    _source: Array
    _position: Array
    _table: ShareTable | None = None

    def __init__(
        self,
        groups: Any,
        shares: Any,
        *,
        labels: Any = None,
        weights: Any = None,
        noise: Any = 0.0,
        rounding: Any = 0.0,
        sample_size: Any = None,
    ) -> None:
        self._read(groups, shares, labels, weights, noise, rounding, sample_size, counts=False)

    @classmethod
    def from_counts(
        cls,
        groups: Any,
        counts: Any,
        *,
        labels: Any = None,
        weights: Any = None,
        noise: Any = 0.0,
        rounding: Any = 0.0,
        sample_size: Any = None,
    ) -> Self:
        """Take counts in place of shares: out of a group's people, or else out of `sample_size`.

        `rounding` is in counts too. A suppressed count is a range such as "<5" or "1-4". If most
        groups count more people than they have rows, the counts wait for the weights that `fit`
        brings, and are checked then.

        >>> GroupShares.from_counts(["a"] * 10, {"a": "<5"}).high
        array([[1. , 0.4]])
        """
        target = cls.__new__(cls)
        target._read(groups, counts, labels, weights, noise, rounding, sample_size, counts=True)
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
        target._start(len(codes))
        target._add_labels(codes)
        return target

    def with_labels(self, labels: Any) -> Self:
        """The same groups, with these `labels` in place of any that were given before."""
        if labels is None:
            return self
        known = _read_labels(labels, self.classes, len(self))
        exact = known.mask.sum(axis=1) == 1
        target = self.select(~self.is_label)
        target._add_labels(np.where(exact, known.mask.argmax(axis=1), -1))
        rest = Known(self.classes, known.mask | exact[:, None], known.votes)
        target.known = rest if rest.informed.any() else None
        return target.select(target.people > 0)

    def weighted(self, weights: Any) -> Self:
        """The same target if each row stands for so many people. None changes nothing.

        A group in which nobody is left says nothing, and is dropped.

        >>> GroupShares.from_counts(["a", "a"], {"a": 30}).weighted([25, 15]).shares
        array([[0.25, 0.75]])
        """
        if weights is None:
            return self
        target = copy(self)
        target.weights, target._table = read_weights(weights, len(self)), None
        empty = target.people == 0
        for number, stated in enumerate(self._stated):
            groups = self._position[empty & ~self.cut & (self._source == number)]
            counted = (stated.low[groups].sum(axis=1) > 0) & (stated.noise[groups] == 0)
            if stated.counts and counted.any():
                raise InputError(
                    f"Groups {stated.grouping.named(groups[counted])} have counts, but all their "
                    "rows have the weight 0. Correct the weights, or remove the groups."
                )
        target = target.select(~empty)
        target._settled()
        return target

    def over(self, classes: Array) -> Self:
        """The shares over more classes, which include these; the new ones have none."""
        widen = self.classes[:, None] == classes
        target = copy(self)
        target.classes = classes
        target._table = ShareTable(*(values @ widen for values in self._settled()))
        return target

    @property
    def shares(self) -> Array:
        return self._settled().shares

    @property
    def low(self) -> Array:
        return self._settled().low

    @property
    def high(self) -> Array:
        return self._settled().high

    @property
    def variance(self) -> Array:
        return self.class_variance.mean(axis=1)

    @property
    def class_variance(self) -> Array:
        """(groups, classes): sampling moves a rare class's share less than a common one's."""
        return self._settled().variance

    @property
    def sizes(self) -> Array:
        """The number of rows in each group."""
        return np.diff(self.member.indptr).astype(np.intp)

    @property
    def is_label(self) -> Array:
        """Whether each group is an exactly labelled row."""
        return self._source < 0

    @property
    def people(self) -> Array:
        """The sum of the weights in each group, which without weights is its size."""
        return self.sizes.astype(float) if self.weights is None else self.member @ self.weights

    @property
    def averaging(self) -> sparse.csr_array:
        """Groups × rows: `averaging @ X` holds the means over the groups' people."""
        counting = self.member
        if self.weights is not None:
            counting = counting @ sparse.diags_array(self.weights)
        return sparse.diags_array(1 / self.people) @ counting

    @property
    def clipped(self) -> Array:
        """The shares, moved back into [0, 1] if noise took them out of it."""
        shares = np.maximum(self.shares, 0)
        return shares / shares.sum(axis=1, keepdims=True)

    @property
    def overall(self) -> Array:
        """Each class's share over all groups, weighted by their people."""
        total = np.maximum(self.people @ self.shares, 0)
        return total / total.sum()

    def select(self, groups: Any) -> Self:
        """Keep some groups, given by position or as a mask, and all rows."""
        positions = np.arange(len(self.ids))[groups]
        chosen = copy(self)
        chosen.member = self.member[positions]
        for name in _PER_GROUP:
            setattr(chosen, name, getattr(self, name)[positions])
        if self._table is not None:
            chosen._table = ShareTable(*(values[positions] for values in self._table))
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
        part.weights = None if self.weights is None else self.weights[rows]
        part.known = None if self.known is None else self.known[rows]
        return part.select(part.people > 0)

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
        weights: Any,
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
        self._stated = tuple(Stated.read(*arguments, counts=counts) for arguments in dealt)
        self.classes = np.array(self._stated[0].classes.tolist())
        for stated in self._stated:
            if stated.classes.tolist() != self.classes.tolist():
                raise InputError(
                    f"The table for column {stated.grouping.name!r} has the classes "
                    f"{quoted(stated.classes)}, but the first has {quoted(self.classes)}."
                )
        self._start(groupings[0].member.shape[1])
        for number, grouping in enumerate(groupings):
            self._add(grouping.member, grouping.ids, number, np.arange(len(grouping.ids)))
        vars(self).update(vars(self.with_labels(labels).weighted(weights)))
        if not any(stated.needs_weights for stated in self._stated):
            self._settled()

    def _start(self, n_rows: int) -> None:
        self.member = sparse.csr_array((0, n_rows))
        self.ids, self.cut = np.empty(0, object), np.empty(0, bool)
        self.grouping = self._source = self._position = np.empty(0, np.intp)

    def _add(self, member: sparse.csr_array, ids: pd.Index, source: int, position: Array) -> None:
        layers = self.grouping.max(initial=-1) + 1 + disjoint_layers(member)
        whole, sources = np.zeros(len(ids), bool), np.full(len(ids), source)
        added = ids.to_numpy(object), layers, whole, sources, position
        for name, values in zip(_PER_GROUP, added, strict=True):
            setattr(self, name, np.concatenate([getattr(self, name), values]))
        self.member = sparse.vstack([self.member, member], format="csr")
        self._table = None

    def _add_labels(self, codes: Array) -> None:
        """Add a group for each row whose class number is not −1."""
        exact = codes >= 0
        member = indicator(np.where(exact, exact.cumsum() - 1, -1), exact.sum())
        self._add(member, pd.Index(np.flatnonzero(exact)), -1, codes[exact])

    def _settled(self) -> ShareTable:
        """Every group's shares. A cut group, whose people are not known, gets NaN."""
        if self._table is None:
            shape, people = (len(self.ids), len(self.classes)), self.people
            shares, low, high = np.full((3, *shape), np.nan)
            table = ShareTable(shares, low, high, np.zeros(shape))
            exact = self.is_label
            for values in table[:3]:
                values[exact] = np.arange(shape[1]) == self._position[exact, None]
            for number, stated in enumerate(self._stated):
                own = (self._source == number) & ~self.cut
                settled = stated.settle(self._position[own], people[own])
                for values, part in zip(table, settled, strict=True):
                    values[own] = part
            self._table = table
        return self._table


def _read_labels(labels: Any, classes: Array, n_rows: int) -> Known:
    named = read_known(labels)
    if len(named) != n_rows:
        raise InputError(
            f"labels should have an entry for each of the {n_rows:,} rows, None where unknown."
        )
    if unknown := [label for label in named.classes.tolist() if label not in classes.tolist()]:
        raise InputError(
            f"The labels {quoted(unknown)} are not among the classes {quoted(classes)}."
        )
    if bool in (named.classes.dtype, classes.dtype) and len(named.classes):
        classes = classes.astype(named.classes.dtype)  # to pandas, True is not 1
    return read_known(labels, classes)


def read_weights(weights: Any, n_rows: int) -> Array:
    """How many people each row stands for, as checked floats."""
    given = np.full(n_rows, weights) if np.isscalar(weights) else np.asarray(weights)
    if given.shape != (n_rows,):
        raise InputError(
            f"The weights should be one number for each of the {n_rows:,} rows, "
            f"not of the shape {given.shape}."
        )
    numbers = np.array(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (bad := ~np.isfinite(numbers) | (numbers < 0)).any():
        raise InputError(
            f"The weights of rows {some_of(np.flatnonzero(bad))} (counted from 0) are missing or "
            "negative. A weight is the number of people that a row stands for."
        )
    if not numbers.any():
        raise InputError("All weights are zero. At least one row must stand for somebody.")
    return numbers


def require_plain_shares(y: GroupShares, method: str) -> None:
    """Refuse what a published method would otherwise ignore."""
    if y.weights is not None and (y.weights != 1).any():
        raise InputError(
            f"{method} cannot use weights. Use ProportionClassifier, or give each person a row."
        )
    if y.known is not None:
        raise InputError(
            f"{method} cannot use candidate sets or votes beside shares. "
            "Use ProportionClassifier, or keep only the exact labels."
        )


def read_shares(y: Any, n_rows: int | None = None, weights: Any = None) -> GroupShares:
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
    return (y.select(~y.cut) if y.cut.any() else y).weighted(weights)
