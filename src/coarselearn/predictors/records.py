"""The general parts of a predictor. Each is plain data, and maps rows (n, d) to (n, outputs).

A record holds every number that its result depends on, so that a saved model predicts alike in
any release. Nothing in this package imports scikit-learn or an engine.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.features.views import Features
from coarselearn.numerics.chunks import workers

Predictor = Callable[[Any], Any]

_CHUNK_ROWS = 4096


@dataclass
class Pick:
    """One view of `Features`, or of a bare matrix. "given" is that matrix, sparse or not."""

    view: Literal["dense", "native", "wide", "given"]

    def __call__(self, rows: Any) -> Any:
        features = Features.of(rows)
        if self.view == "given":
            return features.dense if features.dense.shape[1] else features.wide
        return getattr(features, self.view)


@dataclass
class Columns:
    """Some columns, in the given order, as a dense array."""

    columns: Array

    def __call__(self, rows: Any) -> Array:
        chosen = rows[:, self.columns]
        return chosen if isinstance(chosen, np.ndarray) else chosen.toarray()


@dataclass
class Constant:
    """The same values (outputs,) for every row."""

    values: Array

    def __call__(self, rows: Any) -> Array:
        return np.tile(self.values, (len(rows), 1))


@dataclass
class Standardize:
    """(rows − mean) / scale"""

    mean: Array | float
    scale: Array | float

    def __call__(self, rows: Array) -> Array:
        return (rows - self.mean) / self.scale


@dataclass
class UnitLength:
    """Each row divided by its length. A row of zeros stays as it is."""

    def __call__(self, rows: Array) -> Array:
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.where(lengths > 0, lengths, 1)


@dataclass
class Linear:
    """rows @ weights + intercept, for weights (d, outputs). The rows may be sparse."""

    weights: Array
    intercept: Array | float = 0.0

    def __call__(self, rows: Any) -> Array:
        return rows @ self.weights + self.intercept


@dataclass
class Chain:
    """Each step applied to the result of the one before.

    >>> double = Linear(np.array([[2.0]]))
    >>> Chain([Stack([double, Constant(np.ones(1))]), Columns(np.array([1, 0]))])(np.array([[3.0]]))
    array([[1., 6.]])
    """

    steps: list[Predictor]

    def __call__(self, rows: Any) -> Array:
        for step in self.steps:
            rows = step(rows)
        return rows


@dataclass
class Stack:
    """The results of the parts, side by side."""

    parts: list[Predictor]

    def __call__(self, rows: Any) -> Array:
        return np.hstack([part(rows) for part in self.parts])


@dataclass
class Mix:
    """Σ weight · member(rows) + intercept: of probabilities, or of logits before a `Softmax`."""

    members: list[Predictor]
    weights: Array
    intercept: Array | float = 0.0

    def __call__(self, rows: Any) -> Array:
        pairs = zip(self.weights, self.members, strict=True)
        return np.add(sum(weight * member(rows) for weight, member in pairs), self.intercept)


def on_dense(*steps: Predictor) -> Chain:
    """A chain that starts from the dense view."""
    return Chain([Pick("dense"), *steps])


def evaluate(predictor: Predictor, rows: Features | Array, n_jobs: int | None = None) -> Array:
    """predictor(rows), a chunk at a time on `n_jobs` threads, with the same result on any."""
    if len(rows) <= _CHUNK_ROWS:
        return predictor(rows)
    chunks = [rows[start : start + _CHUNK_ROWS] for start in range(0, len(rows), _CHUNK_ROWS)]
    with workers(n_jobs) as map_:
        first = predictor(chunks[0])  # alone, as it makes the views that all chunks share
        return np.concatenate([first, *map_(predictor, chunks[1:])])
