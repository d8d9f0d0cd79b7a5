"""Inverse calibration: regression from groups' kernel means to the logits of their shares."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy.special import logit

from coarselearn.baselines.shared.expansion import KernelName
from coarselearn.baselines.shared.kernel_learner import KernelLearner
from coarselearn.common.parameters import Positive


class InvCal(KernelLearner):
    """Support vector regression from each group's mean to the logit of its share (Rüping 2010).

    Parameters
    ----------
    C : float
        The cost of a miss.
    epsilon : float
        How far a share may be missed for free. Shares are also clipped to [ε, 1 − ε].
    kernel : "gaussian" or "linear"
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / features.

    Attributes
    ----------
    expansion_ : Expansion
        The decision function.

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> InvCal().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 10.0,
        epsilon: Annotated[float, Field(gt=0, lt=0.5)] = 0.01,
        kernel: KernelName = "gaussian",
        gamma: Positive | None = None,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        shares = np.clip(target.shares[:, 1], self.epsilon, 1 - self.epsilon)
        # To first order, this tube around the logit is ε around the share.
        tubes = self.epsilon / (shares * (1 - shares))
        self._regress_on_means(X, target, logit(shares), tubes, np.full(len(shares), self.C))
        return self
