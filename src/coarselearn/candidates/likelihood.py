"""P(a row's candidate set | its class), allowing that some sets miss the true class."""

import numpy as np

from coarselearn.candidates.scores import row_hits
from coarselearn.candidates.set_model import SetModel
from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array

_SIZES = 5  # sets of each size up to this miss at a rate of their own
_HIGHEST_RATE = 0.9


class SetLikelihood:
    """Of the sets `mask` (n, c) with row weights (n,). A set of all classes says nothing."""

    def __init__(self, mask: Mask, weights: Array) -> None:
        sizes, classes = mask.sum(axis=1), mask.shape[1]
        self._rows = np.flatnonzero(sizes < classes)
        self._weights, sets, sizes = weights[self._rows], mask[self._rows], sizes[self._rows]
        self._kinds = np.minimum(sizes, _SIZES) - 1
        # On the scale of the set model, if the sets that miss are drawn uniformly.
        self._miss = ~sets * (sizes / (classes - sizes)).astype(np.float32)[:, None]
        self._model = SetModel(sets, self._weights)
        self.table = mask.astype(np.float32)

    def update(self, proba: Array) -> Array:
        """Estimate how the sets arise, from held-out probabilities (n, c); return the table."""
        proba = proba[self._rows]
        joint = proba * self.table[self._rows]
        hit = self._model.update(proba, joint / joint.sum(axis=1, keepdims=True))
        inside, outside = (np.einsum("nc,nc->n", proba, each) for each in (hit, self._miss))
        rates = np.zeros((len(hit), 1), np.float32)
        for kind in np.unique(self._kinds):
            own = self._kinds == kind
            rates[own] = miss_rate(inside[own], outside[own], self._weights[own])
        self.table[self._rows] = hit + rates * (self._miss - hit)
        return self.table


def miss_rate(inside: Array, outside: Array, weights: Array) -> float:
    """The r that maximises Σ weight · log((1 − r) inside + r outside) − r √(Σ weight).

    The last term has the size of the gradient's noise, and so holds r at 0 on clean sets.
    """

    def slope(rate: float) -> float:
        gaps = (outside - inside) / (inside + rate * (outside - inside))
        return float(weights @ gaps - np.sqrt(weights.sum()))

    low, high = 1 / (len(inside) + 2), _HIGHEST_RATE
    if slope(low) <= 0:
        return 0.0
    for _ in range(8):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if slope(middle) > 0 else (low, middle)
    return float(low)


def miss_range(proba: Array, mask: Mask, weights: Array, estimate: float) -> tuple[float, float]:
    """The least and the most that the share of sets that miss can be, as far as the data show.

    A miss looks like a hard row. The lower end, the `estimate`, blames the features for all that
    they can explain. The upper end blames the sets whenever the held-out prediction is outside
    them, on hard rows too: there annotators miss most. Both move outwards by two standard errors.
    Misses that the model repeats are beyond any such range.
    """
    if not (rows := np.count_nonzero(weights)):
        return 0.0, 0.0
    outside = np.average(~row_hits(proba.argmax(axis=1), mask), weights=weights)
    margin = 2 * np.sqrt(outside * (1 - outside) / rows) + 3 / rows
    return max(estimate - float(margin), 0.0), float(np.clip(outside + margin, estimate, 1))
