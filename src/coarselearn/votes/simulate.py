"""Making annotators' votes from true labels, for experiments."""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.votes.target import Votes

# Annotators' skills follow a beta distribution with this total: at 0.7, most are within ±0.2.
_SKILL_CONCENTRATION = 5.0


def draw_votes(
    labels: Array,
    n_classes: int,
    *,
    annotators: int = 20,
    per_row: int = 3,
    accuracy: float = 0.7,
    rng: np.random.Generator,
) -> Votes:
    """Have `per_row` different annotators, out of `annotators`, answer for each row.

    `labels` are class numbers, and so are the answers. As in a real crowd, the annotators differ:

    - in how often they are right, which is `accuracy` on average;
    - in their mistakes: for each true class, each has wrong answers that they favour;
    - in how much they do: the k-th is chosen with a weight of 1/k.

    >>> draw_votes(np.arange(100) % 4, 4, annotators=5, per_row=2, rng=np.random.default_rng(0))
    Votes(100 rows, 200 votes by 5 annotators, classes 0, 1, 2, 3)
    """
    if not 1 <= per_row <= annotators:
        raise InputError(
            f"per_row must be between 1 and the number of annotators, {annotators}, not {per_row}."
        )
    if not 0 < accuracy < 1:
        raise InputError(f"accuracy must lie between 0 and 1, such as 0.7, not {accuracy}.")
    row = np.arange(len(labels)).repeat(per_row)
    truth, annotator = np.asarray(labels)[row], _assign(len(labels), annotators, per_row, rng)

    skill = rng.beta(
        _SKILL_CONCENTRATION * accuracy, _SKILL_CONCENTRATION * (1 - accuracy), annotators
    )
    habits = rng.dirichlet(np.ones(n_classes - 1), (annotators, n_classes))
    step = 1 + rng.multinomial(1, habits[annotator, truth]).argmax(axis=1)
    answer = np.where(rng.random(len(row)) < skill[annotator], truth, (truth + step) % n_classes)
    return Votes.from_long(row, annotator, answer, ids=np.arange(len(labels)))


def _assign(rows: int, annotators: int, per_row: int, rng: np.random.Generator) -> Array:
    """Each row's annotators, one row after another: (rows × per_row,)."""
    # The smallest of exponential noise over the weights are a weighted draw without replacement.
    waits = rng.standard_exponential((rows, annotators), np.float32) * np.arange(1, annotators + 1)
    return np.argpartition(waits, per_row - 1, axis=1)[:, :per_row].ravel()
