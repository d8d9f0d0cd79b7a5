"""Making candidate sets from true labels, for experiments."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from coarselearn.common.errors import InputError

Kind = Literal["uniform", "class", "row"]


def draw_candidates(
    X: Any,
    labels: NDArray[np.integer],
    n_classes: int,
    *,
    kind: Kind = "uniform",
    p: float,
    r: int,
    miss: float = 0.0,
    rng: np.random.Generator,
) -> NDArray[np.bool_]:
    """Give exactly round(p·rows) rows exactly `r` false labels each: a (rows, classes) mask.

    `labels` are class numbers. The false labels are drawn without replacement:

    - "uniform": all are equally likely;
    - "class": each class ranks the others at random, once;
    - "row": each row ranks the other classes by how near their means are to it. Only this kind
      reads `X`, a (rows, features) matrix of numbers.

    Each step down a ranking halves the chance. Then a share `miss` of the ambiguous sets lose their
    true class.

    >>> rng = np.random.default_rng(0)
    >>> mask = draw_candidates(None, np.arange(4), 4, p=0.5, r=2, rng=rng)
    >>> sorted(mask.sum(axis=1).tolist()), bool(mask.diagonal().all())
    ([1, 1, 3, 3], True)
    """
    if not 1 <= r < n_classes:
        raise InputError(
            f"r must be between 1 and {n_classes - 1} for {n_classes} classes, not {r}."
        )
    if not (0 <= p <= 1 and 0 <= miss <= 1):
        raise InputError(f"p and miss must be between 0 and 1, not {p} and {miss}.")
    labels = np.asarray(labels)
    mask = labels[:, None] == np.arange(n_classes)
    rows = rng.permutation(len(labels))[: round(p * len(labels))]

    # The r largest of log-chance plus Gumbel noise are a weighted draw without replacement.
    keys = rng.gumbel(size=(len(rows), n_classes))
    if kind != "uniform":
        remoteness = np.where(mask, np.inf, _remoteness(kind, X, labels, n_classes, rng))[rows]
        keys -= np.log(2) * remoteness.argsort(axis=1).argsort(axis=1)
    keys[mask[rows]] = -np.inf
    mask[rows[:, None], np.argpartition(-keys, r - 1, axis=1)[:, :r]] = True

    missed = rows[: round(miss * len(rows))]
    mask[missed, labels[missed]] = False
    return mask


def _remoteness(
    kind: str, X: Any, labels: NDArray[np.integer], n_classes: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """(rows, classes): the larger, the less often the class is mistaken for the row's own."""
    if kind == "class":
        return rng.random((n_classes, n_classes))[labels]
    if kind != "row":
        raise InputError(f"kind must be 'uniform', 'class' or 'row', not {kind!r}.")
    X = np.asarray(X, float)
    spread = np.nanstd(X, axis=0)
    X = np.nan_to_num((X - np.nanmean(X, axis=0)) / np.where(spread > 0, spread, 1))
    remoteness = np.full((len(X), n_classes), np.finfo(float).max)
    for label in np.unique(labels):
        mean = X[labels == label].mean(axis=0)
        remoteness[:, label] = mean @ mean - 2 * X @ mean
    return remoteness
