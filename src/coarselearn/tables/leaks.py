"""Finding the columns that hold the answer, and so must not be features."""

import re
import shlex
from collections.abc import Collection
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
_SAME = 0.0051  # two shares, of which one may be printed as a whole percent


class Leaks:
    """Tests columns against the evidence. `mask` is (rows, classes): what each row may be."""

    def __init__(self, classes: Collection[Any], mask: Array | None, groupings: list[Grouping]):
        self._classes = [str(name) for name in classes]
        self._keys = set(map(folded, classes))
        self._groupings = [_Groups(each) for each in groupings]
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
        for groups in self._groupings if column.dtype == float else ():
            if groups.have_as_means(column.to_numpy()):
                return f"the totals of {groups.name!r} over again"
        limit = 4 * len(self._classes)
        if column.dtype == float and len(np.unique(column.to_numpy()[: 10 * limit])) > limit:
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
        is_counted = any(groups.have_as_frequencies(codes) for groups in self._groupings)
        return "adding up to the groups' shares, like true labels" if is_counted else None

    def refuse_weights(self, column: pd.Series) -> None:
        """Ask about a column that adds up to the number counted in each group."""
        for groups in self._groupings:
            if groups.have_as_people(np.nan_to_num(column.to_numpy())):
                name = shlex.quote(str(column.name))
                raise InputError(
                    f"Column {column.name!r} adds up to the totals of {groups.name!r}. Give "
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
        # Sets and votes may miss the truth; but a feature of two values often agrees with it.
        by_name = 0.8 if len(values) > 2 else 0.97
        for meant, needed in ((named, by_name), (hits.argmax(axis=1), 0.99))[: 1 + may_be_coded]:
            if meant.min() < 0 or len(set(meant)) < len(meant):
                continue
            right = hits[np.arange(len(values)), meant].sum() / len(codes)
            chance = mask.mean(axis=0)[meant][codes].mean()
            is_proof = -len(codes) * np.log(max(chance, 1e-9)) > _SURPRISE
            if is_proof and right >= chance + needed * (1 - chance):
                return True
        return False


class _Groups:
    """Enough of a table's groups to test a column on."""

    def __init__(self, grouping: Grouping) -> None:
        totals, self.name = grouping.totals, grouping.ids.name
        member = totals.low.index.get_indexer(grouping.ids)
        sizes = np.bincount(member + 1, minlength=len(totals.low) + 1)[1:]
        step = 1 + min(len(member) // _SAMPLE, len(sizes) // 200)
        used = np.flatnonzero(sizes)[::step]
        self._rows = np.flatnonzero(np.isin(member, used))
        self._member, self._sizes = np.searchsorted(used, member[self._rows]), sizes[used]
        self._whole = totals.whole.to_numpy()[used]
        # With a row for each group, a column that both tables have would add up to itself.
        beside = [totals.beside] if sizes.max() > 1 else []
        self._people = pd.concat([totals.whole, *beside], axis=1).to_numpy()[used]
        exact = totals.low.where(totals.low == totals.high).to_numpy()[used]
        shares = exact / self._whole[:, None]
        self._shares = np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares

    def have_as_people(self, values: Array) -> bool:
        """Whether the values add up to a total of the table, where the rows do not."""
        sums, told = self._sums(values), self._people > 0
        is_off = told & ~np.isclose(sums[:, None], self._people, rtol=0.01)
        adds_up = (~is_off.any(axis=0) & (2 * told.sum(axis=0) > len(sums))).any()
        return bool(adds_up) and not np.allclose(sums, self._sizes)

    def have_as_means(self, values: Array) -> bool:
        """Whether the values' means are some class's shares, percents or counts."""
        means = self._sums(values) / self._sizes
        return any(self._are_shares(means / scale) for scale in (1, 100, self._whole))

    def have_as_frequencies(self, codes: Array) -> bool:
        """Whether each code is as frequent in every group as some class is."""
        with np.errstate(invalid="ignore"):
            filled = self._sums(codes >= 0)
            frequencies = (self._sums(codes == code) / filled for code in range(codes.max() + 1))
            return all(map(self._are_shares, frequencies))

    def _sums(self, values: Array) -> Array:
        return np.bincount(self._member, values[self._rows], len(self._sizes))

    def _are_shares(self, found: Array) -> bool:
        known = ~np.isnan(found) & ~np.isnan(self._shares).any(axis=1)
        if known.sum() < _FEWEST_GROUPS:
            return False
        gaps = np.abs(found[known, None] - self._shares[known]).max(axis=0)
        return bool((gaps < np.minimum(_SAME, self._shares[known].std(axis=0) / 5)).any())
