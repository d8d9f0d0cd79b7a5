"""Kernel ridge regression from one view of the features onto soft labels."""

from dataclasses import dataclass

import numpy as np

from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import Mapper
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.ridge import ExactRidge, LandmarkRidge
from coarselearn.numerics.views import View
from coarselearn.predictors.kernels import view_expansion
from coarselearn.predictors.records import Predictor


@dataclass
class Training:
    """The rows to learn from."""

    X: Array  # (n, d)
    mask: Mask  # (n, c)
    weights: Array  # (n,), with mean 1
    blocks: Array  # (n,), numbers

    def sample(self, limit: int, random: np.random.RandomState) -> "Training":
        rows = sample_rows(len(self.X), limit, random)
        return Training(self.X[rows], self.mask[rows], self.weights[rows], self.blocks[rows])

    def ridges(self, mean: float) -> Array:
        """Each row's ridge (n,). A larger set makes a less certain label, so it is fitted less."""
        doubt = np.sqrt(self.mask.sum(axis=1))
        return mean * doubt / doubt.mean() / self.weights


class Regression:
    """Exact if the `centres` are all the rows, and otherwise with those as its landmarks."""

    def __init__(
        self,
        view: View,
        ridge: float,
        data: Training,
        centres: Array,
        *,
        keep: bool = True,
        map_: Mapper = map,
    ) -> None:
        points = view.embed(data.X, map_=map_)
        self._view, self.centres, self._even = view, points[centres], 1 / data.mask.shape[1]
        self._solver: ExactRidge | LandmarkRidge
        if len(centres) == len(points):
            self._solver = ExactRidge(view.kernel(points, points), data.ridges(ridge), data.blocks)
        else:
            landmarks = self.centres
            self._solver = LandmarkRidge(
                lambda rows: view.kernel(points[rows], landmarks),
                centres,
                data.ridges(ridge),
                data.blocks,
                keep=keep,
                map_=map_,
            )

    def held_out(self, labels: Array) -> Array:
        """Each row's rough probabilities (n, c), from the other blocks' soft labels (n, c)."""
        return self._solver.held_out(labels - self._even) + self._even

    def coefficients(self, labels: Array) -> Array:
        """Of the centres' kernels, in the fit to all the soft labels (n, c)."""
        return self._solver.coefficients(labels - self._even)

    def fitted(self, labels: Array) -> Predictor:
        """That fit."""
        return view_expansion(self._view, self.centres, self.coefficients(labels), self._even)
