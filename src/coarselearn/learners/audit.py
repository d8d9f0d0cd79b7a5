"""Checking predictions against a few true labels: the only evidence that rows are right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, ndtri, stdtrit

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import counted
from coarselearn.crosstab.table import check_level


@dataclass(frozen=True)
class Audit:
    """Accuracy on `rows` labelled rows, with an interval from `low` to `high` at `level`.

    `majority` is the accuracy of always answering the commonest of those labels. `p_value` is
    that of a one-sided sign test that the predictions beat it, on the rows where just one is right.

    If some of the rows share a block, `blocks` counts the blocks, and the interval and the test
    count such rows for less. With two classes, `auc` is the chance that a row of one class is
    given more probability of it than a row of the other, from `auc_low` to `auc_high`.
    """

    rows: int
    accuracy: float
    low: float
    high: float
    level: float
    majority: float
    p_value: float
    blocks: int | None = None
    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None

    def __str__(self) -> str:
        if self.p_value <= (1 - self.level) / 2:
            finding = "the model does better"
        elif self.high < self.majority:
            finding = "the model does worse"
        else:
            finding = "these rows do not show that the model does better"
        interval = f"{self.level * 100:g}% interval"
        within = f" in {counted(self.blocks, 'block')}" if self.blocks else ""
        text = (
            f"Accuracy on {counted(self.rows, 'labelled row')}{within}: {self.accuracy:.1%} "
            f"({interval} {self.low:.1%} to {self.high:.1%}). "
            f"Always answering their commonest class gets {self.majority:.1%}: {finding}."
        )
        if self.auc is None:
            return text
        return (
            f"{text} The AUC is {self.auc:.2f} ({interval} {self.auc_low:.2f} to "
            f"{self.auc_high:.2f}), where guessing gets 0.50."
        )


def audit(
    predicted: Any,
    labels: Any,
    level: float = 0.9,
    *,
    blocks: Any = None,
    proba: Any = None,
    classes: Any = None,
) -> Audit:
    """Compare predicted classes with true `labels`, which are None or NaN where unknown.

    The labelled rows should be drawn at random, and their labels kept out of the fit. `blocks`
    holds an id for each row, shared by rows that tend to be right or wrong together. `proba`
    (rows, classes), with the `classes` of its columns, gives the AUC if there are two.

    >>> result = audit(["a", "b", "b", "a"], ["a", "b", "a", None])
    >>> result.rows, round(result.accuracy, 2)
    (3, 0.67)
    """
    predicted, labels = np.asarray(predicted, dtype=object), np.asarray(labels, dtype=object)
    if labels.ndim != 1 or labels.shape != predicted.shape:
        raise InputError(
            f"labels should have an entry for each of the {len(predicted):,} rows, "
            "None where unknown."
        )
    check_level(level)
    known = ~pd.isna(labels)
    if not known.any():
        raise InputError("No row has a label to audit against.")
    guesses, labels = predicted[known], labels[known]
    if {isinstance(label, str) for label in labels} != {isinstance(predicted[0], str)}:
        raise InputError(
            f"The labels ({some_of(map(repr, pd.unique(labels)))}) and the predicted classes "
            f"({some_of(map(repr, pd.unique(predicted)))}) should be all text, or all numbers."
        )
    right = guesses == labels
    codes = pd.factorize(labels)[0]
    commonest = codes == np.bincount(codes).argmax()
    block = _block_numbers(blocks, known)
    rows, accuracy, n_blocks = len(right), float(right.mean()), int(block.max()) + 1
    worth = 1.0  # of a row, next to an independent one
    if n_blocks < rows:
        worth = min(1, _effective_rows(accuracy, (right - accuracy) / rows, block, level) / rows)
    auc: tuple[float, float, float] | tuple[()] = ()
    if proba is not None and len(classes) == 2 and set(labels) == set(classes):
        auc = _auc(np.asarray(proba)[known, 1], labels == classes[1], block, worth, level)
    return Audit(
        rows,
        accuracy,
        *_clopper_pearson(accuracy, worth * rows, level),
        level,
        float(commonest.mean()),
        _sign_test(right.astype(int) - commonest, block),
        n_blocks if n_blocks < rows else None,
        *auc,
    )


def _block_numbers(blocks: Any, known: Array) -> Array:
    """Number the labelled rows' blocks from 0. A row with no id is a block of its own."""
    if blocks is None:
        return np.arange(known.sum())
    if np.shape(blocks) != known.shape:
        raise InputError(f"blocks should have an entry for each of the {len(known):,} rows.")
    numbers, ids = pd.factorize(pd.Series(blocks)[known])
    return np.where(numbers < 0, len(ids) + np.cumsum(numbers < 0) - 1, numbers)


def _auc(
    scores: Array, positive: Array, block: Array, worth: float, level: float
) -> tuple[float, float, float]:
    """The AUC and its interval, from each row's placement among the other class (DeLong's)."""
    ranked = pd.Series(scores)
    own = np.where(positive, positive.sum(), (~positive).sum())
    beaten = (ranked.rank() - ranked.groupby(positive).rank()).to_numpy() / (len(own) - own)
    placement = np.where(positive, beaten, 1 - beaten)
    auc = placement[positive].mean()
    # A sample that happens to be well separated has too small a variance, hence the cap.
    most = 4 * worth * positive.sum() * (~positive).mean()
    rows = min(most, _effective_rows(auc, (placement - auc) / own, block, level))
    return float(auc), *_clopper_pearson(auc, rows, level)


def _effective_rows(share: float, influence: Array, block: Array, level: float) -> float:
    """How many independent rows would pin `share` down as well (Korn and Graubard 1998).

    `influence` (rows,) is what each row adds to the error of `share`.
    """
    weight = np.bincount(block) / len(block)
    # If rows were copies within their blocks, this many blocks of one size would be as good.
    blocks = 1 / (weight**2).sum()
    errors = np.bincount(block, influence)
    if np.allclose(errors, 0, atol=1e-12):
        return blocks
    jackknife = ((errors / (1 - weight)) ** 2).sum() * (1 - 1 / len(weight))
    tail = (1 - level) / 2
    few_blocks = (ndtri(tail) / stdtrit(max(blocks - 1, 1), tail)) ** 2
    return max(share * (1 - share) / jackknife * few_blocks, 1)


def _clopper_pearson(share: float, rows: float, level: float) -> tuple[float, float]:
    hits, misses, tail = share * rows, (1 - share) * rows, (1 - level) / 2
    low = betaincinv(hits, misses + 1, tail) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - tail) if misses else 1
    return float(low), float(high)


def _sign_test(gains: Array, block: Array) -> float:
    """The chance of so many gains of +1 against −1 by luck. Rows that gain together count less."""
    wins, losses = (gains > 0).sum(), (gains < 0).sum()
    if not wins:
        return 1.0
    together = max(1, (np.bincount(block, gains) ** 2).sum() / (wins + losses))
    return float(betainc(wins / together, losses / together + 1, 0.5))
