"""Mean Map and its descendants: logistic regression through an estimate of the mean operator."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.utils import Tags, check_random_state

from coarselearn.baselines.shared.expansion import MAX_SQUARE, Kernel, KernelName
from coarselearn.baselines.shared.grouped_rows import GroupedRows
from coarselearn.baselines.shared.logistic import fit_logistic
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Positive, Seed
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.shares import ShareLearner
from coarselearn.numerics.kernels import squared_distances
from coarselearn.numerics.landmarks import sample_rows, whitener
from coarselearn.numerics.whitening import Whitening
from coarselearn.predictors.kernels import Expansion
from coarselearn.predictors.links import Softmax
from coarselearn.predictors.records import on_dense
from coarselearn.proportions.target import GroupShares

_MAX_ROWS = 100_000
_MAX_ROUNDS = 100


def class_means(means: Array, shares: Array, sizes: Array) -> Array:
    """Solve means ≈ shares @ result by least squares, weighted by size, as (classes, features)."""
    root = np.sqrt(sizes)[:, None]
    return linalg.lstsq(root * shares, root * means, cond=1e-9)[0]


def smooth_class_means(means: Array, shares: Array, weights: Array, laplacian: Array) -> Array:
    """Each group's own class means (classes, groups, features), alike for linked groups.

    Minimises Σⱼ weightⱼ ‖meanⱼ − Σₖ shareⱼₖ bₖⱼ‖² + Σₖ tr(bₖᵀ laplacian bₖ).
    """
    n_groups, n_classes = shares.shape
    system = np.kron(np.eye(n_classes), laplacian)
    groups = np.arange(n_groups)
    by_class = system.reshape(n_classes, n_groups, n_classes, n_groups)
    by_class[:, groups, :, groups] += weights[:, None, None] * shares[:, :, None] * shares[:, None]
    # The paper's ε: a group linked to no other would leave the system singular.
    system[np.diag_indices_from(system)] += 1e-9 * system.diagonal().max()
    sides = ((weights * shares.T)[:, :, None] * means).reshape(len(system), -1)
    solution = linalg.cho_solve(linalg.cho_factor(system.T, overwrite_a=True), sides)
    return solution.reshape(n_classes, n_groups, -1)


class MeanMap(ShareLearner, Probabilistic):
    """Class means by least squares from group means, then logistic regression (Quadrianto 2009).

    It assumes that a class looks the same in every group, and needs as many groups with
    different shares as there are classes.

    Parameters
    ----------
    C : float
        The inverse of the ridge, as in scikit-learn's `LogisticRegression`.
    kernel : "gaussian" or "linear"
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / features.
    n_landmarks : int
        The Gaussian kernel is exact up to this many rows, and beyond it Nyström's approximation.
    random_state : int, RandomState or None
        Picks the landmarks.

    Attributes
    ----------
    expansion_ : Expansion
        Each class's logit.

    Examples
    --------
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> MeanMap().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 0.2,
        kernel: KernelName = "gaussian",
        gamma: Positive | None = None,
        n_landmarks: Count = 500,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        kernel, rows = Kernel(self.kernel, self.gamma), X[target.member.indices]
        if self.kernel == "linear":
            landmarks = basis = np.eye(X.shape[1])
        else:
            self._refuse_above(_MAX_ROWS, len(rows), "rows in groups with the Gaussian kernel")
            random = check_random_state(self.random_state)
            landmarks = rows[sample_rows(len(rows), self.n_landmarks, random)]
            basis = whitener(kernel(landmarks, landmarks))
        space = Whitening(Expansion(kernel.against(landmarks), basis)(rows))
        coef, intercept = space.restore(self._fit_weights(X, target, space))
        self.expansion_ = Expansion(kernel.against(landmarks), basis @ coef.T, intercept)
        self.predictor_ = on_dense(self.expansion_, Softmax())
        return self

    def _fit_weights(self, X: Array, target: GroupShares, space: Whitening) -> Array:
        sums = np.add.reduceat(space.design[:-1], target.member.indptr[:-1], axis=1)
        totals = self._class_totals(X, target, (sums / target.sizes).T)
        # The last feature is the constant one, whose total is the class's count.
        operator = np.column_stack([totals, target.sizes @ target.clipped]) / target.sizes.sum()
        return fit_logistic(space, operator, self.C)[0]

    def _class_totals(self, X: Array, target: GroupShares, means: Array) -> Array:
        """The sum of each class's rows (classes, features), from the groups' means."""
        counts = target.sizes @ target.clipped
        return counts[:, None] * class_means(means, target.clipped, target.sizes)


class LMM(MeanMap):
    """Mean Map with class means for each group, tied by a Laplacian (Patrini and others 2014).

    Parameters
    ----------
    smoothing : float
        The weight of the Laplacian: the paper's γ. As it grows, this becomes `MeanMap`.
    sigma : float
        Two groups are linked with the strength exp(−‖difference of their mean rows‖ / σ).
    C, kernel, gamma, n_landmarks, random_state
        As in `MeanMap`, whose attributes it has too.

    Examples
    --------
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> LMM().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 0.2,
        smoothing: Positive = 0.01,
        sigma: Positive = 1.0,
        kernel: KernelName = "gaussian",
        gamma: Positive | None = None,
        n_landmarks: Count = 500,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            C=C, kernel=kernel, gamma=gamma, n_landmarks=n_landmarks, random_state=random_state
        )
        self.smoothing = smoothing
        self.sigma = sigma

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _fit_data(self, X: Any, y: Any) -> tuple[Array, GroupShares]:
        X, target = super()._fit_data(X, y)
        self._refuse_above(MAX_SQUARE // 2, len(target.ids), "groups")
        return X, target

    def _class_totals(self, X: Array, target: GroupShares, means: Array) -> Array:
        centres, sizes, shares = target.averaging @ X, target.sizes, target.clipped
        links = np.exp(-np.sqrt(squared_distances(centres, centres)) / self.sigma)
        laplacian = self.smoothing * (np.diag(links.sum(axis=1)) - links)
        by_group = smooth_class_means(means, shares, sizes / sizes.mean(), laplacian)
        return np.einsum("kg,kgf->kf", sizes * shares.T, by_group)


class AMM(LMM):
    """From `LMM`, alternate the likeliest labels that fit the counts with logistic regression.

    This is AMM-min of Patrini and others (2014). Its parameters and attributes are `LMM`'s;
    its labels are less noisy than an estimated operator, so its default ridge is weaker.

    Examples
    --------
    >>> y = GroupShares(list("aaabbb"), {"a": 1 / 3, "b": 2 / 3})
    >>> AMM().fit([[0], [0], [1], [0], [1], [1]], y).predict([[0], [1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 1.0,
        smoothing: Positive = 0.01,
        sigma: Positive = 1.0,
        kernel: KernelName = "gaussian",
        gamma: Positive | None = None,
        n_landmarks: Count = 500,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            C=C,
            smoothing=smoothing,
            sigma=sigma,
            kernel=kernel,
            gamma=gamma,
            n_landmarks=n_landmarks,
            random_state=random_state,
        )

    def _fit_weights(self, X: Array, target: GroupShares, space: Whitening) -> Array:
        weights, grouped = super()._fit_weights(X, target, space), GroupedRows(target)
        loss = np.inf
        for _ in range(_MAX_ROUNDS):
            positive = grouped.highest((weights[1] - weights[0]) @ space.design)
            operator = np.stack([~positive, positive]) @ space.design.T / len(grouped)
            before, (weights, loss) = loss, fit_logistic(space, operator, self.C, weights)
            if before - loss < 1e-6:
                break
        return weights
