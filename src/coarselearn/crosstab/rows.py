"""A crosstab of a model's training rows, from their features and their groups' totals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.crosstab.infer import raked
from coarselearn.crosstab.margins import MOST_NAMES, Margin, Margins, check_size
from coarselearn.crosstab.pattern import explained_part, find_pattern
from coarselearn.crosstab.raking import rake
from coarselearn.crosstab.row_keys import RowKeys
from coarselearn.crosstab.table import Crosstab, check_level
from coarselearn.proportions.membership import indicator
from coarselearn.proportions.scores import share_misses
from coarselearn.proportions.target import GroupShares

_NOISE_REACH = 3.0  # standard deviations


@dataclass(frozen=True)
class TrainingRows:
    """What a fit leaves of its rows. It is never saved.

    `proba` (rows, classes) is from the features alone, and `resolve` turns any such probabilities
    into the rows' posterior given all the evidence.
    """

    y: GroupShares
    proba: Array
    resolve: Callable[[Array], Array]
    keys: RowKeys

    @property
    def weights(self) -> Array:
        return np.ones(len(self.y)) if self.y.weights is None else self.y.weights

    def find(self, X: Any) -> Array | None:
        """A mask of the rows that X consists of, if they can be a subgroup of a crosstab."""
        mask = self.keys.find(X) if len(self.y.classes) <= MOST_NAMES else None
        return mask if mask is not None and self.weights[mask].any() else None


def crosstab_of_rows(rows: TrainingRows, by: Any, level: float) -> Crosstab:
    """Blend the model with `infer_crosstab`'s pattern, and let the rows meet their groups' totals.

    The model's part grows with what its features tell beyond the subgroup. The intervals are the
    pattern's, narrowed by what the model explains.
    """
    check_level(level)
    subgroup, names = _read_subgroups(by, len(rows.y))
    check_size(len(names), len(rows.y.classes))
    groups = rows.y.select(~rows.y.is_label & (rows.y.grouping == rows.y.grouping.min()))
    n_stated, weights = len(groups.ids), rows.weights
    # The rows in none of these groups make one more.
    group = np.full(len(subgroup), n_stated)
    group[groups.member.indices] = np.repeat(np.arange(n_stated), groups.sizes)
    n_groups = n_stated + int(weights[group == n_stated].any())
    cell = np.where(group < n_groups, group * len(names) + subgroup, -1)
    counting = indicator(cell, n_groups * len(names)) @ sparse.diags_array(weights)

    def tabulated(values: Array) -> Array:
        return (counting @ values).reshape(n_groups, len(names), -1)

    proba = rows.proba.astype(float) + 1e-9
    x = Margin.exact(names, tabulated(np.ones(len(proba)))[..., 0])
    ids = pd.Index([*groups.ids, None][:n_groups], dtype=object, tupleize_cols=False)
    stated = Margins(ids[:n_stated], x[:n_stated], _class_margin(groups), _notes(rows.y, groups))
    pattern = find_pattern(stated)
    # Each subgroup's chances under the pattern, with the classes as common as the model has them.
    pooled = rake(pattern.odds, x.counts.sum(axis=0)[None], (weights @ proba)[None])[0] + 1e-300
    by_subgroup = (pooled / pooled.sum(axis=1, keepdims=True))[subgroup]
    explained, part, miss = pattern.explained, 1.0, np.full(proba.shape[1], 0.25)
    if n_stated:
        people, misses = groups.people, share_misses(groups.averaging @ proba, groups)
        miss = (misses**2).mean(axis=0)
        part = _beyond_subgroup(rows, subgroup) * _against_pattern(
            stated, pattern.odds, groups, misses
        )
        expected, chance = (
            people[:, None] * (groups.averaging @ p) for p in (proba, proba * (1 - proba))
        )
        by_model = explained_part(expected - people[:, None] * misses, expected, chance, 1)
        explained += part * max(by_model - explained, 0)

    blend = proba**part * by_subgroup ** (1 - part)
    belief = rows.resolve(blend / blend.sum(axis=1, keepdims=True)).astype(float)
    tables, open_chance = tabulated(belief), tabulated(belief * (1 - belief))
    y = _believed(stated.y, tables.sum(axis=1)[:n_stated])
    if n_groups > n_stated:
        loose = group == n_stated
        y = _with_loose_rows(y, rows, loose, tables[-1].sum(axis=0), open_chance[-1], miss)
    margins = Margins(ids, x, y.times(x.counts.sum(axis=1) / y.counts.sum(axis=1)), stated.notes)
    tables = raked(tables + 1e-12 * x.counts[:, :, None], margins)

    # Labels and telling features leave less open than the cells' shares alone would.
    cells_chance = (tables * (1 - tables / (x.counts[:, :, None] + 1e-300))).sum(axis=0)
    narrowing = np.sqrt(np.clip(open_chance.sum(axis=0) / (cells_chance + 1e-300), 0, 1))
    return Crosstab(margins, tables, replace(pattern, explained=explained).doubt, level, narrowing)


def _read_subgroups(by: Any, n_rows: int) -> tuple[Array, pd.Index]:
    if isinstance(by, str) or np.shape(by) != (n_rows,):
        raise InputError(
            f"by should hold a subgroup for each of the {n_rows:,} training rows, in their order, "
            "such as X['age_band']."
        )
    codes, found = pd.factorize(pd.Series(by), sort=True)
    names = [str(name) if isinstance(name, pd.Interval) else name for name in found]
    if (codes < 0).any():
        return np.where(codes < 0, len(names), codes), pd.Index([*map(str, names), "(empty)"])
    return codes, pd.Index(names, tupleize_cols=False)


def _class_margin(groups: GroupShares) -> Margin:
    shares, reach = groups.clipped, _NOISE_REACH * np.sqrt(groups.variance)[:, None]
    low, high = np.clip(groups.low - reach, 0, shares), np.clip(groups.high + reach, shares, 1)
    variance = (groups.high - groups.low) ** 2 / 12 + groups.variance[:, None]
    return Margin(pd.Index(groups.classes), shares, low, high, variance).times(groups.people)


def _believed(stated: Margin, counts: Array) -> Margin:
    """Where a count is not exact, the rows' beliefs add up to a better guess at it."""
    is_exact = np.isclose(stated.low, stated.high).all(axis=1, keepdims=True)
    counts = np.where(is_exact, stated.counts, counts)
    low, high = np.minimum(stated.low, counts), np.maximum(stated.high, counts)
    return replace(stated, counts=counts, low=low, high=high)


