"""Crosstabs against known truth. To time PyEI too, set PYEI_PYTHON to a Python that has it."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.common import Table, dataset, in_own_process, mirror
from coarselearn import GroupShares, ProportionClassifier, infer_crosstab
from coarselearn.common.arrays import Array
from coarselearn.crosstab.scores import compare_methods, misplaced, scores_of
from coarselearn.datasets.crosstab_files import BY_RACE, DEVELOPMENT, ELECTIONS
from coarselearn.datasets.crosstabs import KnownCrosstab, read_by_race
from coarselearn.datasets.download import DOWNLOADS, fetch
from coarselearn.experiment.elections import district_scores

_ROWS = 8000
SURVEYS = {
    "development": ["vote", "stops", "comedy", "insured"],
    "held out": ["late", "ideal", "contraception", "chem97"],
}


def figures(scores: pd.DataFrame) -> dict[str, float]:
    """One line of a table, from rows of `compare_methods`."""
    means = scores.groupby("method")[["error", "covered", "width", "seconds"]].mean()
    ours = means.loc["infer_crosstab"]
    return {
        "error": ours["error"],
        "Goodman": means.loc["goodman", "error"],
        "neighbourhood": means.loc["neighbourhood", "error"],
        "covered, %": ours["covered"],
        "width, %": ours["width"],
        "ms": 1000 * ours["seconds"],
    }


def with_means(lines: pd.DataFrame, name: str) -> pd.DataFrame:
    means = lines.groupby("use", sort=False).mean(numeric_only=True).reset_index()
    overall = pd.DataFrame([lines.mean(numeric_only=True)]).assign(use="all")
    return formatted(pd.concat([lines, pd.concat([means, overall]).assign(**{name: "mean"})]))


def formatted(lines: pd.DataFrame) -> pd.DataFrame:
    errors = "error", "Goodman", "neighbourhood", "totals alone"
    return lines.assign(
        **{
            name: lines[name].map(("{:.2f}" if name in errors else "{:.0f}").format)
            for name in lines.select_dtypes(float)
        }
    )


def elections() -> Table:
    lines = [
        {"election": name, "use": "development" if name in DEVELOPMENT else "held out"}
        | figures(district_scores(name, fetch(download, DOWNLOADS, mirror())))
        for name, download in ELECTIONS.items()
    ]
    return Table(
        "565 districts of eight elections",
        "The error is the percentage of people put in the wrong cell, with options under 3% "
        "merged. *Covered* is the share of cells inside their 90% interval, and *width* the "
        "intervals' mean width over the bounds'. The constants were chosen on the development "
        "elections. Ubilla, Hermosilla and Thraves report mean errors of 7.35 for fastei, 8.64 for "
        "nslphom and 9.87 for eiPack; their merging may differ in detail.",
        with_means(pd.DataFrame(lines), "election"),
    )


def by_race() -> Table:
    lines = []
    for name, download in BY_RACE.items():
        known = read_by_race(name, fetch(download, DOWNLOADS, mirror()))
        scores = pd.DataFrame(compare_methods(known.x, known.y, known.truth))
        lines.append({"data": name, "groups": len(known.x)} | figures(scores))
    return Table(
        "Registration and literacy by race",
        "None of these took part in choosing the constants. Each has only four or nine cells.",
        formatted(pd.DataFrame(lines)),
    )


def beside_pyei(python: str) -> Table:
    known = read_by_race("senc", fetch(BY_RACE["senc"], DOWNLOADS, mirror()))
    ours = next(compare_methods(known.x, known.y, known.truth))
    printed = subprocess.check_output(
        [python, "-P", Path(__file__).with_name("pyei_peer.py")],
        input=json.dumps([known.x.tolist(), known.y.tolist()]),
        text=True,
    )
    peer = json.loads(printed.splitlines()[-1])
    lines = [
        ("infer_crosstab", ours["error"], ours["seconds"]),
        ("PyEI", misplaced(np.array(peer["table"]), known.truth), peer["seconds"]),
    ]
    return Table(
        "Beside PyEI, on senc",
        "PyEI's multinomial-Dirichlet model, cut short to one chain of 500 steps. Its default is "
        "several chains of 2,500 steps, which takes far longer and may be a little more accurate.",
        pd.DataFrame(
            [(name, f"{error:.2f}", f"{seconds:.3g}") for name, error, seconds in lines],
            columns=["method", "error", "processor seconds"],
        ),
    )


def few_valued(features: pd.DataFrame) -> dict[str, Array]:
    """The columns that can be subgroups, as codes. Numbers are cut at their quartiles."""
    found = {}
    for name, column in features.items():
        if column.nunique() > 8 and pd.api.types.is_numeric_dtype(column):
            column = pd.qcut(column, 4, duplicates="drop")
        if 1 < column.nunique() <= 8 and column.isna().mean() <= 0.2:
            found[str(name)] = pd.factorize(column, use_na_sentinel=False)[0]
    return found


def survey_crosstabs(name: str) -> Iterator[KnownCrosstab]:
    """Each such column against the label, and pairs of them, over the table's natural groups."""
    data = dataset(name)
    assert data.shares is not None
    groups, columns = data.shares.member.argmax(axis=0), list(few_valued(data.features).values())
    labels = pd.factorize(data.labels)[0]
    pairs = [*((each, labels) for each in columns), *zip(columns[::2], columns[1::2], strict=False)]
    for subgroups, classes in pairs:
        tables = np.zeros((groups.max() + 1, subgroups.max() + 1, classes.max() + 1))
        np.add.at(tables, (groups, subgroups, classes), 1)
        x, y = tables.sum(axis=2), tables.sum(axis=1)
        if ((np.count_nonzero(x, axis=1) > 1) & (np.count_nonzero(y, axis=1) > 1)).any():
            yield KnownCrosstab(name, x, y, tables.sum(axis=0))


