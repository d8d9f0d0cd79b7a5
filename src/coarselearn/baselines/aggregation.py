"""The usual way with votes: settle each row's label from its votes alone, then train on those."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax

from coarselearn.baselines.shared.linear import LogisticLearner
from coarselearn.baselines.shared.logistic import fit_logistic
from coarselearn.candidates.scores import within_sets
from coarselearn.candidates.target import even_shares
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Positive
from coarselearn.numerics.whitening import Whitening
from coarselearn.votes.accuracy import accuracy_table
from coarselearn.votes.known import Known, read_known
from coarselearn.votes.target import Votes, sums_by

_LEAST_CHANCE = 1e-10


class MajorityVote(LogisticLearner):
    """Logistic regression on each row's top-voted class. Tied classes share the row.

    Parameters
    ----------
    C : float
        The inverse of the ridge, as in scikit-learn's `LogisticRegression`.

    Attributes
    ----------
    label_proba_ : (rows, classes)
        Each training row's settled label. A row with no vote or label gets the prediction.
    coef_, intercept_
        As in `PLLOG`.

    Examples
    --------
    >>> from coarselearn import Votes
    >>> y = Votes([["a", "a", "b"], ["a", None, None], ["b", "b", "a"], ["b", "b", "b"]])
    >>> MajorityVote().fit([[-2.0], [-1.0], [1.0], [2.0]], y).predict([[-3.0], [3.0]]).tolist()
    ['a', 'b']
    """

    def __init__(self, *, C: Positive = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `Votes`, or from labels or candidate sets."""
        features, _ = self._fit_data(X, y)
        known = read_known(y)
        informed = known.informed
        labels = self._settle(known[informed])
        named = np.flatnonzero(labels.any(axis=0))
        space = Whitening(features[informed])
        weights, _ = fit_logistic(space, (space.design @ labels[:, named]).T / len(labels), self.C)

        self.coef_ = np.zeros((len(self.classes_), features.shape[1]))
        self.intercept_ = np.full(len(self.classes_), -np.inf)
        self.coef_[named], self.intercept_[named] = space.restore(weights)
        self.predictor_ = self._predictor()
        self.label_proba_ = self.predictor_(features)
        self.label_proba_[informed] = labels
        return self

    def _settle(self, known: Known) -> Array:
        """Each row's class probabilities, from its votes and its set: (rows, classes)."""
        return even_shares(known.as_sets()[0])


class DawidSkene(MajorityVote):
    """Logistic regression on the labels that EM over each annotator's confusions settles.

    Parameters
    ----------
    C : float
        As in `MajorityVote`.
    tol, max_iter
        EM stops when no probability moves by `tol`, or after `max_iter` steps.

    Attributes
    ----------
    label_proba_, coef_, intercept_
        As in `MajorityVote`.
    annotators_ : DataFrame
        After a fit on votes, each annotator's number of votes and estimated accuracy.
    n_iter_ : int

    References
    ----------
    Dawid and Skene 1979.
    """

    def __init__(self, *, C: Positive = 1.0, tol: Positive = 1e-5, max_iter: Count = 100) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter

    def _settle(self, known: Known) -> Array:
        self.__dict__.pop("annotators_", None)
        self.n_iter_ = 1
        if (votes := known.votes) is None:
            return super()._settle(known)
        posterior = within_sets(votes.tally(), known.mask)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            before, posterior = posterior, _em_step(posterior, votes, known.mask)
            if np.abs(posterior - before).max() < self.tol:
                break
        self.annotators_ = accuracy_table(votes, posterior, even_shares(known.mask))
        return posterior


def _em_step(posterior: Array, votes: Votes, mask: Array) -> Array:
    mass = votes.share[:, None] * posterior[votes.row]
    pair = votes.pairs()
    given, met = sums_by(pair, mass)[pair], sums_by(votes.annotator, mass)[votes.annotator]
    confusion = np.maximum(given / np.maximum(met, _LEAST_CHANCE), _LEAST_CHANCE)
    logs = sums_by(votes.row, votes.share[:, None] * np.log(confusion), len(votes))
    prior = np.maximum(posterior.mean(axis=0), _LEAST_CHANCE)
    return softmax(np.where(mask, logs + np.log(prior), -np.inf), axis=1)