def _with_loose_rows(
    y: Margin, rows: TrainingRows, loose: Array, counts: Array, chance: Array, miss: Array
) -> Margin:
    """Only labels bound these rows' counts. The model may miss them as it misses a group's."""
    labels, weights = rows.y.select(rows.y.is_label), rows.weights * loose
    low = (labels.member @ weights) @ labels.shares
    unlabelled = max(weights.sum() - low.sum(), 0)
    added = np.clip(counts, low, low + unlabelled), low, low + unlabelled
    variance = chance.sum(axis=0) + unlabelled**2 * miss
    old = y.counts, y.low, y.high, y.variance
    return Margin(y.names, *map(np.vstack, zip(old, (*added, variance), strict=True)))


def _beyond_subgroup(rows: TrainingRows, subgroup: Array) -> float:
    """The part of the variance of the model's probabilities that lies within subgroups."""

    def means(codes: Array, values: Array) -> Array:
        member = indicator(codes, codes.max() + 1) @ sparse.diags_array(rows.weights)
        return (member @ values / (member.sum(axis=1)[:, None] + 1e-300))[codes]

    # Equal rows differ only by the fold in which they were held out.
    proba = means(pd.factorize(rows.keys.content)[0], rows.proba)
    within, total = (
        rows.weights @ ((proba - means(codes, proba)) ** 2).sum(axis=1)
        for codes in (subgroup, np.zeros_like(subgroup))
    )
    return float(within / (total + 1e-12 * rows.weights.sum()))


def _against_pattern(stated: Margins, odds: Array, groups: GroupShares, misses: Array) -> float:
    """Below 1 if the subgroups alone foretell the groups' shares better than the model does."""
    x, people = stated.x.counts, groups.people
    if len(x) <= x.shape[1]:
        return 1.0
    table = raked(odds, stated).sum(axis=0)
    shares = x @ (table / (table.sum(axis=1, keepdims=True) + 1e-300)) / people[:, None]
    own, models = (
        people @ (each**2).sum(axis=1) for each in (share_misses(shares, groups), misses)
    )
    return min(own * len(x) / (len(x) - x.shape[1]) / (models + 1e-12), 1.0)


def _notes(y: GroupShares, groups: GroupShares) -> list[str]:
    notes = []
    if groups.variance.any():
        notes.append(
            f"The totals are not exact, so the bounds allow for {_NOISE_REACH:g} standard "
            "deviations of their noise, and are not quite certain."
        )
    if len(groups.ids) and (len(y.ids) > len(groups.ids) or y.known is not None):
        notes.append(
            "The estimates use all the evidence, but the bounds rest on the totals of the first "
            "column of groups alone."
        )
    return notes
