"""How annotators answer, and so what a row's votes say about its class.

An annotator either attends to a row, with a chance called their skill, or gives the answer that is
their habit. One who attends names the class, or makes a mistake that all annotators share. That is
the prior for their own confusions, which take over as their votes add up:

    prior(answer | class) = skill · shared(answer | class) + (1 − skill) · habit(answer)
    P(answer | class) = (times they gave it for that class + α · prior) / (times they met it + α)

No answer vouches for its annotator: the counts of skill, habit and confusions leave it out.
"""

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.votes.accuracy import accuracy_table
from coarselearn.votes.target import Votes, sums_by

_FIRST_SKILL = 0.7
_ALPHA = 20.0  # how many of an annotator's own votes weigh as much as the prior
_SKILL_VOTES = 3.0  # the same for their skill, whose prior is the mean of all annotators
# A mistake shows only where annotators disagree, and is hidden where they all make it.
_HIDDEN_PER_SHOWN = 0.5
_MOST_SHARED = 0.5  # of a class's rows; beyond that, its name would no longer be the class's
_MOST_FIRST_STEPS, _SETTLED = 50, 0.001
# An exact label that overrules a hundred votes must still have a likelihood in 32-bit floats.
_LOG_FLOOR = -40.0


class VoteModel:
    """The annotators behind `votes`, whose rows have relative `weights` (n,).

    `start` and `update` return P(row's votes | class) as (n, c), divided by each row's largest
    so that many votes cannot underflow. `log_scale` (n,) holds the log of that divisor.
    """

    def __init__(self, votes: Votes, weights: Array | None = None) -> None:
        self._votes = votes
        self._proba = np.zeros(len(votes.classes))
        self._said = np.arange(len(votes.row)), votes.answer
        weight = np.ones(len(votes.row)) if weights is None else weights[votes.row]
        self._weight = weight / weight[weight > 0].mean() if weight.any() else weight
        self._pair, mass = votes.pairs(), self._weight * votes.share

        overall = np.bincount(votes.answer, mass, len(votes.classes)) + 1
        self._overall = overall / overall.sum()
        usual = (overall[votes.answer] - mass) / (overall.sum() - self._weight)
        given = sums_by(self._pair, mass)[self._pair] - mass
        met = self._annotator_sums(mass) - self._weight
        self._habit = (given + _ALPHA * usual) / (met + _ALPHA)
        self._skill = np.full(len(votes.row), _FIRST_SKILL)
        self._checked = np.bincount(votes.row, votes.share)[votes.row] > 1.5
        self._set_likelihood(self._prior(np.eye(len(votes.classes))))
        self._posterior = self._likelihood / self._likelihood.sum(axis=1, keepdims=True)

    def start(self) -> Array:
        """Learn from the votes alone, and return the likelihood.

        Only rows with several votes count. Nothing checks a lone one, so EM would wander.
        """
        voted = np.unique(self._votes.row)
        for _ in range(_MOST_FIRST_STEPS if self._checked.any() else 0):
            before = self._skill
            self._step(self._posterior[voted].mean(axis=0), self._checked * self._weight)
            if np.abs(self._skill - before).mean() < _SETTLED:
                break
        return self._likelihood

    def update(self, proba: Array) -> Array:
        """Take an EM step from P(class | all but the row's votes) (n, c); return the likelihood."""
        self._step(proba, self._weight)
        return self._likelihood

    def annotators(self) -> pd.DataFrame:
        """Each annotator's number of votes and estimated accuracy, the busiest first."""
        return accuracy_table(self._votes, self._posterior, self._proba, _SKILL_VOTES)

    def _step(self, proba: Array, weight: Array) -> None:
        votes, mass = self._votes, weight * self._votes.share
        joint = (proba + np.finfo(np.float32).tiny) * self._likelihood
        self._proba, self._posterior = proba, joint / joint.sum(axis=1, keepdims=True)
        posterior = self._posterior[votes.row]

        # A right answer was either known or a lucky habit.
        known = mass * posterior[self._said] * self._skill
        known /= self._skill + (1 - self._skill) * self._habit
        mean = (known.sum() + _FIRST_SKILL) / (mass.sum() + 1)
        others = np.maximum(self._annotator_sums(known) - known, 0)
        turns = self._annotator_sums(mass) - mass
        self._skill = (others + _SKILL_VOTES * mean) / (turns + _SKILL_VOTES)

        own = mass[:, None] * posterior
        met = self._annotator_sums(own) - weight[:, None] * posterior
        given = sums_by(self._pair, own)[self._pair] - own
        # Guessing would drown the shared mistakes, and a lone answer cannot show one.
        telling = sums_by(
            votes.answer, (self._checked * self._skill**2)[:, None] * own, len(votes.classes)
        )
        prior = self._prior(shared_mistakes(telling.T, self._overall))
        self._set_likelihood((given + _ALPHA * prior) / (met + _ALPHA))

    def _prior(self, shared: Array) -> Array:
        """prior(answer | class) for each vote: (votes, c)."""
        guessed = (1 - self._skill) * self._habit
        return self._skill[:, None] * shared.T[self._votes.answer] + guessed[:, None]

    def _annotator_sums(self, values: Array) -> Array:
        """For each vote, the sum of `values` over all votes of its annotator."""
        return sums_by(self._votes.annotator, values)[self._votes.annotator]

    def _set_likelihood(self, chances: Array) -> None:
        votes = self._votes
        logs = sums_by(votes.row, votes.share[:, None] * np.log(chances), len(votes))
        self.log_scale = logs.max(axis=1)
        self._likelihood = np.exp(np.maximum(logs - self.log_scale[:, None], _LOG_FLOOR))


def shared_mistakes(counts: Array, overall: Array) -> Array:
    """shared(answer | class) as (classes, answers), from such `counts` and the answers' shares.

    A mistake is shared as far as it is commoner, by two standard errors, than if all mistakes were
    spread like the answers `overall`. So annotators who err independently get the identity.
    """
    wrong = ~np.eye(len(counts), dtype=bool)
    met = counts.sum(axis=1, keepdims=True) + 1
    spread = met * overall * wrong
    expected = spread * counts[wrong].sum() / (spread.sum() or 1)
    shown = np.maximum(counts - expected - 2 * np.sqrt(expected), 0) * wrong / met
    rates = (1 + _HIDDEN_PER_SHOWN) * shown
    rates /= np.maximum(rates.sum(axis=1, keepdims=True) / _MOST_SHARED, 1)
    return rates + np.diag(1 - rates.sum(axis=1))
