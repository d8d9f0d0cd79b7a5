"""Scoring stored predictions: against true labels where there are any, and against weak ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata

from coarselearn.candidates.scores import row_hits, row_log_likelihoods
from coarselearn.common.arrays import Array
from coarselearn.experiment.cache import recent
from coarselearn.experiment.plan import Cell
from coarselearn.proportions.scores import share_error_of, share_r2_of
from coarselearn.proportions.target import GroupShares

METRICS = [
    *("accuracy", "balanced_accuracy", "auc", "average_precision"),
    *("candidate_hit_rate", "candidate_log_likelihood", "share_error", "share_r2"),
]


@dataclass
class Predictions:
    """Of the test rows of one fit, or of several fits put together."""

    rows: Array
    predicted: Array
    proba: Array | None
    ranking: Array | None

    @classmethod
    def pooled(cls, fits: list[dict[str, Any]]) -> Self:
        def joined(name: str) -> Any:
            parts = [fit[name] for fit in fits]
            return None if any(part is None for part in parts) else np.concatenate(parts)

        return cls(*map(joined, ("rows", "predicted", "proba", "ranking")))

    def proba_or_votes(self, n_classes: int) -> Array:
        return np.eye(n_classes)[self.predicted] if self.proba is None else self.proba


@dataclass
class Evidence:
    """What predictions can be held against, for every row of a data set."""

    classes: Array
    labels: Array  # class numbers, −1 where unknown
    candidates: Array | None
    shares: GroupShares | None

    @classmethod
    def of(cls, cell: Cell, repeat: int) -> Self:
        truth, candidates, shares = recent(cell.truth), None, None
        if cell.candidates:
            candidates = recent(cell.candidates[repeat])
        elif not cell.trial.setting:
            rows = recent(cell.rows)
            candidates = None if rows.candidates is None else rows.candidates.to_numpy()
            shares = rows.shares
        return cls(truth.classes, truth.numbers, candidates, shares)


def score(predictions: Predictions, evidence: Evidence) -> dict[str, float]:
    """Every metric that applies."""
    return dict([*_by_labels(predictions, evidence), *_label_free(predictions, evidence)])


def _by_labels(predictions: Predictions, evidence: Evidence) -> Iterator[tuple[str, float]]:
    known = evidence.labels[predictions.rows] >= 0
    labels = evidence.labels[predictions.rows][known]
    if not len(labels):
        return
    right = predictions.predicted[known] == labels
    sizes = np.bincount(labels)
    yield "accuracy", right.mean()
    yield "balanced_accuracy", (np.bincount(labels, right)[sizes > 0] / sizes[sizes > 0]).mean()
    positive = labels == 1
    if predictions.ranking is not None and positive.any() and not positive.all():
        yield from _ranked(predictions.ranking[known], positive).items()


def _ranked(ranking: Array, positive: Array) -> dict[str, float]:
    """As scikit-learn defines them, without its checks, which cost more than many fits do."""
    hits, others = positive.sum(), (~positive).sum()
    auc = (rankdata(ranking)[positive].sum() - hits * (hits + 1) / 2) / (hits * others)
    precision = rankdata(-ranking[positive], "max") / rankdata(-ranking, "max")[positive]
    return {"auc": auc, "average_precision": precision.mean()}


def _label_free(predictions: Predictions, evidence: Evidence) -> Iterator[tuple[str, float]]:
    if evidence.candidates is not None:
        mask = evidence.candidates[predictions.rows]
        yield "candidate_hit_rate", row_hits(predictions.predicted, mask).mean()
        if predictions.proba is not None:
            yield "candidate_log_likelihood", row_log_likelihoods(predictions.proba, mask).mean()
    if evidence.shares is not None:
        groups = held_out_groups(evidence.shares, predictions.rows)
        proba = predictions.proba_or_votes(len(evidence.classes))
        yield "share_error", share_error_of(proba, groups)
        yield "share_r2", share_r2_of(proba, groups)


def held_out_groups(shares: GroupShares, rows: Array) -> GroupShares:
    """The groups among some test rows that the folds follow, so that none was seen in part."""
    return shares.select(shares.grouping == 0).whole_groups(rows)
