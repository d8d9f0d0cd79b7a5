"""Reading an experiment's two tables back, each row matched to its cell by what the row says."""

from io import StringIO
from pathlib import Path

import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.experiment.plan import Cell, ExperimentPlan
from coarselearn.experiment.tabulate import IDENTITY, _identity
from coarselearn.tables.output import spreadsheet_safe


def read_results(plan: ExperimentPlan) -> tuple[pd.DataFrame, dict[Cell, pd.DataFrame]]:
    """The summary, in the order of the plan's cells, and each cell's fits by repeat and fold."""
    # Written out as the tables were, the cells' keys are spelt as theirs are.
    named = spreadsheet_safe(pd.DataFrame(map(_identity, plan.cells), columns=IDENTITY))
    keys = _read(StringIO(named.to_csv(index=False, float_format="%.6g"))).index
    metrics, summary = (_read(plan.folder / f"{name}.csv") for name in ("metrics", "summary"))
    summary = summary[~summary.index.duplicated()].reindex(keys)
    by_key = dict(iter(metrics.sort_values(["repeat", "fold"]).groupby(level=0)))
    fits = {cell: by_key.get(key, metrics[:0]) for cell, key in zip(plan.cells, keys, strict=True)}
    if list(summary["fits"]) != [len(rows) for rows in fits.values()]:
        raise InputError(
            f"metrics.csv and summary.csv in {plan.folder} lack rows of this experiment, or have "
            "too many. Delete both and run again."
        )
    return summary.reset_index(drop=True), fits


def _read(source: Path | StringIO) -> pd.DataFrame:
    """A table, indexed by its rows' data set, setting and method together."""
    names = dict.fromkeys(["dataset", "column", "method", "parameters"], str)
    table = pd.read_csv(source, dtype=names, keep_default_na=False, na_values="")
    rows = table[IDENTITY].astype(object).fillna("").itertuples(index=False)
    spelt = (
        [f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    )
    return table.set_axis(list(map(repr, spelt)))
