"""Checking predictions against a few true labels: the only evidence that rows are right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from coarselearn.common.errors import InputError, some_of


@dataclass(frozen=True)
class Audit:
    """Accuracy on `rows` labelled rows, with an exact interval from `low` to `high` at `level`.

    `majority` is the accuracy of always answering the commonest of those labels. `p_value` is
    that of a one-sided sign test that the predictions beat it, on the rows where just one is right.
    """

    rows: int
    accuracy: float
    low: float
    high: float
    level: float
    majority: float
    p_value: float

    def __str__(self) -> str:
        if self.p_value <= (1 - self.level) / 2:
            finding = "the model does better"
        elif self.high < self.majority:
            finding = "the model does worse"
        else:
            finding = "these rows do not show that the model does better"
        return (
            f"Accuracy on {self.rows:,} labelled row{'s' * (self.rows > 1)}: {self.accuracy:.1%} "
            f"({self.level * 100:g}% interval {self.low:.1%} to {self.high:.1%}). "
            f"Always answering their commonest class gets {self.majority:.1%}: {finding}."
        )


def audit(predicted: Any, labels: Any, level: float = 0.9) -> Audit:
    """Compare predicted classes with true `labels`, which are None or NaN where unknown.

    The labelled rows should be drawn at random, and their labels kept out of the fit.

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
    wins, disputed = int((right & ~commonest).sum()), int((right != commonest).sum())
    low, high = binomtest(int(right.sum()), len(right)).proportion_ci(level)
    return Audit(
        rows=len(right),
        accuracy=float(right.mean()),
        low=float(low),
        high=float(high),
        level=level,
        majority=float(commonest.mean()),
        p_value=float(binomtest(wins, disputed, alternative="greater").pvalue) if disputed else 1.0,
    )


def check_level(level: float) -> None:
    """Refuse an interval's level that is not a fraction."""
    if not 0 < level < 1:
        raise InputError(f"level should lie between 0 and 1, such as 0.9, not {level!r}.")
