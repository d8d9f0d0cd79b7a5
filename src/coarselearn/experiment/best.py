"""Choosing the method to save for a user's table. True labels have no say in it."""

import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.experiment.plan import Cell, ExperimentPlan
from coarselearn.experiment.tabulate import tabulate
from coarselearn.experiment.worker import make
from coarselearn.predictors.storage import save

# Not every method has a likelihood, so it only breaks ties.
_ASCENDING = {"candidate_hit_rate": False, "candidate_log_likelihood": False, "share_error": True}


def best_cell(cells: list[Cell], summary: pd.DataFrame, dataset: str) -> Cell | None:
    """Of the complete cells that can be saved; `summary` has a row for each of `cells`."""
    savable = [cell.refit is not None and cell.trial.data.name == dataset for cell in cells]
    entered = summary[savable].query("missing_fits == 0")
    ranked = entered.sort_values(
        list(_ASCENDING), ascending=list(_ASCENDING.values()), kind="stable"
    )
    return cells[ranked.index[0]] if len(ranked) else None


def save_best(plan: ExperimentPlan, dataset: str, path: str) -> None:
    cells = [cell for cell in plan.cells if cell.trial.data.name == dataset]
    best = best_cell(cells, tabulate(cells)[1], dataset)
    if best is None or best.refit is None:
        raise InputError(f"No method finished all its folds on {dataset}, so none is saved.")
    make(best.refit)
    save(best.refit.read(), path)
    print(f"Saved {best.trial.entrant.name}, fitted on all rows of {dataset}, as {path}.")
