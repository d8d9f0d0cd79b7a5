"""How likely some counts are under class probabilities, and each row's class given them.

The counts tilt the logits of a group's rows by a common t, just enough to be met. With q the tilted
probabilities, and V = Σ q (1 − q) a count's variance under them, the saddle-point approximation is

    log P(counts) = −Σ KL(q ‖ p) − noise · t² / 2 − log(2π (V + noise) + 1) / 2.

It is exact for a group of one, and good for rare classes, where a normal approximation fails.
"""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.common.jit import njit
from coarselearn.proportions.tallies import Tallies

_TOLERANCE = 1e-6


def given_counts(proba: Array, tallies: Tallies, noise: Array, steps: int) -> tuple[Array, Array]:
    """Probabilities (n, c) tilted by the counts, and each group's tilt (groups, c).

    An exact count is met, a range is entered, and a count with the variance `noise` (groups, c)
    is met part of the way.
    """
    belief, tilts = np.array(proba, order="C"), np.zeros_like(tallies.counts)
    member, counts = tallies.member, (tallies.low, tallies.high)
    _tilt(belief, tilts, member.indptr, member.indices, member.data, *counts, noise, steps)
    return belief, tilts


def log_roughness(belief: Array, tallies: Tallies, noise: Array) -> tuple[float, Array]:
    """The formula's last term, summed over the groups, and its gradient in the logits (n, c)."""
    gradient, member = np.zeros_like(belief), tallies.member
    exact = (tallies.high == tallies.low) / tallies.repeats
    value = _roughness(belief, gradient, member.indptr, member.indices, member.data, exact, noise)
    return value, gradient


@njit(nogil=True, fastmath=True)
def _tilt(
    belief: Array,
    tilts: Array,
    starts: Array,
    rows: Array,
    people: Array,
    low: Array,
    high: Array,
    noise: Array,
    steps: int,
) -> None:
    classes = belief.shape[1]
    total, slope, factor = np.empty(classes), np.empty(classes), np.empty(classes, belief.dtype)
    for _ in range(steps):
        worst = 0.0
        for group in range(len(tilts)):
            total[:], slope[:] = 1e-12, 1e-12
            for entry in range(starts[group], starts[group + 1]):
                for k in range(classes):
                    q = belief[rows[entry], k]
                    total[k] += people[entry] * q
                    slope[k] += people[entry] * q * (1 - q)
            for k in range(classes):
                # Counts sum to the size, so each class's count repeats some of the others' news.
                give = noise[group, k] * classes / (classes - 1)
                untilted = total[k] - slope[k] * tilts[group, k]
                wanted = min(max(untilted, low[group, k]), high[group, k]) - give * tilts[group, k]
                # Newton's step, halved since all classes move at once; but never less than the
                # ratio of wanted to total, which is always safe.
                miss = wanted - total[k]
                safe = np.log(min(max(wanted / total[k], 1e-6), 1e6)) if give == 0 else 0.0
                step = min(max(miss / (2 * slope[k] + give), -1.0), 1.0)
                step = safe if abs(safe) > abs(step) else step
                tilts[group, k] += step
                factor[k] = np.exp(step)
                worst = max(worst, abs(miss) / (1 + total[k]))
            for entry in range(starts[group], starts[group + 1]):
                row, mass = belief[rows[entry]], 0.0
                for k in range(classes):
                    row[k] = row[k] * factor[k] + 1e-30  # overlapping groups may contradict
                    mass += row[k]
                for k in range(classes):
                    row[k] /= mass
        if worst < _TOLERANCE:
            break


@njit(nogil=True, fastmath=True)
def _roughness(
    belief: Array,
    gradient: Array,
    starts: Array,
    rows: Array,
    people: Array,
    weights: Array,
    noise: Array,
) -> float:
    classes, value = belief.shape[1], 0.0
    variance, skew, pull = np.empty(classes), np.empty(classes), np.empty(classes)
    for group in range(len(weights)):
        variance[:], skew[:] = noise[group] + 1 / (2 * np.pi), 0
        for entry in range(starts[group], starts[group + 1]):
            for k in range(classes):
                q = belief[rows[entry], k]
                variance[k] += people[entry] * q * (1 - q)
                skew[k] += people[entry] * q * (1 - q) * (1 - 2 * q)
        for k in range(classes):
            share = weights[group, k] * (classes - 1) / classes / 2
            value += share * np.log(2 * np.pi * variance[k])
            skew[k] /= variance[k]  # the tilt undoes a change that is common to the group
            variance[k] = share / variance[k]
        for entry in range(starts[group], starts[group + 1]):
            row, mean = belief[rows[entry]], 0.0
            for k in range(classes):
                pull[k] = (1 - 2 * row[k] - skew[k]) * variance[k]
                mean += row[k] * pull[k]
            for k in range(classes):
                gradient[rows[entry], k] += people[entry] * row[k] * (pull[k] - mean)
    return value
