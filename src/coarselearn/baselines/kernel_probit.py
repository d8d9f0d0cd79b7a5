"""A sparse kernel probit model whose groups' shares are noisy observations, fitted by MCMC."""

from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from coarselearn.baselines.shared.expansion import Kernel, pruned
from coarselearn.baselines.shared.grouped_rows import GroupedRows
from coarselearn.baselines.shared.probit_chain import sample_weights
from coarselearn.common.parameters import Count, Positive, Seed
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.shares import TwoClassLearner
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.predictors.links import NormalCdf, Tilt, TwoSided
from coarselearn.predictors.records import Linear, on_dense

_MAX_ROWS = 100_000
_KEPT_DRAWS = 50


class KernelProbit(TwoClassLearner, Probabilistic):
    """P(positive) = Φ(Σ βᵢ k(x, xᵢ)) over a few rows xᵢ, sampled (Kück and de Freitas 2005).

    Parameters
    ----------
    confidence : float
        The paper's χ: a given share is as telling as this many rows.
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / features.
    n_kernels : int
        How many kernels the prior expects to be in use.
    n_landmarks : int
        At most this many rows, drawn at random, may become the centre of a kernel.
    n_sweeps : int
        The length of the chain. Its first third is discarded.
    random_state : int, RandomState or None

    Attributes
    ----------
    expansion_ : Expansion
        The probit score under each kept draw.

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> KernelProbit().fit([[0], [0], [3], [0], [3], [3]], y).predict([[0], [3]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        confidence: Positive = 1000.0,
        gamma: Positive | None = None,
        n_kernels: Count = 50,
        n_landmarks: Count = 500,
        n_sweeps: Count = 1000,
        random_state: Seed = 0,
    ) -> None:
        self.confidence = confidence
        self.gamma = gamma
        self.n_kernels = n_kernels
        self.n_landmarks = n_landmarks
        self.n_sweeps = n_sweeps
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        self._refuse_above(_MAX_ROWS, target.member.nnz, "rows in groups")
        random = check_random_state(self.random_state)
        kernel, rows = Kernel("gaussian", self.gamma), X[target.member.indices]
        centres = rows[sample_rows(len(rows), self.n_landmarks, random)]
        rng = np.random.default_rng(random.randint(2**31))
        chain = sample_weights(
            kernel(centres, rows), GroupedRows(target), self.confidence, self.n_kernels, rng
        )
        burn_in = self.n_sweeps // 3
        step = max((self.n_sweeps - burn_in) // _KEPT_DRAWS, 1)
        draws = np.column_stack(list(islice(chain, burn_in, self.n_sweeps, step)))
        self.expansion_ = pruned(kernel, centres, draws)
        over_draws = Linear(np.eye(2).repeat(draws.shape[1], axis=0))
        self.predictor_ = on_dense(self.expansion_, TwoSided(), NormalCdf(), over_draws, Tilt())
        return self
