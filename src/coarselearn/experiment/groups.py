"""Drawing groups and their shares inside a training fold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coarselearn.experiment.prepare import Truth
from coarselearn.features.encoding import Encoding
from coarselearn.proportions.simulate import draw_shares
from coarselearn.proportions.target import GroupShares
from coarselearn.tables.dataset import Dataset


def draw(
    rows: Dataset,
    truth: Truth,
    folds: NDArray[np.intp],
    fold: int,
    seed: int,
    column: str | None,
    **setting: Any,
) -> GroupShares:
    """Groups of the training rows alone, so that no share says anything of a test row."""
    train = folds != fold
    table = rows.features[train]
    return draw_shares(
        Encoding.learn(table).encode(table) if setting["kind"] == "features" else None,
        truth.numbers[train],
        np.arange(len(truth.classes)),
        column=None if column is None else table[column],
        rng=np.random.default_rng(seed),
        **setting,
    )
