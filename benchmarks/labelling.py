"""What a few true labels are worth, when `rows_to_label` picks the rows and when chance does."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import Table, mirror
from coarselearn import CandidateClassifier, ProportionClassifier, rows_to_label
from coarselearn.candidates.simulate import draw_candidates
from coarselearn.common.arrays import Array
from coarselearn.datasets.builtin import load_split
from coarselearn.proportions.simulate import draw_shares

ROWS, LABELLED, TESTED, GROUP_SIZE, REPEATS = 1600, 200, 4000, 16, 4
TABLES = ["storms", "rodents", "wages", "stops", "comedy", "insured"]
Rule = Callable[[Array, np.random.Generator], Array]  # from beliefs to rows
RULES: dict[str, Rule] = {
    "random": lambda belief, rng: rng.permutation(len(belief))[:LABELLED],
    "rows_to_label": lambda belief, rng: rows_to_label(belief, LABELLED),
}


@cache
def split(name: str) -> Any:
    return load_split(name, mirror())


def trial(name: str, seed: int, rules: dict[str, Rule]) -> Iterator[dict[str, Any]]:
    """Test scores with no true label, and then with those of each rule's rows."""
    train, test = split(name)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(train.features))[:ROWS]
    X, (labels, classes) = train.features.iloc[rows], pd.factorize(train.labels.iloc[rows])
    truth = classes.get_indexer(test.labels[:TESTED])
    new, truth, count = test.features[:TESTED][truth >= 0], truth[truth >= 0], len(classes)
    if count == 2:
        shares = draw_shares(None, labels, [0, 1], size=GROUP_SIZE, rng=rng)
    else:
        sets = draw_candidates(None, labels, count, p=0.9, r=min(3, count // 2), rng=rng)

    def fit(labelled: Array) -> Any:
        known = np.isin(np.arange(ROWS), labelled)[:, None]
        exact = np.eye(count, dtype=bool)[labels]
        if count == 2:
            y = shares.with_labels(pd.DataFrame(exact | ~known))
            return ProportionClassifier(random_state=0).fit(X, y)
        return CandidateClassifier(random_state=0).fit(
            X, pd.DataFrame(np.where(known, exact, sets))
        )

    first = fit(np.empty(0))
    models = {rule: fit(pick(first.label_proba_, rng)) for rule, pick in rules.items()}
    for rule, model in ({"none": first} | models).items():
        proba = model.predict_proba(new)
        yield {
            "evidence": "shares" if count == 2 else "sets",
            "table": name,
            "rule": rule,
            "accuracy": 100 * np.mean(proba.argmax(axis=1) == truth),
            "log loss": -np.log(proba[np.arange(len(truth)), truth]).mean(),
        }


def run() -> Iterator[Table]:
    trials = pd.DataFrame(
        each for name in TABLES for seed in range(REPEATS) for each in trial(name, seed, RULES)
    )
    means = trials.assign(table="mean")
    scores = pd.concat([trials, means]).pivot_table(
        ["accuracy", "log loss"], ["evidence", "table"], "rule", sort=False
    )
    scores = scores.sort_index(level=0, sort_remaining=False, kind="stable")
    figures = {
        f"{score}, {rule}": column.map(("{:.1f}" if score == "accuracy" else "{:.3f}").format)
        for (score, rule), column in scores.items()
    }
    yield Table(
        f"The worth of {LABELLED} true labels",
        f"Test accuracy in percent, and log loss, as means of {REPEATS} draws of {ROWS:,} training "
        "rows: with no true label, with those of random rows, and with those of the rule. "
        f"Nine rows in ten get up to three false labels, or rows are in groups of {GROUP_SIZE}. "
        "The rule was chosen on other tables than these.",
        pd.DataFrame(figures).reset_index(),
    )
