"""The fitted model of `ProportionClassifier`: a probit model, blended with a self-trained one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from coarselearn.common.arrays import Array
from coarselearn.engine.shares.probit import Probit
from coarselearn.engine.shares.self_training import self_train
from coarselearn.proportions.tallies import Tallies

_WEIGHTS = np.linspace(0, 1, 11)


@dataclass
class Blend:
    """(1 − weight) × the probit model + weight × softmax(features @ coef)."""

    probit: Probit
    coef: Array
    weight: float

    @classmethod
    def learn(
        cls, probit: Probit, features: Array, prior: Array, tallies: Tallies, correlation: float
    ) -> Self:
        """Self-train from the probit model, and weigh the result by how far its premises hold."""
        first = probit.proba(features)
        coef, held_out = self_train(features, prior, tallies, first)
        fits = [tallies.log_likelihood(first + each * (held_out - first)) for each in _WEIGHTS]
        # The counts flatter self-training, which also finds patterns in noise. It needs something
        # to build on, from any class, and it takes all that sets groups apart for the features.
        footing = 1 - (1 - _settled(first)) ** (first.shape[1] - 1)
        weight = softmax(fits) @ _WEIGHTS * footing * np.exp(-20 * correlation)
        return cls(probit, coef, float(weight))

    def proba(self, features: Array) -> Array:
        """(n, classes)"""
        self_trained = softmax((features @ self.coef).astype(float), axis=1)
        return (1 - self.weight) * self.probit.proba(features) + self.weight * self_trained

    def totals(self, features: Array) -> tuple[Array, ...]:
        """The sums over some rows that `count` needs. Those of several slices can be added."""
        proba = self.proba(features)
        return proba.sum(axis=0), (proba * (1 - proba)).sum(axis=0), *self.probit.totals(features)

    def count(self, totals: list[Array], correlated: float) -> tuple[Array, Array]:
        """The mean and variance (classes,) of the rows' count.

        `correlated` is the sum of a row's correlations with the other rows.
        """
        mean, spread, gradient, probit_spread, doubt = totals
        chance = spread * np.maximum(1 - doubt / (probit_spread + 1e-12), 0)
        return mean, spread + correlated * chance + self.probit.variance(gradient)


def _settled(proba: Array) -> float:
    """The part of the labels' variance that probabilities (n, classes) claim to explain."""
    overall = proba.mean(axis=0, dtype=float)
    return min(proba.var(axis=0, dtype=float).sum() / (overall @ (1 - overall) + 1e-9), 1)
