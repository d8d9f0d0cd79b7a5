"""One fit: a learner on the training rows of one fold, and its predictions for the others."""

from copy import deepcopy
from inspect import signature
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV

from coarselearn.candidates.scores import candidate_hit_rate, candidate_log_likelihood
from coarselearn.candidates.split import CandidateKFold
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.estimators.standardized import Standardized, block_parameters
from coarselearn.experiment.learner import Learner
from coarselearn.experiment.prepare import Truth
from coarselearn.proportions.scores import neg_share_error
from coarselearn.proportions.split import WholeGroupKFold
from coarselearn.proportions.target import GroupShares
from coarselearn.tables.dataset import Dataset

TUNING_FOLDS = 3


def fit_fold(
    learner: Learner,
    seed: int,
    fold: int,
    rows: Dataset,
    folds: Array,
    candidates: Array | None = None,
    groups: GroupShares | None = None,
    truth: Truth | None = None,
) -> dict[str, Any]:
    """Fit on drawn sets, drawn groups, the true labels, or else what the data set brings.

    Only the supervised reference is given `truth`. Classes are numbers throughout.
    """
    train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
    y: Any
    if truth is not None:
        train = train[truth.usable[train]]
        y = truth.numbers[train, None] == np.arange(len(truth.classes))
    elif groups is not None:
        y = deepcopy(groups)  # the batch shares it, and a user's method might change it
    elif candidates is not None:
        y = candidates[train]
    elif rows.candidates is not None:
        y = rows.candidates.to_numpy()[train]
    else:
        assert rows.shares is not None
        y = rows.shares.whole_groups(train)
        y.classes = np.arange(len(y.classes))
    X, blocks = rows.features.iloc[train], None if rows.blocks is None else rows.blocks.iloc[train]
    learner.load()  # importing is not fitting
    start = perf_counter()
    model, tuned = fit_learner(learner, seed, X, y, blocks)
    seconds = perf_counter() - start
    predictions = _predictions(model, rows.features.iloc[test], y.shape[1])
    return {"rows": test, "fit_seconds": seconds, "tuned": tuned, **predictions}


def fit_learner(
    learner: Learner, seed: int, X: pd.DataFrame, y: Any, blocks: pd.Series | None
) -> tuple[Any, dict[str, Any]]:
    """The fitted model, and the parameters that tuning chose by a label-free score."""
    np.random.seed(seed)  # noqa: NPY002  # for a user's method that draws from the global state
    takes_seed = "random_state" in signature(learner.load()).parameters
    seeded = (
        {"random_state": seed} if takes_seed and "random_state" not in learner.parameters else {}
    )
    estimator = learner.build(**seeded)
    model = estimator if learner.scales_itself else Standardized(estimator)
    extras = block_parameters(model, blocks)
    if not learner.tune:
        return model.fit(X, y, **extras), {}

    cv: Any
    if isinstance(y, GroupShares):
        cv, scoring = WholeGroupKFold(TUNING_FOLDS, random_state=seed), neg_share_error
    else:
        cv = CandidateKFold(TUNING_FOLDS, random_state=seed)
        has_proba = hasattr(model, "predict_proba")
        scoring = candidate_log_likelihood if has_proba else candidate_hit_rate
    prefix = "" if learner.scales_itself else "estimator__"
    grid = {prefix + name: values for name, values in learner.tune.items()}
    search = GridSearchCV(model, grid, scoring=scoring, cv=cv, error_score="raise")
    search.fit(X, y, groups=blocks, **extras)
    tuned = {name.removeprefix(prefix): value for name, value in search.best_params_.items()}
    return search.best_estimator_, tuned


def _predictions(model: Any, X: pd.DataFrame, n_classes: int) -> dict[str, Array | None]:
    """Each row's class, its probabilities if any, and with two classes a score that ranks rows."""
    predicted = np.asarray(model.predict(X))
    if predicted.shape != (len(X),) or not np.isin(predicted, np.arange(n_classes)).all():
        raise InputError(f"predict must return one class number, 0 to {n_classes - 1}, per row.")
    proba = ranking = None
    if hasattr(model, "predict_proba"):
        proba = np.asarray(model.predict_proba(X), np.float32)
        if proba.shape != (len(X), n_classes) or not np.isfinite(proba).all():
            raise InputError(f"predict_proba must return {n_classes} finite columns.")
    if n_classes == 2 and hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X))
        ranking = scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]
    elif n_classes == 2 and proba is not None:
        ranking = proba[:, 1]
    return {"predicted": predicted.astype(np.int32), "proba": proba, "ranking": ranking}
