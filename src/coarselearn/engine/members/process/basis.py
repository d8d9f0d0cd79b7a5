"""The features of `ProportionClassifier`: the principal components of each shape."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import linalg, sparse

from coarselearn.common.arrays import Array
from coarselearn.engine.members.process.shapes import LANDMARKS, SHAPES
from coarselearn.numerics.chunks import row_slices
from coarselearn.numerics.landmarks import whitener
from coarselearn.numerics.scaling import Scaling, clipped_scaling, rank_scaling
from coarselearn.numerics.spectrum import principal_axes
from coarselearn.predictors.records import Chain, Columns, Linear, Predictor, Stack, Standardize


@dataclass
class Components:
    """One shape on some columns: (raw features − mean) @ projection, which has unit variances.

    `variances` are those of the components before they were scaled.
    """

    shape: str
    columns: Array
    raw: Predictor
    mean: Array
    projection: Array
    variances: Array

    def centred(self, clipped: Array, ranked: Array) -> Array:
        """The raw features, less their mean."""
        shape = SHAPES[self.shape]
        rows = (ranked if shape.on_ranks else clipped)[:, self.columns]
        return self.raw(rows) - self.mean


@dataclass
class Basis:
    """Two scalings of the columns, the parts that read them, and their features' order."""

    clipped: Scaling
    ranked: Scaling
    parts: list[Components]
    order: Array | None = None

    @classmethod
    def learn(cls, X: Array, random: np.random.RandomState) -> Self:
        """Every shape on all columns of the rows X (n, d)."""
        scalings = cls(clipped_scaling(X), rank_scaling(X, normal=False), [])
        return scalings.on_columns(X, np.arange(X.shape[1]), random)

    def on_columns(self, X: Array, columns: Array, random: np.random.RandomState) -> Self:
        """Every shape on just these columns, with the same scalings."""
        clipped, ranked = (scaled[:, columns] for scaled in self._scaled(X, np.float32))
        parts = [
            _learn_components(name, ranked if shape.on_ranks else clipped, columns, random)
            for name, shape in SHAPES.items()
        ]
        return replace(self, parts=parts)

    def __call__(self, X: Array, dtype: DTypeLike = np.float32) -> Array:
        """The features (n, width) of rows (n, d)."""
        scaled = self._scaled(X, dtype)
        values = [part.centred(*scaled) @ part.projection for part in self.parts]
        features = np.hstack([np.empty((len(X), 0), dtype), *values])
        return features if self.order is None else features.take(self.order, axis=1)

    def predictor(self) -> Predictor:
        """The record of the features of dense rows, in double precision."""
        width, parts = len(self.clipped.knots), []
        for part in self.parts:
            columns = Columns(part.columns + width * SHAPES[part.shape].on_ranks)
            parts.append(
                Chain([columns, part.raw, Standardize(part.mean, 1.0), Linear(part.projection)])
            )
        order = Columns(np.arange(self.width) if self.order is None else self.order)
        return (
            Chain([Stack([self.clipped, self.ranked]), Stack([*parts]), order]) if parts else order
        )

    def sums(self, member: sparse.sparray, X: Array) -> Array:
        """member (groups, n) @ the features, projecting only the sums. For an unselected basis."""
        scaled = self._scaled(X, np.float32)
        return np.hstack([member @ each.centred(*scaled) @ each.projection for each in self.parts])

    @property
    def width(self) -> int:
        return sum(len(part.variances) for part in self.parts)

    def priors(self) -> Array:
        """(shapes, width): the prior variance that each shape's kernel gives to each feature."""
        return linalg.block_diag(*(part.variances / part.variances.sum() for part in self.parts))

    def select(self, features: Array) -> Self:
        """Keep these features, in this order, and only the parts that they need."""
        kept = np.isin(np.arange(self.width), features)
        ends = np.cumsum([len(part.variances) for part in self.parts])
        parts = [
            replace(part, projection=part.projection[:, own], variances=part.variances[own])
            for part, own in zip(self.parts, np.split(kept, ends[:-1]), strict=True)
            if own.any()
        ]
        return replace(self, parts=parts, order=features.argsort().argsort())

    def _scaled(self, X: Array, dtype: DTypeLike) -> tuple[Array, Array]:
        return self.clipped(X, dtype), self.ranked(X, dtype)


def basis_slices(rows: int, columns: int) -> list[slice]:
    """Slices of rows whose expansion, which has several parts, stays in the cache."""
    return row_slices(rows, max(columns, 4 * LANDMARKS))


def _learn_components(
    name: str, rows: Array, columns: Array, random: np.random.RandomState
) -> Components:
    shape = SHAPES[name]
    expand = shape.learn(rows, random)
    raw = expand(rows)
    mean = raw.mean(axis=0, dtype=np.float64).astype(raw.dtype)
    centred = (raw - mean) / len(raw) ** 0.5
    if shape.is_kernel:
        whitening = whitener(expand(expand.centres))
        variances, axes = principal_axes(centred @ whitening)
        axes = whitening @ axes
    else:
        variances, axes = principal_axes(centred, LANDMARKS)
    return Components(name, columns, expand, mean, axes / np.sqrt(variances), variances)
