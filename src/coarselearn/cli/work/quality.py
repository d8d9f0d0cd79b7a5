"""What can honestly be said of a fitted model, with no true label or with a few."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from coarselearn.baselines.majority import Majority
from coarselearn.candidates.scores import row_hits
from coarselearn.candidates.split import CandidateKFold
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import counted
from coarselearn.estimators.standardized import block_parameters
from coarselearn.learners.audit import audit
from coarselearn.proportions.scores import neg_share_error
from coarselearn.proportions.split import WholeGroupKFold
from coarselearn.proportions.target import GroupShares
from coarselearn.tables.dataset import Dataset

_FOLDS = 4  # for a method that does not judge itself


def fit_rows(model: Any, data: Dataset, rows: Any = slice(None)) -> Any:
    """Fit on some rows' features, weak labels and blocks; never on their true labels."""
    blocks = block_parameters(model, None if data.blocks is None else data.blocks.iloc[rows])
    y = data.shares[rows] if data.shares is not None else _candidates(data).iloc[rows]
    return model.fit(data.features.iloc[rows], y, **blocks)


def describe_quality(model: Any, data: Dataset, seed: int) -> list[str]:
    """The label-free quality, then the audits if some rows have true labels."""
    held_out = None
    try:
        if data.shares is None:
            held_out = _held_out_classes(model, data, seed)
            lines = [_hits(held_out, _candidates(data)[model.classes_].to_numpy())]
        else:
            lines = [_share_quality(model, data, data.shares, seed)]
    except InputError as error:
        lines = [f"Too little to hold a part out, so the quality is unknown. ({error})"]
    if hasattr(model, "suspect_rows_"):
        lines += _doubts(model, data)
    return lines if data.labels is None else lines + _audits(model, data, data.labels, held_out)


def _candidates(data: Dataset) -> pd.DataFrame:
    return pd.DataFrame(data.candidates)


def _held_out_classes(model: Any, data: Dataset, seed: int) -> NDArray[np.intp]:
    """Each row's class number, as predicted without the row and its block."""
    if hasattr(model, "held_out_proba_"):
        return model.held_out_proba_.argmax(axis=1)
    predicted = np.empty(len(data.features), np.intp)
    folds = CandidateKFold(_FOLDS, random_state=seed)
    for train, test in folds.split(data.features, data.candidates, data.blocks):
        classes = fit_rows(clone(model), data, train).predict(data.features.iloc[test])
        predicted[test] = np.searchsorted(model.classes_, classes)
    return predicted


def _hits(predicted: NDArray[np.intp], mask: NDArray[np.bool_]) -> str:
    telling = ~mask.all(axis=1)  # no prediction can miss a set of all classes
    hits, blind = row_hits(predicted, mask)[telling].mean(), mask[telling].mean(axis=0).max()
    return (
        f"Held out, about {hits:.0%} of {counted(telling.sum(), 'row')} get one of their "
        f"candidates; always answering the commonest class gets {blind:.0%}. Accuracy may be "
        "lower, as a candidate can be the wrong one."
    )


def _doubts(model: Any, data: Dataset) -> list[str]:
    lines = []
    if len(suspects := model.suspect_rows_):
        named = "" if data.ids is None else f": {some_of(data.ids.iloc[suspects])}"
        lines.append(
            f"About {model.miss_rate_:.1%} of the sets seem to miss the true class. "
            f"It suspects {counted(len(suspects), 'row')}{named}."
        )
    for classes in model.inseparable_classes_:
        lines.append(f"The candidate sets cannot tell these classes apart: {some_of(classes)}.")
    return lines


def _share_quality(model: Any, data: Dataset, shares: GroupShares, seed: int) -> str:
    if hasattr(model, "trust_"):
        return str(model.trust_)
    folds = list(WholeGroupKFold(_FOLDS, random_state=seed).split(data.features, shares))

    def points_missed(learner: Any) -> float:
        scores = [
            neg_share_error(fit_rows(learner, data, train), data.features.iloc[test], shares[test])
            for train, test in folds
        ]
        return -100 * float(np.mean(scores))

    return (
        f"Held-out groups' shares are missed by {points_missed(clone(model)):.1f} points; always "
        f"answering the overall shares misses by {points_missed(Majority()):.1f}. "
        "This validates totals, not rows."
    )


def _audits(
    model: Any, data: Dataset, labels: pd.Series, held_out: NDArray[np.intp] | None
) -> list[str]:
    known = labels.notna().to_numpy()
    if held_out is None:
        guesses = {"Predictions for the training rows": model.predict(data.features[known])}
    else:
        guesses = {"Held-out predictions": model.classes_[held_out[known]]}
    if hasattr(model, "label_proba_"):
        guesses["Resolved labels"] = model.classes_[model.label_proba_[known].argmax(axis=1)]
    return [f"{title}. {audit(guess, labels[known])}" for title, guess in guesses.items()]
