"""Drawing a data set's candidate sets from its true labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coarselearn.candidates.simulate import draw_candidates
from coarselearn.experiment.prepare import Truth
from coarselearn.features.encoding import Encoding
from coarselearn.tables.dataset import Dataset


def draw(rows: Dataset, truth: Truth, seed: int, **setting: Any) -> NDArray[np.bool_]:
    """A set for every row, test rows too: sets belong to rows, so they come before the split."""
    table = rows.features
    X = Encoding.learn(table).encode(table) if setting["kind"] == "row" else None
    rng = np.random.default_rng(seed)
    return draw_candidates(X, truth.numbers, len(truth.classes), rng=rng, **setting)
