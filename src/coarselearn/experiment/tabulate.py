"""An experiment's tables: a row for each fit, and a row for each data set, setting and method."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from coarselearn.common.files import written_whole
from coarselearn.experiment.metrics import METRICS, outcome, score
from coarselearn.experiment.plan import Cell, ExperimentPlan
from coarselearn.experiment.study import as_text
from coarselearn.tables.output import spreadsheet_safe

SETTINGS = ["p", "r", "group_size", "kind", "miss", "column", "groupings", "noise"]
SETTINGS += ["annotators", "per_row", "annotator_accuracy"]
IDENTITY = ["dataset", "supervision", *SETTINGS, "method", "parameters"]
FIGURES = [*METRICS, "fit_seconds"]
_WHOLE_NUMBERS = dict.fromkeys(["r", "group_size", "groupings", "annotators", "per_row"], "Int64")
_RENAMED = {"size": "group_size", "accuracy": "annotator_accuracy"}

Row = dict[str, Any]


def write_tables(plan: ExperimentPlan) -> None:
    """Write metrics.csv, summary.csv and, last, the provenance that says that they are current."""
    metrics, summary = tabulate(plan.cells)
    for name, table in {"metrics": metrics, "summary": summary}.items():
        with written_whole(plan.folder / f"{name}.csv") as scratch:
            spreadsheet_safe(table).to_csv(scratch, index=False, float_format="%.6g")
    missing = int(summary["missing_fits"].sum())
    with written_whole(plan.folder / "provenance.json") as scratch:
        scratch.write_text(json.dumps(plan.provenance | {"missing_fits": missing}, indent=2) + "\n")
    print(f"Wrote {len(metrics):,} fits and {len(summary):,} summary rows to {plan.folder}.")


def tabulate(cells: list[Cell]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the finished fits, and a summary row for each cell, in order."""
    fits: list[Row] = []
    summaries = []
    for cell in cells:
        rows, repeats = zip(*_repeats(cell), strict=True)
        finished = [row for repeat in rows for row in repeat]
        missing = cell.folds * cell.repeats - len(finished)
        # A mean over the folds that happened to finish would look like any other, so there is none.
        figures = {} if missing else _mean_and_deviation(list(repeats))
        identity = _identity(cell)
        fits += [identity | row for row in finished]
        summaries.append(identity | figures | {"fits": len(finished), "missing_fits": missing})
    spread = [name for figure in FIGURES for name in (figure, f"{figure}_std")]
    return (
        _table(fits, [*IDENTITY, "repeat", "fold", *FIGURES, "tuned"]),
        _table(summaries, [*IDENTITY, *spread, "fits", "missing_fits"]),
    )


def _table(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns).astype(_WHOLE_NUMBERS)


def _identity(cell: Cell) -> Row:
    trial = cell.trial
    return {
        "dataset": trial.data.name,
        "supervision": trial.supervision,
        **{_RENAMED.get(key, key): value for key, value in trial.setting.items()},
        "method": trial.entrant.name,
        "parameters": trial.entrant.parameters,
    }


def _repeats(cell: Cell) -> Iterator[tuple[list[Row], Row]]:
    """For each repeat, its fits' rows, and its figures from their pooled predictions."""
    for repeat in range(cell.repeats):
        if not any(file.repeat == repeat for file in cell.files):
            yield [], {}
            continue
        predictions, evidence = outcome(cell, repeat)
        rows = [
            {"repeat": repeat, "fold": fit["fold"], "fit_seconds": fit["fit_seconds"]}
            | {"tuned": as_text(fit["tuned"])}
            | score(predictions.of_fold(fit["fold"]), evidence)
            for fit in predictions.fits
        ]
        seconds = np.mean([row["fit_seconds"] for row in rows])
        yield rows, score(predictions, evidence) | {"fit_seconds": seconds}


def _mean_and_deviation(repeats: list[Row]) -> Row:
    figures: Row = {}
    for name in repeats[0]:
        values = [repeat.get(name, np.nan) for repeat in repeats]
        figures[name] = np.mean(values)
        figures[f"{name}_std"] = np.std(values, ddof=1) if len(values) > 1 else np.nan
    return figures
