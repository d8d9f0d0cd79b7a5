"""Records that act on scores (n, k): from them to probabilities, or to other scores."""

from dataclasses import dataclass

import numpy as np

from coarselearn.common.arrays import Array


@dataclass
class Softmax:
    """Probabilities from logits. No logit counts as more than `widest` below its row's largest."""

    widest: float | None = None

    def __call__(self, logits: Array) -> Array:
        gaps = logits - logits.max(axis=1, keepdims=True)
        odds = np.exp(gaps if self.widest is None else np.maximum(gaps, -self.widest), dtype=float)
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass
class NormalCdf:
    """Φ(scores) + floor"""

    floor: float = 0.0

    def __call__(self, scores: Array) -> Array:
        from scipy.special import ndtr  # slow to import, and most models do without

        return ndtr(scores) + self.floor


@dataclass
class LogNormalCdf:
    """power · log Φ(scores): logits from a probit model's scores."""

    power: float

    def __call__(self, scores: Array) -> Array:
        from scipy.special import log_ndtr

        return self.power * log_ndtr(scores)


@dataclass
class Tilt:
    """Each column times its factor, and each row then made to sum to one."""

    factors: Array | float = 1.0

    def __call__(self, proba: Array) -> Array:
        tilted = proba * self.factors
        return tilted / tilted.sum(axis=1, keepdims=True)


@dataclass
class TwoSided:
    """The scores for the second of two classes, with their negatives in front for the first."""

    def __call__(self, scores: Array) -> Array:
        return np.column_stack([-scores, scores])


@dataclass
class Rectify:
    """max(scores, 0)"""

    def __call__(self, scores: Array) -> Array:
        return np.maximum(scores, 0)


@dataclass
class SoftLog:
    """Logits from rough, perhaps negative, probabilities s: slope · s + power · log(s₊ + floor).

    s₊ is max(s, 0), with its corner rounded over a width of `softness`.
    """

    slope: float
    power: float
    softness: float
    floor: float

    def __call__(self, scores: Array) -> Array:
        positive = (scores + np.sqrt(scores**2 + self.softness**2)) / 2
        return self.slope * scores + self.power * np.log(positive + self.floor)
