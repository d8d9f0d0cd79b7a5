"""Reading a data set, and parting its true labels from what a learner may see."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coarselearn.tables.dataset import Dataset
from coarselearn.tables.source import TableSource


@dataclass
class Truth:
    """The classes, sorted, and each row's position among them: −1 where it is not known."""

    classes: NDArray[Any]
    numbers: NDArray[np.intp]

    @property
    def usable(self) -> NDArray[np.bool_]:
        """The rows whose label is one of the classes."""
        return (self.numbers >= 0) & (self.numbers < len(self.classes))


def rows(source: str | TableSource) -> Dataset:
    """All but the true labels."""
    return replace(_load(source), labels=None)


def truth(source: str | TableSource) -> Truth:
    """The true labels alone."""
    return truth_of(_load(source))


def truth_of(data: Dataset) -> Truth:
    labels = pd.Series(index=data.features.index) if data.labels is None else data.labels
    known = np.unique(labels.dropna().tolist())
    if data.candidates is not None:
        classes = np.array(sorted(data.candidates.columns))
    else:
        classes = known if data.shares is None else data.shares.classes
    # A label that no set or table names gets a number too, so that it counts as a miss.
    numbered = pd.Index([*classes, *(label for label in known if label not in classes)])
    return Truth(classes, numbered.get_indexer(labels))


@lru_cache(maxsize=1)
def _load(source: str | TableSource) -> Dataset:
    if isinstance(source, str):
        from coarselearn.datasets.builtin import load_builtin

        return load_builtin(source)
    from coarselearn.tables.read import read_dataset

    data = read_dataset(source)
    if data.candidates is not None:
        data.candidates = data.candidates.sort_index(axis=1)
    return data
