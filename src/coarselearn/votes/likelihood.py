"""How annotators answer, and so what a row's votes say about its class."""

import numpy as np
import pandas as pd
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.votes.target import Votes

_FIRST_ACCURACY = 0.7
_CONFUSION_VOTES = 5.0
_ACCURACY_VOTES = 5.0
# An exact label that overrules a hundred votes must still have a likelihood in 32-bit floats.
_LOG_FLOOR = -40.0


class VoteModel:
    """The annotators behind `votes`, whose rows have `weights` (n,).

    `start` and `update` return P(row's votes | class) as (n, c), divided by each row's largest
    so that many votes cannot underflow. `log_scale` (n,) holds the log of that divisor.
    """

    def __init__(self, votes: Votes, weights: Array | None = None) -> None:
        self._votes = votes
        self._weight = np.ones(len(votes.row)) if weights is None else weights[votes.row]
        self._said = votes.answer[:, None] == np.arange(len(votes.classes))
        self._pair = pd.factorize(votes.annotator * len(votes.classes) + votes.answer)[0]
        self._likelihood = self.start()
        self._posterior = self._likelihood / self._likelihood.sum(axis=1, keepdims=True)

    def start(self) -> Array:
        """The likelihood before anything is learnt: all annotators are alike, and fairly good."""
        wrong = (1 - _FIRST_ACCURACY) / max(self._said.shape[1] - 1, 1)
        return self._by_row(np.where(self._said, _FIRST_ACCURACY, wrong))

    def update(self, proba: Array) -> Array:
        """Learn from P(class | all but the row's votes) (n, c), and return the likelihood."""
        for _ in range(3):
            joint = proba * self._likelihood + 1e-300
            self._posterior = joint / joint.sum(axis=1, keepdims=True)
            self._likelihood = self._by_row(self._chances())
        return self._likelihood

    def annotators(self) -> pd.DataFrame:
        """Each annotator's number of votes and estimated accuracy."""
        votes = self._votes
        count = np.bincount(votes.annotator, votes.share, len(votes.annotators))
        right = votes.share * self._posterior[votes.row, votes.answer]
        mean = right.sum() / count.sum()
        accuracy = np.bincount(votes.annotator, right, len(count)) + _ACCURACY_VOTES * mean
        table = pd.DataFrame(
            {"votes": count.round().astype(int), "accuracy": accuracy / (count + _ACCURACY_VOTES)},
            index=votes.annotators.rename("annotator"),
        )
        return table[count > 0]

    def _chances(self) -> Array:
        """P(answer | class, annotator) for each vote (votes, c), from the other rows."""
        votes, said = self._votes, self._said
        own = self._weight[:, None] * self._posterior[votes.row]
        mass = votes.share[:, None] * own
        seen = _sums(votes.annotator, mass)[votes.annotator] - own
        same = _sums(self._pair, mass)[self._pair] - mass
        right = mass[said]
        mean = (right.sum() + 1) / (mass.sum() + 2)
        right = np.bincount(votes.annotator, right)[votes.annotator] - right
        accuracy = np.clip(
            (right + _ACCURACY_VOTES * mean) / (seen.sum(axis=1) + _ACCURACY_VOTES), 1e-3, 0.999
        )[:, None]
        prior = np.where(said, accuracy, (1 - accuracy) / max(said.shape[1] - 1, 1))
        return (same + _CONFUSION_VOTES * prior) / (seen + _CONFUSION_VOTES)

    def _by_row(self, chances: Array) -> Array:
        votes = self._votes
        logs = _sums(votes.row, votes.share[:, None] * np.log(chances), len(votes))
        self.log_scale = logs.max(axis=1)
        return np.exp(np.maximum(logs - self.log_scale[:, None], _LOG_FLOOR))


def _sums(index: Array, values: Array, size: int = 0) -> Array:
    """Add up the rows of `values` that have the same `index`."""
    entries = np.ones(len(index)), (index, np.arange(len(index)))
    shape = max(size, index.max(initial=-1) + 1), len(index)
    return sparse.coo_array(entries, shape=shape) @ values
