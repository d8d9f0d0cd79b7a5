"""Scores of a crosstab against the true counts, (subgroups, classes)."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.crosstab.classic import goodman, neighbourhood
from coarselearn.crosstab.infer import infer_crosstab
from coarselearn.crosstab.table import Crosstab


def misplaced(table: Array, truth: Array) -> float:
    """The percentage of people whom a table puts in the wrong cell."""
    return float(50 * np.abs(table - truth).sum() / truth.sum())


def scores_of(table: Crosstab, truth: Array) -> dict[str, float]:
    """`error`, the percentage of cells `covered`, and intervals' mean `width` in % of the bounds'.

    Cells that the bounds settle are not counted in the last two.
    """
    cells = table.overall.assign(truth=(truth / truth.sum(axis=1, keepdims=True)).ravel())
    error = misplaced(cells["count"].to_numpy(), truth.ravel())
    cells = cells[cells["most"] - cells["least"] > 1e-9]
    covered = cells["truth"].between(cells["low"] - 1e-9, cells["high"] + 1e-9)
    width = (cells["high"] - cells["low"]) / (cells["most"] - cells["least"])
    return {"error": error, "covered": 100 * covered.mean(), "width": 100 * width.mean()}


def compare_methods(x: Array, y: Array, truth: Array) -> Iterator[dict[str, Any]]:
    """The scores and processor seconds of `infer_crosstab` and of the two classic methods."""
    start = time.process_time()
    table = infer_crosstab(pd.DataFrame(x), pd.DataFrame(y))
    seconds = time.process_time() - start
    yield {"method": "infer_crosstab", **scores_of(table, truth), "seconds": seconds}
    for method in (goodman, neighbourhood):
        start = time.process_time()
        counts = method(x, y)
        seconds = time.process_time() - start
        yield {"method": method.__name__, "error": misplaced(counts, truth), "seconds": seconds}
