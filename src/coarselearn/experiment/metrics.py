"""Scoring stored predictions: against true labels where there are any, and against weak ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coarselearn.candidates.scores import row_hits, row_log_likelihoods
from coarselearn.common.arrays import Array
from coarselearn.experiment import evidence
from coarselearn.experiment.archive import read_archive
from coarselearn.experiment.fits import Predictions
from coarselearn.experiment.plan import GIVEN, TRUTH, Cell
from coarselearn.proportions.scores import share_error_of, share_r2_of
from coarselearn.proportions.target import GroupShares
from coarselearn.votes.target import top_voted

METRICS = [
    *("accuracy", "balanced_accuracy", "auc", "average_precision"),
    *("candidate_hit_rate", "candidate_log_likelihood", "share_error", "share_r2"),
]


@dataclass(kw_only=True)
class Evidence(evidence.Evidence):
    """What predictions can be held against. With votes, the candidates are the top-voted ones."""

    labels: Array  # class numbers, −1 where unknown


def outcome(cell: Cell, repeat: int) -> tuple[Predictions, Evidence]:
    """The predictions of a repeat's finished folds, and what is known of all rows."""
    files = (file for file in cell.files if file.repeat == repeat)
    predictions = Predictions.pooled([Predictions.read(file.path) for file in files])
    known = Evidence(**read_archive(cell.path(GIVEN)), labels=np.load(cell.path(TRUTH)))
    if cell.trial.setting:  # drawn groups hold no test rows
        is_by_row = cell.trial.supervision != "shares"
        known = known.instead(**read_archive(cell.drawn()[repeat]) if is_by_row else {})
    if known.votes is not None:
        sets = np.ones(known.votes.shape, bool) if known.candidates is None else known.candidates
        known.candidates = top_voted(known.votes.tally(), sets)
    return predictions, known


def score(predictions: Predictions, evidence: Evidence) -> dict[str, float]:
    """Every metric that applies."""
    return dict([*_by_labels(predictions, evidence), *_label_free(predictions, evidence)])


def _by_labels(predictions: Predictions, evidence: Evidence) -> Iterator[tuple[str, float]]:
    people = _people(predictions, evidence)
    known = (evidence.labels[predictions.rows] >= 0) & (people > 0)
    labels, people = evidence.labels[predictions.rows][known], people[known]
    if not len(labels):
        return
    right = people * (predictions.predicted[known] == labels)
    sizes = np.bincount(labels, people)
    yield "accuracy", right.sum() / people.sum()
    yield "balanced_accuracy", (np.bincount(labels, right)[sizes > 0] / sizes[sizes > 0]).mean()
    positive = labels == 1
    if predictions.ranking is not None and positive.any() and not positive.all():
        yield from _ranked(predictions.ranking[known], positive, people).items()


def _ranked(ranking: Array, positive: Array, people: Array) -> dict[str, float]:
    """As scikit-learn defines them, without its checks, which cost more than many fits do."""
    level = np.unique(-ranking, return_inverse=True)[1]
    hits, others = (np.bincount(level, people * side) for side in (positive, ~positive))
    auc = others @ (hits.cumsum() - hits / 2) / (hits.sum() * others.sum())
    precision = hits.cumsum() / (hits + others).cumsum()
    return {"auc": auc, "average_precision": hits @ precision / hits.sum()}


def _label_free(predictions: Predictions, evidence: Evidence) -> Iterator[tuple[str, float]]:
    people = _people(predictions, evidence)
    if evidence.candidates is not None and people.any():
        mask = evidence.candidates[predictions.rows]
        yield "candidate_hit_rate", row_hits(predictions.predicted, mask) @ people / people.sum()
        if predictions.proba is not None:
            likelihoods = row_log_likelihoods(predictions.proba, mask)
            yield "candidate_log_likelihood", likelihoods @ people / people.sum()
    if evidence.shares is not None:
        groups = held_out_groups(evidence.shares, predictions.rows)
        proba = predictions.proba_or_votes(len(evidence.classes))
        if len(groups.ids):
            yield "share_error", share_error_of(proba, groups)
            yield "share_r2", share_r2_of(proba, groups)


def _people(predictions: Predictions, evidence: Evidence) -> Array:
    rows = predictions.rows
    return np.ones(len(rows)) if evidence.weights is None else evidence.weights[rows]


def held_out_groups(shares: GroupShares, rows: Array) -> GroupShares:
    """The groups among some test rows that the folds follow, so that none was seen in part."""
    return shares.select(shares.grouping == 0).whole_groups(rows)
