"""The fitted model of `ProportionClassifier`: a probit model, blended with a self-trained one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from coarselearn.common.arrays import Array
from coarselearn.engine.shares.probit import Probit
from coarselearn.engine.shares.self_training import self_train
from coarselearn.predictors.links import Softmax
from coarselearn.predictors.records import Chain, Linear, Mix, Predictor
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

    def predictor(self) -> Predictor:
        """The record of `proba`."""
        members = [self.probit.predictor(), Chain([Linear(self.coef), Softmax()])]
        return Mix(members, np.array([1 - self.weight, self.weight]))


def _settled(proba: Array) -> float:
    """The part of the labels' variance that probabilities (n, classes) claim to explain."""
    overall = proba.mean(axis=0, dtype=float)
    return min(proba.var(axis=0, dtype=float).sum() / (overall @ (1 - overall) + 1e-9), 1)
