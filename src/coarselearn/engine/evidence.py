"""Whatever is known about the labels, as the members see it.

Evidence answers two questions about class probabilities p: how likely is what we saw, and what is
each row's posterior q? The gradient of minus the log likelihood in a row's logits is p − q.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.numerics.simplex import normalised, row_sums
from coarselearn.proportions.likelihood import given_counts, log_roughness
from coarselearn.proportions.tallies import Tallies


@dataclass(frozen=True)
class Evidence:
    """
    Attributes
    ----------
    table : array (n, c)
        P(the row's label, set and votes | class), up to a factor for each row.
    weights : array (n,)
    tallies : Tallies or None
        The counts of the groups of several people.
    noise : array (groups, c) or None
        The variance of those counts beyond chance: stated, or from a hidden group effect.
    """

    table: Array
    weights: Array
    tallies: Tallies | None = None
    noise: Array | None = None

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Array) -> Self:
        """That of some rows alone. A group that they cut is left out."""
        part = replace(self, table=self.table[rows], weights=self.weights[rows])
        if self.tallies is None:
            return part
        inside = np.zeros(len(self), bool)
        inside[rows] = True
        whole = part.on_groups(self.tallies.member.sign() @ ~inside == 0)
        return replace(whole, tallies=whole.tallies[rows]) if whole.tallies else whole

    def on_groups(self, groups: Array) -> Self:
        """With the counts of some groups only."""
        if self.tallies is None or self.noise is None or not groups.any():
            return replace(self, tallies=None, noise=None)
        return replace(self, tallies=self.tallies.select(groups), noise=self.noise[groups])

    def posterior(self, proba: Array, *, precise: bool = False) -> Array:
        """Each row's class probabilities (n, c), given the evidence too."""
        belief = normalised(proba * self.table)
        if self.tallies is None or self.noise is None:
            return belief
        return given_counts(belief, self.tallies, self.noise, precise=precise)[0]

    def gradient(self, proba: Array) -> Array:
        """Of minus the log likelihood, in the logits: (n, c)."""
        posterior = self.posterior(proba)
        gradient = self.weights[:, None] * (proba - posterior)
        if self.tallies is not None and self.noise is not None:
            gradient += log_roughness(posterior, self.tallies, self.noise)[1]
        return gradient

    def loss(self, proba: Array) -> tuple[float, Array]:
        """Minus the log likelihood, up to a constant, and its gradient."""
        joint = proba * self.table
        likelihood = row_sums(joint)
        value, belief = -float(self.weights @ np.log(likelihood, dtype=float)), joint
        belief /= likelihood[:, None]
        if self.tallies is None or self.noise is None:
            return value, self.weights[:, None] * (proba - belief)
        posterior, tilts = given_counts(belief, self.tallies, self.noise, precise=False)
        divergence = row_sums(posterior * np.log((posterior + 1e-30) / (belief + 1e-30)))
        strain = (self.noise * tilts**2).sum() * proba.shape[1] / (proba.shape[1] - 1) / 2
        roughness, gradient = log_roughness(posterior, self.tallies, self.noise)
        gradient += self.weights[:, None] * (proba - posterior)
        return value + float(self.weights @ divergence.astype(float) + strain) + roughness, gradient

    @cached_property
    def worth(self) -> Array:
        """Roughly how many exact labels each row's evidence is worth, before its weight: (n,)."""
        classes = self.table.shape[1]
        open_classes = row_sums(self.table) ** 2 / row_sums(self.table**2)
        worth = np.maximum(classes / open_classes - 1, 0) / (classes - 1)
        if self.tallies is not None:
            worth = worth + self.tallies.member.sign().T @ (self.heed / self.tallies.sizes[:, 0])
        return np.minimum(worth, 1)

    @cached_property
    def heed(self) -> Array:
        """The part of a count's surprise that is put down to its rows, not to noise: (groups,)."""
        if self.tallies is None or self.noise is None:
            return np.empty(0)
        chance = self.tallies.sizes[:, 0] * (self.tallies.overall @ (1 - self.tallies.overall))
        return chance / (chance + self.noise.sum(axis=1))

    def stiffness(self, rate: float) -> Array:
        """A curvature that makes a step of this rate safe, as a part of an exact label's: (n,).

        A count resists a shift of all its rows as that many labels would, so this exceeds `worth`.
        """
        in_groups = 0 if self.tallies is None else self.tallies.member.sign().T @ self.heed
        return np.minimum(np.maximum(np.sqrt(self.worth), 1.25 * rate * in_groups), 1)
