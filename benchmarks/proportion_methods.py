"""Q-GP, its repair and the baselines for group shares: against quoted figures, and their speed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.common import PANEL, Array, Table, arrays, in_own_process, seconds, standard_split
from coarselearn import QGP, GroupShares, InputError, RankedQGP
from coarselearn.baselines import AMM, LMM, AggregateOutput, AlterSVM, InvCal, MeanMap
from coarselearn.methods import METHODS
from coarselearn.proportions.simulate import draw_shares

SIZES = (8, 32, 64)
INVCAL_QUOTED = (85.0, 79.8, 75.0)
REGROUPINGS = 10


def run() -> Iterator[Table]:
    yield qgp_on_the_panel()
    yield invcal_on_the_panel()
    yield both_kernels()
    yield qgp_at_scale()
    yield fit_times()


def random_groups(X: Array, labels: Array, size: int, seed: int = 0) -> GroupShares:
    return draw_shares(X, labels, [0, 1], size=size, rng=np.random.default_rng(seed))


def panel_accuracy(learner: Any, grouping: int = 0) -> Array:
    """Mean accuracy in percent for each group size; grouping 0 is the standard one."""
    return panel_accuracies(learner, SIZES, grouping).mean(axis=(0, 1))


def panel_accuracies(learner: Any, sizes: Sequence[int], grouping: int = 0) -> Array:
    """In percent, as (sets, folds, sizes)."""
    scores = []
    for X, labels in map(arrays, PANEL):
        for fold, (scaled, train, test) in enumerate(standard_split(X, labels)):
            for size in sizes:
                y = random_groups(scaled[train], labels[train], size, 5 * grouping + fold)
                predicted = learner.fit(scaled[train], y).predict(scaled[test])
                scores.append(100 * np.mean(predicted == labels[test]))
    return np.reshape(scores, (len(PANEL), -1, len(sizes)))


def by_size(rows: dict[str, Any]) -> pd.DataFrame:
    figures = pd.DataFrame.from_dict(
        rows, orient="index", columns=[f"groups of {s}" for s in SIZES]
    )
    figures["mean"] = figures.mean(axis=1)
    return figures.map("{:.1f}".format).reset_index(names="method")


def qgp_on_the_panel() -> Table:
    learners = {
        "majority class": METHODS["majority"].load()(),
        **{f"QGP, {kind}": QGP(membership=kind) for kind in ("centre", "alignment", "neighbours")},
        "RankedQGP": RankedQGP(),
    }
    return Table(
        "Q-GP and its repair",
        "Mean accuracy in percent on the standard panel, in random groups, with default settings.",
        by_size({name: panel_accuracy(learner) for name, learner in learners.items()}),
    )


def invcal_on_the_panel() -> Table:
    scores = np.array([panel_accuracy(InvCal(), grouping) for grouping in range(REGROUPINGS)])
    rows = {
        "reference figures": INVCAL_QUOTED,
        "InvCal, standard groups": scores[0],
        f"InvCal, mean of {REGROUPINGS} groupings": scores.mean(axis=0),
        "lowest of them": scores.min(axis=0),
        "highest of them": scores.max(axis=0),
    }
    return Table(
        "InvCal against its reference figures",
        "Mean accuracy in percent on the standard panel. The reference figures are those of an "
        "independent prototype with the same settings, on one grouping.",
        by_size(rows),
    )


def both_kernels() -> Table:
    rows = []
    for learner in (InvCal, AggregateOutput, MeanMap, LMM, AMM, AlterSVM):
        gaussian, linear = (
            panel_accuracies(learner(kernel=kernel), [32]).mean(axis=(1, 2))
            for kernel in ("gaussian", "linear")
        )
        means = gaussian.mean(), linear.mean(), np.maximum(gaussian, linear).mean()
        rows.append([learner.__name__, *(f"{mean:.1f}" for mean in means)])
    return Table(
        "The baselines with each kernel",
        "Mean accuracy in percent on the standard panel, in random groups of 32. Their authors' "
        "examples are linear, and our default is Gaussian. The last column picks the kernel for "
        "each set by its test accuracy, which no user could do.",
        pd.DataFrame(rows, columns=["method", "Gaussian", "linear", "the better for each set"]),
    )


def synthetic(rows: int) -> tuple[Array, Array]:
    X, labels = make_classification(rows, 20, n_informative=10, random_state=0)
    return StandardScaler().fit_transform(X), labels


def time_qgp(rows: int) -> tuple[float, float]:
    X, labels = synthetic(rows + 10_000)
    model, y = QGP(), random_groups(X[:rows], labels[:rows], 50)
    return seconds(model.fit, X[:rows], y), seconds(model.predict, X[rows:])


def qgp_at_scale() -> Table:
    figures = []
    for rows in (10_000, 100_000):
        (fit, predict), memory = in_own_process(time_qgp, rows)
        figures.append([f"{rows:,}", f"{fit:.1f}", f"{predict:.1f}", f"{memory:.2f}"])
    return Table(
        "Q-GP at scale",
        "Twenty features, in mixed groups of 50; 10,000 rows are predicted.",
        pd.DataFrame(figures, columns=["rows", "fit, s", "predict, s", "peak GiB"]),
    )


def fit_times() -> Table:
    inputs = {}
    for rows in (500, 5_000):
        X, labels = synthetic(rows)
        inputs[f"{rows:,} × 20"] = X, labels, random_groups(X, labels, 32)
    X, labels = arrays("chem97")
    inputs["Chem97"] = StandardScaler().fit_transform(X), labels, random_groups(X, labels, 32)
    X, labels, y = inputs["500 × 20"]
    AlterSVM(n_restarts=1).fit(X, y)  # loads the compiled solver

    figures = {
        method.class_name: [fit_time(method.load()(), X, y) for X, _, y in inputs.values()]
        for method in METHODS.values()
        if method.supervision == "shares" and not method.scales_itself
    }
    figures["scikit-learn's SVC on true labels"] = [
        fit_time(SVC(), X, labels) for X, labels, _ in inputs.values()
    ]
    return Table(
        "Seconds a fit",
        "Default settings, in random groups of 32. Chem97 has 31,022 rows.",
        pd.DataFrame(figures, index=list(inputs)).T.reset_index(names="method"),
    )


def fit_time(learner: Any, X: Array, y: Any) -> str:
    try:
        return f"{seconds(learner.fit, X, y):.3f}"
    except InputError:
        return "past its limit"
