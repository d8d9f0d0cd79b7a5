"""Scoring a model against votes, with no true label."""

from typing import Any

import numpy as np

from coarselearn.candidates.target import require_same_rows
from coarselearn.common.errors import InputError
from coarselearn.votes.known import read_known
from coarselearn.votes.target import Votes


def vote_agreement(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """The share of votes that name the predicted class. It can be passed as `scoring=`."""
    votes = y if isinstance(y, Votes) else read_known(y).votes
    if votes is None or not len(votes.row):
        raise InputError("vote_agreement needs rows that have votes: pass y as Votes.")
    predicted = np.asarray(estimator.predict(X), object)
    require_same_rows(len(predicted), votes)
    weights = 1 if sample_weight is None else np.asarray(sample_weight)[votes.row]
    agrees = predicted[votes.row] == votes.classes[votes.answer]
    return float(np.average(agrees, weights=votes.share * weights))
