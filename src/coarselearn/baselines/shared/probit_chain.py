"""The Markov chain of the kernel probit model.

    z = basisᵀ β + N(0, 1), and a row is positive where z > 0
    β ~ N(0, δ² I) on the kernels in use;  δ² ~ InverseGamma(1, 1)
    each kernel is in use with the chance τ ~ Beta(a, b)
    a group's given share ~ Beta(χ λ + 1, χ (1 − λ) + 1), where λ is its true share

Labels are drawn with z integrated out, and kernels with β and τ integrated out.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack
from scipy.special import betaln, log_ndtr, ndtri_exp

from coarselearn.baselines.shared.grouped_rows import GroupedRows
from coarselearn.common.arrays import Array

_KERNEL_MOVES = 4
_PRIOR_STRENGTH = 10.0  # a; b follows from the expected number of kernels


def sample_weights(
    basis: Array, grouped: GroupedRows, confidence: float, expected: float, rng: np.random.Generator
) -> Iterator[Array]:
    """Yield β (kernels,) without end, for a basis (kernels, rows)."""
    gram = basis @ basis.T
    chance = min(expected / len(basis), 0.5)
    prior = _PRIOR_STRENGTH, _PRIOR_STRENGTH * (1 - chance) / chance
    used = rng.random(len(basis)) < chance
    positive = grouped.highest(rng.random(len(grouped)))
    scores, variance = np.zeros(len(grouped)), 1.0
    while True:
        log_chances = log_ndtr(np.stack([-scores, scores]))
        log_odds = log_chances[1] - log_chances[0]
        _swap_labels(positive, log_odds, grouped, rng)
        _flip_labels(positive, log_odds, grouped, confidence, rng)
        tail = np.where(positive, log_chances[1], log_chances[0]) - rng.exponential(
            size=len(scores)
        )
        z = scores - np.where(positive, 1, -1) * ndtri_exp(tail)

        factor, projected = _move_kernels(used, basis, gram, z, variance, prior, rng)
        weights = np.zeros(len(basis))
        noisy = projected + rng.standard_normal(len(projected))
        weights[used] = _solve_lower(factor, noisy, transposed=True)
        variance = (1 + weights @ weights / 2) / rng.gamma(1 + used.sum() / 2)
        scores = weights[used] @ basis[used]
        yield weights


def _swap_labels(
    positive: Array, log_odds: Array, grouped: GroupedRows, rng: np.random.Generator
) -> None:
    """Pair the rows of each group at random and offer each pair a swap, which keeps the count."""
    order = np.argsort(grouped.group + rng.random(len(grouped)))
    places = np.arange(rng.integers(2), len(order) - 1, 2)
    places = places[grouped.group[places] == grouped.group[places + 1]]
    first, second = order[places], order[places + 1]
    gain = np.where(positive[first], -1, 1) * (log_odds[first] - log_odds[second])
    swap = (positive[first] != positive[second]) & (gain > rng.logistic(size=len(gain)))
    positive[first[swap]] ^= True
    positive[second[swap]] ^= True


def _flip_labels(
    positive: Array,
    log_odds: Array,
    grouped: GroupedRows,
    confidence: float,
    rng: np.random.Generator,
) -> None:
    """Draw the label of one random row in each group, given all others."""
    sizes = grouped.sizes
    rows = grouped.starts + rng.integers(sizes)
    others = np.add.reduceat(positive, grouped.starts) - positive[rows]
    # A share of exactly 0 or 1 would have no density under any other true share.
    given = np.clip(grouped.positives / sizes, 1e-6, 1 - 1e-6)
    ones = confidence * np.stack([others, others + 1]) / sizes
    zeros = confidence - ones
    fit = ones * np.log(given) + zeros * np.log1p(-given) - betaln(ones + 1, zeros + 1)
    positive[rows] = log_odds[rows] + fit[1] - fit[0] > rng.logistic(size=len(rows))


def _move_kernels(
    used: Array,
    basis: Array,
    gram: Array,
    z: Array,
    variance: float,
    prior: tuple[float, float],
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Offer to add or drop some kernels. Returns L and v, where β given z is N(L⁻ᵀv, L⁻ᵀL⁻¹)."""
    products = np.zeros(len(basis))
    products[used] = basis[used] @ z

    def posterior() -> tuple[float, Array, Array]:
        chosen = np.flatnonzero(used)
        count = len(chosen)
        factor = np.linalg.cholesky(gram[chosen[:, None], chosen] + np.eye(count) / variance)
        projected = _solve_lower(factor, products[chosen])
        density = projected @ projected / 2 - np.log(factor.diagonal() * variance**0.5).sum()
        return density + betaln(prior[0] + count, prior[1] + len(used) - count), factor, projected

    state = posterior()
    for dropping in rng.random(_KERNEL_MOVES) < 0.5:
        choices = np.flatnonzero(used == dropping)
        if not len(choices):
            continue
        kernel = choices[rng.integers(len(choices))]
        used[kernel], products[kernel] = not dropping, basis[kernel] @ z
        offer = posterior()
        ways_back = len(used) - len(choices) + 1
        if offer[0] - state[0] + np.log(len(choices) / ways_back) > -rng.exponential():
            state = offer
        else:
            used[kernel] = dropping
    return state[1:]


def _solve_lower(factor: Array, side: Array, *, transposed: bool = False) -> Array:
    # On systems this small, solve_triangular spends most of its time checking them.
    return lapack.dtrtrs(factor, side, lower=True, trans=transposed)[0] if len(side) else side
