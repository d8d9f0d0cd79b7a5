"""What the benchmarks share: data, the standard split, the clock and the shape of a result."""

import os
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from coarselearn.common.arrays import Array
from coarselearn.datasets.builtin import load_builtin
from coarselearn.tables.dataset import Dataset

UCI = ["ecoli", "ctg", "yeast", "segment", "movement"]
REAL = ["lost", "msrcv2", "birdsong"]
PANEL = ["wdbc", "ionosphere", "pima", "saheart", "german", "digits_parity", "moons", "hastie"]


@dataclass
class Table:
    """One table of docs/benchmarks.md. Round or format the figures as they should be shown."""

    title: str
    method: str
    figures: pd.DataFrame


def mirror() -> Path | None:
    """The folder given as --mirror; child processes find it in the environment."""
    folder = os.environ.get("COARSELEARN_MIRROR")
    return Path(folder) if folder else None


@cache
def dataset(name: str) -> Dataset:
    return load_builtin(name, mirror())


def arrays(name: str) -> tuple[Array, Array]:
    """A built-in set's features, and its true labels as class numbers."""
    data = dataset(name)
    assert data.labels is not None
    classes = np.unique(data.labels) if data.candidates is None else data.candidates.columns
    features = pd.get_dummies(data.features, drop_first=True).to_numpy(float)
    return features, pd.Index(classes).get_indexer(data.labels)


def standard_split(X: Array, y: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Five stratified folds: the features standardised on the training rows, train and test."""
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    for train, test in folds:
        yield StandardScaler().fit(X[train]).transform(X), train, test


def seconds(work: Callable[..., object], *arguments: Any, repeats: int = 1) -> float:
    """The least processor time of some calls; on one thread, the wall time of an idle machine."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def in_own_process(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Run a module-level function in a new process: its result, and its peak memory in GiB."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_with_peak_memory, work, *arguments).result()


def _with_peak_memory(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