def surveys() -> Table:
    lines = []
    for use, names in SURVEYS.items():
        for name in names:
            known = list(survey_crosstabs(name))
            scores = [row for each in known for row in compare_methods(each.x, each.y, each.truth)]
            line = {"table": f"{name} ({len(known)})", "use": use}
            lines.append(line | figures(pd.DataFrame(scores)))
    return Table(
        "Tables that are nothing like elections",
        "Crosstabs (their number in brackets) of each few-valued column against the label, and of "
        "pairs of such columns, from the totals of the table's natural groups.",
        with_means(pd.DataFrame(lines), "table"),
    )


def from_rows() -> Table:
    lines = []
    for use, names in SURVEYS.items():
        for name in names:
            data = dataset(name)
            assert data.shares is not None and data.labels is not None
            X, labels = data.features[:_ROWS], data.labels[:_ROWS].to_numpy()
            groups = data.shares.member.argmax(axis=0)[:_ROWS]
            y = pd.crosstab(groups, labels)
            model = ProportionClassifier().fit(X, GroupShares.from_counts(groups, y))
            scores = []
            for by in few_valued(X).values():
                truth = pd.crosstab(by, labels).to_numpy()
                totals = scores_of(infer_crosstab(pd.crosstab(groups, by), y), truth)
                scores.append(scores_of(model.crosstab(by), truth) | {"totals": totals["error"]})
            means = pd.DataFrame(scores).dropna().mean()
            lines.append(
                {
                    "table": name,
                    "use": use,
                    "error": means["error"],
                    "totals alone": means["totals"],
                }
                | {"covered, %": means["covered"], "width, %": means["width"]}
            )
    return Table(
        "From a fitted model",
        f"`ProportionClassifier.crosstab` by each few-valued column, on up to {_ROWS:,} rows in "
        "their natural groups, beside the error of `infer_crosstab` on the same groups' totals.",
        with_means(pd.DataFrame(lines), "table"),
    )


def large(n_groups: int) -> float:
    rng = np.random.default_rng(0)
    x = rng.multinomial(rng.integers(200, 2000, n_groups), rng.dirichlet([2] * 10, n_groups))
    chances = softmax(rng.normal(size=(10, 10)), axis=1)
    y = sum(rng.multinomial(counts, each) for counts, each in zip(x.T, chances, strict=True))
    start = time.process_time()
    assert len(infer_crosstab(pd.DataFrame(x), pd.DataFrame(y)).by_group) == 100 * n_groups
    return time.process_time() - start


def scale() -> Table:
    lines = [(f"{size:,}", *in_own_process(large, size)) for size in (1000, 100_000)]
    return Table(
        "Many groups",
        "Ten subgroups and ten classes, with every group's table and intervals.",
        pd.DataFrame(lines, columns=["groups", "processor seconds", "peak GiB"]).round(2),
    )


def run() -> Iterator[Table]:
    yield elections()
    yield by_race()
    if python := os.environ.get("PYEI_PYTHON"):
        yield beside_pyei(python)
    yield surveys()
    yield from_rows()
    yield scale()
