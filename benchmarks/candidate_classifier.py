"""CandidateClassifier's accuracy, calibration, speed and scale."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from benchmarks.candidate_methods import with_candidates
from benchmarks.common import (
    REAL,
    UCI,
    Array,
    Table,
    arrays,
    in_own_process,
    seconds,
    standard_split,
)
from coarselearn.candidates.scores import row_hits
from coarselearn.candidates.simulate import Kind, draw_candidates
from coarselearn.estimators.candidate_classifier import CandidateClassifier
from coarselearn.estimators.candidate_em import CandidateEM

KINDS: list[Kind] = ["uniform", "class", "row"]
TEST_ROWS = 50_000


def run() -> Iterator[Table]:
    yield real_sets()
    yield speed()
    yield simulated_sets()
    yield hard_cases()
    yield scale_up()


def percent(share: Any) -> str:
    return f"{100 * np.mean(share):.1f}"


def calibration_error(proba: Array, labels: Array) -> float:
    """The gap between confidence and accuracy, averaged over 15 equally wide bins."""
    confidence, right = proba.max(axis=1), proba.argmax(axis=1) == labels
    bins = np.minimum(15 * confidence, 14).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(labels)


def pooled(model: Any, X: Array, labels: Array, mask: Array) -> tuple[Array, float]:
    """Test probabilities under the standard split, and the hit rate that the fits expected."""
    proba, expected = np.empty(mask.shape), []
    for Z, train, test in standard_split(X, labels):
        proba[test] = model.fit(Z[train], mask[train]).predict_proba(Z[test])
        expected.append(row_hits(model.held_out_proba_.argmax(axis=1), mask[train]).mean())
    return proba, float(np.mean(expected))


def real_sets() -> Table:
    models = {
        "CandidateClassifier": CandidateClassifier(),
        "the same, balanced": CandidateClassifier(class_weight="balanced"),
        "CandidateEM, logistic": CandidateEM(LogisticRegression(C=0.1, max_iter=1000)),
    }
    rows = []
    for name in REAL:
        X, labels, mask = with_candidates(name)
        for method, model in models.items():
            proba, expected = pooled(model, X, labels, mask)
            predicted = proba.argmax(axis=1)
            recalls = recall_score(labels, predicted, labels=np.unique(labels), average=None)
            rows.append(
                {
                    "data": name,
                    "method": method,
                    "accuracy": percent(predicted == labels),
                    "balanced": percent(recalls),
                    "calibration error": f"{calibration_error(proba, labels):.3f}",
                    "hits, expected": percent(expected),
                    "hits, test": percent(row_hits(predicted, mask)),
                }
            )
    return Table(
        "Real candidate sets",
        "Default parameters and the standard split; percent of the pooled test predictions. The "
        "defaults were developed on these three sets, among others. Calibration error is over 15 "
        "equally wide bins. Hits are predictions inside their sets: as expected from the training "
        "rows' `held_out_proba_`, and on the test rows.",
        pd.DataFrame(rows),
    )


def speed() -> Table:
    rows = []
    for name in REAL:
        X, labels, mask = with_candidates(name)
        Z, train, _ = next(standard_split(X, labels))
        grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 1, 10]) / X.shape[1]}
        fits = [(CandidateClassifier(), mask), (GridSearchCV(SVC(), grid, cv=3), labels)]
        with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
            times = [[seconds(m.fit, Z[train], y[train]) for m, y in fits] for _ in range(2)]
        ours, theirs = np.min(times, axis=0)
        rows.append(
            {
                "data": name,
                "ours, s": f"{ours:.2f}",
                "grid search, s": f"{theirs:.2f}",
                "times as fast": f"{theirs / ours:.1f}",
            }
        )
    return Table(
        "Time for a fit, with all its tuning",
        "Against `GridSearchCV(SVC(), cv=3)` on the true labels, over C = 1, 10, 100 and "
        "γ = 0.1, 1, 10 divided by the number of features. The better of two calls on the first "
        "fold of the standard split.",
        pd.DataFrame(rows),
    )


def simulated_sets() -> Table:
    accuracies = {}
    for name in UCI:
        X, labels = arrays(name)
        predicted = np.empty_like(labels)
        for Z, train, test in standard_split(X, labels):
            predicted[test] = SVC(C=10).fit(Z[train], labels[train]).predict(Z[test])
        accuracies[name] = {"SVC, true labels": np.mean(predicted == labels)}
        for kind in KINDS:
            rng = np.random.default_rng(0)
            mask = draw_candidates(X, labels, labels.max() + 1, kind=kind, p=0.75, r=3, rng=rng)
            proba, _ = pooled(CandidateClassifier(), X, labels, mask)
            accuracies[name][kind] = np.mean(proba.argmax(axis=1) == labels)
    figures = pd.DataFrame(accuracies).T
    figures.loc["mean"] = figures.mean()
    return Table(
        "Simulated candidate sets",
        "Accuracy in percent under the standard split, at p = 0.75 and r = 3, with false labels "
        "that are uniform, depend on the class, or depend on the row. The peer is `SVC(C=10)`.",
        figures.map(percent).reset_index(names="data"),
    )


def hard_cases() -> Table:
    rng = np.random.default_rng(0)

    def task(name: str, p: float = 0.5, miss: float = 0) -> tuple[Array, Array, Array]:
        X, labels = arrays(name)
        mask = draw_candidates(X, labels, labels.max() + 1, p=p, r=2, miss=miss, rng=rng)
        return scale(X), labels, mask

    def spoilt(name: str, spoil: Callable[[Array], Array]) -> tuple[Array, Array, Array]:
        X, labels, mask = task(name)
        return spoil(X), labels, mask

    X, labels, mask = task("segment", p=0)
    mask[rng.random(len(mask)) < 0.9] = True
    cases = {
        "segment, 100 noise columns": spoilt(
            "segment", lambda X: np.hstack([X, rng.normal(size=(len(X), 100))])
        ),
        "vehicle, log-normal columns": spoilt("vehicle", lambda X: np.exp(2 * X)),
        "vehicle, 0.5% of cells −9999": spoilt(
            "vehicle", lambda X: np.where(rng.random(X.shape) < 0.005, -9999, X)
        ),
        "vehicle, 30% of ambiguous sets miss": task("vehicle", miss=0.3),
        "segment, 90% unlabelled": (X, labels, mask),
    }
    rows = [{"case": case, **against_naive(*data, rng)} for case, data in cases.items()]
    copied = against_naive(*task("vehicle"), rng, copies=4)
    return Table(
        "Awkward data",
        "Percent of three folds' pooled test predictions, at p = 0.5 and r = 2. `SVC(C=10)` on "
        "standardised features and `HistGradientBoostingClassifier()` learn from the unambiguous "
        "rows alone. Near-copies differ by noise of 0.02 standard deviations, and no `blocks` are "
        "given. Confidence is our mean probability of the predicted class.",
        pd.DataFrame([*rows, {"case": "vehicle, four near-copies of each row", **copied}]),
    )


def against_naive(
    X: Array, labels: Array, mask: Array, rng: np.random.Generator, copies: int = 1
) -> dict[str, str]:
    peers = {
        "SVC": make_pipeline(StandardScaler(), SVC(C=10)),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }
    proba, predicted = np.empty(mask.shape), {name: np.empty_like(labels) for name in peers}
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, labels):
        rows, sets = X[train.repeat(copies)], mask[train.repeat(copies)]
        if copies > 1:
            rows += 0.02 * rng.normal(size=rows.shape)
        proba[test] = CandidateClassifier().fit(rows, sets).predict_proba(X[test])
        sure = sets.sum(axis=1) == 1
        for name, peer in peers.items():
            predicted[name][test] = peer.fit(rows[sure], sets[sure].argmax(axis=1)).predict(X[test])
    return {
        "ours": percent(proba.argmax(axis=1) == labels),
        "confidence": percent(proba.max(axis=1)),
        **{name: percent(guesses == labels) for name, guesses in predicted.items()},
    }


def scale_up() -> Table:
    rows = []
    for size, classes, pool in [(10**5, 10, 10**6), (10**6, 10, 10**6), (10**4, 200, 10**4)]:
        (time, accuracy), memory = in_own_process(large_fit, size, classes, pool)
        rows.append(
            {
                "rows": f"{size:,}",
                "classes": str(classes),
                "seconds": f"{time:.1f}",
                "peak GiB": f"{memory:.2f}",
                "accuracy": f"{100 * accuracy:.2f}",
            }
        )
    return Table(
        "Large data",
        "`make_classification` with 50 features, 20 informative, at p = 0.75 and r = 3. The "
        "two ten-class fits share their test rows. Memory is the whole process's, data included.",
        pd.DataFrame(rows),
    )


def large_fit(rows: int, classes: int, pool: int) -> tuple[float, float]:
    X, labels = make_classification(
        pool + TEST_ROWS, 50, n_informative=20, n_classes=classes, class_sep=2, random_state=1
    )
    mask = draw_candidates(None, labels[:rows], classes, p=0.75, r=3, rng=np.random.default_rng(0))
    model = CandidateClassifier()
    return seconds(model.fit, X[:rows], mask), model.score(X[pool:], labels[pool:])
