"""Records that score each class (n, classes) by a row's k nearest training rows."""

from dataclasses import dataclass

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices
from coarselearn.numerics.neighbours import nearest, non_negative_weights


@dataclass
class NeighbourVote:
    """Each neighbour votes for all its `candidates`, with the weight Σ distances − its distance."""

    rows: Array
    candidates: Array
    k: int

    def __call__(self, queries: Array) -> Array:
        distances, neighbours = nearest(self.rows, self.k, queries)
        weights = distances.sum(axis=1, keepdims=True) - distances
        weights[~weights.any(axis=1)] = 1  # a lone neighbour, or only exact copies
        return np.einsum("ik,ikc->ic", weights, self.candidates[neighbours])


@dataclass
class NeighbourRebuild:
    """Minus the error of rebuilding a row from its neighbours of a class; −∞ if there are none."""

    rows: Array
    labels: Array
    classes: int
    k: int

    def __call__(self, queries: Array) -> Array:
        _, neighbours = nearest(self.rows, self.k, queries)
        weights = non_negative_weights(queries, self.rows, neighbours)
        scores = np.full((len(queries), self.classes), -np.inf)
        for chunk in row_slices(len(queries), neighbours.shape[1] * queries.shape[1]):
            labels = self.labels[neighbours[chunk]]
            alike = labels[:, :, None] == labels[:, None, :]
            rebuilt = (alike * weights[chunk, None, :]) @ self.rows[neighbours[chunk]]
            errors = ((rebuilt - queries[chunk, None, :]) ** 2).sum(axis=2)
            np.put_along_axis(scores[chunk], labels, -errors, axis=1)
        return scores
