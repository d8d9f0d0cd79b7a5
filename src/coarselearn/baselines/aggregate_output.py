"""Learning from aggregate outputs, by matching sums or by sampling labels."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state

from coarselearn.baselines.shared.expansion import KernelName
from coarselearn.baselines.shared.grouped_rows import GroupedRows
from coarselearn.baselines.shared.kernel_learner import KernelLearner
from coarselearn.common.parameters import Count, NonNegative, Positive, Seed
from coarselearn.numerics.svm import fit_svc


class AggregateOutput(KernelLearner):
    """Support vector machines for outputs that are known only as totals.

    Parameters
    ----------
    strategy : "sums" or "sampled"
        "sums" (Musicant and others 2007) is support vector regression on unknown row outputs
        whose sum over each group is its positive count; a row above one half is positive.
        "sampled" (Chen and others 2006) deals each group's labels to its rows at random,
        and averages the SVMs of several such deals.
    C : float
        The cost of a row's error.
    epsilon : float
        For "sums": how far a row's output may be missed for free.
    n_draws : int
        For "sampled": the number of deals.
    kernel : "gaussian" or "linear"
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / features.
    random_state : int, RandomState or None

    Attributes
    ----------
    expansion_ : Expansion
        The decision function.

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> AggregateOutput().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        strategy: Literal["sums", "sampled"] = "sums",
        C: Positive = 0.2,
        epsilon: NonNegative = 0.01,
        n_draws: Count = 10,
        kernel: KernelName = "gaussian",
        gamma: Positive | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.strategy = strategy
        self.C = C
        self.epsilon = epsilon
        self.n_draws = n_draws
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        if self.strategy == "sums":
            # The best row outputs spread a group's miss over its rows, which leaves a loss on the
            # group's mean alone: size · C · max(0, |mean − share| − ε).
            tubes, bounds = np.full(len(target.ids), self.epsilon), target.sizes * self.C
            self._regress_on_means(X, target, target.shares[:, 1] - 0.5, tubes, bounds)
            return self
        rows, kernel = self._rows_and_kernel(X, target)
        grouped, random = GroupedRows(target), check_random_state(self.random_state)
        deals = (grouped.highest(random.random(len(rows))) for _ in range(self.n_draws))
        machines = [fit_svc(kernel, np.where(deal, 1.0, -1.0), self.C)[:2] for deal in deals]
        coef, intercept = (np.mean(part, axis=0) for part in zip(*machines, strict=True))
        self._keep(rows, coef, float(intercept))
        return self
