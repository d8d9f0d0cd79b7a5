"""IPAL: label propagation on a graph that rebuilds each row from its neighbours."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy import sparse

from coarselearn.candidates.target import Mask, even_shares
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count
from coarselearn.learners.candidates import CandidateLearner
from coarselearn.numerics.neighbours import as_graph, nearest, non_negative_weights
from coarselearn.predictors.neighbours import NeighbourRebuild
from coarselearn.predictors.records import Chain, UnitLength, on_dense


class IPAL(CandidateLearner):
    """Resolve the training sets by propagation; predict the class whose rows best rebuild a row.

    Parameters
    ----------
    n_neighbors : int
        How many rows rebuild each row.
    alpha : float
        The share of a row's belief that comes from its neighbours in each step; below 1.
    n_steps : int
        How many steps to propagate.
    unit_rows : bool
        Whether to scale each row to length 1 first, as its authors' code does. That loses much
        if there are very few features.

    Attributes
    ----------
    classes_ : (classes,)
    rows_ : (rows, features), the training rows, so scaled
    labels_ : (rows,), their resolved labels as positions in `classes_`

    References
    ----------
    Zhang and Yu 2015.

    Examples
    --------
    >>> X, y = [[5, 1], [4, 2], [2, 4], [1, 5]], ["a", {"a", "b"}, {"a", "b"}, "b"]
    >>> IPAL(n_neighbors=1).fit(X, y).labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        *,
        n_neighbors: Count = 10,
        alpha: Annotated[float, Field(ge=0, lt=1)] = 0.95,
        n_steps: Count = 100,
        unit_rows: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.n_steps = n_steps
        self.unit_rows = unit_rows

    def fit(self, X: Any, y: Any) -> "IPAL":
        """Give each training row one label from its set."""
        X, mask = self._fit_data(X, y)
        scaling = Chain([UnitLength()] if self.unit_rows else [])
        X = scaling(X)
        _, neighbours = nearest(X, self.n_neighbors)
        weights = _shares(non_negative_weights(X, X, neighbours), axis=1)
        belief = propagate(as_graph(weights, neighbours), mask, self.alpha, self.n_steps)
        # Class mass normalisation: each class gets back the total that it started with.
        self.labels_ = (_shares(belief, axis=0) * even_shares(mask).sum(axis=0)).argmax(axis=1)
        self.rows_ = X.copy()
        rebuild = NeighbourRebuild(self.rows_, self.labels_, mask.shape[1], self.n_neighbors)
        self.predictor_ = on_dense(scaling, rebuild)
        return self


def propagate(graph: sparse.csr_array, mask: Mask, alpha: float, n_steps: int) -> Array:
    """Repeat F ← α·graph·F + (1 − α)·F₀, rescaled over each row's set: (rows, classes)."""
    belief = start = even_shares(mask)
    for _ in range(n_steps):
        belief = _shares(mask * (alpha * (graph @ belief) + (1 - alpha) * start), axis=1)
    return belief


def _shares(amounts: Array, axis: int) -> Array:
    total = amounts.sum(axis=axis, keepdims=True)
    return amounts / np.where(total > 0, total, 1)
