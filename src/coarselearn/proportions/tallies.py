"""Group shares as noisy counts, which is how `ProportionClassifier` reads them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.proportions.target import GroupShares

LEAST_NOISE = 0.1  # counts are whole numbers, so even a sure one is no sharper than this variance


@dataclass(frozen=True)
class Tallies:
    """Counts of the rows that are in any group.

    Attributes
    ----------
    rows : array (n,)
        Those rows' numbers.
    member : csr_array (groups, n)
    sizes, noise : array (groups, 1)
        `noise` is the stated variance of a count.
    counts, low, high : array (groups, classes)
    repeats : array (groups, 1)
        How many times over a group's news is told: the sum of its count's squared correlations
        with all counts. One if it overlaps no other group, and two if it is listed twice.
    grouping : array (groups,)
        As in `GroupShares`.
    overall : array (classes,)
        The classes' shares, kept half a row away from 0 and 1.
    """

    rows: Array
    member: sparse.csr_array
    sizes: Array
    noise: Array
    counts: Array
    low: Array
    high: Array
    repeats: Array
    grouping: Array
    overall: Array

    @classmethod
    def of(cls, y: GroupShares) -> Self:
        rows = np.flatnonzero(y.member.sum(axis=0))
        member, sizes = y.member[:, rows].astype(np.float32), y.sizes[:, None].astype(float)
        shared = (member @ member.T).astype(float)
        overall = y.overall + 0.5 / len(rows)
        return cls(
            rows,
            member,
            sizes,
            noise=y.variance[:, None] * sizes**2,
            counts=y.shares * sizes,
            low=y.low * sizes,
            high=y.high * sizes,
            repeats=shared.power(2) @ (1 / sizes) / sizes,
            grouping=y.grouping,
            overall=overall / overall.sum(),
        )

    @cached_property
    def layers(self) -> list[tuple[Array, sparse.csr_array, sparse.csr_array]]:
        """For each grouping: its groups' numbers, their part of `member`, and its transpose."""
        layers = []
        for grouping in np.unique(self.grouping):
            groups = np.flatnonzero(self.grouping == grouping)
            member = self.member[groups].astype(float)
            layers.append((groups, member, member.T.tocsr()))
        return layers

    def inflation(self, correlation: float) -> Array:
        """(groups, 1): the factor in a count's variance if its rows' outcomes are correlated."""
        return 1 + correlation * (self.sizes - 1)

    def log_likelihood(self, proba: Array) -> float:
        """Of the counts, taken to be Gaussian, for independent rows with proba (n, classes)."""
        expected = self.member @ proba
        misses = expected - np.clip(expected, self.low, self.high)
        variances = self.member @ (proba * (1 - proba)) + self.noise + LEAST_NOISE
        misfit = ((misses**2 / variances + np.log(variances)) / self.repeats).mean(axis=1).sum()
        return -(proba.shape[1] - 1) / 2 * misfit
