"""Kernel ridge regression from one view of the features onto soft labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.engine.mix import Mix
from coarselearn.features.views import Features
from coarselearn.numerics.chunks import Mapper, row_slices
from coarselearn.numerics.ridge import ExactRidge, LandmarkRidge
from coarselearn.numerics.views import View
from coarselearn.predictors.kernels import view_expansion
from coarselearn.predictors.records import Predictor, on_dense


@dataclass
class Training:
    """The rows to learn from."""

    X: Array  # (n, d)
    labels: Array  # (n, c), the posteriors before this member
    weights: Array  # (n,); a vague label is fitted less
    blocks: Array  # (n,)
    sources: Array  # (d,), as in `Features`

    @classmethod
    def of(cls, features: Features, mix: Mix, labels: Array) -> Self:
        # A few candidates of many give a posterior that is nearly a label; "not X" does not.
        worth = mix.evidence.worth
        weights = mix.evidence.weights * worth / np.sqrt(worth + 1 / mix.classes)
        weights += 1e-4 * weights.mean() + 1e-9
        return cls(features.dense, labels, weights, mix.blocks, features.sources)

    def __getitem__(self, rows: Array) -> Self:
        parts = self.X[rows], self.labels[rows], self.weights[rows], self.blocks[rows]
        return type(self)(*parts, self.sources)

    def sample(self, limit: int, random: np.random.RandomState) -> Self:
        """At most `limit` rows, the heavier ones first."""
        if len(self.X) <= limit:
            return self
        keys = random.exponential(size=len(self.X)) / self.weights**2
        return self[np.sort(np.argpartition(keys, limit)[:limit])]

    def ridges(self, typical: float) -> Array:
        """Each row's ridge (n,)."""
        return typical * np.average(self.weights, weights=self.weights) / self.weights


class Regression:
    """Exact if the `centres` are all the rows, and otherwise with those as its landmarks."""

    def __init__(
        self,
        view: View,
        ridge: float,
        data: Training,
        centres: Array,
        folds: Array,
        map_: Mapper = map,
    ) -> None:
        points = view.embed(data.X, map_=map_)
        self._view, self._centres, self._map = view, points[centres], map_
        self._even = np.float32(1 / data.labels.shape[1])
        self._solver: ExactRidge | LandmarkRidge
        if len(centres) == len(points):
            kernel = view.kernel(points, points)
            self._solver = ExactRidge(kernel, data.ridges(ridge), data.blocks, folds)
            return
        kernel = np.empty((len(points), len(centres)), np.float32)

        def fill(rows: slice) -> None:
            kernel[rows] = view.kernel(points[rows], self._centres)

        list(map_(fill, row_slices(len(points), 8 * len(centres))))
        self._solver = LandmarkRidge(kernel, kernel[centres], data.ridges(ridge), folds, map_)

    def scores(self, labels: Array) -> Array:
        """Each chain's rough probabilities, from its soft labels: both (folds + 1, n, c)."""
        return self._solver.scores(labels - self._even) + self._even

    def scores_of(self, X: Array, labels: Array) -> Array:
        """The same at any rows X, for a fit with landmarks."""
        assert isinstance(self._solver, LandmarkRidge)
        weights = self._solver.chain_coefficients(labels - self._even).astype(np.float32)

        def scores(rows: slice) -> Array:
            return self._view.kernel(self._view.embed(X[rows]), self._centres) @ weights

        chunks = self._map(scores, row_slices(len(X), len(self._centres)))
        return np.concatenate(list(chunks), axis=1) + self._even

    def record(self, labels: Array) -> Predictor:
        """The fit to all rows' soft labels (n, c)."""
        coefficients = self._solver.coefficients(labels - self._even)
        return on_dense(view_expansion(self._view, self._centres, coefficients, float(self._even)))
