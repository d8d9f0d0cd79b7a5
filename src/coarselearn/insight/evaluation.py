"""Scoring predictions for new rows against whatever evidence they have, with 90% intervals."""

from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from coarselearn.common.arrays import Array
from coarselearn.common.spelling import counted
from coarselearn.learners.audit import audit
from coarselearn.proportions.target import GroupShares
from coarselearn.votes import Votes

MATRIX_CLASSES = 12  # a confusion matrix of more is too large to read
_LEVEL = 0.9


@dataclass
class Score:
    """A share from 0 to 1 with its interval, and what it would be for a model that is blind."""

    value: float
    low: float
    high: float
    blind: float
    count: int  # of rows, votes or groups


@dataclass
class Evaluation:
    """How a model did on some rows."""

    findings: dict[str, str]  # a kind of evidence → its score, in words
    confusion: pd.DataFrame | None = None
    shares: tuple[pd.DataFrame, pd.DataFrame] | None = None  # given and predicted, by group


def evaluate(
    proba: pd.DataFrame,
    *,
    labels: pd.Series | None = None,
    candidates: pd.DataFrame | None = None,
    votes: Votes | None = None,
    shares: GroupShares | None = None,
    blocks: Array | None = None,
) -> Evaluation:
    """Score `proba`, which has a column for each of a model's classes, by each kind of evidence.

    Classes are compared as text, since new rows may name one where the model has only numbers.
    """
    classes = proba.columns.to_numpy(object)
    predicted = classes[proba.to_numpy().argmax(axis=1)]
    found = Evaluation({})
    if labels is not None and labels.notna().any():
        labels = labels.map(str, na_action="ignore")
        checked = audit(predicted, labels, _LEVEL, blocks=blocks, proba=proba, classes=classes)
        found.findings["True labels"], found.confusion = str(checked), confusion(predicted, labels)
    if candidates is not None and (hits := hit_rate(predicted, candidates, blocks)):
        found.findings["Candidate sets"] = _describe_hits(hits)
    if votes is not None and len(votes.row):
        found.findings["Votes"] = _describe_agreement(agreement(predicted, votes, blocks))
    if shares is not None:
        shares = copy(shares)
        shares.classes = shares.classes.astype(str)
        both = np.union1d(classes.astype(str), shares.classes)
        shares, chances = shares.over(both), proba.reindex(columns=both, fill_value=0).to_numpy()
        found.findings["Group shares"] = _describe_share_error(share_error(chances, shares))
        found.shares = (
            pd.DataFrame(shares.shares, columns=both),
            pd.DataFrame(shares.averaging @ chances, columns=both),
        )
    return found


def hit_rate(predicted: Array, candidates: pd.DataFrame, blocks: Array | None) -> Score | None:
    """How often a prediction is one of its row's candidates, among rows that rule a class out."""
    mask = candidates.to_numpy()
    telling = np.flatnonzero(~mask.all(axis=1))
    if not len(telling):
        return None
    column = candidates.columns.map(str).get_indexer(predicted[telling])
    hits = (column >= 0) & mask[telling, column]
    return _rate(hits, None if blocks is None else blocks[telling], mask[telling].mean(0).max())


def agreement(predicted: Array, votes: Votes, blocks: Array | None) -> Score:
    """How often a vote names the predicted class. The votes on one row are not independent."""
    agrees = predicted[votes.row] == votes.classes.astype(str)[votes.answer]
    blind = np.bincount(votes.answer).max() / len(agrees)
    return _rate(agrees, votes.row if blocks is None else blocks[votes.row], blind)


def share_error(proba: Array, y: GroupShares) -> Score:
    """The share of people who would have to change class for every group's shares to be met."""

    def misses(shares: Array) -> Array:
        return np.abs(shares - np.clip(shares, y.low, y.high)).sum(axis=1) / 2

    weights, errors = y.people / y.people.sum(), misses(y.averaging @ proba)
    error, groups = weights @ errors, 1 / (weights @ weights)
    margin = 1.0
    if groups > 1.5:
        spread = np.linalg.norm(weights * (errors - error) / np.sqrt(1 - weights))
        margin = stdtrit(groups - 1, (1 + _LEVEL) / 2) * spread
    low, high = max(error - margin, 0), min(error + margin, 1)
    return Score(error, low, high, weights @ misses(y.overall), len(weights))


def confusion(predicted: Array, labels: pd.Series) -> pd.DataFrame:
    """Rows of each true class (down) and predicted class (across), over the same classes."""
    known = labels.notna().to_numpy()
    counts = pd.crosstab(labels[known].to_numpy(object), predicted[known])
    classes = counts.index.union(counts.columns)
    counts = counts.reindex(index=classes, columns=classes, fill_value=0)
    return counts.rename_axis(index="true", columns="predicted")


def commonest_mistakes(counts: pd.DataFrame, most: int) -> pd.Series:
    """The largest cells off the diagonal of a confusion matrix, by (true, predicted)."""
    mistakes = counts.where(~np.eye(len(counts), dtype=bool), 0).stack()
    return mistakes[mistakes > 0].nlargest(most)


def _describe_hits(score: Score) -> str:
    return (
        f"Of {counted(score.count, 'row')} with candidates, {_percent(score)} are given one of "
        f"them. Always answering their commonest candidate gets {score.blind:.1%}. Accuracy may be "
        "lower, as a candidate can be the wrong one."
    )


def _describe_agreement(score: Score) -> str:
    return (
        f"Of {counted(score.count, 'vote')}, {_percent(score)} name the predicted class. Always "
        f"answering the commonest vote gets {score.blind:.1%}. Accuracy may be higher, as "
        "annotators err."
    )


def _describe_share_error(score: Score) -> str:
    return (
        f"The shares of {counted(score.count, 'group')} are missed by {100 * score.value:.1f} "
        f"points ({_LEVEL:.0%} interval {100 * score.low:.1f} to {100 * score.high:.1f}). Always "
        f"answering their overall shares misses by {100 * score.blind:.1f}. This checks totals, "
        "not rows."
    )


def _percent(score: Score) -> str:
    return f"{score.value:.1%} ({_LEVEL:.0%} interval {score.low:.1%} to {score.high:.1%})"


def _rate(right: Array, blocks: Array | None, blind: float) -> Score:
    found = audit(right, np.ones(len(right), bool), _LEVEL, blocks=blocks)
    return Score(found.accuracy, found.low, found.high, blind, len(right))
