"""Tilting rows' probabilities as little as possible, so that they add up to the groups' counts."""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.proportions.tallies import Tallies

_IMPOSSIBLE = 1e-20  # not zero, since overlapping groups may contradict each other
_TOLERANCE = 1e-6


def match_counts(proba: Array, tallies: Tallies, steps: int) -> Array:
    """Probabilities (n, classes) given the counts, from those that ignore them.

    Each group adds a tilt to its rows' logits, found by Newton steps on one grouping after another.
    An exact count is met, a range is entered, and a noisy count is met part of the way.
    """
    absent = (tallies.high <= 0) & (tallies.noise == 0)
    belief = _normalised(np.where(tallies.member.T @ absent > 0, _IMPOSSIBLE, proba + 1e-7))
    tilts = np.zeros_like(tallies.counts)
    # Counts sum to the size, so each class's count repeats some of the others' news.
    noises = tallies.noise * proba.shape[1] / (proba.shape[1] - 1)
    for _ in range(steps):
        worst = 0.0
        for groups, member, spreading in tallies.layers:
            total, tilt, noise = member @ belief, tilts[groups], noises[groups]
            slope = member @ (belief * (1 - belief)) + 1e-12
            wanted = np.clip(total - slope * tilt, tallies.low[groups], tallies.high[groups])
            miss = wanted - total - noise * tilt
            # Half steps, because what one class gains the others lose, and they all move at once.
            step = np.clip(miss / (2 * slope + noise), -1, 1)
            tilts[groups] += step
            belief = _normalised(belief * (1 + spreading @ np.expm1(step)))
            worst = max(worst, np.abs(miss / tallies.sizes[groups]).max())
        if worst < _TOLERANCE:
            break
    return belief


def _normalised(weights: Array) -> Array:
    return weights / (weights @ np.ones(weights.shape[1]))[:, None]
