"""Hiding true labels behind group shares, to test learners."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.proportions.target import GroupShares

Kind = Literal["random", "skewed", "features"]


def draw_shares(
    X: Any,
    labels: Array,
    classes: Any,
    *,
    size: int | None,
    kind: Kind = "random",
    column: Any = None,
    groupings: int = 1,
    noise: float = 0.0,
    rng: np.random.Generator,
) -> GroupShares:
    """Put the rows in groups of `size` (the last may be smaller), and give their shares.

    Parameters
    ----------
    labels : array (rows,)
        Each row's position in `classes`.
    kind : "random", "skewed" or "features"
        Groups drawn uniformly; with shares spread over the whole range; or of rows that lie
        together along a random direction in the standardised features.
    column : array (rows,), optional
        Forms the first grouping, in place of `kind`: rows in the order of these values, or with
        `size=None` a group for each value. A row with no value is in no group of it.
    groupings : int
        How many times the rows are divided; more than once gives overlapping groups.
    noise : float
        Standard deviation of Gaussian noise on each count (with two classes, on the positive
        count). The result states it.

    Examples
    --------
    >>> draw_shares(None, np.arange(10) % 2, ["no", "yes"], size=4, rng=np.random.default_rng(0))
    GroupShares(10 rows, 3 groups, classes 'no', 'yes')
    """
    if groupings < 1 or noise < 0 or (size is not None and size < 1):
        raise InputError("size and groupings should be at least 1, and noise at least 0.")
    labels, n_classes = np.asarray(labels), len(classes)
    ids = [] if column is None else [_by_column(column, size, rng)]
    while len(ids) < groupings:
        if size is None:
            raise InputError("Groups that are not formed from a column need a size.")
        ids.append(_places(X, labels, n_classes, size, kind, rng) // size)
    tables = [_shares(groups, labels, classes, noise, rng) for groups in ids]
    return GroupShares(pd.DataFrame(dict(enumerate(ids))), tables, noise=noise)


def _places(
    X: Any, labels: Array, n_classes: int, size: int, kind: Kind, rng: np.random.Generator
) -> Array:
    """A place in a queue for each row; neighbours in it form the groups."""
    if kind == "random":
        return rng.permutation(len(labels))
    if kind == "skewed":
        return _skewed_places(labels, n_classes, size, rng)
    if kind == "features":
        numbers = pd.get_dummies(pd.DataFrame(X)).astype(float).to_numpy()
        standard = np.nan_to_num(StandardScaler().fit_transform(numbers))
        return _ranks(standard @ rng.normal(size=standard.shape[1]), rng)
    raise InputError(f"kind should be 'random', 'skewed' or 'features', not {kind!r}.")


def _skewed_places(labels: Array, n_classes: int, size: int, rng: np.random.Generator) -> Array:
    """Each group draws its taste for the classes uniformly, and each class takes places by it."""
    places, free = np.empty(len(labels), dtype=np.intp), np.arange(len(labels))
    taste = rng.exponential(size=(len(labels) // size + 1, n_classes))
    for label in range(n_classes - 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        odds = taste[:, label] / taste[:, label + 1 :].sum(axis=1)
        order = np.argsort(-np.log(odds[free // size]) + rng.logistic(size=len(free)))
        places[rows], free = np.split(free[order], [len(rows)])
    places[labels == n_classes - 1] = rng.permutation(free)
    return places


def _by_column(column: Any, size: int | None, rng: np.random.Generator) -> Any:
    values = pd.Series(column).reset_index(drop=True)
    if size is None:
        return values
    codes = pd.factorize(values, sort=True)[0]
    known = codes >= 0
    ranks = pd.Series(_ranks(codes[known], rng), index=values.index[known], dtype="Int64")
    return (ranks // size).reindex(values.index)


def _ranks(values: Array, rng: np.random.Generator) -> Array:
    """Ties fall at random: files are often sorted by label."""
    return np.lexsort((rng.random(len(values)), values)).argsort()


def _shares(
    groups: Any, labels: Array, classes: Any, noise: float, rng: np.random.Generator
) -> pd.DataFrame:
    codes, ids = pd.factorize(groups, sort=True)
    counts = np.zeros((len(ids), len(classes)))
    np.add.at(counts, (codes[codes >= 0], labels[codes >= 0]), 1)
    sizes = counts.sum(axis=1, keepdims=True)
    if noise:
        errors = rng.normal(scale=noise, size=counts.shape)
        counts += errors[:, 1:] * [-1, 1] if len(classes) == 2 else errors
    return pd.DataFrame(counts / sizes, index=ids, columns=classes)
