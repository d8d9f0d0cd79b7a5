"""Choosing and saving the best method for a user's table. True labels have no say in it."""

import numpy as np
import pandas as pd

from coarselearn.experiment.evidence import Evidence
from coarselearn.experiment.plan import GIVEN, Cell
from coarselearn.experiment.tabulate import tabulate
from coarselearn.experiment.train import fit_learner
from coarselearn.predictors.storage import save

# Not every method has a likelihood, so it only breaks ties.
_ASCENDING = {"share_error": True, "candidate_hit_rate": False, "candidate_log_likelihood": False}


def best_cell(cells: list[Cell], summary: pd.DataFrame, dataset: str) -> Cell:
    """Of the cells that can be saved; `summary` has a row for each of `cells`."""
    savable = [cell.trial.can_be_saved and cell.trial.data.name == dataset for cell in cells]
    ranked = summary[savable].sort_values(
        list(_ASCENDING), ascending=list(_ASCENDING.values()), kind="stable"
    )
    return cells[ranked.index[0]]


def refit(cells: list[Cell], seed: int, features: str, model: str) -> None:
    """Fit the best of a table's cells on all its rows, with the user's names for the classes."""
    data = cells[0].trial.data
    best = best_cell(cells, tabulate(cells)[1], data.name)
    table, evidence = pd.read_feather(features), Evidence.read(best.path(GIVEN))
    rows = np.arange(len(table))
    y = evidence.target(rows, named=True)
    fitted = fit_learner(best.trial.entrant.learner, seed, table, y, evidence, rows)[0]
    save(fitted, model)
    print(f"Fitted {best.trial.entrant.label} on all rows of {data.name}.")
