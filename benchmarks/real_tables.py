"""The engine on real tables, beside plain boosting."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.common import Array, Table, mirror, seconds
from coarselearn import CandidateClassifier, GroupShares, ProportionClassifier
from coarselearn.baselines import SetBoosting, ShareBoosting
from coarselearn.candidates.simulate import draw_candidates
from coarselearn.datasets.builtin import load_split
from coarselearn.proportions.simulate import draw_shares

SET_TABLES = {
    "developed on": ["diamonds", "hotel", "flights", "loans"],
    "kept apart": ["storms", "rodents", "wages"],
}
SHARE_TABLES = {
    "developed on": ["vote", "late", "ideal"],
    "kept apart": ["stops", "comedy", "insured"],
}
GROUPS = {"groups of 8": 8, "groups of 32": 32, "natural groups": None}


def run() -> Iterator[Table]:
    yield with_sets()
    yield with_shares()
    yield vague_evidence()
    yield noise()


@cache
def problem(name: str) -> tuple[pd.DataFrame, Array, pd.DataFrame, Array]:
    """The training features and class numbers, then those of the test rows."""
    train, test = load_split(name, mirror())
    labels = pd.factorize(pd.concat([train.labels, test.labels]), sort=True)[0]
    return (
        train.features,
        labels[: len(train.features)],
        test.features,
        labels[len(train.features) :],
    )


def sets_for(labels: Array, seed: int = 0) -> Array:
    classes, rng = labels.max() + 1, np.random.default_rng(seed)
    return draw_candidates(None, labels, classes, p=0.9, r=min(3, classes // 2), rng=rng)


def shares_for(name: str, size: int | None) -> GroupShares:
    if size is None:
        return load_split(name, mirror())[0].shares
    labels = problem(name)[1]
    groups, rng = np.arange(len(labels)) // size, np.random.default_rng(0)
    return draw_shares(None, labels, [0, 1], size=None, column=groups, rng=rng)


def auc(model: Any, name: str) -> float:
    *_, X, labels = problem(name)
    return roc_auc_score(labels, model.predict_proba(X)[:, 1])


def with_means(rows: list[dict[str, Any]]) -> pd.DataFrame:
    figures = pd.DataFrame(rows)
    means = figures.groupby("use", sort=False).mean(numeric_only=True).reset_index()
    overall = figures.mean(numeric_only=True).to_frame().T.assign(use="all")
    return pd.concat([figures, pd.concat([means, overall]).assign(table="mean")], ignore_index=True)


def with_sets() -> Table:
    rows = []
    CandidateClassifier().fit(problem("loans")[0][:300], problem("loans")[1][:300])  # compiles
    for use, names in SET_TABLES.items():
        for name in names:
            X, labels, new, new_labels = problem(name)
            sets, ours, rival = sets_for(labels), CandidateClassifier(), SetBoosting()
            times = [seconds(model.fit, X, sets) for model in (ours, rival)]
            predicted = ours.predict(new)
            hits = [sets_for(new_labels, seed)[range(len(new)), predicted] for seed in range(1, 21)]
            rows.append(
                {
                    "table": name,
                    "use": use,
                    "ours": 100 * ours.score(new, new_labels),
                    "boosting": 100 * rival.score(new, new_labels),
                    "ours, s": times[0],
                    "boosting, s": times[1],
                    "hits, held out": 100
                    * sets[range(len(X)), ours.held_out_proba_.argmax(1)].mean(),
                    "hits, new rows": 100 * np.mean(hits),
                }
            )
    figures = with_means(rows)
    figures.insert(6, "time, over boosting", figures["ours, s"] / figures["boosting, s"])
    return Table(
        "Candidate sets",
        "Accuracy in percent on the last fifth of each table's rows. Nine training rows in ten get "
        "up to three false labels. Boosting is `SetBoosting`: LightGBM on the sets' likelihood. "
        "The tables that were kept apart had no say in the design. Hits are predictions inside "
        "their sets: by `held_out_proba_`, and on the test rows over 20 draws of their sets.",
        figures.map(lambda cell: f"{cell:.1f}" if isinstance(cell, float) else cell),
    )


def with_shares() -> Table:
    rows = []
    for use, names in SHARE_TABLES.items():
        for name in names:
            rows.append({"table": name, "use": use})
            for title, size in GROUPS.items():
                X, y = problem(name)[0], shares_for(name, size)
                rows[-1][title] = auc(ProportionClassifier().fit(X, y), name)
                rows[-1][f"{title}, boosting"] = auc(ShareBoosting().fit(X, y), name)
    return Table(
        "Group shares",
        "AUC on the last fifth of each table's rows, of ProportionClassifier and of "
        "`ShareBoosting`. Natural groups are states, aircraft, neighbourhoods and the like.",
        with_means(rows).map(lambda cell: f"{cell:.4f}" if isinstance(cell, float) else cell),
    )


def with_labels(name: str) -> float:
    """AUC from the natural groups' shares and the first 300 rows' labels."""
    X, labels, *_ = problem(name)
    y = shares_for(name, None).with_labels(np.where(np.arange(len(X)) < 300, labels, None))
    return auc(ProportionClassifier().fit(X, y), name)


def vague_evidence() -> Table:
    rows = []
    for name in (name for names in SET_TABLES.values() for name in names):
        X, labels, new, new_labels = problem(name)
        classes, rng = labels.max() + 1, np.random.default_rng(0)
        sets = draw_candidates(None, labels[:4000], classes, p=1, r=classes - 2, rng=rng)
        sets[:400] = np.eye(classes)[labels[:400]]
        fits = (CandidateClassifier().fit(X[:count], sets[:count]) for count in (400, 4000))
        rows.append((name, "“not X” for 3,600 rows", *(f.score(new, new_labels) for f in fits)))
    for name in (name for names in SHARE_TABLES.values() for name in names):
        X, labels, *_ = problem(name)
        alone = auc(CandidateClassifier().fit(X[:300], labels[:300]), name)
        rows.append((name, "natural groups' shares", alone, with_labels(name)))
    figures = pd.DataFrame(rows, columns=["table", "added", "labels alone", "with it"])
    figures["gain"] = figures["with it"] - figures["labels alone"]
    return Table(
        "Vague but true evidence",
        "Accuracy from 400 exact labels, and with 3,600 more rows that each rule one class out; "
        "then AUC from 300 exact labels, and with the shares of all training rows' natural groups. "
        "All in percent.",
        figures.map(lambda cell: f"{100 * cell:.1f}" if isinstance(cell, float) else cell),
    )


def noise() -> Table:
    rows = []
    for count, columns in [(600, 10), (600, 300), (3000, 20)]:
        hits = []
        for rng in map(np.random.default_rng, range(10 if count < 1000 else 4)):
            sets = draw_candidates(None, rng.integers(4, size=count), 4, p=1, r=2, rng=rng)
            model = CandidateClassifier().fit(rng.normal(size=(count, columns)), sets)
            hits.append(sets[range(count), model.held_out_proba_.argmax(axis=1)].mean())
        rows.append((f"{count:,}", columns, len(hits), f"{100 * np.mean(hits):.1f}"))
    return Table(
        "Pure noise",
        "The mean hit rate of `held_out_proba_` in percent, with three candidates out of four "
        "classes and features that say nothing. Chance is 75.",
        pd.DataFrame(rows, columns=["rows", "columns", "fits", "hits, held out"]),
    )
