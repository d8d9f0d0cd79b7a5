"""Finding the columns that hold the answer, and so must not be features."""

import re
import shlex
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.common.spelling import folded, match_names, tidy
from coarselearn.tables.shares import Grouping

_SURPRISE = 14  # agreement is a proof if by chance it has a probability below exp(−14)
_FEWEST_GROUPS = 5
_SAMPLE = 20_000  # rows


class Leaks:
    """Tests columns against the evidence. `mask` is (rows, classes): what each row may be."""

    def __init__(self, classes: Collection[Any], mask: Array | None, groupings: list[Grouping]):
        self._classes = [str(name) for name in classes]
        self._keys = set(map(folded, classes))
        self._groupings = groupings
        self._members = [each.totals.low.index.get_indexer(each.ids) for each in groupings]
        self._shares = [_exact_shares(each) for each in groupings]
        if mask is not None:
            self._rows = np.flatnonzero(mask.any(axis=1) & ~mask.all(axis=1))
            self._rows = self._rows[:: 1 + len(self._rows) // _SAMPLE]
        self._mask = None if mask is None else mask[self._rows]

    def by_name(self, name: str) -> str | None:
        """What a column of our own output is."""
        own = re.fullmatch(r"(?:input_)*(?:prediction|p_(.+))", name)
        return (
            "an earlier prediction"
            if own and (not own[1] or folded(own[1]) in self._keys)
            else None
        )

    def by_values(self, column: pd.Series, *, may_be_coded: bool) -> str | None:
        """What a column is, if the evidence shows it to be the answer, by name or in a code."""
        if column.dtype == float and (key := next(self._copied_totals(column), None)):
            return f"the totals of {key!r} over again"
        limit = 4 * len(self._classes)
        if column.dtype == float and column.head(10 * limit).nunique() > limit:
            return None
        codes, values = pd.factorize(column)
        if column.dtype == "str" and self._are_class_names(values.tolist()):
            return "made of class names, like true labels"
        if not 2 <= len(values) <= len(self._classes):
            return None
        if self._mask is not None and self._is_among_candidates(
            codes[self._rows], values, may_be_coded
        ):
            return "nearly always among the row's candidates, like true labels"
        is_counted = any(
            map(_gives_shares, self._members, self._shares, [codes] * len(self._shares))
        )
        return "adding up to the groups' shares, like true labels" if is_counted else None

    def refuse_weights(self, column: pd.Series) -> None:
        """Ask about a column that adds up to the number counted in each group."""
        for grouping, member in zip(self._groupings, self._members, strict=True):
            people = grouping.totals.people.to_numpy()
            sums, rows = (_sums(member, each, len(people)) for each in (column.fillna(0), None))
            told = people > 0
            adds_up = told.any() and np.allclose(sums[told], people[told], rtol=0.01)
            if adds_up and not np.allclose(sums, rows):
                name = shlex.quote(str(column.name))
                raise InputError(
                    f"Column {column.name!r} adds up to the totals of {grouping.ids.name!r}. Give "
                    f"--weight {name} if a row stands for that many, or else --keep {name} or "
                    f"--ignore {name}."
                )

    def _are_class_names(self, values: list[str]) -> bool:
        def is_named(value: str) -> bool:
            parts = [folded(part) for part in re.split(r"[|;,\[\]'\"]", value) if part.strip()]
            return folded(value) in self._keys or self._keys.issuperset(parts)

        return all(map(is_named, values))

    def _is_among_candidates(self, codes: Array, values: pd.Index, may_be_coded: bool) -> bool:
        """Whether each value stands for a class of its own, by its name or by a code."""
        assert self._mask is not None
        codes, mask = codes[codes >= 0], self._mask[codes >= 0]
        if not len(codes):
            return False
        hits = np.zeros((len(values), mask.shape[1]))
        np.add.at(hits, codes, mask)
        named = np.array(match_names([tidy(value) for value in values], self._classes))
        for meant, needed in ((named, 0.8), (hits.argmax(axis=1), 0.99))[: 1 + may_be_coded]:
            if meant.min() < 0 or len(set(meant)) < len(meant):
                continue
            right = hits[np.arange(len(values)), meant].sum() / len(codes)
            chance = mask.mean(axis=0)[meant][codes].mean()
            is_proof = -len(codes) * np.log(max(chance, 1e-9)) > _SURPRISE
            if is_proof and right >= chance + needed * (1 - chance):
                return True
        return False

    def _copied_totals(self, column: pd.Series) -> Iterator[str]:
        """The groupings in which a column's mean is some class's share, percent or count."""
        values = column.to_numpy()
        for grouping, member, shares in zip(
            self._groupings, self._members, self._shares, strict=True
        ):
            with np.errstate(invalid="ignore"):
                means = _sums(member, values, len(shares)) / _sums(member, None, len(shares))
            known = ~np.isnan(means) & ~np.isnan(shares).any(axis=1)
            means, shares = means[known, None], shares[known]
            whole = grouping.totals.whole.to_numpy()[known, None]
            for scale in (1, 100, whole) if known.sum() >= _FEWEST_GROUPS else ():
                gaps = np.abs(means / scale - shares).max(axis=0)
                if (gaps < np.minimum(0.0051, shares.std(axis=0) / 5)).any():
                    yield str(grouping.ids.name)


def _exact_shares(grouping: Grouping) -> Array:
    """(groups, classes); NaN for a range."""
    totals = grouping.totals
    shares = totals.low.where(totals.low == totals.high).div(totals.whole, axis=0).to_numpy()
    return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares


def _sums(member: Array, values: Any, groups: int) -> Array:
    return np.bincount(member + 1, values, groups + 1)[1:]


def _gives_shares(member: Array, shares: Array, codes: Array) -> bool:
    """Whether each value is as frequent in every group as some class is."""
    known = ~np.isnan(shares).any(axis=1) & (_sums(member, codes >= 0, len(shares)) > 0)
    if known.sum() < _FEWEST_GROUPS:
        return False
    rows = _sums(member, codes >= 0, len(shares))[known]
    for value in range(codes.max() + 1):
        frequency = _sums(member, codes == value, len(shares))[known] / rows
        if np.abs(frequency[:, None] - shares[known]).max(axis=0).min() > 0.0051:
            return False
    return True
