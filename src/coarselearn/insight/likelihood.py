"""The log likelihood of some rows' evidence, as a sum of independent terms."""

from typing import Any

import numpy as np
import pandas as pd

from coarselearn.candidates.scores import row_log_likelihoods
from coarselearn.common.arrays import Array
from coarselearn.proportions.target import GroupShares
from coarselearn.votes import VoteModel, read_known

_VOTE_UPDATES = 5
_LEAST_VARIANCE = 0.1  # of a count


class Likelihood:
    """Judges probabilities (rows, classes) by the evidence `y`.

    The annotators' skill and the groups' spread are learnt once, from `proba`, so that all later
    probabilities are judged alike.
    """

    def __init__(self, y: Any, classes: Array, proba: Array, blocks: Array | None) -> None:
        self._groups = None
        self._tables = np.ones_like(proba)  # P(a row's set, label and votes | class)
        if isinstance(y, GroupShares):
            y = y.select(~y.cut)
            lone = (y.sizes == 1) & (y.variance == 0) & (y.low.max(axis=1) == 1)
            self._tables[y.member[lone].indices] = y.shares[lone]
            self._groups, y = y.select(~lone), y.known
        if y is not None:
            known = read_known(y, classes)
            self._tables *= known.mask
            if known.votes is not None:
                annotators, joint = VoteModel(known.votes), (proba + 1e-12) * self._tables + 1e-30
                for _ in range(_VOTE_UPDATES):
                    table = annotators.update(joint / joint.sum(axis=1, keepdims=True))
                self._tables *= table
        self._informed = (self._tables != 1).any(axis=1)
        units = np.arange(len(proba)) if blocks is None else blocks
        self._blocks = pd.factorize(units[self._informed])[0]
        # Real groups differ by more than independent rows would make them.
        misfits = self._misfits(proba)[0]
        self._dispersion = max(1.0, misfits.mean()) if misfits.size else 1.0

    def terms(self, proba: Array) -> Array:
        """One for each block of rows, and one for each group."""
        rows = row_log_likelihoods(proba[self._informed], self._tables[self._informed])
        misfits, log_variances = self._misfits(proba)
        groups = -(proba.shape[1] - 1) / 2 * (misfits / self._dispersion + log_variances)
        return np.concatenate([np.bincount(self._blocks, rows), groups])

    def _misfits(self, proba: Array) -> tuple[Array, Array]:
        """Each group's squared miss over its variance, and the variance's log; means of classes."""
        if (y := self._groups) is None:
            return np.empty(0), np.empty(0)
        expected = y.averaging @ proba
        variances = y.averaging.power(2) @ (proba * (1 - proba))
        variances += (y.variance + _LEAST_VARIANCE / y.sizes**2)[:, None]
        misses = expected - np.clip(expected, y.low, y.high)
        return (misses**2 / variances).mean(axis=1), np.log(variances).mean(axis=1)
