"""Which columns matter: how much worse held-out evidence is explained once each is shuffled."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.base import clone

from coarselearn.candidates.split import CandidateKFold
from coarselearn.common.arrays import Array
from coarselearn.estimators.standardized import block_parameters
from coarselearn.features.encoder import embedded_name
from coarselearn.insight.likelihood import Likelihood
from coarselearn.numerics.progress import progress_bar
from coarselearn.proportions.split import WholeGroupKFold
from coarselearn.proportions.target import GroupShares
from coarselearn.votes import read_known

_FOLDS, _MOST_FOLDS = 4, 20
_ENOUGH_ROWS, _ENOUGH_TERMS = 2000, 100  # held out, after which no more folds are fitted
_SHUFFLED_ROWS = 4000  # a fold with fewer is shuffled several times
_LEVEL = 0.9


def column_importance(
    model: Any, table: pd.DataFrame, names: list[str], y: Any, blocks: Array | None, seed: int
) -> pd.DataFrame:
    """Each named column's loss in log likelihood per row, with an interval; the largest first."""
    y = y if isinstance(y, GroupShares) else read_known(y)
    rng = np.random.default_rng(seed)
    losses, rows = [], 0
    for train, test in _splits(table, y, blocks, seed):
        within = None if blocks is None else blocks[train]
        fitted = clone(model).fit(table.iloc[train], y[train], **block_parameters(model, within))
        held = table.iloc[test]
        proba = _proba(fitted, held, y.classes)
        likelihood = Likelihood(y[test], y.classes, proba, None if blocks is None else blocks[test])
        repeats = int(np.clip(_SHUFFLED_ROWS // len(test), 1, 5))
        copies = held.iloc[np.tile(np.arange(len(held)), repeats)]
        after = []
        with progress_bar(len(names), "Shuffling columns", verbose=None) as bar:
            for name in names:
                order = np.concatenate([rng.permutation(len(held)) for _ in range(repeats)])
                shuffled = _proba(fitted, _with_cells(copies, held, name, order), y.classes)
                after.append(np.mean([*map(likelihood.terms, np.split(shuffled, repeats))], axis=0))
                bar.update()
        losses.append(likelihood.terms(proba) - np.array(after))
        rows += len(test)
        if rows >= _ENOUGH_ROWS and sum(each.shape[1] for each in losses) >= _ENOUGH_TERMS:
            break
    return _summary(np.hstack(losses), rows, names)


def _splits(
    table: pd.DataFrame, y: Any, blocks: Array | None, seed: int
) -> Iterator[tuple[Array, Array]]:
    if isinstance(y, GroupShares):
        return WholeGroupKFold(_fold_count(len(y), len(y.ids)), random_state=seed).split(table, y)
    units = len(y) if blocks is None else len(pd.unique(blocks))
    return CandidateKFold(_fold_count(len(y), units), random_state=seed).split(table, y, blocks)


def _fold_count(rows: int, units: int) -> int:
    """A large table holds out a smaller part, since each column costs a prediction of it."""
    return int(
        np.clip(min(rows // (2 * _ENOUGH_ROWS), units // _ENOUGH_TERMS), _FOLDS, _MOST_FOLDS)
    )


def _proba(model: Any, table: pd.DataFrame, classes: Array) -> Array:
    """Over `classes`, some of which a fold may never have met."""
    proba = np.zeros((len(table), len(classes)))
    proba[:, pd.Index(classes).get_indexer(model.classes_)] = model.predict_proba(table)
    return proba


def _with_cells(table: pd.DataFrame, source: pd.DataFrame, name: str, rows: Array) -> pd.DataFrame:
    changed = table.copy(deep=False)
    for each in source.columns.intersection([name, embedded_name(name)]):
        changed[each] = source[each].iloc[rows].set_axis(table.index)
    return changed


def _summary(losses: Array, rows: int, names: list[str]) -> pd.DataFrame:
    terms = losses.shape[1]
    mean = losses.sum(axis=1) / rows
    margin = stdtrit(terms - 1, (1 + _LEVEL) / 2) * losses.std(axis=1, ddof=1) * terms**0.5 / rows
    figures = {"importance": mean, "low": mean - margin, "high": mean + margin}
    table = pd.DataFrame(figures, pd.Index(names, name="column"))
    return table.sort_values("importance", ascending=False, kind="stable")
